"""The frame around every page. It paints before it waits for the models to load."""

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
# The home page has no address of its own in Streamlit, so the Playground is also listed, unseen, under its name.
home = st.Page(
    APP_FOLDER / "pages" / "playground.py", title="Playground", icon=pages[0].icon, url_path="home", default=True
)
pages[0] = st.Page(APP_FOLDER / "pages" / "playground.py", url_path="playground", visibility="hidden")
page = st.navigation([home, *pages], position="top")
with st.container(key="preload"):
    if not sampler_ready.is_set():  # the browser has nothing else to do while the server starts
        st.html(f"<script>{PRELOAD}</script>", unsafe_allow_javascript=True)
import_models()
page.run()
