"""Words on a page. Streamlit reads most text as Markdown, so whatever may hold a user's words goes through here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Literal

import pandas as pd
import streamlit as st

from hierviz.errors import InputError

Tone = Literal["info", "good", "warning", "error"]


def notice(message: str | Sequence[str], tone: Tone = "info") -> None:
    if lines := [message] if isinstance(message, str) else message:
        body = "".join(f"<p>{escape(line)}</p>" for line in lines)
        st.html(f'<div class="notice {tone}" role="{"alert" if tone == "error" else "status"}">{body}</div>')


def plain(words: str) -> None:
    st.html(f'<p class="plain">{escape(words)}</p>')


def hint(words: str) -> None:
    st.html(f'<p class="hint">{escape(words)}</p>')


def heading(title: str, how_to_read: str = "") -> None:
    st.html(f'<h3 class="heading">{escape(title)}</h3><p class="hint">{escape(how_to_read)}</p>')


def table(frame: pd.DataFrame) -> None:
    """A short table of text, shown whole."""
    st.html(frame.to_html(index=False, border=0, classes="report", na_rep="", justify="left"))


@contextmanager
def refusals() -> Iterator[None]:
    """Show bad input as a message, and carry on after the block."""
    try:
        yield
    except InputError as error:
        notice(str(error), "error")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 3 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
