"""The classification RBM, the hierarchical RBM, and the top-down rivals (Chen and Srihari, 2014)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.arrays import Array
from hierviz.data.preprocessing import Preprocessor, as_frame
from hierviz.errors import InputError
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.base import PREDICTION_CELLS, TreeClassifier, check_choice, check_number, check_whole
from hierviz.models.branches import Branches
from hierviz.models.rbm.kernels import Machine, Recipe
from hierviz.models.rbm.network import Network
from hierviz.models.rbm.training import CONVERGED, CURVES, DIVERGED, RUNNING, RBMTraining, Schedule
from hierviz.notices import Notice, Remedy

OBJECTIVES = ("hybrid", "generative", "discriminative")
UNITS = ("auto", "binary", "gaussian")
ROUTINGS = ("soft", "hard", "hidden")

GAUSSIAN_NOISE = 0.3
"""A Gaussian unit's own noise, in standard deviations of its feature. At 1, it drowns differences between classes."""
FEWEST_UPDATES = 6_000
EPOCHS = (80, 600)
ROW_BYTES = 120
"""For each training row: its label, its bounds among the non-zero cells, and its place in the order."""


class RBMModel(TreeClassifier):
    """What the RBM estimators share.

    Parameters
    ----------
    hierarchy : the tree of classes.
    n_hidden, learning_rate, epochs : None chooses by the size of the data and the kind of visible units.
    objective : "generative" follows log p(x, y) by contrastive divergence with `cd_steps` Gibbs steps,
        "discriminative" follows log p(y | x) exactly, and "hybrid" adds `generative_weight` times the first to that.
    visible : "binary" units take values in [0, 1] as probabilities, after dividing by the largest if it is above 1.
        "gaussian" units take standardised features. "auto" chooses by the data.
    averaging : whether to predict with a running mean of the weights, which the paper does not.
    validation_share : training rows set aside to follow the fit. None is 0.1 with `early_stopping`, and else 0.
    early_stopping : whether to stop, and keep the best epoch, once the validation log-probability stops rising.
    """

    _keeps_sparse = True
    _flat: ClassVar[bool] = False

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        n_hidden: int | Sequence[int] | None = None,
        learning_rate: float | None = None,
        objective: str = "hybrid",
        generative_weight: float = 0.3,
        cd_steps: int = 1,
        epochs: int | None = None,
        batch_size: int = 20,
        visible: str = "auto",
        averaging: bool = True,
        validation_share: float | None = None,
        early_stopping: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep_arguments(locals())

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        """scikit-learn reads each constructor's own signature, and wants every argument kept as it came."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    @property
    def _gaussian(self) -> bool:
        return self._preprocessor.scaling == "standard"

    @property
    def _branches(self) -> Branches:
        return Branches.of(self.hierarchy, flat=self._flat)

    @property
    def _sizes(self) -> list[int]:
        if self.n_hidden is None:
            return [int(np.clip(round(len(self._preprocessor.fill), -2), 100, 800))]
        return [check_whole("n_hidden", size, 1) for size in np.ravel(np.array(self.n_hidden, dtype=object))]

    @property
    def _network(self) -> Network:
        if len(self._sizes) != 1:
            raise InputError(f"`n_hidden` must be one number, not {self.n_hidden!r}.")
        return Network.single(self._branches, len(self._preprocessor.fill), self._sizes[0], gaussian=self._gaussian)

    @property
    def _machines(self) -> list[Machine]:
        return self._network.machines(self._results)

    @property
    def _recipe(self) -> Recipe:
        weights = {"generative": (1.0, 0.0), "discriminative": (0.0, 1.0), "hybrid": (self.generative_weight, 1.0)}
        generative, discriminative = weights[self.objective]
        rate = self.learning_rate
        if rate is None:  # contrastive divergence needs small steps, and ten times smaller on Gaussian units
            rate = round((0.01 / max(generative, 0.1)) if self._gaussian else (0.09 / max(generative, 0.3)), 3)
        orthogonality = check_number("orthogonality", getattr(self, "orthogonality", 0.0), zero=True)
        rates = (
            check_number("learning_rate", rate),
            check_number("generative_weight", generative, zero=True),
            discriminative,
        )
        return Recipe(
            *rates,
            orthogonality,
            check_whole("cd_steps", self.cd_steps, 1),
            check_whole("batch_size", self.batch_size, 1),
        )

    def _curves(self) -> pd.DataFrame:
        """One row an epoch. With several RBMs, a mean that is weighted by their rows."""
        curves, n_rows = self._results["curves"], self._results["n_rows"][:, None, None]
        weights = np.where(np.isnan(curves), 0, n_rows).sum(axis=0)
        return pd.DataFrame(np.nansum(curves * n_rows, axis=0) / np.where(weights, weights, np.nan), columns=CURVES)

    def _learn_preprocessing(self, X: Any) -> Preprocessor:
        check_choice("visible", self.visible, UNITS)
        suits_binary, lowest = suits_binary_units(X)
        if self.visible == "gaussian" or (self.visible == "auto" and not suits_binary):
            learnt = Preprocessor.learn(X, "standard")
            return replace(learnt, scale=[scale * GAUSSIAN_NOISE for scale in learnt.scale])
        if lowest < 0:
            raise InputError("Binary visible units need features of 0 or more. Choose Gaussian units.")
        return Preprocessor.learn(X, "unit")

    def _check_settings(self, n_rows: int, n_features: int) -> int:
        check_choice("objective", self.objective, OBJECTIVES)
        if self.epochs is not None:
            check_whole("epochs", self.epochs, 1)
        if check_number("validation_share", self._validation_share, zero=True) >= 1:
            raise InputError("`validation_share` must be below 1.")
        if self.early_stopping and not self._validation_share:
            raise InputError("Early stopping needs a validation share above 0.")
        sites, batch = self._network.sites, min(self._recipe.batch_size, n_rows)
        weights = sum((site.n_visible + len(site.wiring.above)) * site.n_hidden for site in sites)
        working = max(
            batch * (site.n_visible + site.n_hidden) + 2 * n_rows * site.n_visible * (site.source >= 0)
            for site in sites
        )
        validating = 12 * round(self._validation_share * n_rows) * max(*self._sizes, len(self.hierarchy.leaves))
        predicting = 24 * min(n_rows * self._numbers_a_row(), PREDICTION_CELLS)
        return 28 * weights + 24 * working + ROW_BYTES * n_rows + max(validating, predicting)

    def _numbers_a_row(self) -> int:
        return max(super()._numbers_a_row(), *self._sizes)

    @property
    def _validation_share(self) -> float:
        return 0.1 * self.early_stopping if self.validation_share is None else self.validation_share

    def _training(self, features: Any, nodes: Array) -> RBMTraining:
        epochs = self.epochs or int(np.clip(FEWEST_UPDATES * self.batch_size // len(nodes), *EPOCHS))
        schedule = Schedule(epochs, self._validation_share, self.early_stopping, self.averaging, self._seed)
        return RBMTraining(self._network, self._recipe, schedule, features, self.hierarchy.spans[nodes])

    def _probabilities(self, features: Any) -> Array:
        return self._network.probabilities(self._machines, features)

    def _resolved_params(self) -> dict[str, Any]:
        sizes = self._sizes
        params = super()._resolved_params() | {
            "n_hidden": sizes if len(sizes) > 1 else sizes[0],
            "learning_rate": self._recipe.learning_rate,
            "visible": "gaussian" if self._gaussian else "binary",
            "validation_share": self._validation_share,
        }
        if self.__sklearn_is_fitted__() and "epochs" in self._results:
            params["epochs"] = int(self._results["epochs"]) or params["epochs"]
        return params

    def _results_fit(self) -> bool:
        shapes = [
            (site.shapes(), machine._asdict())
            for site, machine in zip(self._network.sites, self._machines, strict=True)
        ]
        return all(
            (own[name].shape, own[name].dtype) == (shape, np.float32)
            for wanted, own in shapes
            for name, shape in wanted.items()
        )

    def _trouble(self) -> Notice | None:
        if (self._results["outcome"] != DIVERGED).all():
            return None
        rate = self._recipe.learning_rate
        advice = f"Lower the learning rate from {rate:g} to {rate / 5:.2g}."
        words = "Training diverged, so it stopped and kept the last good weights."
        return Notice(words, "error", remedies={Remedy.SETTINGS: advice})

    def _can_train_more(self) -> bool:
        return bool((self._results["outcome"] == RUNNING).any())

    def _remarks(self) -> list[str]:
        units = (
            "Gaussian visible units on standardised features"
            if self._gaussian
            else "Binary visible units on values in [0, 1]"
        )
        sizes = " then ".join(f"{size:,}" for size in self._sizes)
        remarks = [f"{units}, {sizes} hidden units, learning rate {self._recipe.learning_rate:g}."]
        if self._results["outcome"][0] == CONVERGED:
            remarks.append(
                f"It stopped early, and kept epoch {self._results['best_epoch'][0]}, the best on the validation rows."
            )
        return remarks


class ClassRBM(RBMModel):
    """One RBM over the features and the class. It reads only the hierarchy's leaves."""

    _flat = True


