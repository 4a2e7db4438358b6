"""How long the default sampler takes, from the size of the problem and the speed of this machine.

The length of a trajectory, and the draws until convergence, depend on the data. So an estimate can be out by a factor
of two, and by more where trajectories are long or chains slow to converge.
`python -m benchmarks.estimates` measures that.
"""

from hierviz.models.cost import Size, seconds_a_multiplication

A_PRODUCT, A_LOGIT, A_CELL, A_WEIGHT = 2.0, 70.0, 40.0, 500.0
"""A gradient's cost, in multiplications, for each feature in a logit, each logit, each cell of X, and each weight."""
WARMUP_GRADIENTS, DRAW_GRADIENTS = 20, 60
"""The gradients in a typical iteration. Warm-up takes short trajectories."""
USUAL_DRAWS = 750


def chain_seconds(size: Size, warmup: int, draws: int | None) -> float:
    n_rows, n_classes, n_branches, n_features, _ = size
    of_a_row = n_classes * (A_LOGIT + A_PRODUCT * n_features) + A_CELL * n_features
    of_a_gradient = n_rows * of_a_row + A_WEIGHT * n_branches * n_features
    n_gradients = warmup * WARMUP_GRADIENTS + (draws or USUAL_DRAWS) * DRAW_GRADIENTS
    return n_gradients * of_a_gradient * seconds_a_multiplication()
