"""Held-out scores. Rows labelled with a group, not a class, are left out of all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.frames import as_table
from hierviz.data.tables.labels import leaf_positions, locate_rows
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import AnyFitted

SMALLEST_PROBABILITY = 1e-300


@dataclass(frozen=True)
class Predictions:
    """Predictions hold what scores need of each scored row. Classes are positions in `hierarchy.leaves`."""

    truth: Array
    predicted: Array
    log_probability: Array
    """The log-probability of the true class is NaN for a model that gives labels alone."""
    confidence: Array
    """The confidence is the probability of the predicted class."""
    rank: Array | None = None
    """How many classes come before the true one, where that is known."""

    @classmethod
    def of(cls, model: AnyFitted, X: Any, y: Any) -> Predictions:
        truth = leaf_positions(locate_rows(X, y, model.hierarchy), model.hierarchy)
        chunks = ((truth[rows], probabilities) for rows, probabilities in model.predict_in_chunks(X))
        scored = cls.joined([cls.from_probabilities(chances[own >= 0], own[own >= 0]) for own, chances in chunks])
        return scored if model.gives_probabilities else scored.as_labels_alone()

    @classmethod
    def from_probabilities(cls, probabilities: Array, truth: Array) -> Predictions:
        chances = probabilities[np.arange(len(truth)), truth]
        own = np.maximum(chances, SMALLEST_PROBABILITY)
        is_earlier = np.arange(probabilities.shape[1]) < truth[:, None]
        is_before = np.where(is_earlier, probabilities >= chances[:, None], probabilities > chances[:, None])
        rank = is_before.sum(axis=1, dtype=np.int32)
        return cls(truth, probabilities.argmax(axis=1), np.log(own), probabilities.max(axis=1), rank)

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        fields = {name: [vars(part)[name] for part in parts] for name in vars(parts[0])}
        return cls(**{name: np.concatenate(own) for name, own in fields.items() if own[0] is not None})

    @classmethod
    def by_guessing(cls, train_counts: Array, truth: Array) -> Predictions:
        """Always name the class that was commonest in training, with the better of its frequencies and an even guess.

        Frequencies from a few rows can be far worse than no knowledge, and a model would look good beside them.
        """
        frequencies = (train_counts + 0.5) / (train_counts + 0.5).sum()
        even = np.full(len(train_counts), 1 / len(train_counts))
        prior = max(frequencies, even, key=lambda own: np.log(own[truth]).sum())
        ones = np.ones(len(truth), dtype=int)
        ranks = np.argsort(np.argsort(-frequencies, kind="stable")).astype(np.int32)
        return cls(truth, ones * frequencies.argmax(), np.log(prior[truth]), ones * prior.max(), ranks[truth])

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array) -> Predictions:
        return Predictions(**{name: own[rows] for name, own in vars(self).items() if own is not None})

    def renumbered(self, own: Hierarchy, other: Hierarchy) -> Predictions:
        """Give the classes their positions in another tree of them."""
        position = other.spans[[other.index[leaf] for leaf in own.leaves], 0]
        return replace(self, truth=position[self.truth], predicted=position[self.predicted])

    def as_labels_alone(self) -> Predictions:
        return Predictions(self.truth, self.predicted, *np.full((2, len(self)), np.nan))

    def clearly_beats(self, other: Predictions) -> tuple[bool, bool]:
        """Tell whether these win in errors, and in log-probability, by two standard errors of the paired difference."""
        fewer_errors = (other.truth != other.predicted).astype(float) - (self.truth != self.predicted)
        in_errors, in_probability = (
            bool(gain.mean() > 2 * gain.std() / np.sqrt(len(gain)))
            for gain in (fewer_errors, self.log_probability - other.log_probability)
        )
        return in_errors, in_probability

    @property
    def mean_log_probability(self) -> float:
        return float(self.log_probability.mean())

    @property
    def error_rate(self) -> float:
        return float((self.truth != self.predicted).mean())

    def is_right_at(self, tree: Hierarchy, depth: int) -> Array:
        """Mark the rows whose likeliest class lies in the right node of `tree.level(depth)`."""
        return _groups_at(tree, depth, self.truth) == _groups_at(tree, depth, self.predicted)

    def commonest_share_at(self, tree: Hierarchy, depth: int) -> float:
        """Return how often one would be right who always named the commonest node of `tree.level(depth)`."""
        return float(np.bincount(_groups_at(tree, depth, self.truth)).max() / len(self))

    def mistake_distance(self, tree: Hierarchy) -> float:
        """Average the branches between the true and the predicted class, over mistakes. Siblings are 2 apart."""
        pairs, counts = np.unique(np.column_stack([self.truth, self.predicted]), axis=0, return_counts=True)
        wrong = pairs[:, 0] != pairs[:, 1]
        if not wrong.any():
            return float("nan")
        distances = [tree.distance(tree.leaf_nodes[a], tree.leaf_nodes[b]) for a, b in pairs[wrong]]
        return float(np.average(distances, weights=counts[wrong]))

    def confusion(self, tree: Hierarchy, depth: int) -> Array:
        """Count true (rows) against predicted (columns) nodes of `tree.level(depth)`."""
        starts = tree.spans[tree.level(depth), 0]
        counts = np.zeros((len(starts), len(starts)), dtype=np.int64)
        np.add.at(counts, tuple(np.searchsorted(starts, c, side="right") - 1 for c in (self.truth, self.predicted)), 1)
        return counts

    def node_accuracy(self, tree: Hierarchy) -> dict[int, tuple[int, int]]:
        """Count each splitting group's rows that were predicted within it, and those that went to the right child."""
        tallies = {}
        for node in tree.inner_nodes:
            start, stop = tree.spans[node]
            inside = (np.minimum(self.truth, self.predicted) >= start) & (np.maximum(self.truth, self.predicted) < stop)
            if len(tree.children[node]) > 1 and inside.any():
                starts = tree.spans[list(tree.children[node]), 0]
                true, chosen = (np.searchsorted(starts, c[inside], side="right") for c in (self.truth, self.predicted))
                tallies[node] = (int(inside.sum()), int((true == chosen).sum()))
        return tallies


