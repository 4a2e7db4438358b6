"""The formats in which a tree can be written, and what each of them loses."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from hierviz.base.errors import listing
from hierviz.data.trees.formats import newick, nodes, outline, table
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.exports.tables import csv_text


class Writer(NamedTuple):
    title: str
    suffix: str
    write: Callable[[Hierarchy], str]
    loses: tuple[str, ...] = ()


def _write_csv(tree: Hierarchy) -> str:
    """Write a tree as CSV with a byte-order mark, without which Excel garbles accents."""
    return "\ufeff" + csv_text(pd.DataFrame(table.rows_of(tree), columns=table.HEADINGS))


WRITERS = {
    "newick": Writer("Newick", ".nwk", newick.write, ("links", "titles", "IDs", "descriptions")),
    "outline": Writer("Outline", ".txt", outline.write, ("links", "IDs", "descriptions", "branch lengths")),
    "json": Writer("JSON", ".json", nodes.write),
    "csv": Writer("CSV", ".csv", _write_csv, ("labels",)),
}


def lost_in_writing(tree: Hierarchy, form: str) -> str:
    """Return what one of the `WRITERS` cannot keep of this tree, or nothing."""
    known = {"titles": tree.titles, "IDs": tree.ids, "descriptions": tree.descriptions, "branch lengths": tree.lengths}
    held = {what: f"the {what}" for what, values in known.items() if values}
    if tree.links:
        side = f" (with the groups that have no other members: {listing(tree.all_names[len(tree) :], 3)})"
        held["links"] = tree.links_in_words + (side if tree.side_groups else "")
    if tree.names != tree.labels:
        held["labels"] = "the short form of names that recur or are missing"
    *first, last = [held[what] for what in WRITERS[form].loses if what in held] or [""]
    return last and f"{WRITERS[form].title} loses {', '.join(first) + ' and ' if first else ''}{last}."
