"""From an RBM estimator's settings to its network and its recipe for training."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from hierviz.base.arguments import check_choice, check_number, check_whole
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.frames import as_frame, is_plain_array
from hierviz.features.encoder import Scaling
from hierviz.features.table import TableEncoder
from hierviz.models.plan import PREDICTION_CELLS, Plan, TrainingSet
from hierviz.models.rbm.kernels import Recipe
from hierviz.models.rbm.network import Network
from hierviz.models.rbm.random_machines import SIMULATED_HIDDEN_UNITS
from hierviz.models.rbm.training import RBMTraining, Schedule
from hierviz.models.specification import Specification

OBJECTIVES = ("hybrid", "generative", "discriminative")
UNITS = ("auto", "binary", "gaussian")
ROUTINGS = ("soft", "hard", "hidden")

GAUSSIAN_NOISE = 0.3
"""A Gaussian unit's own noise, in standard deviations of its feature. At 1, it drowns differences between classes."""
FEWEST_UPDATES = 6_000
EPOCHS = (80, 600)
WIDE_FEATURES, FEWEST_EPOCHS_IF_WIDE = 500, 50
"""On validation rows, machines for images and words have stopped improving by then. Narrow ones have not."""
ROW_BYTES = 120
"""The memory for each training row: its label, its bounds among the non-zero cells, and its place in the order."""