def fold(probabilities: Array, tree: Hierarchy, depth: int) -> Array:
    """Sum the leaves' probabilities to the nodes of `tree.level(depth)`."""
    return np.add.reduceat(probabilities, tree.spans[tree.level(depth), 0], axis=-1)


def log_probability(model: Any, X: Any, y: Any) -> float:
    """Give the mean natural log-probability of the true classes. It serves as `scoring`, even if a fold lacks a class.

    Parameters
    ----------
    model : estimator
        A fitted classifier that gives probabilities, or a pipeline or a search that ends in one.
    X, y : array-like
        The rows and their true labels. For hierviz's models, rows that are labelled with a group are left out.
    """
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        return log_probability(model[-1], model[:-1].transform(X) if len(model) > 1 else X, y)
    if not isinstance(model, TreeClassifier):
        own = (model.predict_proba(X) * (np.asarray(y)[:, None] == model.classes_)).sum(axis=1)
        return float(np.log(np.maximum(own, SMALLEST_PROBABILITY)).mean())
    if not model.gives_probabilities:
        raise InputError("This model gives labels, not probabilities, so it has no log-probability.")
    check_is_fitted(model)
    predictions = Predictions.of(model.fitted_, as_table(X), y)
    if not len(predictions):
        raise InputError("No row is labelled with a class, so there is nothing to score.")
    return predictions.mean_log_probability


def _groups_at(tree: Hierarchy, depth: int, classes: Array) -> Array:
    return np.searchsorted(tree.spans[tree.level(depth), 0], classes, "right")
