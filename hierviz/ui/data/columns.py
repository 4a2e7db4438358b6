"""The table of an upload's columns: each one's name, a few of its values, and what it is taken for."""

import re
from collections import Counter
from functools import partial
from html import escape

import streamlit as st

from hierviz.base.errors import count, listing, shorten
from hierviz.data.tables.table import Column
from hierviz.ui import controls
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint
from hierviz.workspace.column_changes import place_level, take_as
from hierviz.workspace.columns import FOR_SEVERAL, USES, Use

MOST_UNPAGED, PAGE = 12, 8
_CAPTIONS = {use: use for use in USES} | {"crossed": "crossed grouping"}
_MEANINGS = (
    "**number**, **category**, **text** and **date** are features. Words in a column that you take as a number or a "
    "date count as empty.\n\n"
    "**label** holds the classes. Each **level** groups them, and so gives the tree, as does a **path** or code. "
    "Each **crossed grouping**, such as genotype and treatment, gives a tree of its own.\n\n"
    "**group**, such as a patient, keeps its rows on one side of a split. **split** says which rows are held out."
)


def column_table(tab: Tab) -> None:
    """List the columns. A wide table is searched and paged, so it has no more controls than a narrow one."""
    now = tab.now
    uses, names = now.columns.uses, list(now.table.columns)
    is_paged = len(names) > MOST_UNPAGED
    with st.container():
        found = _search(tab, uses) if is_paged else names
    page_key = f"column page {now.upload.file}"
    first = PAGE * min(tab.view.get(page_key, 0), max(len(found) - 1, 0) // PAGE) if is_paged else 0
    with st.container(key="columns", gap=None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html('<p class="column hint"><span>Column</span><span>Values</span></p>')
            st.caption("Taken for", help=_MEANINGS, width=170)
        for name in found[first : first + PAGE] if is_paged else found:
            _row(tab, now.table.columns[name], uses[name])
    with st.container():
        if is_paged:
            _pager(tab, page_key, found, first, is_narrowed=len(found) < len(names))


def _row(tab: Tab, column: Column, use: Use) -> None:
    name, levels = column.name, tab.now.columns.roles.levels
    options: dict[str | int, str] = {}
    for option, caption in _CAPTIONS.items():
        if option == use == "level":
            depths = range(sum(tab.now.columns.uses[level] == "level" for level in levels))
            options |= {depth: f"level {depth + 1}" for depth in depths}
        else:
            options[option] = caption

    def choose(new: Use | int) -> None:
        if isinstance(new, int):
            tab.change(place_level, name, new)
        else:
            tab.change(take_as, [name], new)

    values = " · ".join(shorten(cell, 40) for cell in [*filter(None, column.cells[:200].unique().to_pylist())][:4])
    title, shown = escape(shorten(name, 200)), escape(values or "empty")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(
            f'<p class="column{" unused" if use == "unused" else ""}"><b title="{title}">{title}</b>'
            f'<span title="{shown}">{shown}</span></p>'
        )
        label = f"Take {re.sub(r'[^A-Za-z0-9_À-῿ぁ-힣]+', ' ', shorten(name))} for"  # a label is read as Markdown
        value = levels.index(name) if use == "level" else use
        key = f"use of {name} in {tab.now.upload.file}"
        controls.select(label, value, options, choose, key, label_visibility="collapsed", width=170)


def _search(tab: Tab, uses: dict[str, Use]) -> list[str]:
    file, counts = tab.now.upload.file, Counter(uses.values())
    kinds = {None: f"All {len(uses):,} columns"} | {
        use: f"{_CAPTIONS[use]}: {counts[use]:,}" for use in USES if counts[use]
    }
    words, kind = tab.view.get(f"column search {file}", ""), controls.viewed(tab, f"column kind {file}", kinds)

    def look(name: str, value: object) -> None:
        tab.look(f"{name} {file}", value)
        tab.look(f"column page {file}", 0)

    with st.container(horizontal=True):
        bare = {"label_visibility": "collapsed"}
        controls.text("Find a column", words, partial(look, "column search"), placeholder="Find a column", **bare)
        controls.select("Columns to show", kind, kinds, partial(look, "column kind"), width=170, **bare)
    apart = {use: [name for name, own in uses.items() if own == use] for use in USES if use not in FOR_SEVERAL}
    hint(" · ".join(f"{_CAPTIONS[use].capitalize()}: {listing(own, 3)}" for use, own in apart.items() if own))
    found = [name for name, use in uses.items() if words.strip().casefold() in name.casefold() and kind in (None, use)]
    return sorted(found, key=lambda name: name.casefold() != words.strip().casefold())


def _pager(tab: Tab, key: str, found: list[str], first: int, *, is_narrowed: bool) -> None:
    last, page = min(first + PAGE, len(found)), first // PAGE
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(found) > PAGE:
            controls.button("Previous", partial(tab.look, key, page - 1), "previous columns", disabled=not page)
            controls.button("Next", partial(tab.look, key, page + 1), "next columns", disabled=last == len(found))
        hint(f"{first + 1:,} to {last:,} of {count(len(found), 'column')}" if found else "No column fits.")
        if is_narrowed and (free := [name for name in found if tab.now.columns.uses[name] in FOR_SEVERAL])[1:]:
            controls.select(
                "Take all of these for",
                None,
                FOR_SEVERAL,
                tab.changer(take_as, free),
                placeholder=f"Take all {len(free):,} for",
                label_visibility="collapsed",
                width=170,
            )
