"""What-ifs on a run's own rows: the controls, the scores beside the earlier ones, and the pictures that follow."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from hierviz.analysis.evaluation.by_class import lead
from hierviz.analysis.evaluation.focus import group_of
from hierviz.analysis.evaluation.pooling import has_one_softmax
from hierviz.base.errors import InputError
from hierviz.jobs.runs import what_if
from hierviz.jobs.runs.explorer import N_FOLDS, Answer, Explorer, Question
from hierviz.jobs.runs.refits import NO_REFITS, flat_estimator
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.jobs.runs.what_if import EVERY_GROUP, FEWEST_ROWS, WhatIf
from hierviz.results.exports.answer import Headline, shares, signed
from hierviz.results.exports.markup import tiles
from hierviz.results.figures.frames import Slider
from hierviz.results.figures.views import tree_map
from hierviz.results.figures.views.base import Picture
from hierviz.results.figures.views.pooling import pooling_picture
from hierviz.results.figures.views.predictions import confusion_picture
from hierviz.ui import controls
from hierviz.ui.components import chart, tau_slider
from hierviz.ui.fit.exploring import selected_node, show_map
from hierviz.ui.shared.run import download_name
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notice
from hierviz.workspace import changes, comparing
from hierviz.workspace.following_up import can_refit

FACTORS = (0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0)
ROW_SHARES = (0.05, 0.1, 0.2, 0.35, 0.5, 0.75)
AS_FITTED = Question(WhatIf())


def state_of(tab: Tab, run: Run) -> WhatIf:
    of_run, state = tab.view.get("what if", (None, None))
    return state if of_run == run.id else WhatIf()


def seek(tab: Tab, run: Run) -> Explorer | None:
    """Ask for the state on show, then for what to set it against, and last for the slider's other stops."""
    if run.snapshot is None or not can_refit(run):
        return None
    state = state_of(tab, run)
    questions = [Question(state), AS_FITTED]
    if _has_flat_twin(run):
        questions.append(Question(state.as_learnt, is_flat=True))
    if what_if.has_taus(run):
        group = _group(tab, run, run.snapshot)
        nearest = sorted(FACTORS, key=lambda factor: abs(np.log(factor / state.factor_of(group))))
        questions += [Question(state.scaling(group, factor)) for factor in nearest]
    return tab.space.follow_ups.explore(run, list(dict.fromkeys(questions)))


