"""Read a hierarchy in any format, recognised by its content, and write one out again."""

import os
import warnings
from dataclasses import dataclass

from hierviz import limits
from hierviz.cells import is_binary, read_cells
from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats import nested_json, newick, outline, pairs, tabular
from hierviz.hierarchy.formats.builder import Builder
from hierviz.hierarchy.tree import Hierarchy
from hierviz.text import decode, lookalike_notices, read_bytes

FORMATS = {
    "newick": "Newick",
    "outline": "Outline",
    "paths": "Paths",
    "levels": "One column a level",
    "pairs": "Parent and child pairs",
    "parent-child": "Pairs, parent first",
    "child-parent": "Pairs, child first",
    "families": "A parent, then its children",
    "json": "JSON",
    "list": "List of classes",
    "obo": "OBO ontology",
}
WRITERS = {"newick": (newick.write, ".nwk"), "outline": (outline.write, ".txt"), "json": (nested_json.write, ".json")}
_WHOLE_TEXT = {"json": nested_json.read, "newick": newick.read, "obo": pairs.read_obo, "outline": outline.read}


@dataclass(frozen=True)
class TreeReading:
    hierarchy: Hierarchy
    format: str
    notices: tuple[str, ...]


def read_hierarchy(path: str | os.PathLike[str], *, format: str | None = None, header: bool | None = None) -> Hierarchy:
    """Read a tree of classes from a file.

    The format is recognised by content. To correct it, pass "newick", "outline", "paths", "levels", "parent-child",
    "child-parent", "json" or "list" as `format`, and whether the first row names the columns as `header`.
    What the reader had to assume comes as warnings.
    """
    reading = parse_hierarchy(read_bytes(path, limits.HIERARCHY_BYTES, "The hierarchy file"), format, header)
    for notice in reading.notices:
        warnings.warn(str(notice), stacklevel=2)
    return reading.hierarchy


def parse_hierarchy(source: bytes | str, form: str | None = None, header: bool | None = None) -> TreeReading:
    limits.check_size(len(source), limits.HIERARCHY_BYTES, "The hierarchy file")
    if form is not None and form not in FORMATS:
        raise InputError(f"{listing([form])} is not a hierarchy format. Choose from {listing(FORMATS, 10)}.")
    builder = Builder()
    if isinstance(source, bytes) and is_binary(source):
        form = tabular.read_rows(
            tabular.rows_of(read_cells(source)), builder, None if form in _WHOLE_TEXT else form, header
        )
    else:
        text = decode(source)[0] if isinstance(source, bytes) else source
        if not text.strip():
            raise InputError("The hierarchy file is empty.")
        form = form or _recognise(text)
        if form in _WHOLE_TEXT:
            _WHOLE_TEXT[form](text, builder)
        else:
            form = tabular.read_text(text, builder, form, header)
    return TreeReading(builder.finish(), str(form), (*builder.notices, *lookalike_notices(builder.labels)))


def _recognise(text: str) -> str | None:
    if text.lstrip().upper().startswith(("#NEXUS", "<?XML")):
        raise InputError("NEXUS and XML files cannot be read. Export the tree as Newick.")
    if "\n[Term]\n" in "\n" + text:
        return "obo"
    tests = {"json": nested_json.looks_like, "newick": newick.looks_like, "outline": outline.looks_like}
    return next((form for form, looks_like in tests.items() if looks_like(text)), None)
