"""Temperature scaling (Guo and others, 2017): probabilities are raised to the power 1/T, and normalised again."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from hierviz.base.arrays import Array
from hierviz.models.fitted import AnyFitted, Fitted

LOG_DEVIATION = 0.5
"""The standard deviation of log T in its normal prior, which keeps few or faultless rows from choosing an extreme."""
MOST_LOG = 3.0


class Calibration(NamedTuple):
    temperature: float
    score: float
    """The rows' total log-probability at that temperature, with the log of its prior."""


def best_temperature(probabilities: Array, truth: Array) -> Calibration:
    """Return the posterior mode of T, from rows that the model was not fitted on. `truth` holds their classes."""

    def loss(log: float) -> float:
        own = _log_tempered(probabilities, np.exp(log))[np.arange(len(truth)), truth]
        return float((log / LOG_DEVIATION) ** 2 / 2 - own.sum())

    found = minimize_scalar(loss, bounds=(-MOST_LOG, MOST_LOG), options={"xatol": 1e-3})
    return Calibration(float(np.exp(found.x)), -float(found.fun))


@dataclass(frozen=True, eq=False)
class Tempered(Fitted[Any]):
    """Another model at a temperature. It names the same classes, with more or less confidence."""

    model: AnyFitted
    temperature: float

    def probabilities(self, features: Any) -> Array:
        return np.exp(_log_tempered(self.model.probabilities(features), self.temperature))


def _log_tempered(probabilities: Array, temperature: float) -> Array:
    return log_softmax(np.log(np.maximum(probabilities, 1e-300, dtype=float)) / temperature, axis=1)
