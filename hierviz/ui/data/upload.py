"""An uploaded table: how it is read, and what its columns are for."""

from functools import partial

import streamlit as st

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Remedy
from hierviz.data.tables.sides import names_its_sides
from hierviz.data.tables.table import ReadOptions, Table, holds_text
from hierviz.ui import controls
from hierviz.ui.data.columns import column_table
from hierviz.ui.hierarchy.tree_file import cut_control
from hierviz.ui.shared.table_reading import date_order_control, reading_controls
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.words import plain
from hierviz.workspace import changes
from hierviz.workspace.column_changes import do_without_labels

MOST_VALUES = 100
_STRAYS = {"refuse": "Refuse them", "empty": "Read as empty cells", "categories": "Make the column categories"}
_VALIDATION = {"unused": "Set them aside", "train": "Train on them", "test": "Score them with the test rows"}
_COPIES = {"together": "Keep them on one side of a split", "apart": "Let them fall on both sides"}
_OUTLIERS = {"keep": "Keep them", "empty": "Read as empty cells", "clip": "Clip them to the usual range"}


def upload_source(tab: Tab) -> None:
    def accept(name: str, raw: bytes) -> None:
        SERVER.check_room(len(raw))
        tab.change(changes.upload, name, raw)

    formats = "CSV, TSV, xlsx, Parquet or JSON records, with one row a case. It may be in a gzip file or a zip."
    controls.uploader("Table", accept, limits.TABLE_BYTES, help=formats)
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
            with st.container(horizontal=True):
                _questions(tab, table)
            column_table(tab)
            _remedy_controls(tab, table)
        except InputError:
            pass  # the other half of the page says why
    if table is None or now.upload.options != ReadOptions():
        tab.view["needed help"] = now.upload.file  # so that the panel does not fold away when the file is mended
    is_open = tab.view.get("needed help") == now.upload.file
    with st.expander("How the file was read", is_open, key=f"reading {now.upload.file}"):
        _reading_controls(tab, table)


def _questions(tab: Tab, table: Table) -> None:
    """Ask what the file leaves open. That comes first, because nothing can be fitted until it is answered."""
    columns, options = tab.now.columns, tab.now.upload.options
    in_use = [column for name, column in table.columns.items() if columns.uses[name] == "date"]
    if options.date_order or columns.roles.dates or any(column.doubt is not None for column in in_use):
        date_order_control(options, tab.setter(changes.read_as, "date_order"))
    if columns.roles.split is not None:
        split, value = table.columns[columns.roles.split], columns.roles.test_value
        if value is not None or not names_its_sides(split):
            values = list(split.text().categories[:MOST_VALUES])
            set_value = tab.setter(changes.choose_columns, "test_value")
            meaning = "Rows with this value in the split column are held out. The others train."
            controls.select(
                "Test value", value, values, set_value, help=meaning, placeholder="Which rows are held out?"
            )


def _remedy_controls(tab: Tab, table: Table) -> None:
    """Show each remedy's control only where it has something to act on."""
    uses, chosen = tab.now.columns.uses, tab.now.upload.columns
    setter = partial(tab.setter, changes.choose_columns)
    if tab.now.has_no_labels or (chosen.kind == "label" and "text" in uses.values()):
        controls.toggle("This table has no labels", tab.now.has_no_labels, tab.changer(do_without_labels))
    if chosen.kind == "paths":
        cut_control(chosen.cut, setter("cut"))
    declared = {*chosen.numbers, *chosen.dates}
    measured = (name for name, use in uses.items() if use in ("number", "date") and name not in declared)
    if chosen.stray_words != "refuse" or any(len(table.columns[name].strays) for name in measured):
        controls.select("Words in numeric columns", chosen.stray_words, _STRAYS, setter("stray_words"))
    remedies = _remedies(tab)
    if Remedy.OUTLIERS in remedies or chosen.outliers != "keep":
        controls.select("Cells far from the rest", chosen.outliers, _OUTLIERS, setter("outliers"))
    if Remedy.VALIDATION in remedies or chosen.validation != "unused":
        controls.select("Validation rows", chosen.validation, _VALIDATION, setter("validation"))
    if Remedy.COPIES in remedies or chosen.copies != "together":
        controls.select("Copies of a row", chosen.copies, _COPIES, setter("copies"))
    if Remedy.KEEP_NA in remedies or chosen.keep_na:
        controls.toggle("“NA” at the end of a path is a name", chosen.keep_na, setter("keep_na"))


def _remedies(tab: Tab) -> set[Remedy]:
    try:
        return {remedy for found in tab.now.source.notices for remedy in found.remedies}
    except InputError:
        return set()


def _reading_controls(tab: Tab, table: Table | None) -> None:
    now = tab.now
    try:
        is_text, sheets = now.memo.call(holds_text, now.raw), now.sheets
    except InputError:
        return  # the stored copy is damaged, and only another upload mends that
    reading_controls(now.upload.options, table, partial(tab.setter, changes.read_as), is_text=is_text, sheets=sheets)
