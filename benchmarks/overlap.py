"""How often a comparison's intervals cover, and how wide they are, although its splits overlap.

Real fits are too slow for so many data sets. A Gaussian classifier whose means are shrunk along a tree stands in for
them, and `benchmarks/verdict.py` confirms the result with real ones.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.common import even_tree, show
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.jobs.comparisons.intervals import Difference, independent_difference, paired_difference
from hierviz.jobs.comparisons.protocols import PROTOCOLS
from hierviz.jobs.comparisons.study import Outcome

TREE, N_CLASSES, N_FEATURES = even_tree(4, 3), 12, 6
FLAT = 0.9 * np.eye(N_CLASSES)
NESTED = 0.6 * np.kron(np.eye(4), np.ones((3, 3))) + 0.3 * np.eye(N_CLASSES)
"""The two priors' covariances between classes. The true means come from the second."""
RARE = {"classes": TREE.leaves, "most_per_class": 500}


class Design(NamedTuple):
    n_rows: int
    n_train: int
    n_groups: int = 0
    """Each group shifts the features, and shifts each class further. Groups differ threefold in size."""
    protocol: str = "repeated"
    n_splits: int = 12

    def data(self, means: np.ndarray, rng: np.random.Generator) -> tuple[Dataset, np.ndarray]:
        classes, groups = rng.integers(N_CLASSES, size=self.n_rows), None
        X = rng.normal(means[classes])
        if self.n_groups:
            sizes = np.linspace(1, 3, self.n_groups)
            groups = np.searchsorted(np.cumsum(sizes) / sizes.sum(), np.arange(self.n_rows) / self.n_rows)
            shifts = rng.normal(0, 0.4, size=(self.n_groups, 1 + N_CLASSES, N_FEATURES))
            X += shifts[groups, -1] + shifts[groups, classes]
        labels = as_labels(np.array(TREE.leaves)[classes].tolist())
        return Dataset(pd.DataFrame(X), labels, TREE, groups, ignores_copies=True), classes

    def intervals(self, means: np.ndarray, seed: int) -> dict[str, Difference]:
        data, classes = self.data(means, np.random.default_rng([seed, 11]))
        X, pairs = data.X.to_numpy(), []
        for repeat in range(self.n_splits):
            split = PROTOCOLS[self.protocol](data, self.n_train, repeat, seed, RARE)
            pairs.append(tuple(_outcome(prior, X, classes, *split) for prior in (NESTED, FLAT)))
        alone, is_same = [(first, None) for first, _ in pairs], self.protocol == "unseen"
        asked = {
            "gain": (pairs, "log_probability"),
            "fewer errors": (pairs, "error"),
            "score": (alone, "log_probability"),
            "error": (alone, "error"),
        }
        if self.protocol == "rare":
            return {name: independent_difference(*own) for name, own in asked.items()}
        return {name: paired_difference(data, *own, same_test_rows=is_same) for name, own in asked.items()}

    def record(self, n_sets: int, n_worlds: int = 2) -> pd.DataFrame:
        """For each kind of interval: its coverage, its median width over the ideal one's, and how often it shuns 0.

        The truth is the mean over the data sets of one world, and the ideal interval knows their spread.
        """
        rows = []
        for world in range(n_worlds):
            means = np.linalg.cholesky(NESTED) @ np.random.default_rng(world).normal(size=(N_CLASSES, N_FEATURES))
            found = [self.intervals(means, world * n_sets + seed) for seed in range(n_sets // n_worlds)]
            for name in found[0]:
                estimates, widths = np.array([(own[name].mean, own[name].half_width) for own in found]).T
                ideal = 1.96 * estimates.std(ddof=1)
                rows += [
                    {"kind": name, "covers": abs(estimate - estimates.mean()) <= width, "width": width / ideal}
                    | {"power": abs(estimate) > width, "ideal power": abs(estimate) > ideal}
                    for estimate, width in zip(estimates, widths, strict=True)
                    if np.isfinite(width)
                ]
        ways = {"covers": "mean", "width": "median", "power": "mean", "ideal power": "mean"}
        return pd.DataFrame(rows, columns=["kind", *ways]).groupby("kind").agg(ways)


def _outcome(prior: np.ndarray, X: np.ndarray, classes: np.ndarray, train: np.ndarray, test: np.ndarray) -> Outcome:
    indicators = np.eye(N_CLASSES)[classes[train]]
    counts = indicators.sum(axis=0)
    means = np.linalg.solve(np.linalg.inv(prior) + np.diag(counts), indicators.T @ X[train])
    chances = softmax((X[test] @ means.T - np.square(means).sum(axis=1) / 2) / 1.2, axis=1)
    return Outcome(Predictions.from_probabilities(chances, classes[test]), test, counts, True)


DESIGNS = [
    Design(400, 40),
    Design(80, 60),
    Design(400, 300),
    Design(400, 40, n_splits=4),
    Design(80, 60, n_splits=50),
    *(Design(240, n_train, n_groups) for n_groups in (2, 3, 4, 5, 7, 10, 40) for n_train in (40, 180)),
    Design(400, 40, protocol="unseen"),
    Design(120, 68, protocol="unseen"),
    Design(240, 100, 16, "unseen"),
    Design(240, 100, 40, "unseen"),
    Design(800, 2, protocol="rare", n_splits=10),
]

if __name__ == "__main__":
    table = []
    for design in DESIGNS:
        record = design.record(400)
        of_gain = {} if record.empty else record.loc["gain"].drop("covers").to_dict()
        table.append(design._asdict() | record["covers"].add_suffix(" covered").to_dict() | of_gain)
    show(table, "400 data sets each. Width and power are the gain's, and nan means that no interval is given")
