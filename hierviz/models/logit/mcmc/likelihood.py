"""The log-likelihood of the logit models, and its gradient.

With branch weights Φ (branches × (1 + features), intercepts first) and W their sums down each path,

    logits = W Xᵀ,    residuals = labels − softmax(logits),    ∂/∂W = residuals X,

and the gradient for Φ gathers ∂/∂W up the tree. Logits are laid out classes × rows, so every loop runs along rows.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.intrinsics import raveled
from hierviz.base.jit import fast_exp, kernel
from hierviz.base.loops import copy, sum_of_logs
from hierviz.models.logit.mcmc.design import BLOCK_ROWS, Design
from hierviz.models.passes import gather_up, sum_down


class Scratch(NamedTuple):
    """Working arrays, made once for many gradients."""

    coefficients: Array
    slopes: Array
    block_slopes: Array
    logits: Array
    peak: Array
    total: Array
    by_block: Array
    """Each block's part of the last log-likelihood."""


def make_scratch(design: Design) -> Scratch:
    shape = (len(design.outputs), design.X.shape[1])
    shapes = [shape] * 3 + [(shape[0] * BLOCK_ROWS,), (BLOCK_ROWS,), (BLOCK_ROWS,)]
    return Scratch._make([*(np.zeros(shape, dtype=np.float32) for shape in shapes), np.zeros(len(design.blocks))])


@kernel
def add_centre(design: Design, weights: Array) -> None:
    for branch in range(len(design.centre)):
        for column in range(weights.shape[1]):
            weights[branch, column] += design.centre[branch, column]


@kernel
def log_likelihood(design: Design, weights: Array, gradient: Array, scratch: Scratch, with_value: bool) -> float:
    """Write the gradient for `weights` into `gradient`. The value needs logarithms, so it is 0 unless asked for."""
    coefficients, slopes, outputs = scratch.coefficients, scratch.slopes, design.outputs
    copy(weights, gradient)
    add_centre(design, gradient)
    sum_down(design.above, design.links, gradient)
    for output in range(len(outputs)):
        branch = outputs[output]
        for column in range(weights.shape[1]):
            coefficients[output, column] = gradient[branch, column]
    slopes.fill(0)

    value = 0.0
    for block in range(len(design.blocks)):
        start, stop, first, last, offset = design.blocks[block]
        X = design.X[start:stop]
        logits = scratch.logits[: (last - first) * len(X)].reshape((last - first, len(X)))
        columns = design.columns[offset * X.shape[1] :][: X.size].reshape((X.shape[1], len(X)))
        np.dot(coefficients[first:last], columns, logits)
        own = slice(offset, offset + len(X))
        of_block = _to_residuals(logits, design.targets[own], design.row_weights[own], scratch, with_value)
        scratch.by_block[block] = of_block
        value += of_block
        np.dot(logits, X, scratch.block_slopes[first:last])
        total, part = raveled(slopes[first:last]), raveled(scratch.block_slopes[first:last])
        for i in range(len(total)):
            total[i] += part[i]

    gradient.fill(0)
    for output in range(len(outputs)):
        branch = outputs[output]
        for column in range(weights.shape[1]):
            gradient[branch, column] = slopes[output, column]
    gather_up(design.above, design.links, gradient)
    return value


@kernel
def _to_residuals(logits: Array, targets: Array, row_weights: Array, scratch: Scratch, with_value: bool) -> float:
    """Overwrite a block's logits with its residuals, and return its log-likelihood."""
    n_classes, n_rows = logits.shape
    peak, total, is_weighted = scratch.peak, scratch.total, len(row_weights) > 0
    for row in range(n_rows):
        peak[row], total[row] = logits[0, row], 0
    for k in range(1, n_classes):
        for row in range(n_rows):
            peak[row] = max(peak[row], logits[k, row])

    value = 0.0
    if with_value:
        for row in range(n_rows):
            label_logit = np.float64(logits[targets[row, 0], row])
            for k in range(targets[row, 0] + 1, targets[row, 1]):
                label_logit = np.logaddexp(label_logit, np.float64(logits[k, row]))
            value += (label_logit - peak[row]) * (row_weights[row] if is_weighted else 1.0)

    for k in range(n_classes):
        for row in range(n_rows):
            odds = fast_exp(logits[k, row] - peak[row])
            logits[k, row] = odds
            total[row] += odds
    if with_value and is_weighted:
        for row in range(n_rows):
            value -= row_weights[row] * np.log(np.float64(total[row]))
    elif with_value:
        value -= sum_of_logs(total[:n_rows])
    for row in range(n_rows):
        total[row] = np.float32(-1.0) / total[row]
    for k in range(n_classes):
        for row in range(n_rows):
            logits[k, row] *= total[row]

    for row in range(n_rows):
        first, last = targets[row, 0], targets[row, 1]
        if last - first == 1:
            logits[first, row] += np.float32(1.0)
        else:  # a label on a group is shared among its classes in proportion to their probabilities
            share = np.float32(0.0)
            for k in range(first, last):
                share += logits[k, row]
            for k in range(first, last):
                logits[k, row] += logits[k, row] / share
    if is_weighted:
        for k in range(n_classes):
            for row in range(n_rows):
                logits[k, row] *= row_weights[row]
    return value
