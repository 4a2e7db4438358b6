"""Which features drive each split: how much each one favours a child over its siblings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.analysis.evaluation.titles import with_titles
from hierviz.base.arrays import Array
from hierviz.data.tables.preprocessing import Preprocessor
from hierviz.models.logit.posterior import Posterior
from hierviz.models.structure import Structure

MOST_LINES, FEWEST_A_CHILD, MOST_WORDS_A_CHILD = 20_000, 5, 25
MOST_DRAWS, MOST_CELLS = 400, 20_000_000
QUICK_WIDENING = 2.0
"""A quick fit's draws leave out its own error. `benchmarks.posterior_intervals` measures what this covers."""


@dataclass(frozen=True)
class Steps:
    """Changes to a row that a person can picture. A word's step is from an empty text to that word alone."""

    names: list[str]
    units: list[str]
    encoded: Any
    """A sparse matrix with a row for each."""

    @classmethod
    def of(cls, encoder: Preprocessor) -> Steps:
        n_numeric, n_plain = len(encoder.numeric), len(encoder.fill) - sum(map(len, encoder.vocabularies.values()))
        scale, is_centred = np.array(encoder.scale), np.array(encoder.offset[:n_numeric]) != 0
        is_spread = (encoder.scaling == "standard") & (is_centred | (not encoder.is_sparse))
        names = encoder.features[:n_plain]
        units = [*np.where(is_spread, "standard deviation", "unit").tolist(), *["level"] * (n_plain - n_numeric)]
        blocks = [
            sparse.diags_array(np.append(np.where(is_spread, scale[:n_numeric], 1), np.ones(n_plain - n_numeric)))
        ]
        for column, vocabulary in encoder.vocabularies.items():
            words = vocabulary.readable_words
            names += words if len(encoder.columns) == 1 else [f"{column}: {word}" for word in words]
            units += ["word"] * len(words)
            blocks.append(vocabulary.transform(pd.Series(words, dtype=object)))
        return cls(names, units, sparse.csr_array(sparse.block_diag(blocks) @ sparse.diags_array(1 / scale)))

    def effects(self, posterior: Posterior, weights: Array) -> Array:
        """Of every step, for rows of weights without their intercepts."""
        return (self.encoded @ posterior.slopes(weights).T).T

    def changes(self, posterior: Posterior, chosen: Array) -> Array:
        """In the features that the model sees, for some steps."""
        basis = posterior.plan.basis
        return self.encoded[chosen].toarray() if basis is None else basis.changes(self.encoded[chosen])


def driver_table(posterior: Posterior, *, has_intervals: bool = True) -> pd.DataFrame:
    """Each child's strongest features, with 95% intervals from the standard deviations of the draws."""
    steps, draws, splits = Steps.of(posterior.encoder), posterior.draws, posterior.structure
    if not posterior.plan.estimator.uses_tree:
        splits = Structure.of(posterior.hierarchy)
    children = np.flatnonzero(np.bincount(splits.group)[splits.group] > 1)
    contrasts, is_word = _contrasts(posterior, splits)[children], np.array(steps.units) == "word"
    most = max(MOST_LINES // len(children), FEWEST_A_CHILD)
    n_draws = int(np.clip(MOST_CELLS // draws.mean_weights.size, 20, MOST_DRAWS))
    some = draws.weights[:: max(-(-len(draws.weights) // n_draws), 1), :, 1:]
    if not has_intervals:
        some = some[:0]
    multiplier = 1.96 * (QUICK_WIDENING if posterior.is_approximate else 1)
    by_branch = np.moveaxis(some, 1, 0).reshape(some.shape[1], len(some) * some.shape[2])
    by_child = (contrasts @ by_branch).reshape(len(children), len(some), some.shape[2])
    effects, tables = steps.effects(posterior, contrasts @ draws.mean_weights[:, 1:]), []
    for child, own, drawn in zip(children, effects, by_child, strict=True):
        ranked = np.argsort(
            -np.where(is_word, own, abs(own)), kind="stable"
        )  # a word counts for the child it points to
        chosen = ranked[~is_word[ranked] | (is_word[ranked].cumsum() <= MOST_WORDS_A_CHILD)][:most]
        reach = multiplier * (steps.changes(posterior, chosen) @ drawn.T).std(axis=1) if len(drawn) else np.nan
        table = {"node": splits.families[splits.group[child]].name, "child": splits.branch_names[child]}
        features = {"feature": [steps.names[j] for j in chosen], "per": [steps.units[j] for j in chosen]}
        sizes = {"effect": own[chosen], "low": own[chosen] - reach, "high": own[chosen] + reach}
        ranks = {"rank": 1 + np.arange(len(chosen)), "excludes 0": abs(own[chosen]) > reach if len(drawn) else None}
        tables.append(pd.DataFrame(table | features | sizes | ranks))
    whole = pd.concat(tables)
    whole = whole.iloc[np.lexsort((whole["rank"], pd.factorize(whole["node"])[0]))].reset_index(drop=True)
    return with_titles(whole, posterior.hierarchy, {"node": "node's title", "child": "child's title"})


def _contrasts(posterior: Posterior, splits: Structure) -> Any:
    """Children × branches: a child's coefficients, less the mean of its family's.

    In one softmax, a group's are the mean of its classes'. In treeMNL, they are its own branch's.
    """
    structure, sizes = posterior.structure, np.bincount(splits.group)
    if posterior.model.nested:
        of_children = sparse.eye_array(len(structure))
    else:
        under = splits.membership.T
        of_children = sparse.diags_array(1 / under.sum(axis=1)) @ under @ structure.membership
    families = sparse.csr_array((np.ones(len(splits)), (splits.group, np.arange(len(splits)))))
    return sparse.csr_array(of_children - families.T @ (sparse.diags_array(1 / sizes) @ families @ of_children))
