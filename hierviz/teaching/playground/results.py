"""A scenario's fits at one moment, and every number that the Playground or a lesson shows of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hierviz.analysis.checking.check import Check, ClassSummary
from hierviz.analysis.checking.covariance import FittedTree
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.analysis.evaluation.pooled_means import STEADY, PooledMeans
from hierviz.analysis.evaluation.pooling import Pooling
from hierviz.analysis.evaluation.rbm import branch_geometry
from hierviz.base.arrays import Array
from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.job import Status
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.lda.fitted import FittedLDA
from hierviz.models.logit.posterior import Posterior
from hierviz.models.rbm.fitted import FittedRBM
from hierviz.teaching.playground.holding import can_hold, holding_of, scorer
from hierviz.teaching.playground.repeats import Repeats
from hierviz.teaching.playground.scenario import TAU_STOPS, Scenario, has_steps


class Score(NamedTuple):
    """A model's scores on the held-out rows. A model that gives labels alone has only its error."""

    log_probability: float
    error: float
    share: float
    """How far the model has come, from guessing at 0 to the true model at 1. With no true model, 1 is never to err."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Score | None":
        own, guess, best = snapshot.held_out, snapshot.guess, snapshot.best
        if not (own and guess):
            return None
        gone = own.mean_log_probability - guess.mean_log_probability
        whole = (best.mean_log_probability if best else 0) - guess.mean_log_probability
        if np.isnan(gone + whole):
            gone, whole = guess.error_rate - own.error_rate, guess.error_rate - (best.error_rate if best else 0)
        return cls(own.mean_log_probability, own.error_rate, gone / whole if whole > 0 else np.nan)


@dataclass(frozen=True)
class Spread:
    """Estimates from many samples, shaped (samples, classes, features), beside those from the one on show."""

    shown: Pooling
    alone: Array
    pooled: Array

    @property
    def widths(self) -> tuple[float, float]:
        """An estimate's mean distance from the truth, or from its class's average: without the tree and with it."""
        alone, pooled = (
            np.linalg.norm(own - (own.mean(axis=0) if self.shown.truth is None else self.shown.truth), axis=-1).mean()
            for own in (self.alone, self.pooled)
        )
        return float(alone), float(pooled)


@dataclass(eq=False)
class Results:
    scenario: Scenario
    runs: Mapping[str, Run]
    repeats: Repeats | None = None
    are_stand_ins: bool = False
    problem: str = ""
    """Why some results will not come."""

    def __post_init__(self) -> None:
        jobs = [*self.runs.values(), *([self.repeats] if self.repeats else [])]
        have_ended = all(job.status == Status.DONE and not job.is_active for job in jobs)
        self.is_final = bool(self.runs) and have_ended and not self.are_stand_ins
        self.learnt = {key: run.snapshot for key, run in self.runs.items() if run.snapshot}
        """Each model's results, with every τ left to the data."""
        self._key = self.scenario.pooling_model or ""

    @property
    def state(self) -> Scenario:
        return self.scenario

    @cached_property
    def train(self) -> Dataset:
        return _sides(self.scenario.world_alone)[0]

    @cached_property
    def test(self) -> Dataset:
        return _sides(self.scenario.world_alone)[1]

    @property
    def lead(self) -> str | None:
        """The model whose traces and τ show: the one that pools, else one that uses the tree, else the source."""
        return max(
            (key for key in self.scenario.models if key in self.learnt),
            key=lambda key: (key == self._key, bool(CATALOGUE[key].flat), key == self.scenario.source),
            default=None,
        )

    @property
    def traced(self) -> Run | None:
        """The run whose progress shows: the lead's, unless it is solved in one step."""
        keys = [key for key in (self.lead or "", *self.scenario.models) if key in self.runs and has_steps(key)]
        return self.runs[keys[0]] if keys else None

    # Holding τ.

    @property
    def can_hold(self) -> bool:
        scenario = self.scenario
        if not scenario.model_with("pooling"):
            return bool(self._key)
        return not scenario.is_curved and can_hold(len(scenario.tree.collapsed) - 1, scenario.features)

    @cached_property
    def held(self) -> dict[str, float]:
        return self.scenario.held_taus() if self.can_hold else {}

    @cached_property
    def shown(self) -> dict[str, Snapshot]:
        """Each model that has results, with any τ held."""
        if not self.held or self._key not in self.learnt:
            return self.learnt
        held = self.learnt[self._key].cached("held", self.held, lambda: self._holding_at([self.held])[0])
        return self.learnt | {self._key: held}

    @property
    def can_sweep(self) -> bool:
        """Whether τ can be swept yet. In a fit's first moments it cannot, so that an edit's pictures come first."""
        run = self.runs.get(self._key)
        return self.can_hold and self.has_pooling and run is not None and (not run.is_active or run.seconds > 2)

    def sweep(self, group: str) -> list["Results"]:
        """Return the results with a group's τ at each of `TAU_STOPS`, and last with it left to the data.

        They are worked out once while the fit runs, and once at its end.
        """
        run, scenarios = self.runs[self._key], [self.scenario.holding(group, tau) for tau in (*TAU_STOPS, None)]
        taus, moment = [own.held_taus() for own in scenarios], None if run.is_active else self.learnt[self._key]
        snapshots = run.cached("sweep", (taus, moment), lambda: self._holding_at(taus))
        swept = [replace(self, scenario=scenario) for scenario in scenarios]
        for results, snapshot in zip(swept, snapshots, strict=True):
            results.learnt, results.shown = self.learnt, self.learnt | {self._key: snapshot}
        return swept

    def sweep_scores(self, group: str) -> list[float]:
        return [results.scores[self._key].log_probability for results in self.sweep(group)[:-1]]

    def _holding_at(self, choices: list[dict[str, float]]) -> list[Snapshot]:
        learnt = self.learnt[self._key]
        holding = holding_of(learnt.fitted, self.train)

        def held(taus: dict[str, float]) -> Snapshot:
            fit = holding.fit(taus)
            return Snapshot(fit, learnt.diagnostics, score(fit), learnt.best, learnt.guess)

        with single_threaded_blas():
            score = scorer(learnt.fitted, self.test)
            return [held(taus) if taus else learnt for taus in choices]

    # What follows from the fits.

    @cached_property
    def scores(self) -> dict[str, Score]:
        return {key: score for key, snapshot in self.shown.items() if (score := Score.of(snapshot))}

    def chance_of(self, name: str, key: str) -> float | None:
        """Return the geometric mean of the probability that a model gives to one class, on its own held-out rows."""
        snapshot = self.shown[key]
        if not (scored := snapshot.held_out) or not snapshot.fitted.gives_probabilities:
            return None
        own = scored.log_probability[scored.truth == snapshot.fitted.hierarchy.leaves.index(name)]
        return float(np.exp(own.mean())) if len(own) else None

    @property
    def has_pooling(self) -> bool:
        return self._key in self.learnt and CATALOGUE[self._key].flat in self.learnt

    @cached_property
    def pooling(self) -> Pooling:
        return self._pooling_of(self.shown[self._key])

    @cached_property
    def learnt_pooling(self) -> Pooling:
        return self._pooling_of(self.learnt[self._key]) if self.held else self.pooling

    def _pooling_of(self, pooled: Snapshot) -> Pooling:
        flat, truth = self.learnt[CATALOGUE[self._key].flat or ""], self.train.truth
        return pooled.cached(
            "pooling", flat, lambda: Pooling.of(pooled.fitted, flat.fitted, self.train.y, truth and truth.fitted_)
        )

    @cached_property
    def means(self) -> PooledMeans:
        """The classes' means in the plane of the data, by the model of discriminant analysis."""
        snapshot, truth = self.shown[self.scenario.model_with("means") or ""], self.train.truth
        model, train = snapshot.fitted, self.train
        assert isinstance(model, FittedLDA)
        with single_threaded_blas():
            return snapshot.cached(
                "means", None, lambda: PooledMeans.of(model, train.X, train.y, 0, STEADY, truth and truth.fitted_)
            )

    @cached_property
    def taus(self) -> dict[str, float]:
        """The pooling model's median τ by group, as it has learnt them."""
        model = self.learnt[self._key].fitted
        assert isinstance(model, Posterior | FittedLDA)
        return dict(zip(model.structure.tau_names, np.exp(np.median(model.log_taus, axis=0)).tolist(), strict=True))

    def tau_above(self, name: str) -> float:
        tree = self.scenario.tree.collapsed
        return self.taus[tree.names[tree.parents[tree.index[name]]]]

    @cached_property
    def spread(self) -> Spread | None:
        def of_repeats() -> Spread:
            poolings = [
                Pooling.of(holding_of(pooled, rows).fit(self.held) if self.held else pooled, flat, rows.y, None)
                for rows, flat, pooled in repeats
            ]
            return Spread(self.pooling, np.array([p.alone for p in poolings]), np.array([p.pooled for p in poolings]))

        repeats = self.repeats.repeats if self.repeats and self.has_pooling else []
        return self.runs[self._key].cached("spread", (len(repeats), self.held), of_repeats) if repeats else None

    @property
    def effective_draws(self) -> float:
        return self.learnt[self.lead or ""].diagnostics.min_ess

    @property
    def cosine(self) -> float:
        """The mean |cosine| between the lead RBM's branches and those above them."""
        rbm = self.learnt[self.lead or ""].fitted
        assert isinstance(rbm, FittedRBM)
        return float(np.nanmean(branch_geometry(rbm)[1]))

    @cached_property
    def check(self) -> Check:
        scenario = self.scenario
        classes = _classes(scenario.world_alone)
        with single_threaded_blas():
            return Check.of(classes, FittedTree(classes.evidence, scenario.tree))


@lru_cache(maxsize=64)
def _sides(scenario: Scenario) -> tuple[Dataset, Dataset]:
    data = scenario.data()
    is_test = np.asarray(data.is_test)
    return data.take(np.flatnonzero(~is_test)), data.take(np.flatnonzero(is_test))


@lru_cache(maxsize=4)
def _classes(scenario: Scenario) -> ClassSummary:
    train, _ = _sides(scenario)
    return ClassSummary(FlatFit(train.X, train.y, scenario.tree.leaves, scenario.seed).finish())
