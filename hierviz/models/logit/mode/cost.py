"""How long the mode takes. The constants are fitted to the times of `python -m benchmarks.estimates`."""

from hierviz.models.cost import Size, seconds_a_multiplication

A_LOGIT, A_PRODUCT, A_WEIGHT = 3.5e4, 180.0, 5.0e5
"""The cost, in multiplications, of each row's logit, of each feature in that, and of each weight."""


def mode_seconds(size: Size) -> float:
    n_rows, n_classes, n_branches, n_features, _ = size
    cost = n_rows * n_classes * (A_LOGIT + A_PRODUCT * n_features) + A_WEIGHT * n_branches * n_features
    return cost * seconds_a_multiplication()
