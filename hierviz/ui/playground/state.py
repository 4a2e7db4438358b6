"""The scenario of this browser tab, with its history, kept in step with the address."""

from collections.abc import Mapping, Sequence

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.base.history import History, Step
from hierviz.data.trees.tree import Hierarchy
from hierviz.teaching.lessons.lesson import Viewing
from hierviz.teaching.playground import link
from hierviz.teaching.playground.drafts import Drafts
from hierviz.teaching.playground.scenario import Scenario
from hierviz.ui import address, controls
from hierviz.ui.playground.bench import Bench
from hierviz.ui.tab import Tab

_REMEMBERED_ADDRESSES = 100


class Playground(Bench[Scenario]):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab, Scenario())
        self._tab, self._drafts = tab, Drafts(tab.space.store)
        if tab.page:  # it comes from another page, perhaps after a reload there, and not from a link
            self.history = tab.view.get("playground", self.history)
        self.notices: Sequence[str] = ()
        """What there is to say about the link or the file that was last opened."""
        self.tool = "look"
        self._written: list[Mapping[str, str]] = []
        self._address = self._address_of(self.scenario)

    @property
    def scenario(self) -> Scenario:
        return self.state

    @property
    def picture(self) -> str:
        """The one of the scenario's pictures that is on show, if it has any."""
        return controls.viewed(self._tab, "Picture", self.scenario.pictures) or ""

    @property
    def viewing(self) -> Viewing:
        view, focus = self._tab.view, self.picked if self.scenario.tree.index.get(self.picked) else ""
        return Viewing(focus, view.get("Map") == "groups", view.get("true boundaries", False))

    def open(self, scenario: Scenario, notices: Sequence[str] = ()) -> None:
        self.set("Opened another set-up", scenario)
        self.notices = notices

    def pick(self, name: str) -> None:
        """Pick a node. While painting, a class becomes the brush."""
        if self.tool == "paint" and name in self.scenario.tree.leaves:
            self._tab.look("brush", name)
        else:
            super().pick(name)

    def take_tool(self, tool: str) -> None:
        self.tool = tool
        if tool == "paint" and self.picked in self.scenario.tree.leaves:
            self._tab.look("brush", self.picked)
            self.picked = ""

    def erase_all(self) -> None:
        self.change("Erased all points", points=())
        self.take_tool("paint")

    def start_from_table(self) -> None:
        """Take the rows and the tree that the other pages work on."""
        scenario, notices = self.scenario.with_table(self._tab.now.data)
        self.open(scenario, notices)

    def close_notices(self) -> None:
        self.notices = ()

    def edit_tree(self, tree: Hierarchy | None) -> None:
        if tree is None:
            raise InputError("The tree needs at least two classes.")
        earlier = [step.value for step in reversed(self.history.past)]
        self.set("Edited the tree", self.scenario.with_tree(tree, earlier))

    def follow_address(self) -> None:
        """Open an address that this tab did not write, as a link. Then make the address show the scenario."""
        query = address.query()
        # While controls move quickly, the browser can report an address that is a few changes old.
        if query and query not in self._written:
            self._open_address(query)
        if self._written and self._address != query:
            st.query_params.from_dict(self._address)
        address.restate(self._address)
        self._written = [*self._written[-_REMEMBERED_ADDRESSES:], query, self._address]

    def _open_address(self, query: dict[str, str]) -> None:
        try:
            is_draft = "draft" in query
            scenario, self.notices = self._drafts.read(query["draft"]) if is_draft else link.from_query(query)
        except InputError as error:
            scenario, self.notices = Scenario(), [f"That link could not be read, so this is the default. {error}"]
        last = self._tab.view.get("playground")
        if self._written:
            self.history = self.history.then(Step("Opened a link", scenario))
        else:  # after a reload undo goes on, but it never leads out of a link to controls that the link hides
            self.history = last if last and last.present == scenario else History(scenario)
        self._tab.look("playground", self.history)
        whole = link.to_query(scenario)
        self._address = whole if link.fits_in_link(whole) else query

    def _move(self, history: History[Scenario]) -> None:
        if history is not self.history:
            self.history, self.notices = history, ()
            self._tab.look("playground", history)
            self._address = self._address_of(history.present)

    def _address_of(self, scenario: Scenario) -> dict[str, str]:
        """Return a scenario's address. One that is too large for that is stored, so that it too outlasts a reload."""
        if link.fits_in_link(query := link.to_query(scenario)):
            return query
        try:
            self._drafts.write(self._tab.token, scenario)
        except InputError as error:
            self.notices = [f"A reload would lose this set-up. Save it as a file, under Share. {error}"]
        return {"draft": self._tab.token}


def playground_of(tab: Tab) -> Playground:
    if "playground" not in tab.held:
        tab.held["playground"] = Playground(tab)
    if tab.page != "playground":  # on a later visit, a first click must not paint
        tab.held["playground"].tool = "look"
    return tab.held["playground"]
