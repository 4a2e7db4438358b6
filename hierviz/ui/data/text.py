"""How the data's text is read: by its words, or by its meaning."""

from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.base.errors import listing
from hierviz.data.tables.marks import text_columns
from hierviz.features.meaning import language_caution
from hierviz.features.sentences import DEFAULT_MEGABYTES, SentenceModel
from hierviz.features.vocabulary import texts_of
from hierviz.jobs.job import Job
from hierviz.ui import controls
from hierviz.ui.page import placeholder
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.words import hint, notice, plain, refusals
from hierviz.workspace import changes

_WAYS = {"words": "Words", "meaning": "Meaning"}


def text_choice(tab: Tab, X: pd.DataFrame) -> None:
    """Offer both ways. Choosing meaning is what asks for the download."""
    model, chosen = SentenceModel.chosen(), tab.now.setup.text_features

    def choose(way: str) -> None:
        tab.change(changes.read_text_by, way)
        if way == "meaning":
            SERVER.fetch_model()

    with st.container(horizontal=True, vertical_alignment="center"):
        plain(f"Read {listing(text_columns(X), 3)} by")
        controls.segments("Read text by", chosen, _WAYS, choose)
    download = SERVER.download
    if chosen == "meaning" and download and download.is_active:
        placeholder(partial(_download_bar, download), lambda: download.is_active)
    elif not model.is_at_hand():
        size = f" of {DEFAULT_MEGABYTES} MB" if model.is_default else ""
        hint(f"Meaning does better with few rows a class. It downloads a model{size}, once. Your text stays here.")
        if chosen == "meaning":
            notice([download.error] if download and download.error else [], "error")
            controls.button("Download the model", SERVER.fetch_model)
    elif chosen == "meaning":
        hint("Fits, the check and the verdict all read it so. The RBMs still read words.")
        if caution := language_caution(_texts(X)):
            notice(caution, "warning")
    else:
        hint("Meaning does better with few rows a class, in English. Its model is on this machine already.")


def _download_bar(download: Job) -> None:
    st.progress(download.progress, download.describe())


def read_ahead(tab: Tab, X: pd.DataFrame, place: DeltaGenerator) -> None:
    """Work out the vectors that every fit will need, with a bar in `place`. Leaving the page loses none of them."""
    model = SentenceModel.chosen()
    if tab.now.setup.text_features == "meaning" and model.is_at_hand():
        with refusals():
            for share in model.read_ahead(_texts(X)):
                place.progress(share, f"Reading the text: {share:.0%}")
        place.empty()


def _texts(X: pd.DataFrame) -> list[str]:
    return [text for name in text_columns(X) for text in texts_of(X[name])]
