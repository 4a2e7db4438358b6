"""A fitted model's predictions for the rows of a table, beside those rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hierviz import limits
from hierviz.arrays import Array
from hierviz.errors import InputError
from hierviz.exports.new_rows import NewRows
from hierviz.exports.tables import unused_name
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.fitted import AnyFitted

CONFIDENCE = 0.8


def predict_table(
    model: AnyFitted, rows: NewRows, confidence: float = CONFIDENCE, cautions: Sequence[str] = ()
) -> pd.DataFrame:
    """The user's columns then the class, the deepest sure node and every node's probability.

    The run's `cautions` and the rows' warnings fill a last column, the only place that stays with a table.
    """
    if not 0 < confidence <= 1:
        raise InputError(f"The confidence must be above 0 and at most 1, not {confidence:g}.")
    tree, table = model.hierarchy, rows.table
    limits.check_fit_memory(40 * len(table.lines) * len(tree))
    leaves = model.predict(rows.features)
    running = np.pad(leaves.cumsum(axis=1), ((0, 0), (1, 0)))
    nodes = running[:, tree.spans[:, 1]] - running[:, tree.spans[:, 0]]
    nodes[:, list(tree.leaf_nodes)] = leaves

    added = {"predicted class": np.array(tree.leaves, dtype=object)[leaves.argmax(axis=1)]}
    if model.gives_probabilities:
        sure = deepest_sure_node(nodes, tree, confidence)
        added |= {
            "probability": leaves.max(axis=1).round(6),
            "sure node": np.array(tree.names, dtype=object)[sure],
            "sure node's probability": nodes[np.arange(len(sure)), sure].round(6),
        }
        by_level = sorted(range(1, len(tree)), key=lambda node: tree.depths[node])
        added |= {f"p({tree.names[node]})": nodes[:, node].round(6) for node in by_level}
    if warnings := [*cautions, *(notice for notice in rows.notices if notice.kind == "warning")]:
        added["warning"] = np.full(len(leaves), " ".join(warnings), dtype=object)
    own = {name: column.cells.to_pandas() for name, column in table.columns.items()}
    return pd.DataFrame(own | {unused_name(name, table.columns): values for name, values in added.items()})


def deepest_sure_node(probabilities: Array, tree: Hierarchy, confidence: float) -> Array:
    """For each row, the deepest node whose probability reaches the confidence; among equals, the likeliest."""
    reaches = probabilities >= confidence - 1e-9
    return np.where(reaches, np.array(tree.depths) + probabilities / 2, -1).argmax(axis=1)
