"""Finding the mode as a resumable training, of a fixed number of steps.

1. In each of the first rounds the weights climb to their mode, and the log scales take a step up the evidence.
2. Where rows can be separated, the Laplace approximation puts every τ far too low. So folds of the rows try those τ
   and larger ones, each at its best temperature. That is one step for each fold.
3. The last step finds the mode on all the rows, at the τ that the folds chose.
"""

from dataclasses import replace

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.models.folds import Fold, enough_folds
from hierviz.models.logit.likelihood import Likelihood
from hierviz.models.logit.mode.curvature import rounded_to_octaves
from hierviz.models.logit.mode.laplace import Laplace
from hierviz.models.logit.model import Logit
from hierviz.models.logit.priors import LevelPrior, SharedPrior
from hierviz.models.logit.quick.gaussian import FeatureAxes, StandIn
from hierviz.models.logit.quick.scale_steps import draw_log_scales, draw_shared_errors, newton_step
from hierviz.models.logit.rotation import principal_axes
from hierviz.models.logit.temperature import (
    CLEAR,
    LOG_INVERSE_TEMPERATURES,
    best_temperature,
    scored_rows,
    temperature_scores,
)
from hierviz.models.logit.term_weights import lone_terms, with_lone_terms_pooled
from hierviz.models.plan import TrainingSet
from hierviz.models.training import Training

ROUNDS = 5
FIRST_STEPS, LATER_STEPS = 15, 6
"""The most steps of L-BFGS from the prior's centre, and from the mode at nearby scales."""
LAST_PROBES = 6
"""The last two rounds take so many probes of the curvature. With many features, each τ has enough weights for one."""
OVERRELAXATION, LONGEST_STEP = 1.5, 0.7
FIRST_LOGIT_VARIANCE = 4.0
"""The τ start low enough that one branch adds no more than this to a logit's variance."""
LARGEST_ROTATION = 1_000
BOOSTS = (0.0, 0.5, 1.0)
"""Folds try these shares of the way, in log τ, from the evidence's level to the largest."""
LARGEST_DEVIATIONS = (6.0, 3.0)
"""At the largest level, the branch of a class and that of a group give a row's logit these standard deviations.

In treeMNL every branch has a logit of its own, and counts as a class's.
"""
WIDE_FEATURES = 200
"""With more features than this, or than half the rows, the largest τ stand unless folds show otherwise."""
FEWEST_SCORED = 30
SCALE_DRAWS = 200
LEAST_ERROR = 0.6
"""The standard deviation of the method's own error in log τ. With as many features as rows it is 1 more."""


