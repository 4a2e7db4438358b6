"""The mode as a method of inference. `docs/quick-fit.md` explains it, and users know it as the quick fit."""

from functools import partial

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.models.logit.inference import KEPT_VALUES, Draws, Path, stored_inverse_temperature, stored_mean
from hierviz.models.logit.likelihood import BLOCK_CELLS, BLOCK_ROWS, logit_map
from hierviz.models.logit.mode.curvature import Curvature
from hierviz.models.logit.mode.training import LARGEST_ROTATION, SCALE_DRAWS, ModeTraining
from hierviz.models.logit.model import Logit
from hierviz.models.logit.quick.method import Approximation
from hierviz.models.plan import TrainingSet

DRAWS = (8, 100)
MANY_CLASSES, MANY_FEATURES = 100, 200
MOST_CLASSES_FOR_BATCHES, PLENTY_OF_ROWS = 300, 200
WEIGHT_BYTES = 130
"""L-BFGS holds about thirty arrays as large as the weights."""
_CURVATURES = ("logit_curvatures", "mean_squares", "axes")


def suits_mode(n_rows: int, n_classes: int, n_features: int) -> bool:
    """Whether the mode beats particles, which cost the cube of the classes or features but take rows in batches."""
    has_plenty = n_classes <= MOST_CLASSES_FOR_BATCHES and n_rows >= PLENTY_OF_ROWS * max(n_classes, n_features)
    return (n_classes > MANY_CLASSES or n_features > MANY_FEATURES) and not has_plenty


class ModeFit(Approximation):
    """Its results hold no draws of the weights. A few are made when they are first asked for."""

    def working_bytes(self, n_rows: int) -> int:
        model, (n_branches, n_columns) = self.model, self.model.weights_shape
        structure = model.structure
        n_logits = min(n_rows * n_branches, max(BLOCK_CELLS, BLOCK_ROWS[0] * n_branches))
        block = 12 * min(n_rows, BLOCK_ROWS[1]) * n_columns + 40 * n_logits
        by_row = n_rows * (8 * n_columns + 100 * (structure.tree.height if model.nested else 1))
        is_rotated = model.n_features <= min(max(n_rows, MANY_FEATURES), LARGEST_ROTATION)  # a span needs no rotation
        rotation = 40 * n_columns**2 if is_rotated else 0
        factors = 1_000 * structure.membership.nnz
        of_scales = 8_000 * model.n_scales + 40 * SCALE_DRAWS * model.n_scales
        return WEIGHT_BYTES * n_branches * n_columns + block + by_row + rotation + factors + of_scales

    def training(self, rows: TrainingSet) -> ModeTraining:
        return ModeTraining(self.model, rows, self.options.seed)

    def draws(self, results: Arrays) -> Draws:
        pooled, n_draws = self.model.unpack_scales(results["log_scales"]), 0
        if "logit_curvatures" in results:
            affordable = int(np.clip(KEPT_VALUES // np.prod(self.model.weights_shape), *DRAWS))
            n_draws = min(self.options.draws or affordable, affordable)
        return Draws(
            n_draws,
            partial(_draw_weights, self.model, results, n_draws, self.options.seed),
            stored_mean(results),
            pooled.map(lambda draws: draws[None]),
            pooled,
            stored_inverse_temperature(results),
        )

    def path(self, results: Arrays) -> Path:
        trace, objective = self.model.unpack_scales(results["trace"][None]), results["objective"]
        return Path(trace, objective[None], "log density at the mode", warmup=len(objective) - 1)

    def check_shapes(self, results: Arrays) -> None:
        n_features, scales = self.model.n_features, (self.model.n_scales,)
        is_right = results["log_scales"].shape[1:] == results["trace"].shape[1:] == scales
        if "logit_curvatures" in results:
            of_logits, of_features, of_axes = (results[name].shape for name in _CURVATURES)
            is_right &= (of_logits, of_features) == (logit_map(self.model).shape[:1], (n_features,))
            is_right &= of_axes in ((0, 0), (n_features, n_features))
        if not is_right:
            raise ValueError("the mode does not fit the tree and the features")

    def knows_size_of_weights(self, results: Arrays) -> bool:
        return not results["is_wide"]

    def with_mean_alone(self, results: Arrays, mean_weights: Array, inverse_temperature: float) -> Arrays:
        kept = {name: values for name, values in results.items() if name not in _CURVATURES}
        return kept | {"mean_weights": mean_weights, "sharpness": np.array(inverse_temperature)}


def _draw_weights(model: Logit, results: Arrays, n: int, seed: int) -> Array:
    draws = np.empty((n, *model.weights_shape), dtype=np.float32)
    if not n:
        return draws
    log_scales, rng, axes = model.unpack_scales(results["trace"][-1]), np.random.default_rng([seed, 6]), results["axes"]
    curvature = Curvature(model, log_scales, results["logit_curvatures"], results["mean_squares"])
    deviations = model.deviations(log_scales)
    for draw in draws:
        draw[:] = deviations * curvature.draw(rng)
        if axes.size:
            draw[:, 1:] = draw[:, 1:] @ axes
        draw += results["mean_weights"]
    return draws
