"""Start hierviz: `streamlit run app.py`."""

import streamlit as st

from hierviz.ui import serving

app = st.App(serving.SHELL, routes=serving.routes(), middleware=serving.middleware(), lifespan=serving.lifespan)
