"""Each sampler as a resumable step over a dictionary of arrays: a `ChainState`, and its own tuning."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.models.logit.mcmc import adaptation
from hierviz.models.logit.mcmc.coordinates import make_point
from hierviz.models.logit.mcmc.cost import DRAW_GRADIENTS, WARMUP_GRADIENTS
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.mcmc.hmc import Buffers, Momenta, Tuning, run_hmc
from hierviz.models.logit.mcmc.likelihood import make_scratch
from hierviz.models.logit.mcmc.paper_samplers import PaperTuning, run_paper_sampler
from hierviz.models.logit.mcmc.state import ChainState, KeptDraws, Output, Target, Trace
from hierviz.models.logit.scales import ScalePrior

WINDOW_VALUES = 2_000_000
"""A warm-up window keeps about this many weights at most, by skipping draws."""
_TUNING_KEYS = (
    *("inverse_typical", "pinning", "branch_rotation", "feature_rotation"),
    *("spread", "scale_spread", "duration", "growth_spread"),
)
"""What a stored state calls the fields of `Tuning` that warm-up learns."""


class Sampler(Protocol):
    warmup_cost: ClassVar[float]
    """The time of an iteration in warm-up, as a share of a later one's."""

    def start(self, log_scales: Array, rng: np.random.Generator) -> Arrays: ...

    def longest_chunk(self, step: int) -> float:
        """Return how many iterations can be run in one go from here."""

    def run(self, state: Arrays, trace: Trace, kept: KeptDraws, rng: np.random.Generator, cancel: Array) -> Arrays:
        """Fill `trace` and `kept`, and return the state after them. The given one may be overwritten."""


@dataclass(frozen=True)
class AdaptiveHMC:
    warmup_cost: ClassVar[float] = WARMUP_GRADIENTS / DRAW_GRADIENTS

    design: Design
    prior: ScalePrior
    warmup: int
    rotate_features: bool

    def start(self, log_scales: Array, rng: np.random.Generator) -> Arrays:
        tuning = adaptation.first_tuning(self.design, self.prior, log_scales)
        noncentred = _first_noncentred(self.design, self.prior, log_scales, rng)
        return {"units": noncentred, "log_scales": log_scales} | _retuned(tuning)

    def longest_chunk(self, step: int) -> float:
        ends = [window.stop for window in self._windows()] + [self.warmup]
        return min((end - step for end in ends if end > step), default=np.inf)

    def run(self, state: Arrays, trace: Trace, kept: KeptDraws, rng: np.random.Generator, cancel: Array) -> Arrays:
        noncentred, log_scales, step_size = state["units"], state["log_scales"], state["step_size"].copy()
        first = int(state["step"])
        iterations = range(first, first + len(kept.slots))
        window = next((window for window in self._windows() if window.stop > first), None)
        if window is not None:
            # Each slot is written once, always with the same draw, so successive states can share these arrays.
            state = self._empty_window(len(window), state) | state
            slots = np.array([window.index(i) if i in window else -1 for i in iterations])
            kept = KeptDraws(slots, state["window_weights"], state["window_gradients"])

        tuning = Tuning(*(state[key].item() if state[key].ndim == 0 else state[key] for key in _TUNING_KEYS))  # type: ignore[arg-type]
        if first < self.warmup:
            duration, most_steps = adaptation.warmup_path(self.design)
            tuning = tuning._replace(duration=duration, most_steps=most_steps, adapts_step_size=True)
        momenta = Momenta(*map(np.empty_like, (noncentred, log_scales, noncentred, noncentred)))
        buffers = Buffers(make_point(noncentred.shape, len(log_scales)), momenta, make_scratch(self.design))
        chain = ChainState(noncentred, log_scales, step_size)
        run_hmc(Target(self.design, self.prior), chain, tuning, buffers, Output(trace, kept), rng, cancel)
        state = state | {"step_size": step_size}
        if window is None or cancel[0]:
            return state

        state["window_scales"][kept.slots[kept.slots >= 0]] = trace.log_scales[kept.slots >= 0]
        if iterations.stop == window.stop:
            draws = [state.pop(f"window_{name}") for name in ("weights", "gradients", "scales")]
            learnt = adaptation.learn_tuning(self.design, self.prior, *draws, rotate_features=self.rotate_features)
            state |= _retuned(learnt)
        return state

    def _windows(self) -> list[range]:
        most = max(WINDOW_VALUES // (len(self.design.above) * self.design.X.shape[1]), 20)
        bounds = [(int(start * self.warmup), int(stop * self.warmup)) for start, stop in adaptation.WINDOWS]
        return [range(start, stop, -((start - stop) // most)) for start, stop in bounds if stop - start >= 8]

    @staticmethod
    def _empty_window(length: int, state: Arrays) -> Arrays:
        shape = (length, *state["units"].shape)
        return {
            "window_weights": np.zeros(shape, dtype=np.float32),
            "window_gradients": np.zeros(shape, dtype=np.float32),
            "window_scales": np.zeros((length, len(state["log_scales"]))),
        }


@dataclass(frozen=True)
class PaperSampler:
    """Fixed-step HMC or slice sampling. Neither has anything to tune."""

    warmup_cost: ClassVar[float] = 1.0

    design: Design
    prior: ScalePrior
    tuning: PaperTuning

    def start(self, log_scales: Array, rng: np.random.Generator) -> Arrays:
        return {"units": _first_noncentred(self.design, self.prior, log_scales, rng), "log_scales": log_scales}

    def longest_chunk(self, step: int) -> float:
        return np.inf

    def run(self, state: Arrays, trace: Trace, kept: KeptDraws, rng: np.random.Generator, cancel: Array) -> Arrays:
        target, chain = Target(self.design, self.prior), ChainState(state["units"], state["log_scales"], np.zeros(0))
        run_paper_sampler(target, chain, self.tuning, make_scratch(self.design), Output(trace, kept), rng, cancel)
        return state


def _first_noncentred(design: Design, prior: ScalePrior, log_scales: Array, rng: np.random.Generator) -> Array:
    """Return a draw from the prior, narrowed where large features would make its logits absurd."""
    inverse_mass_root = adaptation.first_tuning(design, prior, log_scales).inverse_mass_root
    noise = rng.standard_normal(len(inverse_mass_root), dtype=np.float32)
    return (noise * inverse_mass_root).reshape(len(design.above), -1)


def _retuned(tuning: Tuning) -> Arrays:
    step_size = np.array([np.log(adaptation.FIRST_STEP_SIZE), 0.0])
    return dict(zip(_TUNING_KEYS, map(np.asarray, tuning), strict=False)) | {"step_size": step_size}
