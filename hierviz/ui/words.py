"""Words on a page. Streamlit reads most text as Markdown, so whatever may hold a user's words goes through here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from hierviz.base.errors import InputError
from hierviz.base.notices import Kind, Notice
from hierviz.results.exports import markup


def notice(message: str | Sequence[str], kind: Kind = "info") -> None:
    if lines := [message] if isinstance(message, str) else message:
        st.html(markup.notice(lines, kind))


def notices(found: Sequence[Notice]) -> None:
    """Show one box for each kind, the gravest first."""
    kinds: tuple[Kind, ...] = ("error", "warning", "good", "info")
    for kind in kinds:
        notice([line for line in found if line.kind == kind], kind)


def plain(words: str) -> None:
    st.html(f'<p class="plain">{escape(words)}</p>')


def hint(words: str) -> None:
    st.html(markup.hint(words))


def lead_sentence(words: str) -> None:
    st.html(f'<p class="answer">{escape(words)}</p>')


def quiet_line(lines: Sequence[str]) -> None:
    """Show as much as fits on one line, and the rest on a click."""
    if lines:
        first, rest = escape(lines[0]), "".join(f"<p>{escape(line)}</p>" for line in lines[1:])
        more = f"<u>{len(lines) - 1} more</u>" if rest else ""
        st.html(f'<details class="hint quiet"><summary><span>{first}</span>{more}</summary>{rest}</details>')


def heading(title: str, how_to_read: str = "") -> None:
    st.html(markup.heading(title, how_to_read))


def figure(number: str, change: float, title: str, meaning: str) -> None:
    """Show a number, large, beside its last change."""
    moved = f'<span class="{"up" if change > 0 else "down"}">{"▲" if change > 0 else "▼"} {abs(change):,.1f}</span>'
    st.html(
        f'<div class="figure" title="{escape(meaning)}"><p class="hint">{escape(title)}</p>'
        f"<p><b>{escape(number)}</b> {moved if abs(change) >= 0.05 else ''}</p></div>"
    )


def table(frame: pd.DataFrame) -> None:
    """Show a short table of text, shown whole."""
    st.html(frame.to_html(index=False, border=0, classes="report", na_rep="", justify="left"))


def grid(frame: pd.DataFrame, most_rows: int = 12) -> None:
    """Show a table that sorts and scrolls, with three decimals."""
    decimals = {name: st.column_config.NumberColumn(format="%.3f") for name in frame.select_dtypes("float")}
    height: Any = "content" if len(frame) <= most_rows else 35 * (1 + most_rows)
    st.dataframe(frame, hide_index=True, column_config=decimals, placeholder="", height=height)


@contextmanager
def refusals() -> Iterator[None]:
    """Show bad input as a message, and carry on after the block."""
    try:
        yield
    except InputError as error:
        notice(str(error), "error")


def signed(score: float) -> str:
    return f"{score:.2f}".replace("-", "−")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 3 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