class RBMPlan(Plan):
    simulates = True

    @classmethod
    def learn_encoder(cls, estimator: Specification, X: Any, row_weights: Array | None) -> TableEncoder:
        check_choice("visible", estimator.visible, UNITS)
        suits_binary, lowest = suits_binary_units(X)
        if estimator.visible == "gaussian" or (estimator.visible == "auto" and not suits_binary):
            learnt = TableEncoder.learn(X, "standard", row_weights, plain=True)
            return replace(learnt, scale=[scale * GAUSSIAN_NOISE for scale in learnt.scale])
        if lowest < 0:
            raise InputError("Binary visible units need features of 0 or more. Choose Gaussian units.")
        return TableEncoder.learn(X, "unit", row_weights, plain=True)

    @classmethod
    def for_simulation(cls, estimator: Specification, n_features: int) -> Self:
        if estimator.n_hidden is None:
            estimator = estimator.unfitted().set_params(n_hidden=SIMULATED_HIDDEN_UNITS)
        scaling: Scaling = "none" if estimator.visible == "binary" else "standard"
        return cls(estimator, TableEncoder.identity(n_features, scaling))

    @property
    def is_gaussian(self) -> bool:
        return self.encoder.scaling == "standard"

    @property
    def sizes(self) -> list[int]:
        """Return the number of hidden units at each depth."""
        asked = self.estimator.n_hidden
        if asked is None:
            return [int(np.clip(round(self.n_features, -2), 100, 800))]
        return [check_whole("n_hidden", size, 1) for size in np.ravel(np.array(asked, dtype=object))]

    @cached_property
    def network(self) -> Network:
        asked, sizes = self.estimator, self.sizes
        if not hasattr(asked, "routing"):
            if len(sizes) != 1:
                raise InputError(f"`n_hidden` must be one number, not {asked.n_hidden!r}.")
            return Network.single(asked.structure, self.n_features, sizes[0], gaussian=self.is_gaussian)
        check_choice("routing", asked.routing, ROUTINGS)
        if not sizes:
            raise InputError("`n_hidden` must hold at least one number.")
        return Network.top_down(asked.structure, self.n_features, sizes, asked.routing, gaussian=self.is_gaussian)

    @property
    def recipe(self) -> Recipe:
        asked = self.estimator
        weights = {"generative": (1.0, 0.0), "discriminative": (0.0, 1.0), "hybrid": (asked.generative_weight, 1.0)}
        generative, discriminative = weights[asked.objective]
        rate = asked.learning_rate
        if rate is None:  # contrastive divergence needs small steps, and ten times smaller on Gaussian units
            rate = round((0.01 / max(generative, 0.1)) if self.is_gaussian else (0.09 / max(generative, 0.3)), 3)
        orthogonality = check_number("orthogonality", getattr(asked, "orthogonality", 0.0), zero=True)
        return Recipe(
            check_number("learning_rate", rate),
            check_number("generative_weight", generative, zero=True),
            discriminative,
            orthogonality,
            check_whole("cd_steps", asked.cd_steps, 1),
            check_whole("batch_size", asked.batch_size, 1),
        )

    @property
    def validation_share(self) -> float:
        if self.estimator.validation_share is None:
            return 0.1 if self.estimator.early_stopping else 0.0
        return self.estimator.validation_share

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {
            "n_hidden": self.sizes if len(self.sizes) > 1 else self.sizes[0],
            "learning_rate": self.recipe.learning_rate,
            "visible": "gaussian" if self.is_gaussian else "binary",
            "validation_share": self.validation_share,
        }

    def working_bytes(self, n_rows: int) -> int:
        asked = self.estimator
        check_choice("objective", asked.objective, OBJECTIVES)
        if asked.epochs is not None:
            check_whole("epochs", asked.epochs, 1)
        if check_number("validation_share", self.validation_share, zero=True) >= 1:
            raise InputError("`validation_share` must be below 1.")
        if asked.early_stopping and not self.validation_share:
            raise InputError("Early stopping needs a validation share above 0.")
        sites, batch = self.network.sites, min(self.recipe.batch_size, n_rows)
        weights = sum((site.n_visible + len(site.wiring.above)) * site.n_hidden for site in sites)
        working = max(
            batch * (site.n_visible + site.n_hidden) + 2 * n_rows * site.n_visible * (site.source >= 0)
            for site in sites
        )
        validating = 12 * round(self.validation_share * n_rows) * max(*self.sizes, len(self.hierarchy.leaves))
        predicting = 24 * min(n_rows * self.numbers_a_row, PREDICTION_CELLS)
        return 28 * weights + 24 * working + ROW_BYTES * n_rows + max(validating, predicting)

    @property
    def numbers_a_row(self) -> int:
        return max(super().numbers_a_row, self.n_features, *self.sizes)

    def epochs_for(self, n_rows: int) -> int:
        asked, fewest = self.estimator, FEWEST_EPOCHS_IF_WIDE if self.n_features >= WIDE_FEATURES else EPOCHS[0]
        return asked.epochs or int(np.clip(FEWEST_UPDATES * asked.batch_size // n_rows, fewest, EPOCHS[1]))

    def training(self, rows: TrainingSet) -> RBMTraining:
        asked, epochs = self.estimator, self.epochs_for(len(rows.spans))
        schedule = Schedule(epochs, self.validation_share, asked.early_stopping, asked.averaging, self.seed)
        return RBMTraining(self.network, self.recipe, schedule, rows)

    def draw_features(self, n: int, distribution: str, rng: np.random.Generator) -> Array:
        if self.is_gaussian:
            return super().draw_features(n, distribution, rng)
        return (rng.random((n, self.n_features)) < 0.5).astype(float)


def suits_binary_units(X: Any) -> tuple[bool, float]:
    """Return whether the features look like bits or ink, and their lowest value.

    That means none below 0, many at 0, and all on one scale. Other measurements learn better on Gaussian units, even
    if they happen to lie in [0, 1].
    """
    if sparse.issparse(X):
        return bool(X.min() >= 0), float(X.min())
    if is_plain_array(X) and not np.isnan(X).any():
        values = X
    else:
        values = as_frame(X).select_dtypes(["number", "bool"]).to_numpy(dtype=float, na_value=0.0)
    if not values.size:
        return True, 0.0
    peaks = values.max(axis=0).astype(float)
    ink = (values == 0).mean() >= 0.3 and np.median(peaks) >= 0.5 * peaks.max()
    return bool(values.min() >= 0 and (ink or np.isin(values, (0, 1)).all())), float(values.min())
