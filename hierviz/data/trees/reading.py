"""Read a hierarchy in any format, recognised by its content."""

import os
import re
import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice, as_notices
from hierviz.base.text import decode, encoding_notices, lookalike_notices, read_bytes
from hierviz.data.cells import is_binary, read_cells
from hierviz.data.trees.doubts import describe_links, doubts_about_names, doubts_about_shape
from hierviz.data.trees.formats import documents, nested, newick, nexus, ontologies, outline, paths
from hierviz.data.trees.formats.builder import Builder
from hierviz.data.trees.tabular.choice import Attempt, Fit, TreeOptions, choose
from hierviz.data.trees.tabular.roles import Roles
from hierviz.data.trees.tabular.sheet import grid_of, grids_of
from hierviz.data.trees.tree import Hierarchy

FORMATS = {
    "newick": "Newick",
    "outline": "Outline",
    "paths": "Paths",
    "codes": "Codes",
    "depths": "Rows with their depths",
    "levels": "One column a level",
    "pairs": "Parent and child pairs",
    "parent-child": "Pairs, parent first",
    "child-parent": "Pairs, child first",
    "families": "A parent, then its children",
    "json": "JSON",
    "yaml": "YAML",
    "list": "List of classes",
    "obo": "OBO ontology",
    "skos": "SKOS vocabulary",
    "nexus": "NEXUS",
}
_SPECIFIED = {"newick": newick.read, "nexus": nexus.read, "obo": ontologies.read_obo, "skos": ontologies.read_skos}
"""These formats leave nothing to guess, so an odd tree in them is meant."""
_WHOLE_TEXT = _SPECIFIED | {"outline": outline.read}
_NESTED = {"json": documents.load_json, "yaml": documents.load_yaml}
_FOREIGN = {
    "XML": r"<[?!]|<[\w:]++[^<>]*+>[\s\S]*</[\w:]++>\s*+\Z",
    "DOT": r"(?://[^\n]*+\s*+)*+(?:strict\s++)?(?:di)?graph\b[^\n{]*+\s*+\{",
    "Mermaid": r"(?:%%[^\n]*+\s*+)*+(?:(?:graph|flowchart)\s++(?:TD|TB|BT|LR|RL)\b|mindmap\n)",
    "ARFF": r"(?:%[^\n]*+\s*+)*+@relation",
}


class ColumnRole(NamedTuple):
    title: str
    example: str
    role: str


@dataclass(frozen=True)
class TreeReading:
    hierarchy: Hierarchy
    format: str
    notices: tuple[Notice, ...]
    columns: tuple[ColumnRole, ...] = ()
    """If the file was read as rows, these say what each column was taken for."""


def read_hierarchy(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    header: bool | None = None,
    roles: Roles | None = None,
    cut: paths.Cut | None = None,
    keep_na: bool = False,
    encoding: str | None = None,
) -> Hierarchy:
    """Read a `Hierarchy` of classes from a file. What the reader had to assume, or finds doubtful, comes as warnings.

    Parameters
    ----------
    path : str or path
        The file. Pairs, OBO, SKOS and JSON may give a node several parents. A list in which codes begin with other
        codes is a tree of those codes, with their titles.
    format : str, default=None
        One of "newick", "nexus", "outline", "paths", "codes", "depths", "levels", "pairs", "parent-child",
        "child-parent", "families", "json", "yaml", "list", "obo" and "skos". None recognises it by the content.
    header : bool, default=None
        Whether a table's first row names its columns. None leaves that to the reader.
    roles : list of str or dict of str to str, default=None
        What each column of a table is, in order or by heading: "level", "path", "id", "parent", "name", "depth",
        "description", "length" or "unused".
    cut : str or list of int, default=None
        Where to cut codes whose groups are not listed: at separators (".") or at lengths ([2, 4]).
    keep_na : bool, default=False
        Whether `NA` at the end of a path is a name, and not an empty rank.
    encoding : str, default=None
        The text's encoding. None recognises Unicode, and otherwise takes Windows-1252.
    """
    raw = read_bytes(path, limits.HIERARCHY_BYTES, "The hierarchy file")
    reading = parse_hierarchy(raw, TreeOptions(format, header, roles, cut, keep_na, encoding))
    for notice in reading.notices:
        warnings.warn(str(notice), stacklevel=2)
    return reading.hierarchy