class ModeTraining(Training):
    def __init__(self, model: Logit, rows: TrainingSet, seed: int) -> None:
        features = np.asarray(rows.features, dtype=np.float32)
        is_rotated = not (rows.is_uncorrelated or model.has_ard or model.n_features > LARGEST_ROTATION)
        self._axes = principal_axes(features) if is_rotated else np.zeros((0, 0), dtype=np.float32)
        """The rotation to the features' principal axes, in which all the work is done. It is empty if there is none."""
        self._rows = rows._replace(features=features @ self._axes.T if is_rotated else features)
        if is_rotated and (as_if_new := rows.as_if_new):
            self._rows = self._rows._replace(as_if_new=lambda chosen: as_if_new(chosen) @ self._axes.T)
        self._model = model.rotated(self._axes) if is_rotated else model
        self._mean_squares = np.einsum("nj,nj->j", self._rows.features, self._rows.features, dtype=float) / len(
            features
        )
        self._folds = enough_folds(rows, np.random.default_rng([seed, 2]))
        self._is_wide = model.n_features > min(WIDE_FEATURES, len(features) / 2)
        self._is_held = model.prior.holds_scales
        self._n_rounds = 1 if self._is_held else ROUNDS
        self._boosts = BOOSTS[:1] if self._is_held else BOOSTS
        self._tries_no_centre = model.own_centre is not None and not self._is_held
        super().__init__(1, self._n_rounds + len(self._folds) + 1, seed)

    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        return {
            "weights": np.array(self._model.centre, dtype=np.float32),
            "log_scales": self._first_log_scales(rng),
            "fold_scores": np.zeros((len(self._boosts) + 1, 2, len(LOG_INVERSE_TEMPERATURES))),
            "n_scored": np.array(0.0),
            "sharpness": np.array(1.0),
        }

    def _first_log_scales(self, rng: np.random.Generator) -> Array:
        if (held := self._model.held_log_scales) is not None:
            return held
        log_scales = self._model.draw_log_scales(101, rng).map(lambda draws: np.median(draws, axis=0).clip(-12, 0))
        highest = np.log(FIRST_LOGIT_VARIANCE / max(self._mean_squares.sum(), 1e-12)) / 2
        return log_scales._replace(tau=np.minimum(log_scales.tau, highest)).pack()

    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        number = int(state["step"])
        if number < self._n_rounds:
            state = state | self._round(state, number, cancel)
        elif number < self.n_steps - 1:
            found = self._score_fold(self._folds[number - self._n_rounds], state["log_scales"], cancel)
            state = state | {name: state[name] + own for name, own in found.items()}
        else:
            state = state | self._finish(state, cancel)
        record = {"trace": state["log_scales"][None], "objective": state["objective"][None]}
        return state | {"step": np.array(number + 1)}, record

    def results(self) -> Arrays:
        """Return the mode, draws of the log scales, and the curvatures from which the weights can be drawn."""
        [lane], rng = self.lanes, np.random.default_rng([self.seed, 1])
        assert lane is not None
        state, model = lane.state, self._model
        mode = model.unpack_scales(state["log_scales"])
        draws = model.unpack_scales(draw_log_scales(mode, state["precision"], model.scale_prior, SCALE_DRAWS, rng))
        deviation = LEAST_ERROR + np.sqrt(min(model.n_features / len(self._rows.spans), 1))
        errors = draw_shared_errors(0.0 if self._is_held else deviation, SCALE_DRAWS, rng)
        weights = state["weights"].copy()
        if self._axes.size:
            weights[:, 1:] = weights[:, 1:] @ self._axes
        else:  # it may see each term of a text by itself
            weights = with_lone_terms_pooled(model, weights, lone_terms(self._rows.features))
        measured = {
            name: np.asarray(state[name]) for name in state.keys() & {"gain_from_titles", "sharpness", "is_adaptive"}
        }
        return (
            lane.records
            | measured
            | {
                "mean_weights": weights,
                "log_scales": draws._replace(tau=draws.tau + errors).pack(),
                "logit_curvatures": state["logit_curvatures"],
                "mean_squares": rounded_to_octaves(self._mean_squares),  # exact ones would tell which terms share a row
                "axes": self._axes,
                "is_wide": np.array(self._is_wide),
                "has_settled": np.array(not self.remaining(0)),
            }
        )

    def stand_in(self, cancel: Array) -> StandIn:
        """Return the Gaussian of a flat model, at the mode that the latest round found."""
        [lane], features = self.lanes, self._rows.features
        assert lane is not None
        mode, [log_tau] = lane.state["weights"], self._model.unpack_scales(lane.records["trace"][-2]).tau
        of_classes, of_rows = Likelihood(self._model, self._rows, cancel).kronecker_curvatures(mode)
        of_rows += 0.01 * of_rows.mean() + 1e-6  # so that the axes span every row
        if self._rows.is_uncorrelated:
            axes = FeatureAxes.unrotated(features, of_rows)
        else:
            axes = FeatureAxes.of(features, of_rows, np.ones(features.shape[1]))
        return StandIn(of_classes / axes.total, axes, mode[:, 1:].astype(float), float(np.exp(2 * log_tau)))

    def describe(self) -> str:
        return f"Quick fit, round {self.steps_taken(0)} of {self.n_steps}"

    def extend(self) -> None:
        """Plan nothing, since more steps would not change the mode."""

    def _laplace(self, likelihood: Likelihood, log_scales: Array) -> Laplace:
        return Laplace(self._model, likelihood, self._mean_squares, self._model.unpack_scales(log_scales))

    def _round(self, state: Arrays, number: int, cancel: Array) -> Arrays:
        """Find the mode, and step the scales. Every round has the same noise, so that they settle."""
        laplace = self._laplace(Likelihood(self._model, self._rows, cancel), state["log_scales"])
        mode, density = laplace.find_mode(state["weights"], LATER_STEPS if number else FIRST_STEPS, _count(self._rows))
        n_probes = LAST_PROBES if number >= ROUNDS - 2 and not self._is_wide else 1
        statistics = laplace.scale_statistics(mode, n_probes, np.random.default_rng([self.seed, 4]))
        step = OVERRELAXATION * newton_step(laplace.log_scales, statistics, self._model.scale_prior)
        longest = 0.0 if self._is_held else LONGEST_STEP
        return {
            "weights": mode,
            "log_scales": state["log_scales"] + step.clip(-longest, longest),
            "objective": np.array(density),
            "precision": statistics.precision,
            "logit_curvatures": laplace.likelihood.logit_curvatures(mode),
        }

    def _score_fold(self, fold: Fold, log_scales: Array, cancel: Array) -> Arrays:
        """Return the scored rows' total log-probability, for each boost and each temperature.

        The last line is for the largest boost again, with the prior centred on 0.
        """
        fitted, scored = (
            self._rows.take(fold.fitted),
            scored_rows(self._rows, fold, len(self._model.structure.leaves), self.seed),
        )
        likelihood, of_scored = (Likelihood(self._model, rows, cancel) for rows in (fitted, scored))

        def score(laplace: Laplace, start: Array) -> tuple[Array, Array]:
            mode, _ = laplace.find_mode(start, FIRST_STEPS, _count(fitted))
            return mode, temperature_scores(of_scored, mode, may_adapt=self._is_wide and not self._model.nested)

        weights, scores = np.array(self._model.centre, dtype=np.float32), []
        for boost in self._boosts:
            laplace = self._laplace(likelihood, self._boosted(log_scales, boost))
            weights, own = score(laplace, weights)
            scores.append(own)
        if self._tries_no_centre:
            _, own = score(replace(laplace, model=replace(self._model, own_centre=None)), weights)
        return {"fold_scores": np.array([*scores, own]), "n_scored": np.array(_count(scored))}

    def _boosted(self, log_scales: Array, boost: float) -> Array:
        """Raise the τ of classes by one factor, and those of groups by another. A user's own prior is left alone."""
        model = self._model
        if replace(model.prior, ard=None) not in (SharedPrior(), LevelPrior()):
            return log_scales
        found, tau = model.unpack_scales(log_scales), model.unpack_scales(log_scales).tau.copy()
        squares = self._mean_squares * np.exp(2 * found.sigma) if model.has_ard else self._mean_squares
        has_classes = np.array([model.nested or family.n_classes >= 2 for family in model.structure.families])
        for kind, deviation in zip((has_classes, ~has_classes), LARGEST_DEVIATIONS, strict=True):
            if kind.any() and squares.any():
                tau[kind] += boost * max(np.log(deviation / np.sqrt(squares.sum())) - np.median(tau[kind]), 0.0)
        return found._replace(tau=tau).pack()

    def _finish(self, state: Arrays, cancel: Array) -> Arrays:
        *temperatures, without_centre = map(best_temperature, state["fold_scores"])
        scores = np.array([own.score for own in temperatures])
        measured: Arrays = {}
        if self._tries_no_centre and state["n_scored"] >= FEWEST_SCORED:
            measured["gain_from_titles"] = (scores[-1] - without_centre.score) / state["n_scored"]
        scores[-1 if self._is_wide else 0] += CLEAR
        best = int(scores.argmax())
        if state["n_scored"]:
            measured |= temperatures[best].stored()
        log_scales = self._boosted(state["log_scales"], self._boosts[best])
        laplace = self._laplace(Likelihood(self._model, self._rows, cancel), log_scales)
        mode, density = laplace.find_mode(state["weights"], 2 * FIRST_STEPS, _count(self._rows))
        return measured | {
            "weights": mode,
            "log_scales": log_scales,
            "objective": np.array(density),
            "logit_curvatures": laplace.likelihood.logit_curvatures(mode),
        }


def _count(rows: TrainingSet) -> float:
    return len(rows.spans) if rows.row_weights is None else float(rows.row_weights.sum())
