"""An uploaded table: how it is read, and what its columns are for."""

from functools import partial

import pandas as pd
import streamlit as st

from hierviz import limits
from hierviz.cells import DELIMITERS, is_binary
from hierviz.data.table import ReadOptions, Table
from hierviz.errors import InputError, count, listing
from hierviz.text import ENCODINGS
from hierviz.ui import controls
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.text import hint, plain
from hierviz.workspace import changes

_KINDS = {"label": "One label column", "levels": "One column a level", "paths": "A column of paths"}
_STRAYS = {"refuse": "Refuse them", "empty": "Read as empty cells", "categories": "Make the column categories"}
_DECIMALS = {".": "point", ",": "comma"}


def upload_source(tab: Tab) -> None:
    def accept(name: str, raw: bytes) -> None:
        SERVER.check_room(len(raw))
        tab.change(changes.upload, name, raw)

    controls.uploader("Table", accept, limits.TABLE_BYTES, help="CSV, TSV, xlsx or Parquet, with one row a case.")
    now = tab.now
    if now.setup.upload is None:
        return
    if now.setup.ready is not None:
        plain(f"Your last upload, {listing([now.upload.name])}, is kept with its choices. It is not in use.")
        controls.button("Use it again", partial(tab.change, changes.use_upload))
        return
    table = None
    with st.container():
        try:
            with st.spinner("Reading the table"):
                table = now.table
            _column_controls(tab, table)
        except InputError:
            pass  # the other half of the page says why
    if table is None or now.upload.options != ReadOptions():
        tab.view["needed help"] = now.upload.file  # so that the panel does not fold away when the file is mended
    is_open = tab.view.get("needed help") == now.upload.file
    with st.expander("How the file was read", is_open, key=f"reading {now.upload.file}"):
        _reading_controls(tab, table)


def _column_controls(tab: Tab, table: Table) -> None:
    columns, chosen = tab.now.columns, tab.now.upload.columns
    roles, names = columns.roles, list(table.columns)
    setter = partial(tab.setter, changes.choose_columns)
    left, right = st.columns(2)
    with left:
        meaning = "Levels and paths also give the tree."
        controls.select("The classes are in", chosen.kind, _KINDS, setter("kind"), help=meaning)
    with right:
        if chosen.kind == "levels":
            controls.multiselect("Levels, widest first", roles.levels, names, setter("levels"))
        else:
            controls.select("Label column", roles.label or roles.paths, names, setter("label"))

    left, right = st.columns(2)
    for cell, label, role, meaning in (
        (left, "Group column", "group", "Rows of one group stay on one side of a split."),
        (right, "Train/test column", "split", "A column that says “train” or “test”."),
    ):
        value = getattr(roles, role)
        free = {name: name for name in names if name == value or name not in roles.taken}
        with cell:
            controls.select(label, value, {None: "None", **free}, setter(role), help=meaning)

    leave_out, nothing = tab.changer(changes.leave_out), "None: all the others are features"
    controls.multiselect("Columns to leave out", columns.left_out, columns.others, leave_out, placeholder=nothing)
    if any(len(table.columns[name].strays) for name in columns.others):
        controls.select("Words in numeric columns", roles.stray_words, _STRAYS, setter("stray_words"))


def _reading_controls(tab: Tab, table: Table | None) -> None:
    """They depend on the file alone, so that no error in reading it can remove one."""
    now = tab.now
    try:
        is_text, sheets = not is_binary(now.raw), now.sheets
    except InputError:
        return  # the stored copy is damaged, and only another upload mends that
    chosen, used = now.upload.options, table.options if table else ReadOptions()

    def automatic(name: str, found: object) -> str:
        return "Automatic" if found is None or getattr(chosen, name) is not None else f"Automatic ({found})"

    def override(label: str, name: str, options: dict[str, str]) -> None:
        captions: dict[str | None, str] = {None: automatic(name, options.get(getattr(used, name)))}
        captions.update(options.items())
        controls.select(label, getattr(chosen, name), captions, tab.setter(changes.read_as, name))

    left, right = st.columns(2)
    with left:
        if is_text:
            override("Encoding", "encoding", ENCODINGS)
            override("Delimiter", "delimiter", DELIMITERS)
        elif sheets:
            override("Sheet", "sheet", {sheet: sheet for sheet in sheets})
    with right:
        override("Decimal mark", "decimal", _DECIMALS)
        controls.optional_number(
            "Header on line",
            chosen.header_row,
            (0, 1_000),
            tab.setter(changes.read_as, "header_row"),
            placeholder=automatic("header_row", used.header_row),
            help="0 if there is none.",
        )
    if table is not None:
        columns = list(table.columns.values())[:200]
        st.dataframe(pd.DataFrame({c.name: c.cells[:6].to_pylist() for c in columns}, index=table.lines[:6]))
        hint(f"The first cells as they stand in the file, by line. It has {count(len(table.lines), 'row')}.")
