"""The rows of text that are most typical of each group and class."""

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.drivers import child_contrasts
from hierviz.analysis.evaluation.titles import with_titles
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.labels import locate
from hierviz.models.logit.posterior import Posterior

MOST_ROWS, ROWS_A_CHILD = 5_000, 3


def typical_rows(posterior: Posterior, train: Dataset) -> pd.DataFrame:
    """List, for each child of a group, those of its training rows that most favour it over its siblings."""
    train, tree = (
        train.take(np.linspace(0, len(train) - 1, min(len(train), MOST_ROWS)).astype(int)),
        posterior.hierarchy,
    )
    splits, children, contrasts = child_contrasts(posterior)
    features, spans = posterior.plan.encode(train.X), tree.spans[locate(train.y, tree)]
    weights, texts = contrasts @ posterior.draws.mean_weights[:, 1:], train.X[train.text_columns[0]]
    lines = []
    for child, slopes in zip(children, posterior.slopes(weights), strict=True):
        node, name = splits.families[splits.tau_index[child]].name, splits.branch_names[child]
        if name in tree.index:  # and not a further tree's
            first, stop = tree.spans[tree.index[name]]
            own = np.flatnonzero((first <= spans[:, 0]) & (spans[:, 1] <= stop))
            best = own[np.argsort(-(features[own] @ slopes), kind="stable")]
            lines += [(node, name, text) for text in texts.iloc[best].dropna().unique()[:ROWS_A_CHILD]]
    table = pd.DataFrame(lines, columns=["node", "child", "text"])
    return with_titles(table, tree, {"node": "node's title", "child": "child's title"})
