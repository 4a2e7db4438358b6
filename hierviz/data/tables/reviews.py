"""Labels that a person gave on review, laid over those of the file.

A reviewer mostly confirms a model's suggestions, so scores against such labels would flatter it. Reviewed labels
therefore only ever train. A held-out row stays held out, and is scored by the label that the file gave it.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.reading import Roles, read_features, read_groups
from hierviz.data.tables.sides import is_marked_as_test
from hierviz.data.tables.splits import Split
from hierviz.data.tables.table import Table


def rows_without_class(table: Table, roles: Roles, source: Dataset, data: Dataset) -> Array:
    """Return the rows of the table that have no label, or one that was set aside. `source` is before any was."""
    is_wanted = ~np.isin(table.lines, np.asarray(data.lines))
    if roles.split is not None:  # which may leave out rows that do have labels
        is_wanted &= table.column(roles.of_classes[-1]).text().isna() | np.isin(table.lines, np.asarray(source.lines))
    return np.flatnonzero(is_wanted)


def with_reviews(
    data: Dataset, split: Split, table: Table, roles: Roles, labels: Mapping[int, str]
) -> tuple[Dataset, Split]:
    """Relabel training rows, and add further ones after all the others. `labels` name nodes, by the rows' lines."""
    known = pd.Series({line: name for line, name in labels.items() if name in data.hierarchy.index}, dtype=object)
    if known.empty or data.lines is None:
        return data, split
    is_added = np.isin(table.lines, known.index) & ~np.isin(table.lines, data.lines)
    if roles.split is not None:
        is_added &= ~is_marked_as_test(table, roles.split, roles.test_value)
    whole = _with_rows(data, table, roles, np.flatnonzero(is_added))
    train = np.append(split.train, np.arange(len(data), len(whole)))
    y, reviewed = whole.y.to_numpy().copy(), known.reindex(np.asarray(whole.lines)[train]).to_numpy()
    y[train] = np.where(pd.isna(reviewed), y[train], reviewed)
    whole = replace(whole, y=as_labels(y), given=whole.y.to_numpy())
    if whole.units is not None:
        train = train[(train < len(data)) | ~np.isin(whole.units[train], whole.units[split.test])]
    return whole, Split(train, split.test)


def _with_rows(data: Dataset, table: Table, roles: Roles, added: Array) -> Dataset:
    """Add some rows of the table, labelled with the root. All are read together, so that they are read alike."""
    if not len(added):
        return data
    rows = np.append(pd.Index(table.lines).get_indexer(np.asarray(data.lines)), added)
    return replace(
        data,
        X=read_features(table, roles, rows, []),
        y=as_labels([*data.y, *[data.hierarchy.names[0]] * len(added)]),
        groups=None if roles.group is None else read_groups(table, roles.group, rows),
        is_test=None if data.is_test is None else np.pad(data.is_test, (0, len(added))),
        lines=table.lines[rows],
    )


def relabelled_cells(table: Table, roles: Roles, labels: Mapping[int, str]) -> tuple[str, pd.Series]:
    """Return a column of the reviewed labels: the table's own label column with them, or else a new one."""
    reviewed = pd.Series(labels, dtype=object).reindex(table.lines).reset_index(drop=True)
    if roles.label is None:
        return "reviewed label", reviewed
    column = table.column(roles.label)
    return column.name, reviewed.where(reviewed.notna(), column.cells.to_pandas())
