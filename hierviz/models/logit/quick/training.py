"""The quick fit as a resumable training. Its step is a round: the weights move a few times, then the scales once."""

from collections.abc import Generator
from typing import TypeVar

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.memo import Memo
from hierviz.base.threads import new_cancel_flag
from hierviz.models.logit.model import Logit
from hierviz.models.logit.quick.draws import Part, draw_weights
from hierviz.models.logit.quick.gaussian import FeatureAxes, Gaussian, ScaleStatistics, StandIn
from hierviz.models.logit.quick.particles import MOST_PARTICLES, Ensemble, take_round
from hierviz.models.logit.quick.scale_steps import draw_log_scales, draw_shared_errors, next_step
from hierviz.models.logit.scales import Scales
from hierviz.models.logit.softmaxes import softmaxes_of
from hierviz.models.logit.tempering import choose_tempering, may_be_underconfident
from hierviz.models.logit.term_weights import lone_terms, with_lone_terms_pooled
from hierviz.models.plan import TrainingSet
from hierviz.models.training import Lane, Training, exhaust

FIRST_ROUNDS, MORE_ROUNDS, MOST_ROUNDS = 24, 10, 74
ROUNDS_IF_HELD = 12
HELD_ROUNDS = 3
"""The scales wait until the weights have left zero."""
AVERAGED_ROUNDS = 10
"""The answer is made from the last rounds."""
MOST_DRIFT = 0.15
"""The most that log τ drifts, as a root mean square between the halves of the last rounds, in a settled fit."""
APPROXIMATION_ERROR = 0.8
"""The standard deviation of the method's own error in log τ, with as many features as rows or more."""
EARLY_DRAWS = TRIAL_DRAWS = 20

Value = TypeVar("Value", Ensemble, FeatureAxes)


