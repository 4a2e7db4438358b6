"""Taking a scenario elsewhere: as a link, a file or a web page, to the Runs page, or into a lesson."""

from dataclasses import replace
from functools import partial

import streamlit as st

from hierviz.base.digests import digest
from hierviz.base.errors import listing
from hierviz.results.exports.names import file_name
from hierviz.teaching.playground import keeping, link
from hierviz.teaching.playground.scenario import CONTROLS
from hierviz.ui import address, controls
from hierviz.ui.playground.bench import new_stage
from hierviz.ui.playground.state import Playground
from hierviz.ui.standalone.page import playground_page
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice


def sharing(tab: Tab, play: Playground) -> None:
    shared = play.scenario
    if shared.hidden:
        hint(f"This link hides {listing(CONTROLS[name] for name in shared.hidden)}.")
        controls.button("Show all the controls", partial(_show_all, tab, play))
    else:
        shared = replace(shared, hidden=tab.view.get("hidden", ()))
        hide = partial(tab.look, "hidden")
        controls.multiselect("Hide from students", shared.hidden, CONTROLS, hide, placeholder="Nothing")
    query = link.to_query(shared)
    if link.fits_in_link(query):
        hint(f"This link reproduces the tree, {'your rows' if shared.table else 'the data'} and the fits.")
        st.code(address.link_to("", query), language=None)
    else:
        notice("This set-up is too large for a link. Share it as a file, or in a lesson.")
    named, has_fits = partial(file_name, "Playground", shared.tree.names[0], digest(query)[:6]), bool(play.stage.runs)
    with st.container(horizontal=True, gap="xsmall"):
        page = partial(playground_page, shared, play.picture, play.viewing, partial(new_stage, tab))
        about = "One file, for a slide or a course page. It needs no server or network."
        controls.download("Web page", page, named(suffix=".html"), help=about, disabled=not has_fits)
        controls.download("Set-up file", partial(link.to_file, shared), named(suffix=".json"))
        about = "Copy them to the Runs page, with any τ held as it is here."
        keep = partial(_keep, tab, play)
        controls.button("Keep these fits", keep, icon=":material/bookmark:", disabled=not has_fits, help=about)
    controls.uploader("Open a set-up file", lambda _name, raw: play.open(*link.from_file(raw)), link.LARGEST_FILE)


def _show_all(tab: Tab, play: Playground) -> None:
    """Bring the hidden controls back here. The links that are made next still hide them."""
    tab.look("hidden", play.scenario.hidden)
    play.change("Showed all the controls", hidden=())


def _keep(tab: Tab, play: Playground) -> None:
    """Copy the fits to the Runs page. One that has been kept, and has not moved on since, is not kept twice."""
    results, shelf = play.stage.results(), tab.space.runs
    origins = {key: keeping.origin(results, key) for key in results.learnt}
    for key, origin in origins.items():
        if all(card.origin != origin for card in shelf.cards().values()):
            run = keeping.as_run(results, key)
            run.name = shelf.fresh_name(run.name)
            (shelf.add if run.snapshot else shelf.start)(run)
    names = [card.name for card in shelf.cards().values() if card.origin in origins.values()]
    tab.tell(f"On the Runs page: {listing(names)}." if names else "There are no results to keep yet.")
