"""How the data's text is read: by its words, or by its meaning."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.base.errors import listing
from hierviz.data.tables.dataset import Dataset
from hierviz.features.meaning import language_caution
from hierviz.features.sentences import DEFAULT_MEGABYTES, MOST_REMEMBERED, SentenceModel
from hierviz.features.vocabulary import texts_of
from hierviz.ui import controls
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice, plain, refusals
from hierviz.workspace import changes

_WAYS = {"words": "Words", "meaning": "Meaning"}


def text_choice(tab: Tab, data: Dataset) -> None:
    """Offer both ways. Choosing meaning is what asks for the download."""
    if not data.text_columns:
        return
    model, chosen = SentenceModel.chosen(), tab.now.text_features

    def choose(way: str) -> None:
        if way == "meaning":
            model.fetch()
        tab.change(changes.read_text_by, way)

    with st.container(horizontal=True, vertical_alignment="center"):
        plain(f"Read {listing(data.text_columns, 3)} by")
        controls.segments("Read text by", chosen, _WAYS, choose)
    if not model.is_at_hand():
        size = f" of {DEFAULT_MEGABYTES} MB" if model.is_default else ""
        hint(f"Meaning does better with few rows a class. It downloads a model{size}, once. Your text stays here.")
        if chosen == "meaning":
            controls.button("Download the model", model.fetch)
    elif chosen == "meaning":
        hint("Fits, the check and the verdict all read it so. The RBMs still read words.")
        if caution := language_caution(_texts(data)):
            notice(caution, "warning")
    else:
        hint("Meaning does better with few rows a class, in English. Its model is on this machine already.")


def read_ahead(tab: Tab, data: Dataset, place: DeltaGenerator) -> None:
    """Work out the vectors that every fit will need, with a bar in `place`. Leaving the page loses none of them."""
    model = SentenceModel.chosen()
    if tab.now.text_features != "meaning" or not model.is_at_hand():
        return
    texts, n_done = set(_texts(data)) - {""}, 0
    if len(texts) > MOST_REMEMBERED:
        return
    with refusals():
        for batch in model.batches(list(texts)):
            if (n_done := n_done + len(batch)) < len(texts):
                place.progress(n_done / len(texts), f"Reading the text: {n_done:,} of {len(texts):,}")
    place.empty()


def _texts(data: Dataset) -> list[str]:
    return [text for name in data.text_columns for text in texts_of(data.X[name])]
