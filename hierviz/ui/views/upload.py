"""An uploaded table: how it was read, and what its columns are for."""

import hashlib
from dataclasses import asdict, replace
from typing import Any

import pandas as pd
import streamlit as st

from hierviz import limits
from hierviz.cells import DELIMITERS
from hierviz.data.reading import Roles, build_dataset, choose_features, find_giveaways, guess_label
from hierviz.data.table import ReadOptions, Table
from hierviz.errors import InputError, count
from hierviz.text import ENCODINGS
from hierviz.ui.session import SERVER, choice, kept, on_upload
from hierviz.ui.text import hint, notice
from hierviz.workspace.workspace import Upload, Workspace

_KINDS = {"label": "One label column", "levels": "One column a level", "paths": "A column of paths"}
_STRAYS = {"refuse": "Refuse them", "empty": "Read as empty cells", "categories": "Make the column categories"}
_DECIMALS = {".": "point", ",": "comma"}


def upload_source(space: Workspace) -> None:
    def accept(name: str, raw: bytes) -> None:
        SERVER.check_room(len(raw))
        space.set_upload(Upload(name, raw))
        space.forget("upload.")
        space.remember(**{"upload.digest": hashlib.sha256(raw).hexdigest()})

    on_upload("Table", "table", accept, limits.TABLE_BYTES, help="CSV, TSV, xlsx or Parquet, with one row a case.")
    if space.upload is None:
        return
    options = ReadOptions(**{name: _chosen(space, name) for name in asdict(ReadOptions())})
    table, problem = None, None
    columns, outcome = st.container(), st.container()
    try:
        with st.spinner("Reading the table"):
            table = space.table(options)
        with columns:
            roles = _roles(table)
        _use(space, table, roles, options)
    except InputError as error:
        problem = f"{space.upload.name}: {error}"
        with outcome:
            notice([problem, f"Until then, the data in use are {space.source.name}."], "error")
    space.remember(**{"upload.problem": problem})
    with st.expander("How the file was read", expanded=table is None):
        _reading_controls(table)


def giveaway_button(space: Workspace) -> None:
    source = space.source
    if "roles" not in space.provenance:
        return
    columns = space.derive("giveaways", source, lambda: find_giveaways(source.X, source.y))
    if columns and st.button("Leave out the columns that give the label away", type="primary"):
        left_out = space.settings.get("upload.left_out") or space.provenance["left_out"]
        space.remember(**{"upload.left_out": [*left_out, *columns]})
        st.rerun()


def _chosen(space: Workspace, name: str) -> Any:
    value = space.settings.get(f"upload.{name}")
    return None if value == "" else value


def _roles(table: Table) -> Roles:
    names, guess = list(table.columns), guess_label(table)
    left, right = st.columns(2)
    with left:
        kind = choice("The classes are in", "upload.kind", _KINDS, help="Levels and paths also give the tree.")
    with right:
        if kind == "levels":
            roles = Roles(levels=kept(st.multiselect, "Levels, widest first", "upload.levels", [], options=names))
        else:
            roles = Roles(**{kind: choice("Label column", "upload.label", names, guess)})
    optional = {"": "None"} | {name: name for name in names if name not in roles.taken}
    with left:
        group = choice("Group column", "upload.group", optional, help="Rows of one group stay on one side of a split.")
    with right:
        split = choice("Train/test column", "upload.split", optional, help="A column that says “train” or “test”.")
    roles = replace(roles, group=group or None, split=split or None)

    others = [name for name in names if name not in roles.taken]
    unusable = [name for columns in choose_features(table, roles)[1].values() for name in columns]
    left_out = kept(
        st.multiselect,
        "Columns to leave out",
        "upload.left_out",
        unusable,
        options=others,
        placeholder="None: all the others are features",
    )
    if any(len(table.columns[name].strays) for name in others):
        roles = replace(roles, stray_words=choice("Words in numeric columns", "upload.stray_words", _STRAYS))
    if set(unusable) <= set(left_out):
        return replace(roles, exclude=[name for name in left_out if name not in unusable])
    return replace(roles, features=[name for name in others if name not in left_out])


def _use(space: Workspace, table: Table, roles: Roles, options: ReadOptions) -> None:
    assert space.upload is not None
    name, features = space.upload.name, choose_features(table, roles)[0]
    provenance = {
        "file": name,
        "digest": space.settings.get("upload.digest"),
        "roles": asdict(replace(roles, features=features, levels=list(roles.levels), exclude=[])),
        "left_out": [column for column in table.columns if column not in {*features, *roles.taken}],
        "options": asdict(options),
    }
    if provenance != space.provenance:
        data = space.derive("upload", provenance, lambda: build_dataset(table, roles, name))
        space.set_data(data, provenance, with_tree=roles.label is None and data.hierarchy != space.source.hierarchy)


def _reading_controls(table: Table | None) -> None:
    used = table.options if table else ReadOptions()

    def override(label: str, name: str, options: dict[str, str]) -> None:
        found = options.get(getattr(used, name))
        choice(label, f"upload.{name}", {"": f"Automatic ({found})" if found else "Automatic"} | options)

    left, right = st.columns(2)
    with left:
        if table is None or table.kind == "text":
            override("Encoding", "encoding", ENCODINGS)
            override("Delimiter", "delimiter", DELIMITERS)
        elif table.sheets:
            override("Sheet", "sheet", {sheet: sheet for sheet in table.sheets})
    with right:
        override("Decimal mark", "decimal", _DECIMALS)
        kept(
            st.number_input,
            "Header on line",
            "upload.header_row",
            None,
            value=None,
            min_value=0,
            max_value=1000,
            placeholder="Automatic" if table is None else f"Automatic ({used.header_row})",
            help="0 if there is none.",
        )
    if table is not None:
        columns = list(table.columns.values())[:200]
        st.dataframe(pd.DataFrame({c.name: c.cells[:6].to_pylist() for c in columns}, index=table.lines[:6]))
        hint(f"The first cells as they stand in the file, by line. It has {count(len(table.lines), 'row')}.")
