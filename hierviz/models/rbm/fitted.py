"""A trained network of RBMs."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.base.notices import Notice, Remedy
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.fitted import Fitted
from hierviz.models.rbm.kernels import Machine
from hierviz.models.rbm.network import Network, stored
from hierviz.models.rbm.plan import RBMPlan
from hierviz.models.rbm.random_machines import random_machines
from hierviz.models.rbm.sampling import sample_joint
from hierviz.models.rbm.training import CONVERGED, CURVES, DIVERGED, RUNNING


class FittedRBM(Fitted[RBMPlan]):
    @classmethod
    def from_prior(cls, plan: RBMPlan, fixed_taus: Array, rng: np.random.Generator, contrast: float = 1.0) -> Self:
        machines = random_machines(plan.network, fixed_taus, plan.draw_features(500, "normal", rng), rng, contrast)
        return cls(plan, stored(machines) | {"outcome": np.full(len(machines), RUNNING)})

    @property
    def network(self) -> Network:
        return self.plan.network

    @property
    def machines(self) -> list[Machine]:
        return self.network.machines(self.arrays)

    @property
    def curves(self) -> pd.DataFrame:
        """Return the training curves by epoch. With several RBMs, a mean that is weighted by their rows."""
        curves, n_rows = self.arrays["curves"], self.arrays["n_rows"][:, None, None]
        weights = np.where(np.isnan(curves), 0, n_rows).sum(axis=0)
        return pd.DataFrame(np.nansum(curves * n_rows, axis=0) / np.where(weights, weights, np.nan), columns=CURVES)

    def probabilities(self, features: Any) -> Array:
        return self.network.probabilities(self.machines, features)

    def check_shapes(self) -> None:
        for site, machine in zip(self.network.sites, self.machines, strict=True):
            if [array.shape for array in machine] != site.shapes or any(array.dtype != np.float32 for array in machine):
                raise ValueError("the weights do not fit the tree and the features")

    @cached_property
    def diagnostics(self) -> Diagnostics:
        if (self.arrays["outcome"] != DIVERGED).all():
            return Diagnostics()
        rate = self.plan.recipe.learning_rate
        remedies = {Remedy.SETTINGS: f"Lower the learning rate from {rate:g} to {rate / 5:.2g}."}
        words = Notice("Training diverged, so it stopped and kept the last good weights.", "error", remedies=remedies)
        return Diagnostics(verdict=words, flaw="diverged", has_failed=True, predicts_well=False)

    @property
    def settings(self) -> dict[str, Any]:
        epochs = int(self.arrays.get("epochs", 0))
        return self.plan.settings | ({"epochs": epochs} if epochs else {})

    def is_repeatable(self, as_asked: RBMPlan, n_rows: int) -> bool:
        """Rule out an HHRBM that was trained further, whose lower RBMs have learnt from their parents at two stages."""
        was_extended = self.settings["epochs"] != as_asked.epochs_for(n_rows)
        return not (was_extended and self.network.routing == "hidden")

    @property
    def can_train_more(self) -> bool:
        return bool((self.arrays["outcome"] == RUNNING).any())

    @property
    def remarks(self) -> list[str]:
        units = "Binary visible units on values in [0, 1]"
        if self.plan.is_gaussian:
            units = "Gaussian visible units on standardised features"
        sizes = " then ".join(f"{size:,}" for size in self.plan.sizes)
        remarks = [f"{units}, {sizes} hidden units, learning rate {self.plan.recipe.learning_rate:g}."]
        if self.arrays["outcome"][0] == CONVERGED:
            best = self.arrays["best_epoch"][0]
            remarks.append(f"It stopped early, and kept epoch {best}, the best on the validation rows.")
        return remarks

    def draw_rows(self, n: int, distribution: str, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw features and classes. A single RBM is a model of the features too, and draws its own."""
        if self.network.routing is None:
            return sample_joint(self.machines[0], self.network.sites[0].wiring, n, rng)
        return super().draw_rows(n, distribution, rng)
