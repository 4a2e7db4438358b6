"""What the browser sends is not always what a person did."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from hierviz import read_hierarchy
from hierviz.base.errors import InputError
from hierviz.results.figures.frames import Slider
from hierviz.ui import components, controls
from hierviz.ui import tab as tabs
from hierviz.ui.tree_data import TreeLook
from tests.helpers import FAULTS


@pytest.fixture
def tab(monkeypatch):
    monkeypatch.setattr(tabs, "SERVER", Mock(**{"workspace.return_value.last_view": {}}))
    monkeypatch.setattr(tabs, "st", SimpleNamespace(session_state={}))
    return tabs.st.session_state.setdefault("tab", tabs.Tab("owner"))


def send(tab, key, callback, value):
    """Whether the page had anything to do."""
    tabs.st.session_state[key] = value
    callback()
    has_work = tab.has_work()
    tab.carry_out()
    return has_work


def refuse(_value):
    raise InputError("That is damaged.")


def test_a_replaced_widget_that_mounts_late_does_not_undo_the_change(tab):
    chosen = []
    old, new = (controls._bind("Source", value, chosen.append) for value in ("cormnl", "mnl"))
    assert old["key"] != new["key"]
    assert not send(tab, old["key"], old["on_change"], "cormnl")  # its default
    assert send(tab, old["key"], old["on_change"], "treemnl")  # a person's choice
    assert chosen == ["treemnl"]


def test_an_error_outlasts_an_echo_and_ends_at_the_next_act(tab):
    file, model = controls._bind("File", None, refuse), controls._bind("Model", "cormnl", Mock())
    assert send(tab, file["key"], file["on_change"], "trees.csv")
    assert not send(tab, file["key"], file["on_change"], "trees.csv")
    assert tab.message.notice == "That is damaged."
    assert send(tab, model["key"], model["on_change"], "mnl")
    assert tab.message is None


def test_a_stroke_that_is_sent_again_is_painted_once(tab):
    painted, strokes = [], [{"points": [[0, 1]], "at": at} for at in (1, 2)]
    for stroke in (strokes[0], strokes[0], strokes[1]):
        send(tab, "map", components._queue("map", "points", painted.append), {"points": stroke})
    assert painted == strokes


def test_the_offer_of_my_version_outlasts_the_editors_second_attempt(tab, monkeypatch):
    monkeypatch.setattr(components, "_editor", editor := Mock())
    tree = read_hierarchy(FAULTS / "six.nwk")
    components.tree_editor("tree", lambda: tree, Mock(), TreeLook())
    edit = {"tree": None, "author": "me", "number": 1, "base": "another tree"}
    for attempt in (1, 2):
        send(tab, "tree", editor.call_args.kwargs["on_edit_change"], {"edit": edit | {"attempt": attempt}})
        assert tab.message.button == "Use my version"


def test_a_message_outlasts_a_pointer_that_passes_the_slider_and_ends_when_it_moves(tab, monkeypatch):
    monkeypatch.setattr(components, "_slider", slider := Mock())
    components.tau_slider(Slider("τ", None, (0.1, 1.0)), Mock(), want := Mock())
    callbacks = slider.call_args.kwargs
    tab.tell("Deleted.", "Undo", Mock())
    assert send(tab, "tau-slider", callbacks["on_wanted_change"], {"wanted": {"at": 1}})
    assert want.called and tab.message.button == "Undo"
    send(tab, "tau-slider", callbacks["on_held_change"], {"held": {"group": "", "stop": 1, "token": 1}})
    assert tab.message is None