def parse_hierarchy(source: bytes | str, options: TreeOptions = TreeOptions(), fit: Fit | None = None) -> TreeReading:
    """Parse a hierarchy in any format. With `fit`, a table is read in the way that suits the data's labels best."""
    limits.check_size(len(source), limits.HIERARCHY_BYTES, "The hierarchy file")
    if options.format is not None and options.format not in FORMATS:
        raise InputError(f"{listing([options.format])} is not a hierarchy format. Choose from {listing(FORMATS, 20)}.")
    if options.cut is not None:
        options = replace(options, cut=paths.parse_cut(options.cut))
    if isinstance(source, bytes) and is_binary(source):
        return _of_rows(choose([grid_of(read_cells(source))], _for_rows(options), fit))
    if isinstance(source, str):
        return _parse_text(source, options, fit)
    text, encoding = decode(source, options.encoding)
    reading = _parse_text(text, options, fit)
    return replace(reading, notices=(*encoding_notices(text, encoding), *reading.notices))


def _parse_text(text: str, options: TreeOptions, fit: Fit | None) -> TreeReading:
    if not text.strip():
        raise InputError("The hierarchy file is empty.")
    form, builder = options.format or _recognise(text), Builder()
    if form in _WHOLE_TEXT and options.format is None and (options.roles or options.cut):
        form = None
    if form in _NESTED:
        value = nested.unwrapped(_NESTED[form](text), builder)
        if (grid := nested.as_grid(value, builder)) is not None:
            reading = _of_rows(choose([grid], _for_rows(options), fit))
            return replace(reading, format=form, notices=as_notices([*builder.notices, *reading.notices]))
        nested.read(value, builder)
    elif form in _WHOLE_TEXT:
        _WHOLE_TEXT[form](text, builder)
    else:
        return _of_rows(choose(grids_of(text), options, fit))
    tree = builder.finish()
    doubts = [] if form in _SPECIFIED else doubts_about_shape(tree, from_codes=bool(tree.titles))
    if form in ("outline", "yaml"):
        doubts += doubts_about_names(tree)
    warned = [Notice(doubt.words, "warning") for doubt in doubts]
    if tree.links:
        builder.notices.append(describe_links(tree))
    return TreeReading(tree, str(form), as_notices([*warned, *builder.notices, *lookalike_notices(tree.labels)]))


def _for_rows(options: TreeOptions) -> TreeOptions:
    return replace(options, format=None) if options.format in (*_WHOLE_TEXT, *_NESTED) else options


def _of_rows(attempt: Attempt) -> TreeReading:
    sheet, layout = attempt.sheet, attempt.layout
    notices = [*(Notice(doubt.words, "warning") for doubt in attempt.doubts), *attempt.notices]
    if sheet.header_line is not None:
        notices.append(f"Line {sheet.header_line} was taken as a header.")
    columns = tuple(
        ColumnRole(sheet.title(column), next(filter(None, reversed(cells))), layout.role_of(column))
        for column, cells in enumerate(sheet.columns)
    )
    notices += lookalike_notices(label for label in attempt.tree.labels if label not in attempt.tree.titles)
    return TreeReading(attempt.tree, layout.format, as_notices(notices), columns)


def _recognise(text: str) -> str | None:
    if text.lstrip()[:6].upper() == "#NEXUS":
        return "nexus"
    if ontologies.looks_like_skos(text):
        return "skos"
    for name, start in _FOREIGN.items():
        if re.match(start, text.lstrip(), re.IGNORECASE):
            raise InputError(
                f"This is {name}, which cannot be read as a tree. Export it as Newick, JSON or an outline."
            )
    if re.search(r"^[ \t]*+\[Term\][ \t]*+$", text, re.MULTILINE):
        return "obo"
    if re.match(r"(?:[^\s(\[]++\t[^\n]*+\n){2}", text):  # a table or a list from Word, whatever brackets it holds
        return "outline" if outline.looks_like(text) else None
    if re.match(r"[^\s{\[(#-][^\n]*?[,;\t]", text[:5_000]) and re.search(r'[,;\t]"[^"\n]++\n', text):
        return None  # a table whose cells have several lines
    tests = {
        "json": documents.looks_like_json,
        "newick": newick.looks_like,
        "yaml": documents.looks_like_yaml,
        "outline": outline.looks_like,
    }
    return next((form for form, looks_like in tests.items() if looks_like(text)), None)
