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
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.reading import Roles
from hierviz.data.tables.reviews import relabelled_cells
from hierviz.data.tables.table import Table
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.exports.tables import beside_own_columns, csv_bytes, own_columns, unused_name

ACCEPTED, REVIEWED, TO_REVIEW, LABELLED = "accepted", "reviewed", "to review", "labelled"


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
        answers = self._answers(acceptance, reviews, {}).iloc[self.rows].reset_index(drop=True)
        return self._written(self.rows, pd.concat([answers, self.shortlist.table(self.tree)], axis=1), cautions)

    def whole_csv(
        self, acceptance: Acceptance | None, reviews: Mapping[int, str], given: Dataset, cautions: Sequence[str]
    ) -> bytes:
        """Write every row of the table with its `class`, whether the file, the model or a review gave it."""
        labels = dict(zip(np.asarray(given.lines).tolist(), given.y, strict=True))
        return self._written(slice(None), self._answers(acceptance, reviews, labels), cautions)

    def _answers(
        self, acceptance: Acceptance | None, reviews: Mapping[int, str], labels: Mapping[int, str]
    ) -> pd.DataFrame:
        """Give each row of the table its class, title and status. Each source overrides those before it."""
        likeliest = pd.Series(np.array(self.tree.leaves, dtype=object)[self.shortlist.classes[:, 0]], self.lines)
        sources = {
            LABELLED: pd.Series(labels, dtype=object),
            TO_REVIEW: pd.Series("", self.lines),
            ACCEPTED: likeliest[self.is_accepted(acceptance)],
            REVIEWED: pd.Series(reviews, dtype=object),
        }
        answers = pd.DataFrame("", self.table.lines, ["class", "status"], dtype=object)
        for status, classes in sources.items():
            answers.loc[classes.index, "class"], answers.loc[classes.index, "status"] = classes, status
        return with_titles(answers.reset_index(drop=True), self.tree, {"class": "title"})

    def _written(self, rows: slice | Array, added: pd.DataFrame, cautions: Sequence[str]) -> bytes:
        if warnings := [*cautions, *(notice for notice in self.notices if notice.kind == "warning")]:
            added = added.assign(warning=" ".join(warnings))
        return csv_bytes(beside_own_columns(self.table, rows, added))


def reviewed_csv(table: Table, roles: Roles, reviews: Mapping[int, str]) -> bytes:
    """Write the whole table, with the reviewed labels in it."""
    whole, (name, cells) = own_columns(table, slice(None)), relabelled_cells(table, roles, reviews)
    whole[name if roles.label else unused_name(name, table.columns)] = cells
    return csv_bytes(whole)