class HierarchicalRBM(RBMModel):
    """One RBM whose label weights are summed down the tree.

    `orthogonality` is the paper's C: the weight of a penalty on each branch's overlap with the branches above it.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        orthogonality: float = 0.1,
        n_hidden: int | Sequence[int] | None = None,
        learning_rate: float | None = None,
        objective: str = "hybrid",
        generative_weight: float = 0.3,
        cd_steps: int = 1,
        epochs: int | None = None,
        batch_size: int = 20,
        visible: str = "auto",
        averaging: bool = True,
        validation_share: float | None = None,
        early_stopping: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep_arguments(locals())


class TopDownRBM(RBMModel):
    """One RBM for each inner node. `n_hidden` may give a size for each level.

    `routing` "soft" multiplies probabilities down each path (HRBMs). "hard" follows the likeliest child (HRBMh), so
    its probabilities are 0 or 1. "hidden" is as "soft", but each RBM reads its parent's hidden units (HHRBM).
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        routing: str = "soft",
        n_hidden: int | Sequence[int] | None = None,
        learning_rate: float | None = None,
        objective: str = "hybrid",
        generative_weight: float = 0.3,
        cd_steps: int = 1,
        epochs: int | None = None,
        batch_size: int = 20,
        visible: str = "auto",
        averaging: bool = True,
        validation_share: float | None = None,
        early_stopping: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep_arguments(locals())

    @property
    def _network(self) -> Network:
        check_choice("routing", self.routing, ROUTINGS)
        if not self._sizes:
            raise InputError("`n_hidden` must hold at least one number.")
        return Network.top_down(
            self._branches, len(self._preprocessor.fill), self._sizes, self.routing, gaussian=self._gaussian
        )

    def _gives_probabilities(self) -> bool:
        return self.routing != "hard"


def suits_binary_units(X: Any) -> tuple[bool, float]:
    """Whether the features look like bits or ink, and their lowest value.

    That means none below 0, many at 0, and all on one scale. Other measurements learn better on Gaussian units, even
    if they happen to lie in [0, 1].
    """
    if sparse.issparse(X):
        return bool(X.min() >= 0), float(X.min())
    values = as_frame(X).select_dtypes(["number", "bool"]).to_numpy(dtype=float, na_value=0.0)
    if not values.size:
        return True, 0.0
    peaks = values.max(axis=0)
    ink = (values == 0).mean() >= 0.3 and np.median(peaks) >= 0.5 * peaks.max()
    return bool(values.min() >= 0 and (ink or np.isin(values, (0, 1)).all())), float(values.min())
