"""A user's table with its unlabelled rows classified, or with the labels that they gave on review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.acceptance import Acceptance
from hierviz.analysis.evaluation.shortlist import Shortlist
from hierviz.analysis.evaluation.titles import with_titles
from hierviz.base.arrays import Array
from hierviz.base.notices import Notice
from hierviz.data.tables.reading import Roles
from hierviz.data.tables.reviews import relabelled_cells
from hierviz.data.tables.table import Table
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.exports.tables import beside_own_columns, csv_bytes, own_columns, unused_name

ACCEPTED, REVIEWED, TO_REVIEW = "accepted", "reviewed", "to review"


@dataclass(frozen=True, eq=False)
class Classified:
    table: Table
    rows: Array
    """The positions in the table of the rows without labels."""
    tree: Hierarchy
    shortlist: Shortlist
    confidence: Array
    notices: tuple[Notice, ...]

    @property
    def lines(self) -> Array:
        return self.table.lines[self.rows]

    def is_accepted(self, acceptance: Acceptance | None) -> Array:
        return np.zeros(len(self.rows), dtype=bool) if acceptance is None else acceptance.accepts(self.confidence)

    def csv(self, acceptance: Acceptance | None, reviews: Mapping[int, str], cautions: Sequence[str]) -> bytes:
        """Write the rows with their `class`, which is empty while it awaits review, and the likeliest few."""
        reviewed, is_accepted = pd.Series(reviews, dtype=object).reindex(self.lines), self.is_accepted(acceptance)
        likeliest = np.array(self.tree.leaves, dtype=object)[self.shortlist.classes[:, 0]]
        answers = {
            "class": np.where(reviewed.notna(), reviewed, np.where(is_accepted, likeliest, "")),
            "status": np.where(reviewed.notna(), REVIEWED, np.where(is_accepted, ACCEPTED, TO_REVIEW)),
        }
        parts = [with_titles(pd.DataFrame(answers), self.tree, {"class": "title"}), self.shortlist.table(self.tree)]
        if warnings := [*cautions, *(notice for notice in self.notices if notice.kind == "warning")]:
            parts.append(pd.DataFrame({"warning": np.full(len(self.rows), " ".join(warnings), dtype=object)}))
        return csv_bytes(beside_own_columns(self.table, self.rows, pd.concat(parts, axis=1)))


def reviewed_csv(table: Table, roles: Roles, reviews: Mapping[int, str]) -> bytes:
    """Write the whole table, with the reviewed labels in it."""
    whole, (name, cells) = own_columns(table, slice(None)), relabelled_cells(table, roles, reviews)
    whole[name if roles.label else unused_name(name, table.columns)] = cells
    return csv_bytes(whole)
