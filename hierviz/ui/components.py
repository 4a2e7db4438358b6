"""The browser components: a Plotly chart that updates in place, the tree editor, a slider, and some small ones.

`st.plotly_chart` remounts whenever its figure changes, so it flickers and loses the zoom.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from string import Template
from typing import Any, NamedTuple

import streamlit as st

from hierviz.base.digests import digest
from hierviz.base.errors import InputError
from hierviz.base.notices import Notice
from hierviz.data.trees.edits import stamp
from hierviz.data.trees.lists import from_lists
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.common import Figure
from hierviz.results.figures.frames import Slider
from hierviz.ui.serving import ASSETS
from hierviz.ui.tab import Action, Message, do_nothing, this_tab
from hierviz.ui.tree_data import TreeLook, tree_data

_LOADER = Template("""
const { default: update } = await import(new URL("hierviz-assets/$name.js", location.href).href);
export default function (component) {
  const timer = setTimeout(update, 0, component);
  return () => clearTimeout(timer);
}""")
"""Streamlit imports this for each update, and imports that overlap end in any order, so old data can come last.

It cleans up at once after an update that a newer one has replaced. The timer lets that cancel the update.
"""


def _component(name: str, **options: Any) -> Callable[..., Any]:
    """Declare a component, a plain module in `assets/` with no build step. The server registers it at its first use."""
    return st.components.v2.component(f"hierviz_{name}", js=_LOADER.substitute(name=name), **options)


_chart = _component("chart", isolate_styles=False)
_editor = _component("tree_editor", css=(ASSETS / "tree_editor.css").read_text(encoding="utf-8"))
_slider = _component("tau_slider", css=(ASSETS / "tau_slider.css").read_text(encoding="utf-8"))
_answers = _component("answers", isolate_styles=False)
_autosave = _component("autosave", isolate_styles=False)
_review = _component("review", css=(ASSETS / "review.css").read_text(encoding="utf-8"))


def chart(
    figure: Figure,
    key: str,
    file: str,
    *,
    caption: str = "",
    view: object = None,
    fills: bool = False,
    on_click: Callable[[str], None] | None = None,
    paint: Mapping[str, Any] | None = None,
    on_paint: Callable[[Any], None] | None = None,
) -> None:
    """Show a figure. The zoom is kept for as long as `view` stays the same. A click reports a point's `customdata`.

    `file` names the picture when it is downloaded, and `caption` goes under it in print. One that `fills` takes the
    height that its column has left.
    """
    encoded = json.dumps(figure, separators=(",", ":"))
    data = {"figure": encoded, "stamp": digest(encoded.encode()), "view": str(view), "name": key, "file": file}
    _chart(
        key=key,
        data=data | {"paint": paint, "fills": fills, "caption": caption},
        height="content" if fills else figure["layout"]["height"],
        on_clicked_change=_queue(key, "clicked", on_click and (lambda state: on_click(state["name"]))),
        on_points_change=_queue(key, "points", on_paint and (lambda state: on_paint(state["points"]))),
    )


class _Answered(NamedTuple):
    """The last edit that an editor sent."""

    author: str = ""
    number: int = 0
    result: str | None = None
    """The stamp of the tree that it left, unless it was made on another."""

    def covers(self, author: str, number: int) -> bool:
        return author == self.author and number <= self.number


def tree_editor(
    key: str,
    get_tree: Callable[[], Hierarchy | None],
    on_edit: Callable[[Hierarchy | None, list[str]], None],
    look: TreeLook,
    *,
    identities: Sequence[str] | None = None,
    on_pick: Callable[[str], None] | None = None,
) -> None:
    """Show the editor. The browser owns a working copy, and sends the whole tree after each edit until it is answered.

    An edit names the tree that it was made on, and is not applied if something else has replaced that. None is a
    tree with no classes.

    `on_edit` also gets each node's identity: one of `identities`, or a new one. Descriptions are too long to travel,
    so they stay here, under those.
    """
    tab, tree = this_tab(), get_tree()
    descriptions: dict[str, str] = tab.held.setdefault(f"{key} descriptions", {})
    if tree is not None:
        identities = tree.all_names if identities is None else identities
        descriptions |= {
            own: tree.descriptions.get(name, "") for own, name in zip(identities, tree.all_names, strict=True)
        }

    def is_new(edit: Mapping[str, Any]) -> bool:
        return not tab.held.get(key, _Answered()).covers(str(edit["author"]), int(edit["number"]))

    def receive(edit: Mapping[str, Any]) -> None:
        last, this = tab.held.get(key, _Answered()), _Answered(str(edit["author"]), int(edit["number"]))
        is_same_author = this.author == last.author
        tab.held[key] = this
        edited, of_nodes = _edited(edit["tree"], descriptions)
        present = stamp(get_tree())
        if present in (edit["base"], stamp(edited)) or (is_same_author and present == last.result):
            try:
                on_edit(edited, of_nodes)
            finally:  # so that a refused edit does not make the next one look stale
                tab.held[key] = this._replace(result=stamp(get_tree()))
        else:
            words = "The tree had been changed elsewhere, so your last edit was not applied."
            tab.message = Message(Notice(words, "warning"), "Use my version", partial(on_edit, edited, of_nodes))

    answered = tab.held.get(key, _Answered())
    exchange = {
        "identities": list(identities or ()),
        "answered": {"author": answered.author, "number": answered.number},
    }
    _editor(
        key=key,
        data=tree_data(key, tree, look, can_pick=on_pick is not None) | exchange,
        height=look.height or "content",
        on_picked_change=_queue(key, "picked", on_pick and (lambda state: on_pick(state["name"]))),
        on_edit_change=_queue(key, "edit", receive, is_new),
    )


def _edited(lists: Mapping[str, Any] | None, descriptions: Mapping[str, str]) -> tuple[Hierarchy | None, list[str]]:
    """Read an edit. The editor sends its nodes in the order in which a `Hierarchy` numbers them."""
    if lists is None:
        return None, []
    identities = list(map(str, lists["identities"]))
    tree = from_lists({**lists, "descriptions": [descriptions.get(identity, "") for identity in identities]})
    if not len(set(identities)) == len(identities) == len(tree.all_names):
        raise InputError("The editor sent a damaged tree. Reload the page.")
    return tree, identities


def tau_slider(
    slider: Slider, on_hold: Callable[[str, int | None], None], on_want: Callable[[], None] | None = None
) -> None:
    """Show the slider. `on_hold` gets the group that was on show, and a stop's number or None for the data's τ.

    `on_want` hears when a person comes near a slider that has no frames. Passing by leaves a message in place.
    """
    tab, key = this_tab(), "tau-slider"

    def receive(state: Mapping[str, Any]) -> None:
        tab.held[key] = state["token"]
        on_hold(str(state["group"]), None if state["stop"] is None else int(state["stop"]))

    _slider(
        key=key,
        data=vars(slider) | {"answered": tab.held.get(key), "can_ask": on_want is not None},
        height=122,
        on_held_change=_queue(key, "held", receive),
        on_wanted_change=_queue(key, "wanted", on_want and (lambda _state: on_want()), ends_message=False),
    )


def answer_buttons(answers: Sequence[str], question: str, on_answer: Callable[[int], None]) -> None:
    """Show a button for each answer. Streamlit's own would read a lecturer's words as Markdown."""

    def receive(state: Mapping[str, Any]) -> None:
        if state["question"] == question:  # a double click must not reach the next one
            on_answer(int(state["answer"]))

    data = {"answers": list(answers), "question": question}
    _answers(key="answer-buttons", data=data, on_chosen_change=_queue("answer-buttons", "chosen", receive))


def autosave(container: str) -> None:
    """Have the text areas of the container with this key report as they are typed in. Call it inside that."""
    _autosave(key="autosave", data={"container": container})


def review_table(
    entries: Sequence[Mapping[str, Any]],
    tree: Hierarchy,
    file: str,
    view: object,
    on_choose: Callable[[str, int, str | None], None],
) -> None:
    """Show rows to review. `on_choose` gets the `file` that was on show, a row's line, and a node of `tree` or None.

    The cursor keeps its place for as long as `view` stays the same.
    """
    tab, key = this_tab(), "review"

    def receive(state: Mapping[str, Any]) -> None:
        for choice in state["choices"]:
            author, number = str(state["author"]), int(choice["number"])
            if not tab.held.get(key, _Answered()).covers(author, number):
                tab.held[key] = _Answered(author, number)
                on_choose(str(choice["file"]), int(choice["line"]), choice["name"] and str(choice["name"]))

    own, answered = tree.collapsed, tab.held.get(key, _Answered())
    nodes = [[name, own.caption(name, 120), bool(below)] for name, below in zip(own.names, own.children, strict=True)]
    data = {
        "entries": list(entries),
        "nodes": nodes[1:],
        "file": file,
        "view": str(view),
        "answered": answered._asdict(),
    }
    _review(key=key, data=data, on_choices_change=_queue(key, "choices", receive))


def _queue(
    key: str,
    field: str,
    act: Callable[[Any], None] | None,
    is_new: Callable[[Any], bool] = lambda _sent: True,
    *,
    ends_message: bool = True,
) -> Callable[[], None]:
    """Return a callback for one field of a component's state. Its value is stamped, so the same one is an echo."""
    if act is None:
        return do_nothing
    tab = this_tab()
    heard = tab.held.setdefault("heard", {})

    def is_unheard(state: Mapping[str, Any]) -> bool:
        return bool(sent := state.get(field)) and sent != heard.get((key, field)) and is_new(sent)

    def report(state: Mapping[str, Any]) -> None:
        heard[key, field] = state[field]
        act(state[field])

    return partial(tab.pending.append, Action(key, report, is_new=is_unheard, ends_message=ends_message))
