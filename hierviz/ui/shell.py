"""The frame around every page. It paints before it waits for the models to load.

It is not in `app.py`, since `st.navigation` beside a `pages/` folder breaks deep links.
"""

from functools import partial

import streamlit as st

from hierviz.base.folders import APP_FOLDER
from hierviz.ui.serving import ASSETS, import_models, sampler_ready

PAGES = {
    "playground": "toys",
    "hierarchy": "account_tree",
    "data": "table",
    "fit": "monitoring",
    "compare": "balance",
    "runs": "folder_open",
    "learn": "school",
}
PRELOAD = 'import(new URL("hierviz-assets/chart.js", location.href).href).then((chart) => chart.loadPlotly())'

st.set_page_config(page_title="hierviz", page_icon=str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"))
st.html(ASSETS / "page.css")
st.html(ASSETS / "stage.css")
pages = [
    st.Page(APP_FOLDER / "pages" / f"{name}.py", title=name.title(), icon=f":material/{icon}:", url_path=name)
    for name, icon in PAGES.items()
]
# In Streamlit the home page has no name, so the Playground is two pages. The tab is that of the one first asked for.
is_named = st.session_state.setdefault("came by name", (st.context.url or "").endswith("/playground"))
playground = partial(st.Page, APP_FOLDER / "pages" / "playground.py", title="Playground", icon=pages[0].icon)
home = playground(url_path="home", default=True, visibility="hidden" if is_named else "visible")
pages[0] = playground(url_path="playground", visibility="visible" if is_named else "hidden")
writing = st.Page(APP_FOLDER / "pages" / "write.py", title="Write a lesson", url_path="write", visibility="hidden")
page = st.navigation([pages[0], home, *pages[1:], writing] if is_named else [home, *pages, writing], position="top")
with st.container(key="preload"):
    if not sampler_ready.is_set():  # the browser has nothing else to do while the server starts
        st.html(f"<script>{PRELOAD}</script>", unsafe_allow_javascript=True)
import_models()
page.run()