def what_ifs(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    if (explorer := seek(tab, run)) is None:
        return hint(NO_REFITS)
    state = state_of(tab, run)
    left, right = st.columns([7, 13], gap="medium")
    with left, st.container(gap="xsmall"):
        if what_if.has_taus(run):
            _tau_control(tab, run, snapshot, explorer)
        _other_controls(tab, run, snapshot)
        _keeping(tab, run, state)
    with right, st.container(gap="xsmall"):
        try:
            notice([explorer.error] if explorer.error else [], "error")
            shown = _scores(tab, run, explorer, state)
        except InputError as error:
            return notice(str(error), "error")
        if shown:
            _map(tab, run, snapshot, shown[1], explorer.answer(AS_FITTED))
    return _pictures(tab, run, snapshot, explorer, *shown) if shown else None


def _has_flat_twin(run: Run) -> bool:
    return has_one_softmax(run.fitted) and flat_estimator(run.estimator) is not None


def _group(tab: Tab, run: Run, snapshot: Snapshot) -> str:
    """Return the group whose τ the slider moves: the selected one, or at the root every group."""
    group = group_of(snapshot.fitted.hierarchy, selected_node(tab, snapshot))
    return group if group in snapshot.fitted.structure.tau_names[1:] else EVERY_GROUP


def _changer(tab: Tab, run: Run, change: Callable[[WhatIf, Any], WhatIf]) -> controls.OnChange:
    return lambda value: tab.look("what if", (run.id, change(state_of(tab, run), value)))


def _tau_control(tab: Tab, run: Run, snapshot: Snapshot, explorer: Explorer) -> None:
    state, group, tree = state_of(tab, run), _group(tab, run, snapshot), snapshot.fitted.hierarchy
    learnt = what_if.learnt_tau(run, group)
    stops = [float(f"{learnt * factor:.2g}") for factor in FACTORS]

    def score(question: Question) -> float | None:
        try:
            found = explorer.answer(question)
        except InputError:
            return None
        return None if found is None else found.predictions.mean_log_probability

    def hold(own: str, stop: int | None) -> None:
        _changer(tab, run, lambda now, factor: now.scaling(own, factor))(1.0 if stop is None else FACTORS[stop])

    factor, scores = state.factor_of(group), [score(Question(state.scaling(group, own))) for own in FACTORS]
    slider = Slider(
        f"τ of {tree.caption(group, 22)}" if group else "Typical τ",
        None if factor == 1 else stops[FACTORS.index(factor)],
        stops=stops,
        group=group,
        learnt=stops[FACTORS.index(1.0)],
        scores=[own for own in scores if own is not None] if None not in scores else None,
        flat=score(Question(state.as_learnt, is_flat=True)),
        curve="The score on folds",
    )
    tau_slider(slider, hold)


def _other_controls(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    assert run.split is not None
    state, n_all, change = state_of(tab, run), len(run.split.train), partial(_changer, tab, run)
    sizes = {int(float(f"{n_all * share:.2g}")) for share in ROW_SHARES}
    stops = [*(size for size in sizes if FEWEST_ROWS <= size < n_all), n_all]
    if len(stops) > 1:
        resize = change(lambda now, n_rows: replace(now, n_rows=None if n_rows == n_all else n_rows))
        controls.stops(
            "Training rows", state.n_rows or n_all, stops, resize, f"rows {run.id}", format_func="{:,}".format
        )
    if run.estimator.uses_tree and snapshot.fitted.hierarchy.collapsed.height > 1:
        _move_control(tab, run, snapshot)
    if len(columns := what_if.columns_of(run)) > 1:
        leave_out = change(lambda now, names: replace(now, without=tuple(sorted(names))))
        options: dict[str, Any] = {"placeholder": "Leave out columns", "label_visibility": "collapsed"}
        controls.multiselect("Leave out", state.without, columns, leave_out, f"without {run.id}", **options)
    if what_if.has_titles(run):
        drop = change(lambda now, is_on: replace(now, drops_titles=not is_on))
        controls.toggle("Use the classes' titles", not state.drops_titles, drop, f"titles {run.id}")


def _move_control(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    state, fitted = state_of(tab, run), snapshot.fitted.hierarchy
    tree, node = state.tree_of(run), selected_node(tab, snapshot)
    classes = {name: fitted.caption(name, 200) for name in fitted.leaves}
    groups = {name: tree.caption(name, 200) for name in (tree.names[own] for own in tree.inner_nodes)}

    def move(group: str) -> None:
        is_back = group == fitted.names[fitted.parents[fitted.index[node]]]
        moved = state_of(tab, run).moving(node, None if is_back else group)
        tab.change(changes.note_scored_tree, moved.tree_of(run), f"Tried moving {fitted.mention([node])}")
        tab.look("what if", (run.id, moved))

    with st.container(horizontal=True, gap="xsmall", wrap=False):
        looks: dict[str, Any] = {"label_visibility": "collapsed", "placeholder": "Move a class"}
        controls.select("Move a class", node, classes, partial(tab.look, "node"), **looks)
        looks |= {"placeholder": "to a group"}
        to = dict(state.moves).get(node)
        controls.select("To the group", to, groups, move, f"to {run.id} {node}", disabled=node not in classes, **looks)


def _keeping(tab: Tab, run: Run, state: WhatIf) -> None:
    def keep() -> None:
        tab.look("run", tab.space.keep_what_if(run, state_of(tab, run)).id)
        tab.look("Results", "charts")

    def compare() -> None:
        tried = state_of(tab, run)
        plan = partial(comparing.plan_of_what_if, run=run, tried=tried)
        tab.look("comparison", tab.space.start_comparison(tab.shown_inputs(), (run.id, tried), plan).id)
        tab.go_to("compare")

    def use_tree() -> None:
        tab.change(changes.use_moved_tree, run.estimator.hierarchy, state_of(tab, run).tree_of(run))

    is_changed, reset = state != WhatIf(), partial(tab.look, "what if", (run.id, WhatIf()))
    with st.container(horizontal=True, gap="xsmall"):
        controls.button("Keep as a run", keep, f"keep what-if {run.id}", disabled=not is_changed)
        controls.button("Send to Compare", compare, f"compare what-if {run.id}", disabled=not is_changed)
        controls.button("Reset", reset, f"reset what-if {run.id}", type="tertiary", disabled=not is_changed)
        if state.moves:
            meaning = "It then counts as having learnt from the training rows."
            controls.button("Use this tree", use_tree, f"use what-if {run.id}", help=meaning)


def _scores(tab: Tab, run: Run, explorer: Explorer, state: WhatIf) -> tuple[WhatIf, Answer] | None:
    """Show the latest state that has its answer, so that nothing blinks while the next is fitted, and return it."""
    if (found := explorer.answer(Question(state))) is not None:
        tab.held["what if shown"] = (explorer.id, state, found)
    of_explorer, shown, found = tab.held.get("what if shown", (None, state, None))
    if of_explorer != explorer.id or found is None:
        hint(f"Fitting the model on {N_FOLDS} folds of the training rows…")
        return None
    earlier = explorer.answer(AS_FITTED) if shown != WhatIf() else None
    title = shown.describe(run) or "as fitted"
    folds = f"Scored on {N_FOLDS} folds of the training rows, each fitted on the others. No held-out row is spent."
    heading(
        title[0].upper() + title[1:] if title[0] != "τ" else title, folds if shown == state else "Fitting the change…"
    )
    st.html(tiles(_headlines(run, found, earlier)))
    return shown, found


def _headlines(run: Run, found: Answer, earlier: Answer | None) -> list[Headline]:
    tree, own = run.estimator.hierarchy, found.predictions
    before = {share.label: share.value for share in shares(earlier.predictions, tree)} if earlier else {}
    figures = [
        Headline(label, f"{value:.1%}", f"as fitted {before[label]:.1%}" if before else "", meaning)
        for label, value, meaning in shares(own, tree)[:3]
    ]
    beside = f"as fitted {signed(earlier.predictions.mean_log_probability, '.3f')}" if earlier else ""
    meaning = "The mean log-probability of the true class. 0 is perfect, and higher is better."
    figures.append(Headline("Score on folds", signed(own.mean_log_probability, ".3f"), beside, meaning))
    if earlier:
        gain, (low, high) = run.cached("lead", (found, earlier), lambda: lead(own, earlier.predictions, found.units))
        verdict = "better" if low > 0 else "worse" if high < 0 else "no clear change"
        meaning = f"In the score, with a 95% interval from {signed(low, '+.3f')} to {signed(high, '+.3f')}."
        figures.append(Headline("Change in score", signed(gain, "+.3f"), verdict, meaning))
    return figures


def _map(tab: Tab, run: Run, snapshot: Snapshot, found: Answer, earlier: Answer | None) -> None:
    tree, node = snapshot.fitted.hierarchy.collapsed, selected_node(tab, snapshot)

    def draw() -> Picture:
        if earlier is None or earlier is found:
            return tree_map.map_picture(tree, node, tree_map.accuracy_colouring(tree, found.predictions), "Accuracy.")
        colouring = tree_map.gain_colouring(tree, found.predictions, earlier.predictions)
        return tree_map.map_picture(tree, node, colouring, "The change in the right class's probability.")

    picture = snapshot.cached("what-if map", (found, earlier, node), draw)
    hint(f"{picture.how_to_read} The slider moves the selected group's τ.")
    show_map(tab, run, picture, "what-if-map", (run.id, node))


def _pictures(tab: Tab, run: Run, snapshot: Snapshot, explorer: Explorer, state: WhatIf, found: Answer) -> None:
    tree = snapshot.fitted.hierarchy
    group = group_of(tree, selected_node(tab, snapshot))
    flat = explorer.answer(Question(state.as_learnt, is_flat=True)) if found.pooling else None

    def draw() -> dict[str, Picture]:
        pictures = {"confusion": confusion_picture("Confusion on folds", found.predictions, tree, group)}
        if found.pooling and flat and flat.pooling:
            pictures = {"pooling": pooling_picture(replace(found.pooling, alone=flat.pooling.pooled), group)} | pictures
        return pictures

    pictures = snapshot.cached("what-if pictures", (found, flat, group), draw)
    for cell, (name, picture) in zip(st.columns(2, gap="medium"), pictures.items(), strict=False):
        with cell:
            heading(picture.title, picture.how_to_read)
            chart(picture.figure, f"what-if-{name}", download_name(run, f"what-if {name}"), view=(run.id, group))
