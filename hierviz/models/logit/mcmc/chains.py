"""Chains of a logit model: what they record, which whole draws they keep, and when they have drawn enough."""

from collections.abc import Callable

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.errors import CancelledError
from hierviz.models.logit.inference import Options
from hierviz.models.logit.mcmc.convergence import FEWEST_DRAWS, Mixing, measure
from hierviz.models.logit.mcmc.coordinates import fill_weights
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.mcmc.samplers import Sampler
from hierviz.models.logit.mcmc.state import KeptDraws, Trace
from hierviz.models.logit.model import Logit
from hierviz.models.training import Training

FIRST_DRAWS = 500
MOST_DRAWS = 6_000
"""Left to choose, a chain takes `FIRST_DRAWS`, then half as many again until it converges or passes this."""


class Chains(Training):
    def __init__(
        self, model: Logit, design: Design, sampler: Sampler, options: Options, capacity: int, axes: Array | None
    ) -> None:
        """Set up chains that each keep up to `capacity` whole draws. `axes` is any rotation of the features."""
        super().__init__(options.chains, options.warmup + (options.draws or FIRST_DRAWS), options.seed)
        self.model, self.design, self.sampler, self.options = model, design, sampler, options
        self.capacity, self.axes = capacity, axes
        self.origin = model.typical_log_scales.clip(-12, 1)
        """The log scales that chains start near."""
        self.tempering: Callable[[], Arrays] | None = None
        """Gives any temperature that the finished chains are to predict at."""

    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        return self.sampler.start(self.origin + rng.uniform(-0.7, 0.7, len(self.origin)), rng)

    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        first = int(state["step"])
        n = int(min(n, self.sampler.longest_chunk(first)))
        draws = np.arange(first, first + n) - self.options.warmup
        keep = (draws >= 0) & (draws % self._stride(draws[-1] + 1) == 0)
        shape = state["units"].shape
        weights = np.empty((keep.sum(), *shape), dtype=np.float32)
        kept = KeptDraws(np.where(keep, keep.cumsum() - 1, -1), weights, np.empty((0, *shape), dtype=np.float32))
        trace = Trace(np.empty((n, len(self.origin))), np.empty(n), np.zeros(n, bool), np.zeros(n, np.int64))

        state = state | {name: state[name].copy() for name in ("units", "log_scales")}
        state = self.sampler.run(state, trace, kept, rng, cancel)
        if cancel[0]:
            raise CancelledError
        return state | {"step": np.array(first + n)}, trace._asdict() | {"weights": weights, "kept": draws[keep]}

    def trim(self, records: Arrays) -> Arrays:
        keep = records["kept"] % self._stride(len(records["diverged"]) - self.options.warmup) == 0
        return records if keep.all() else records | {name: records[name][keep] for name in ("weights", "kept")}

    def results(self) -> Arrays:
        """Return traces as (chains, iterations, …) with warm-up, and weights as (chains, draws, branches, columns).

        `kept` gives the iteration of each draw. Chains are cut to the shortest.
        Until they all have a draw, their current weights stand in.
        """
        lanes = [lane for lane in self.lanes if lane is not None]
        length = min(len(lane.records["diverged"]) for lane in lanes)
        results = {name: np.array([lane.records[name][:length] for lane in lanes]) for name in Trace._fields}
        n_kept = min(len(lane.records["weights"]) for lane in lanes)
        weights = np.array([lane.records["weights"][:n_kept] if n_kept else self._now(lane.state) for lane in lanes])
        if self.axes is not None:
            features = weights.reshape(-1, weights.shape[-1])[:, 1:]
            features[:] = features @ self.axes
        weights += self.model.centre
        kept = self.options.warmup + lanes[0].records["kept"][:n_kept] if n_kept else np.array([length - 1])
        kept = np.minimum(kept, length - 1)
        if self.tempering and self._least_steps == self.n_steps and not self.wants_more():
            results |= self.tempering()
        return results | {"weights": weights, "kept": kept, "warmup": np.array(self.options.warmup)}

    @property
    def is_warming_up(self) -> bool:
        return self._least_steps < min(self.options.warmup + FEWEST_DRAWS, self.n_steps)

    @property
    def share_of_work(self) -> float:
        def work(n_steps: int) -> float:
            return n_steps - (1 - self.sampler.warmup_cost) * min(n_steps, self.options.warmup)

        return float(np.mean([work(self.steps_taken(lane)) for lane in range(len(self.lanes))])) / work(self.n_steps)

    def describe(self) -> str:
        step, warmup = self._least_steps, self.options.warmup
        if step < warmup:
            return f"Warming up, {step:,} of {warmup:,}"
        return f"Draw {step - warmup:,} of {self.n_steps - warmup:,}"

    def extend(self) -> None:
        self.n_steps += max((self.n_steps - self.options.warmup) // 100 * 50, 100)

    def wants_more(self) -> bool:
        if self.options.draws is not None or self.n_steps - self.options.warmup >= MOST_DRAWS:
            return False
        records = [lane.records for lane in self.lanes if lane is not None]
        traces = {name: np.array([chain[name] for chain in records]) for name in Trace._fields}
        found = measure_chains(self.model, traces, self.options.warmup)
        return found is not None and not found.has_mixed and not found.is_stuck

    @property
    def _least_steps(self) -> int:
        return min(map(self.steps_taken, range(len(self.lanes))))

    def _stride(self, n_draws: int) -> int:
        """Return the thinning: a power of two, so that a longer chain keeps only draws that a shorter one kept."""
        return 1 << (max(int(n_draws) - 1, 0) // self.capacity).bit_length()

    def _now(self, state: Arrays) -> Array:
        weights = np.empty((1, *state["units"].shape), dtype=np.float32)
        fill_weights(self.design, self.model.structure.n_taus, state["units"], state["log_scales"], weights[0])
        return weights


def measure_chains(model: Logit, traces: Arrays, warmup: int) -> Mixing | None:
    """Measure the mixing of the log-likelihood, log τ₀ and every log τ."""
    scales = model.unpack_scales(traces["log_scales"][:, warmup:])
    draws = np.array([traces["log_likelihood"][:, warmup:], scales.tau0, *np.moveaxis(scales.tau, 2, 0)])
    names = ["the log-likelihood", "τ₀", *(f"τ at “{node}”" for node in model.structure.tau_names)]
    return measure(names, draws, traces["diverged"][:, warmup:])
