"""What a method of inference is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from hierviz.base import limits
from hierviz.base.arrays import Array, Arrays
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.logit.model import Logit
from hierviz.models.logit.scales import Scales
from hierviz.models.plan import TrainingSet
from hierviz.models.training import Training

KEPT_DRAWS = (400, 4_000)
KEPT_VALUES = 4_000_000
"""Predictions average over whole draws of the weights. A fit keeps this many numbers, within `KEPT_DRAWS`."""


@dataclass(frozen=True)
class Options:
    """An estimator's settings, checked. Each method reads those that it needs."""

    standardize: bool
    chains: int
    warmup: int
    draws: int | None
    step_size: float
    leapfrog_steps: int
    seed: int
    may_temper: bool = False
    """Whether a sampler asks folds if its average is underconfident."""


@dataclass(frozen=True, eq=False)
class Draws:
    """What every picture of a posterior is made from."""

    n_weight_draws: int
    """The number of draws of Φ. A model that was shared as its mean has none."""
    make_weights: Callable[[], Array]
    mean_weights: Array
    """The posterior mean of Φ, shaped (branches, 1 + features)."""
    log_scales: Scales
    """Draws of the log scales, shaped (chains, draws, …). While chains warm up, there are none."""
    latest_log_scales: Scales
    """The log scales with their chains pooled, shaped (draws, …), or else what stands in for them so far."""
    inverse_temperature: float | None = None
    """If there is one, predictions come from the mean weights times this, and not from an average over the draws."""

    @cached_property
    def weights(self) -> Array:
        """Return the pooled draws of Φ, shaped (draws, branches, 1 + features)."""
        return self.make_weights()


def stored_mean(results: Arrays) -> Array:
    """Read the mean weights from results, which may hold them in half precision."""
    mean = results["mean_weights"]
    return mean.astype(np.float32) if mean.dtype == np.float16 else mean


def stored_inverse_temperature(results: Arrays) -> float | None:
    """Read the inverse temperature from results, which call it their sharpness. An average has none, or 0."""
    return float(results.get("sharpness", 0)) or None


class Path(NamedTuple):
    """How inference went, iteration by iteration."""

    log_scales: Scales
    """The log scales, shaped (chains, iterations, …)."""
    objective: Array
    """The quantity that shows progress, shaped (chains, iterations)."""
    objective_name: str
    warmup: int
    """How many of the first iterations are discarded."""


@dataclass(frozen=True)
class Method(ABC):
    """One way to fit `model`. Only it knows the names and shapes of its results' arrays."""

    is_exact: ClassVar[bool]
    """Whether its draws come from the posterior itself, given enough of them."""
    ignores: ClassVar[tuple[str, ...]] = ()
    """The estimator's arguments that would only mislead in a record of its settings."""

    model: Logit
    options: Options

    @abstractmethod
    def working_bytes(self, n_rows: int) -> int:
        """Return the memory that training needs, beyond a few copies of the features."""

    @abstractmethod
    def training(self, rows: TrainingSet) -> Training: ...

    @abstractmethod
    def draws(self, results: Arrays) -> Draws: ...

    @abstractmethod
    def path(self, results: Arrays) -> Path: ...

    @abstractmethod
    def diagnose(self, results: Arrays) -> Diagnostics: ...

    @abstractmethod
    def check_shapes(self, results: Arrays) -> None:
        """Raise `ValueError` if stored results do not fit the model."""

    @abstractmethod
    def one_draw(self, results: Arrays, rng: np.random.Generator) -> tuple[Array, Scales]:
        """Return weights and log scales that belong together."""

    def with_mean_alone(self, results: Arrays, mean_weights: Array, inverse_temperature: float) -> Arrays:
        """Return results that were found on other features, with this mean in place of their draws of the weights."""
        no_draws = np.empty((*results["weights"].shape[:-3], 0, *mean_weights.shape), np.float32)
        kept = {name: values for name, values in results.items() if name != "emphasis"}
        return kept | {"weights": no_draws, "mean_weights": mean_weights, "sharpness": np.array(inverse_temperature)}

    def gain_from_titles(self, results: Arrays) -> float | None:
        """Return what the prior's centre adds to the mean log-probability on folds, if that was measured."""
        return float(results["gain_from_titles"]) if "gain_from_titles" in results else None

    def emphasis(self, results: Arrays) -> float:
        """Return the factor by which predictions multiply the mean weights' distance from the prior's centre."""
        return float(results.get("emphasis", 1.0))

    def was_tempered_on_folds(self, results: Arrays) -> bool:
        return "is_adaptive" in results

    def has_adaptive_temperature(self, results: Arrays) -> bool:
        return bool(results.get("is_adaptive", False))

    def knows_size_of_weights(self, results: Arrays) -> bool:
        """Return whether the draws of the weights are good for intervals, and not only for their directions."""
        return True

    def resolved(self, results: Arrays) -> dict[str, int]:
        """Return the estimator's arguments that repeat these results, where they were left automatic."""
        return {}

    def draws_with_weights(self, results: Arrays) -> Array:
        """Return which of each chain's draws of the scales go with its draws of the weights."""
        return np.arange(self.draws(results).n_weight_draws)

    def statistics(self, results: Arrays) -> Arrays:
        """Return what ArviZ calls sample stats, each shaped (chains, draws)."""
        return {}

    @property
    def most_draws(self) -> int:
        """Return how many whole draws of the weights can be kept."""
        n_weights = int(np.prod(self.model.weights_shape))
        return min(int(np.clip(KEPT_VALUES // n_weights, *KEPT_DRAWS)), limits.fit_bytes() // (24 * n_weights))