class QuickTraining(Training):
    most_particles = MOST_PARTICLES

    def __init__(self, model: Logit, rows: TrainingSet, n_draws: int, seed: int) -> None:
        super().__init__(1, FIRST_ROUNDS, seed)
        order = np.random.default_rng(seed).permutation(len(rows.spans))
        self.rows = rows._replace(features=np.ascontiguousarray(rows.features, dtype=np.float32)).take(order)
        self.softmaxes = [softmax for softmax in softmaxes_of(model, self.rows) if len(softmax.rows)]
        self.model, self.n_draws = model, n_draws
        self._cached = Memo()

    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        origin = self._origin()
        state = {"log_scales": origin, "scale_step": np.zeros_like(origin)}
        for index, softmax in enumerate(self.softmaxes):
            state |= _entries(index, Ensemble.first(softmax, self.model.n_features, self.most_particles))
        return state

    def _origin(self) -> Array:
        if (held := self.model.held_log_scales) is not None:
            return held
        return self.model.typical_log_scales.clip(-12, 0)

    def _moves_scales(self, number: int) -> bool:
        return number >= HELD_ROUNDS and not self.model.prior.holds_scales

    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        records = []
        for _ in range(min(n, AVERAGED_ROUNDS)):
            state, record = self._round(state, rng, cancel)
            records.append(record)
        return state, {name: np.array([record[name] for record in records]) for name in records[0]}

    def trim(self, records: Arrays) -> Arrays:
        return {name: values[-AVERAGED_ROUNDS:] if "/" in name else values for name, values in records.items()}

    def results(self) -> Arrays:
        """Return draws as `weights` and `log_scales`, and an entry for each round as `trace` and `objective`."""
        records, rng = self._lane.records, np.random.default_rng([self.seed, 1])
        is_done, mode = len(records["trace"]) == self.n_steps and not self.wants_more(), self.mode()
        n_draws = self.n_draws if is_done else min(EARLY_DRAWS, self.n_draws)
        mean_weights, weights = draw_weights(self.model, self.parts(), mode, n_draws, rng)
        if self.model.has_ard:  # it sees each term of a text by itself
            shift = with_lone_terms_pooled(self.model, mean_weights, lone_terms(self.rows.features)) - mean_weights
            mean_weights += shift
            weights += shift
        tempering: Arrays = {}
        if is_done and may_be_underconfident(self.model, self.rows, mean_weights, weights[:TRIAL_DRAWS]):
            tempering = self._cached("tempering", self.n_steps, self._tempering)
        return tempering | {
            "trace": records["trace"],
            "objective": records["objective"],
            "mean_weights": mean_weights,
            "weights": weights,
            "log_scales": self._draw_log_scales(mode, rng),
            "has_settled": np.array(is_done and self._has_settled(records["trace"])),
        }

    def _draw_log_scales(self, mode: Scales, rng: np.random.Generator) -> Array:
        precision, model = self._latest("precision").mean(axis=0), self.model
        draws = self.model.unpack_scales(draw_log_scales(mode, precision, model.scale_prior, self.n_draws, rng))
        if model.prior.holds_scales:
            return draws.pack()
        features_a_row = model.n_features / float(np.median([len(softmax.rows) for softmax in self.softmaxes]))
        errors = draw_shared_errors(APPROXIMATION_ERROR * np.sqrt(min(features_a_row, 1)), self.n_draws, rng)
        return draws._replace(tau=draws.tau + errors).pack()

    def _tempering(self) -> Arrays:
        """Ask folds for a temperature. Trials get as many draws as this fit, as fewer would score worse."""

        def fit(some: TrainingSet) -> tuple[Array, Array]:
            trial = Trial(self.model, some, self.seed, self.mode(), self.n_draws)
            return exhaust(trial.mean_and_draws(new_cancel_flag()))

        return choose_tempering(self.model, self.rows, fit, self.seed, may_adapt=False)

    def mode(self) -> Scales:
        """Return the mode of the log scales."""
        return self.model.unpack_scales(self._latest("trace").mean(axis=0))

    def parts(self) -> list[Part]:
        """Return each softmax's posterior, at the mode of the log scales."""
        return [
            Part(
                softmax,
                self._gaussian(self._lane.state, index, self.mode()),
                self._latest(f"{index}/mean").mean(axis=0),
                np.concatenate(list(self._latest(f"{index}/particles"))),
            )
            for index, softmax in enumerate(self.softmaxes)
        ]

    def stand_in(self, cancel: Array) -> StandIn:
        """Return the Gaussian of a flat model."""
        [part], [log_tau] = self.parts(), self.mode().tau
        return StandIn(part.gaussian.class_curvature, part.gaussian.axes, part.mean[:, 1:], float(np.exp(2 * log_tau)))

    def describe(self) -> str:
        """Promise no round as the last, since only the last shows whether τ has settled."""
        taken = self.steps_taken(0)
        if self.remaining(0) or self.wants_more():
            return f"Quick fit, round {taken} of at most {max(MOST_ROUNDS, self.n_steps)}"
        return f"Quick fit, round {taken} of {taken}"

    @property
    def progress(self) -> float:
        """Count on the next extension for as long as τ is moving."""
        taken = self.steps_taken(0)
        will_extend = taken < AVERAGED_ROUNDS or not self._has_settled(self._lane.records["trace"])
        return taken / (self.n_steps + MORE_ROUNDS if will_extend and self.n_steps < MOST_ROUNDS else self.n_steps)

    def extend(self) -> None:
        self.n_steps += MORE_ROUNDS

    def wants_more(self) -> bool:
        [lane] = self.lanes
        return lane is not None and self.n_steps < MOST_ROUNDS and not self._has_settled(lane.records["trace"])

    @property
    def _lane(self) -> Lane:
        [lane] = self.lanes
        assert lane is not None
        return lane

    def _latest(self, name: str) -> Array:
        """Return one record of the last rounds, from which the answer is made."""
        records = self._lane.records
        return records[name][-n_averaged(len(records["trace"])) :]

    def _round(self, state: Arrays, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        """Return the next state, and the round's record."""
        model, number, log_scales = self.model, int(state["step"]), self.model.unpack_scales(state["log_scales"])
        state, record = state | {"step": np.array(number + 1)}, {"trace": state["log_scales"]}
        objective = model.scale_prior.log_density(log_scales)
        totals = self.model.unpack_scales(np.zeros((len(ScaleStatistics._fields), model.n_scales)))
        for index, softmax in enumerate(self.softmaxes):
            ensemble = _read(Ensemble, state, index)
            if model.has_ard or number.bit_count() <= 1:  # without ARD the axes hardly change, and they are costly
                sigma = np.exp(log_scales.sigma) if model.has_ard else np.ones(model.n_features)
                is_aligned = self.rows.is_uncorrelated and len(softmax.rows) == len(self.rows.features)
                state |= _entries(index, ensemble.axes(softmax, self.rows.features, None if is_aligned else sigma))
            gaussian = self._gaussian(state, index, log_scales)
            taken = take_round(ensemble, softmax, self.rows.features, gaussian, number, rng, cancel)
            ensemble = taken.ensemble
            state |= _entries(index, ensemble)
            record |= {f"{index}/mean": ensemble.mean, f"{index}/particles": ensemble.particles.astype(np.float32)}
            objective += taken.log_evidence

            of_intercepts, of_branches = map(np.array, taken.scale_statistics)
            totals.tau0[:] += of_intercepts
            np.add.at(totals.tau.T, model.structure.tau_index[softmax.branches], of_branches.T)
            if model.has_ard:
                totals.sigma[:] += np.array(taken.feature_statistics())
        statistics = ScaleStatistics(*totals.pack())
        if self._moves_scales(number):
            step = next_step(log_scales, state["scale_step"], statistics, model.scale_prior)
            state |= {"log_scales": state["log_scales"] + step, "scale_step": step}
        return state, record | {"objective": np.array(objective), "precision": statistics.precision}

    def _gaussian(self, state: Arrays, index: int, log_scales: Scales) -> Gaussian:
        softmax, ensemble, axes = self.softmaxes[index], _read(Ensemble, state, index), _read(FeatureAxes, state, index)
        loadings = softmax.membership.toarray() * self.model.structure.branch_scales(log_scales.tau)[softmax.branches]
        return Gaussian(loadings, float(np.exp(log_scales.tau0)), ensemble.class_curvature / axes.total, axes)

    def _has_settled(self, trace: Array) -> bool:
        earlier, later = np.split(self.model.unpack_scales(trace[-AVERAGED_ROUNDS:]).tau, 2)
        return bool(np.sqrt(np.mean((later.mean(axis=0) - earlier.mean(axis=0)) ** 2)) <= MOST_DRIFT)


class Trial(QuickTraining):
    """A rougher fit on a fold of the rows, to make some choice by. With `held` log scales, only the weights move."""

    most_particles = 2

    def __init__(
        self, model: Logit, rows: TrainingSet, seed: int, held: Scales | None = None, n_draws: int = TRIAL_DRAWS
    ) -> None:
        super().__init__(model, rows, n_draws, seed)
        self._held, self.n_steps = held, FIRST_ROUNDS if held is None else ROUNDS_IF_HELD

    def _origin(self) -> Array:
        return super()._origin() if self._held is None else self._held.pack()

    def _moves_scales(self, number: int) -> bool:
        return self._held is None and super()._moves_scales(number)

    def mean_and_draws(self, cancel: Array) -> Generator[None, None, tuple[Array, Array]]:
        while self.remaining(0):
            self.step(0, cancel)
            yield
        return draw_weights(self.model, self.parts(), self.mode(), self.n_draws, np.random.default_rng([self.seed, 1]))


def n_averaged(n_rounds: int) -> int:
    return min(AVERAGED_ROUNDS, (n_rounds + 1) // 2)


def _key(index: int, field: str) -> str:
    """Name a field of one softmax as stored states do."""
    return f"{index}/{'doubts' if field == 'row_curvatures' else field}"


def _entries(index: int, value: Ensemble | FeatureAxes) -> Arrays:
    return {_key(index, name): np.asarray(array) for name, array in value._asdict().items()}


def _read(kind: type[Value], state: Arrays, index: int) -> Value:
    return kind(*(state[_key(index, name)] for name in kind._fields))
