"""The check on the Hierarchy page: the score, the marks on the editor, the advice and the heat map."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from hierviz.analysis.checking import findings
from hierviz.analysis.checking.check import Check
from hierviz.analysis.checking.findings import CAVEAT, DRAWN_ALONE, Findings, advice, signed
from hierviz.analysis.checking.groups import Reason
from hierviz.analysis.checking.moves import Move, can_come_first, mend
from hierviz.base.errors import InputError, count
from hierviz.data.trees.edits import stamp
from hierviz.jobs.comparisons import checked
from hierviz.results.exports.names import file_name
from hierviz.results.figures.check_marks import check_marks
from hierviz.results.figures.comparison import chart_figure
from hierviz.ui import controls
from hierviz.ui.components import chart
from hierviz.ui.page import page_file, placeholder
from hierviz.ui.tab import Tab
from hierviz.ui.words import figure, grid, heading, hint, plain, table
from hierviz.workspace import changes
from hierviz.workspace.checker import Checker

PATIENCE = 0.4
"""The seconds that a page waits for the check, so that the marks of a small tree come with the edit."""
MOST_ADVICE, FEW_CLASSES = 20, 40
SCALE = "Evidence is a natural log of the odds. Above 3 is strong."
_SWITCH = (
    "A tree that you regroup while its score shows has learnt from the training rows, so the verdict then tests it on "
    "held-out rows only. Turn this off to draw blind."
)


@dataclass(frozen=True)
class Shown:
    """What the page has of the check."""

    has_score: bool = False
    check: Check | None = None
    found: Findings | None = None


def score_line(tab: Tab) -> Shown:
    """Show the score before anything slower is asked for. The height is fixed, so the editor never moves."""
    with st.container(key="score", height=72, border=False, horizontal=True, vertical_alignment="center", wrap=False):
        number, words = st.container(width=165), st.container()
        switch = tab.changer(changes.show_check)
        controls.toggle("Check", tab.now.setup.shows_check, switch, help=_SWITCH)
    try:
        if not tab.now.setup.shows_check:
            raise InputError("The check is off.")
        tree, checker = tab.now.tree, tab.space.checker(tab.now)
        with number:
            is_early = _score(tab, checker)
        result = checker.result(tree, PATIENCE)
    except InputError as error:
        with words:
            hint(f"No check yet. {error}" if tab.now.setup.shows_check else str(error))
        return Shown()
    with number:
        has_score = is_early or _score(tab, checker)
    with words:
        if result:
            _answer(tab, result[1])
        elif checker.error:
            hint(f"No check. {checker.error}")
        else:
            placeholder(lambda: hint(f"{checker.describe()}…"), lambda: not checker.error and not checker.result(tree))
    return Shown(has_score, *result or ())


def _score(tab: Tab, checker: Checker) -> bool:
    """Show the score, beside that of the last other tree that this tab showed. Return whether there is one."""
    tree = tab.now.tree
    if (score := checker.score(tree)) is None:
        return False
    last_id, last_tree, last_score, change = tab.held.get("score", (None, None, 0.0, 0.0))
    if (last_id, last_tree) != (checker.id, tree):
        change = score - last_score if last_id == checker.id else 0.0
    tab.held["score"] = (checker.id, tree, score, change)
    figure(signed(score), change, "Evidence over no tree", SCALE)
    return True


def _answer(tab: Tab, found: Findings) -> None:
    """Show the check's answer. The p-value of a tree that has learnt would be wrong, so it is not shown."""
    if not tab.now.drawing.is_learnt:
        plain(found.answer)
        hint(f"From {count(found.n_rows, 'training row')}. {found.of_groups}")
        return
    how = "suggests a tree again in every split" if tab.now.drawing.origin == "suggested" else "uses the held-out rows"
    plain("This tree has learnt from the data, so the score and the marks flatter it.")
    hint(f"For a fair test, the verdict on the Compare page {how}.")


def marks(shown: Shown) -> dict[str, Any] | None:
    return check_marks(shown.check) if shown.check and shown.found else None


