"""A tree from a file or from pasted text: what the reader made of it, and correcting that."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from hierviz.base import limits
from hierviz.base.digests import digest
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Remedy
from hierviz.base.text import ENCODINGS
from hierviz.data.cells import is_binary
from hierviz.data.tables.matching import label_fit
from hierviz.data.trees.edits import with_links_of
from hierviz.data.trees.formats import outline
from hierviz.data.trees.reading import FORMATS, ColumnRole, TreeReading, parse_hierarchy
from hierviz.data.trees.tabular.choice import TreeOptions
from hierviz.data.trees.tabular.layout import ROLES
from hierviz.ui import controls
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice, plain
from hierviz.workspace import changes

MOST_COLUMNS = 24
_HEADERS = {None: "Decide by content", True: "Names the columns", False: "Holds classes"}


@dataclass(frozen=True)
class _TreeFile:
    """A tree's file, which stays at hand, so that its reading can be corrected."""

    name: str
    raw: bytes
    options: TreeOptions = field(default_factory=TreeOptions)
    reading: TreeReading | None = None
    problem: str = ""
    columns: tuple[ColumnRole, ...] = ()
    """The columns of the last reading that had any, so that a refusal leaves their controls in place."""


def file_reader(tab: Tab) -> None:
    """Take a tree's file. One that cannot be read leaves the tree as it was."""
    formats = "A list of codes, an outline, paths, pairs, levels, Newick, NEXUS, JSON, YAML, OBO or SKOS."
    controls.uploader("Hierarchy file", partial(_open, tab), limits.HIERARCHY_BYTES, help=formats)
    file: _TreeFile | None = tab.held.get("tree file")
    if file is None or (file.reading and file.reading.hierarchy != tab.now.drawing.hierarchy):
        return
    if file.reading:
        _report(file.name, file.reading)
    else:
        notice(file.problem, "error")
    form = file.reading.format if file.reading else file.options.format
    correct = partial(_correct, tab)
    controls.select("Format", form, {None: "Decide by content", **FORMATS}, lambda new: correct(format=new, roles=None))
    with st.popover("Columns and more", icon=":material/view_column:", key="tree columns"), st.container(width=430):
        _corrections(tab, file)


def outline_editor(tab: Tab, *, is_scored: bool) -> None:
    def use(text: str) -> None:
        reading, old = parse_for_data(tab, text), tab.now.drawing.hierarchy
        if old and reading.format == "outline":
            reading = replace(reading, hierarchy=with_links_of(reading.hierarchy, old))
        tab.change(changes.paste_tree, reading.hierarchy, is_scored)
        tab.held["pasted tree"] = reading

    tree, reading = tab.now.drawing.hierarchy, tab.held.get("pasted tree")
    with st.container():
        if reading and reading.hierarchy == tree and (reading.notices or reading.format != "outline"):
            _report("The text", reading)
    label = "One node a line, indented. Any other format can be pasted too."
    controls.text_form(label, "" if tree is None else outline.write(tree), "Use this tree", use, "outline", 430)
    if tree and tree.links:
        hint("The outline shows each node under its first parent. Its links to other groups are kept.")


def _report(name: str, reading: TreeReading) -> None:
    """Say how a tree was read. A reading with any doubt about it is never shown as a plain success."""
    is_doubtful = any(found.kind == "warning" for found in reading.notices)
    notice([f"{name} was read as: {FORMATS[reading.format]}.", *reading.notices], "warning" if is_doubtful else "good")


def _corrections(tab: Tab, file: _TreeFile) -> None:
    options, correct = file.options, partial(_correct, tab)

    def set_role(position: int, role: str) -> None:
        roles = list(tab.held["tree file"].options.roles or (column.role for column in file.columns))
        roles[position] = role
        correct(roles=tuple(roles))

    roles = list(options.roles or (column.role for column in file.columns))
    for position, (column, role) in enumerate(zip(file.columns[:MOST_COLUMNS], roles, strict=False)):
        words, choice = st.columns([3, 2], vertical_alignment="center")
        with words:
            plain(f"{column.title}, such as {listing([column.example])}")
        with choice:
            label = f"Role of column {position + 1}"
            controls.select(label, role, ROLES, partial(set_role, position), label_visibility="collapsed")
    if file.problem and options.roles:
        notice(f"Not applied yet. {file.problem}", "warning")
    elif file.columns:
        hint("Give one column a level; or one path or code; or a parent with an id. A code's name is its title.")
    left, right = st.columns(2)
    with left:
        controls.select("First row", options.header, _HEADERS, lambda new: correct(header=new))
        if not is_binary(file.raw):
            encodings: dict[str | None, str] = {None: "Automatic"}
            encodings.update(ENCODINGS.items())
            controls.select("Encoding", options.encoding, encodings, lambda new: correct(encoding=new))
    with right:
        cut_control(str(options.cut or ""), lambda new: correct(cut=new or None))
        if options.keep_na or (file.reading and any(Remedy.KEEP_NA in n.remedies for n in file.reading.notices)):
            controls.toggle("“NA” is a name", options.keep_na, lambda new: correct(keep_na=new))


def cut_control(cut: str, on_change: controls.OnChange) -> None:
    meaning = "For codes such as E11.65 or 311811: separators, such as a full stop, or lengths, such as 2,4."
    controls.text("Cut codes at", cut, on_change, placeholder="Automatic", help=meaning)


def _open(tab: Tab, name: str, raw: bytes) -> None:
    _read(tab, _TreeFile(name, raw))


def _correct(tab: Tab, **choices: Any) -> None:
    file = tab.held["tree file"]
    _read(tab, replace(file, options=replace(file.options, **choices)))


def _read(tab: Tab, file: _TreeFile) -> None:
    try:
        reading = parse_for_data(tab, file.raw, file.options)
    except InputError as error:
        tab.held["tree file"] = replace(file, reading=None, problem=f"{file.name}: {error}")
        return
    tab.change(changes.use_tree_file, reading.hierarchy, file.name, digest(file.raw))
    tab.held["tree file"] = replace(file, reading=reading, problem="", columns=reading.columns)


def parse_for_data(tab: Tab, source: bytes | str, options: TreeOptions = TreeOptions()) -> TreeReading:
    try:
        fit = label_fit(tab.now.source)
    except InputError:
        fit = None
    return parse_hierarchy(source, options, fit)
