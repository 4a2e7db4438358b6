from types import SimpleNamespace

from hierviz.ui import controls


def test_a_replaced_widget_that_mounts_late_does_not_undo_the_change(monkeypatch):
    tab, chosen = SimpleNamespace(held={}, pending=[], token="tab"), []
    monkeypatch.setattr(controls, "this_tab", lambda: tab)
    old, new = (controls._bind("Source", value, chosen.append) for value in ("cormnl", "mnl"))
    assert old["key"] != new["key"]
    for value in ("cormnl", "treemnl"):  # its default, and then a person's choice
        old["on_change"]()
        tab.pending.pop().act(value)
    assert chosen == ["treemnl"]