def legend(shown: Shown) -> None:
    if shown.found:
        hint(
            "✓ supported, ✕ contradicted, ? undecided (point at it for why), → seems misplaced. Select a class "
            f"to see how much better or worse it would fit each group. {CAVEAT}"
        )
    if shown.check and shown.check.tree.links:
        hint(DRAWN_ALONE)


def advice_list(tab: Tab, shown: Shown) -> None:
    """List the advice at a fixed height, so that nothing below it moves when the check arrives."""
    if not tab.now.setup.shows_check:
        return
    tree = tab.now.drawing.hierarchy
    has_much_to_say = tree is not None and (bool(tree.titles) or len(tree.leaves) > FEW_CLASSES)
    with st.container(height=470 if has_much_to_say else 235, key="advice", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            heading("Advice")
            if (check := shown.check) and len(check.moves) > 1:
                name = f"apply all {stamp(check.tree)}"
                controls.button(
                    f"Apply all {len(check.moves)}", partial(_apply, tab, check, check.moves), name, type="tertiary"
                )
        if check:
            ready_first = sorted(findings.best_first(check), key=lambda move: not move.is_first)
            for move in ready_first[:MOST_ADVICE]:
                _advice_row(tab, check, move)
            if len(check.moves) > MOST_ADVICE:
                hint(f"And {len(check.moves) - MOST_ADVICE:,} more.")
            hint(SCALE if check.moves else checked.NO_ADVICE)
        else:
            hint("It comes with the check.")
        if shown.found and shown.found.is_beyond_mending and tab.now.drawing.origin != "suggested":
            _offer_of_a_suggestion(tab)
        revision, title = tab.held.get("applied", (None, ""))
        if revision == tab.history.revision:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                controls.button("Undo", tab.undo, f"undo advice {revision}", icon=":material/undo:", type="tertiary")
                hint(title)
        if shown.found and shown.found.twins:
            hint(shown.found.of_twins)
        if check:
            st.page_link(page_file("compare"), label="Get the verdict: does it help?", icon=":material/arrow_forward:")


def _offer_of_a_suggestion(tab: Tab) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        plain("Nothing bears this tree out. The data can suggest another.")
        controls.button("Suggest one", partial(tab.change, changes.suggest_tree))


def _advice_row(tab: Tab, check: Check, move: Move) -> None:
    is_ready = can_come_first(check.tree, move)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap=None):
            plain(advice(check, move))
            hint(f"{findings.grounds(check, move)} Evidence {move.evidence:.1f}{findings.caveats(check, move)}.")
        name = f"apply {stamp(check.tree)} {check.moves.index(move)}"
        controls.button("Apply", partial(_apply, tab, check, [move]), name, disabled=not is_ready)


def _apply(tab: Tab, check: Check, moves: list[Move]) -> None:
    title = advice(check, moves[0]) if len(moves) == 1 else f"Follow {len(moves)} pieces of advice"
    tab.change(
        changes.follow_advice, check.tree, mend(check.tree, moves).tree, title, [advice(check, own) for own in moves]
    )
    tab.held["applied"] = (tab.history.revision, title)


def reasons(tab: Tab, shown: Shown) -> None:
    if not (found := shown.found):
        return
    picture, numbers = st.columns([3, 2], gap="medium")
    with picture:
        likeness = checked.chart(found)
        heading(likeness.title, likeness.how_to_read)
        chart(chart_figure(likeness), "likeness", file_name("likeness", tab.now.source.name))
    groups, folded = checked.support(found), checked.folded(found)
    is_long = len(groups.rows if groups else ()) > 12
    with numbers:
        if groups or folded:
            heading("Support for each group", "Are its members more alike than the rest of its parent's?")
        if groups:
            with st.container(height=440 if is_long else "content", border=False):
                table(groups.as_text())
        if any(group["finding"] == Reason.AS_A_WHOLE for group in found.groups):
            hint("“As a whole”: its classes stand apart, but its subgroups were not shown to belong together.")
        if folded:
            with st.expander(f"{len(folded.rows):,} undecided groups"):
                grid(folded.as_text())
