"""A what-if: one run's model, rows and tree, with some of them changed. It is scored on folds of the training rows."""

from dataclasses import dataclass, replace

import numpy as np

from hierviz.analysis.checking.moves import Move, mend
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count, listing
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.splits import Split
from hierviz.data.trees.edits import members
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.refits import quick_estimator
from hierviz.jobs.runs.run import Run
from hierviz.models.estimator import TreeClassifier
from hierviz.models.logit.held_prior import held_prior
from hierviz.models.logit.posterior import Posterior
from hierviz.models.logit.priors import SharedPrior
from hierviz.models.structure import Structure

EVERY_GROUP = ""
"""Stands for all the groups below the root. The root's τ only sets how far the top-level groups differ."""
FEWEST_ROWS = 10


@dataclass(frozen=True)
class WhatIf:
    factors: tuple[tuple[str, float], ...] = ()
    """Groups with a factor on their learnt τ. Given any, every τ is held, and those not named stay as learnt."""
    n_rows: int | None = None
    moves: tuple[tuple[str, str], ...] = ()
    """Classes, each with the group that it moves to."""
    without: tuple[str, ...] = ()
    """The columns that are left out."""
    drops_titles: bool = False

    def factor_of(self, group: str) -> float:
        factors = dict(self.factors)
        return factors.get(group, factors.get(EVERY_GROUP, 1.0))

    def scaling(self, group: str, factor: float) -> "WhatIf":
        """Set one group's factor, or that of all, which replaces each one's own."""
        factors = {} if group == EVERY_GROUP else {name: own for name, own in self.factors if name != group}
        if factor != factors.get(EVERY_GROUP, 1.0):
            factors[group] = factor
        return replace(self, factors=tuple(sorted(factors.items())))

    def moving(self, name: str, group: str | None) -> "WhatIf":
        """Move a class, or with None leave it where it was."""
        others = tuple((own, to) for own, to in self.moves if own != name)
        return replace(self, moves=others if group is None else (*others, (name, group)))

    @property
    def as_learnt(self) -> "WhatIf":
        return replace(self, factors=())

    def tree_of(self, run: Run) -> Hierarchy:
        tree = run.estimator.hierarchy
        for name, group in self.moves:
            if name not in tree.leaves or group not in tree.index or not tree.children[tree.index[group]]:
                raise InputError(f"{listing([name])} cannot move to {listing([group])}: it takes a class and a group.")
            node, to = tree.index[name], tree.index[group]
            if to != tree.parents[node] and members(tree, to) != {name}:
                tree = mend(tree, [Move("move", (node,), to, evidence=0.0)]).tree
        return tree

    def data_of(self, run: Run) -> Dataset:
        assert run.data is not None
        if unknown := set(self.without) - set(columns_of(run)):
            raise InputError(f"The run has no column {listing(sorted(unknown))} to leave out.")
        if self.without and len(set(self.without)) == len(columns_of(run)):
            raise InputError("Keep at least one column.")
        data = run.data.without_columns(self.without)
        return replace(data, hierarchy=self.tree_of(run)) if self.moves else data

    def training_rows(self, run: Run) -> Array:
        """Return the training rows that it keeps. Fewer rows are always among those of more."""
        assert run.split is not None
        return np.sort(np.random.default_rng([run.plan.seed, 9]).permutation(run.split.train)[: self.n_rows])

    def estimator_of(self, run: Run) -> TreeClassifier:
        estimator = quick_estimator(run).set_params(hierarchy=self.tree_of(run))
        if estimator.text is not None:
            estimator.set_params(text=[name for name in estimator.text if name not in self.without])
        if self.drops_titles and has_titles(run):
            estimator.set_params(use_names=False)
        return estimator.set_params(prior=self._held_prior(run, estimator.structure)) if self.factors else estimator

    def _held_prior(self, run: Run, structure: Structure) -> SharedPrior:
        """Hold every τ. A group that a move has made gets the typical one."""
        model, learnt = _posterior(run), learnt_taus(run)
        if unknown := dict(self.factors).keys() - learnt.keys() - {EVERY_GROUP}:
            raise InputError(f"The run has no τ for {listing(sorted(unknown))}.")
        typical, (root, *others) = learnt_tau(run, EVERY_GROUP), structure.tau_names
        factors = {name: self.factor_of(name) for name in structure.tau_names}
        if others and root not in dict(self.factors):
            factors[root] = 1.0
        return held_prior(model, {name: learnt.get(name, typical) * factor for name, factor in factors.items()})

    def describe(self, run: Run) -> str:
        tree = run.estimator.hierarchy
        parts = [f"τ × {own:g} in {tree.mention([name]) if name else 'every group'}" for name, own in self.factors]
        if self.n_rows is not None:
            parts.append(count(self.n_rows, "training row"))
        parts += [f"{tree.mention([name])} moved to {tree.mention([group])}" for name, group in self.moves]
        if self.without:
            parts.append(f"without {listing(self.without)}")
        return ", ".join([*parts, "without the titles"] if self.drops_titles else parts)

    def as_run(self, run: Run, name: str) -> Run:
        """Plan a run of it, which is scored on the same held-out rows."""
        assert run.split is not None
        split = Split(self.training_rows(run), run.split.test)
        new = Run.of(self.estimator_of(run), self.data_of(run), split, name)
        new.provenance = inherited(run) | new.provenance | {"what_if": self.describe(run)}
        new.provenance["cautions"] = run.provenance.get("cautions", [])
        new.provenance["learnt_tree"] = bool(self.moves or run.provenance.get("learnt_tree"))
        return new


def inherited(run: Run) -> dict[str, object]:
    """Return what a what-if's results keep of a run's provenance. They are stale only if it is."""
    kept = {name: run.provenance[name] for name in ("further_trees", "advice", "reviews") if name in run.provenance}
    return kept | {"made_from": run.provenance.get("made_from", run.provenance.get("inputs", {}))}


def columns_of(run: Run) -> list[str]:
    return list(getattr(run.data and run.data.X, "columns", ()))


def has_titles(run: Run) -> bool:
    return bool(run.estimator.get_params().get("use_names")) and run.fitted.encoder.reads_text


def has_taus(run: Run) -> bool:
    return isinstance(run.fitted, Posterior)


def learnt_taus(run: Run) -> dict[str, float]:
    model = _posterior(run)
    return dict(zip(model.structure.tau_names, np.exp(model.median_log_scales.tau).tolist(), strict=True))


def learnt_tau(run: Run, group: str) -> float:
    """Return a group's τ, or the geometric mean of those that `EVERY_GROUP` stands for."""
    taus = learnt_taus(run)
    if group != EVERY_GROUP:
        return taus[group]
    return float(np.exp(np.log(list(taus.values())[1:] or list(taus.values())).mean()))


def _posterior(run: Run) -> Posterior:
    if not isinstance(run.fitted, Posterior):
        raise InputError("Only a logit model's τ can be held.")
    return run.fitted
