"""An uploaded table: how it is read, and what its columns are for."""

from functools import partial

import streamlit as st

from hierviz import limits
from hierviz.cells import is_binary
from hierviz.data.table import ReadOptions, Table
from hierviz.errors import InputError, listing
from hierviz.notices import Remedy
from hierviz.ui import controls
from hierviz.ui.sections.table_reading import reading_controls
from hierviz.ui.sections.tree_file import cut_control
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.words import plain
from hierviz.workspace import changes

_KINDS = {
    "label": "One label column",
    "levels": "One column a level",
    "crossed": "Crossed groupings",
    "paths": "A column of paths",
}
_STRAYS = {"refuse": "Refuse them", "empty": "Read as empty cells", "categories": "Make the column categories"}
_VALIDATION = {"unused": "Set them aside", "train": "Train on them", "test": "Score them with the test rows"}
_COPIES = {"together": "Keep them on one side of a split", "apart": "Let them fall on both sides"}
_OUTLIERS = {"keep": "Keep them", "empty": "Read as empty cells", "clip": "Clip them to the usual range"}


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
        meaning = (
            "Levels and paths also give the tree. Crossed groupings, such as genotype and treatment, give one each."
        )
        controls.select("The classes are in", chosen.kind, _KINDS, setter("kind"), help=meaning)
    with right:
        if chosen.kind == "levels":
            controls.multiselect("Levels, widest first", roles.levels, names, setter("levels"))
        elif chosen.kind == "crossed":
            meaning = "The classes are their combinations. Add the label column too, if there is one, for their names."
            controls.multiselect("Groupings", roles.crossed, names, setter("levels"), help=meaning)
        else:
            controls.select("Label column", roles.label or roles.paths, names, setter("label"))
            if chosen.kind == "paths":
                cut_control(chosen.cut, setter("cut"))

    left, right = st.columns(2)
    for cell, label, role, meaning in (
        (left, "Group column", "group", "Such as a patient, whose rows stay on one side of a split. Not the tree."),
        (right, "Train/test column", "split", "A column that says “train” or “test”."),
    ):
        value = getattr(roles, role)
        free = {name: name for name in names if name == value or name not in roles.taken}
        with cell:
            controls.select(label, value, {None: "None", **free}, setter(role), help=meaning)

    leave_out, nothing = tab.changer(changes.leave_out), "None: all the others are features"
    controls.multiselect("Columns to leave out", columns.left_out, columns.others, leave_out, placeholder=nothing)
    if worded := [name for name in columns.others if table.columns[name].numbers is None]:
        read_as_text, meaning = tab.changer(changes.read_as_text), "Their words become features. Others are categories."
        controls.multiselect(
            "Columns of free text", roles.text or (), worded, read_as_text, help=meaning, placeholder="None"
        )
    if any(len(table.columns[name].strays) for name in columns.others):
        controls.select("Words in numeric columns", roles.stray_words, _STRAYS, setter("stray_words"))
    numeric = [name for name in columns.others if table.columns[name].numbers is not None]
    meaning = "For columns such as a postcode or a site's number, whose size means nothing."
    controls.multiselect(
        "Numbers that are categories", roles.categories, numeric, setter("categories"), help=meaning, placeholder="None"
    )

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
        is_text, sheets = not is_binary(now.raw), now.sheets
    except InputError:
        return  # the stored copy is damaged, and only another upload mends that
    reading_controls(now.upload.options, table, partial(tab.setter, changes.read_as), is_text=is_text, sheets=sheets)
