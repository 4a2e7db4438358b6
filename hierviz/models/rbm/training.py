"""Epochs of an RBM network. Each site is a lane, and a step is a part of an epoch, short enough to pause after."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.errors import CancelledError
from hierviz.data.tables.splits import set_aside
from hierviz.models.plan import TrainingSet
from hierviz.models.rbm.kernels import Machine, Recipe, penalty, train
from hierviz.models.rbm.network import Network, stored
from hierviz.models.rbm.rows import SparseRows, as_rows, expand, project, select
from hierviz.models.training import Training

CURVES = (
    "train_error",
    "train_log_probability",
    "validation_error",
    "validation_log_probability",
    "reconstruction",
    "penalty",
)
STEP_PRODUCTS = 5_000_000_000
MONITORED_ROWS = 300
"""The training curves follow this many rows."""
LARGEST_WEIGHT = 100.0
"""Past this, training has diverged."""

RUNNING, CONVERGED, DIVERGED = 0, 1, 2


@dataclass(frozen=True)
class Schedule:
    epochs: int
    validation_share: float
    early_stopping: bool
    averaging: bool
    seed: int


class _SiteData(NamedTuple):
    """What one site learns from."""

    rows: SparseRows
    y: Array
    train: Array
    validation: Array
    weights: Array | None


class RBMTraining(Training):
    def __init__(self, network: Network, recipe: Recipe, schedule: Schedule, rows: TrainingSet) -> None:
        features, spans, self.row_weights = rows.features, rows.spans, rows.row_weights
        largest = max(site.n_visible * site.n_hidden for site in network.sites)
        short_parts = -(-len(spans) * largest * recipe.cd_steps // STEP_PRODUCTS)
        self.parts = int(min(short_parts, max(len(spans) // recipe.batch_size, 1)))
        super().__init__(len(network.sites), schedule.epochs * self.parts, schedule.seed)
        self.network, self.recipe, self.schedule = network, recipe, schedule
        self.features, self.spans = features, spans
        self._rows = as_rows(features)
        n_validation = min(round(schedule.validation_share * len(spans)), len(spans) - 1)
        self._is_validation = set_aside(spans[:, 0], rows.units, n_validation, np.random.default_rng(schedule.seed))
        self._cached_data: dict[int, tuple[int, _SiteData]] = {}

    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        site, data = self.network.sites[lane], self._site_data(lane)
        machine = site.blank()
        machine.weights[:] = rng.normal(0, min(0.3 / np.sqrt(site.n_visible), 0.1), machine.weights.shape)
        machine.branch_weights[:] = rng.normal(0, 0.1, machine.branch_weights.shape)
        if not site.wiring.gaussian and len(data.train):
            some = data.train[:: len(data.train) // MONITORED_ROWS + 1]
            share = expand(select(data.rows, some), site.n_visible).mean(axis=0).clip(1e-3, 1 - 1e-3)
            machine.visible_bias[:] = np.log(share / (1 - share))
        counters = {"site": lane, "outcome": RUNNING, "error": 0.0, "best_score": -np.inf, "best_epoch": 0}
        machines = _entries("now", machine) | _entries("mean", machine) | _entries("kept", machine)
        return machines | {name: np.array(value) for name, value in counters.items()} | {"order": data.train}

    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        lane, curves = int(state["site"]), []
        data, wiring = self._site_data(lane), self.network.sites[lane].wiring
        for step in range(int(state["step"]), int(state["step"]) + n):
            epoch, part = divmod(step, self.parts)
            order = _epoch_order(data, rng) if part == 0 else state["order"]
            size = -(-len(order) // (self.parts * self.recipe.batch_size)) * self.recipe.batch_size
            machine = Machine(*(array.copy() for array in _machine(state, "now")))
            error = train(machine, wiring, self.recipe, data.rows, data.y, order[part * size :][:size], rng, cancel)
            if cancel[0]:
                raise CancelledError
            state = state | {"step": np.array(step + 1)}
            if not all(array.min() > -LARGEST_WEIGHT and array.max() < LARGEST_WEIGHT for array in machine):
                state["outcome"] = np.array(DIVERGED)
                break
            so_far = state["error"] if part else 0
            state |= _entries("now", machine) | {"order": order, "error": np.array(error + so_far)}
            if part == self.parts - 1:
                curves.append(self._close_epoch(state, epoch + 1, lane))
                if state["outcome"] != RUNNING:
                    break
        return state, {"curves": np.reshape(curves, (-1, len(CURVES)))}

    def results(self) -> Arrays:
        """Return the machines, and `curves` as (sites, epochs, `CURVES`), with NaN where a site has no entry."""
        lanes = list(self.lanes)
        curves = np.full((len(lanes), max(len(lane.records["curves"]) for lane in lanes if lane), len(CURVES)), np.nan)
        for row, lane in zip(curves, lanes, strict=True):
            if lane:
                row[: len(lane.records["curves"])] = lane.records["curves"]
        counters = {
            name: np.array([lane.state[name] if lane else 0 for lane in lanes]) for name in ("outcome", "best_epoch")
        }
        n_rows = np.array([len(lane.state["order"]) if lane else 0 for lane in lanes])
        epochs = np.array(curves.shape[1] if self.progress < 1 else self.n_steps // self.parts)
        return stored(self._machines()) | counters | {"curves": curves, "n_rows": n_rows, "epochs": epochs}

    def describe(self) -> str:
        epoch = max(map(self.steps_taken, range(len(self.lanes)))) // self.parts
        if len(self.lanes) == 1:
            return f"Epoch {epoch:,} of {self.n_steps // self.parts:,}"
        return f"{self.progress:.0%} of {len(self.lanes)} RBMs × {self.n_steps // self.parts:,} epochs"

    def extend(self) -> None:
        self.n_steps += max(self.schedule.epochs // 2, 1) * self.parts

    def remaining(self, lane: int) -> int:
        current = self.lanes[lane]
        return 0 if current and current.state["outcome"] != RUNNING else super().remaining(lane)

    def is_ready(self, lane: int) -> bool:
        """Hold back a site that reads another's hidden units until that one, and all above it, have finished."""
        source = self.network.sites[lane].source
        while source >= 0 and not self.remaining(source):
            source = self.network.sites[source].source
        return source < 0 and self.remaining(lane) > 0

    @property
    def has_results(self) -> bool:
        return any(self.lanes)

    def blas_threads(self) -> AbstractContextManager[None]:
        return nullcontext() if len(self.lanes) == 1 else super().blas_threads()

    def _machines(self) -> list[Machine]:
        pairs = zip(list(self.lanes), self.network.sites, strict=True)
        return [_machine(lane.state, "kept") if lane else site.blank() for lane, site in pairs]

    def _site_data(self, lane: int) -> _SiteData:
        if self._cached_data.get(lane, (None,))[0] != self.n_steps:  # more epochs change the inputs of an HHRBM's sites
            y, rows = self.network.targets(lane, self.spans), self._rows
            own = np.flatnonzero(y >= 0)
            if self.network.sites[lane].source < 0:
                rows = select(rows, own)
            else:
                rows = as_rows(self.network.inputs(lane, self._machines(), self.features[own]))
            held = self._is_validation[own]
            weights = None if self.row_weights is None else self.row_weights[own]
            data = _SiteData(rows, y[own], np.flatnonzero(~held), np.flatnonzero(held), weights)
            self._cached_data[lane] = (self.n_steps, data)
        return self._cached_data[lane][1]

    def _close_epoch(self, state: Arrays, epoch: int, lane: int) -> list[float]:
        """Average, score and keep the machine, in `state`. Return this epoch's entry of `CURVES`."""
        site, data, machine = self.network.sites[lane], self._site_data(lane), _machine(state, "now")
        if self.schedule.averaging:  # mostly over the last quarter of the epochs, which evens out the steps' noise
            share, pairs = np.float32(5 / (epoch + 4)), zip(_machine(state, "mean"), machine, strict=True)
            machine = Machine(*(mean + share * (now - mean) for mean, now in pairs))
        state |= _entries("mean", machine)

        def score(chosen: Array) -> tuple[float, float]:
            if not len(chosen):
                return np.nan, np.nan
            net_input = project(select(data.rows, chosen), machine.weights, machine.hidden_bias)
            probabilities = site.probabilities(machine, net_input)
            y, weights = data.y[chosen], None if data.weights is None else data.weights[chosen]
            by_row = [probabilities.argmax(axis=1) != y, np.log(probabilities[np.arange(len(y)), y])]
            error, log_probability = (np.average(values, weights=weights) for values in by_row)
            return error, log_probability

        validation = score(data.validation)
        watching = self.schedule.early_stopping and len(data.validation) > 0
        if not watching or validation[1] > state["best_score"]:
            state |= _entries("kept", machine) | {"best_score": np.array(validation[1]), "best_epoch": np.array(epoch)}
        elif epoch - state["best_epoch"] >= max(10, epoch // 4):
            state["outcome"] = np.array(CONVERGED)

        cells = len(data.train) * site.n_visible
        reconstruction = float(state["error"]) / cells if self.recipe.generative and cells else np.nan
        overlap = penalty(machine.branch_weights, site.wiring, 0.0, np.zeros_like(machine.branch_weights))
        return [*score(data.train[:: len(data.train) // MONITORED_ROWS + 1]), *validation, reconstruction, overlap]


def _epoch_order(data: _SiteData, rng: np.random.Generator) -> Array:
    """Draw an epoch's order, with as many visits as rows. Weighted rows share them out by stratified resampling."""
    if data.weights is None or not len(data.train):
        return rng.permutation(data.train)
    bounds, n_visits = data.weights[data.train].cumsum(), len(data.train)
    visits = (np.arange(n_visits) + rng.random(n_visits)) * bounds[-1] / n_visits
    return rng.permutation(data.train[np.searchsorted(bounds[:-1], visits, side="right")])


def _machine(state: Arrays, role: str) -> Machine:
    return Machine(*(state[f"{role}/{name}"] for name in Machine._fields))


def _entries(role: str, machine: Machine) -> Arrays:
    return {f"{role}/{name}": array for name, array in machine._asdict().items()}
