"""Training rows and tree, laid out for the likelihood kernel.

All three logit models are softmaxes over sums of branch weights. MNL and corMNL have one softmax, over the classes.
treeMNL has one an inner node, over that node's own rows and branches.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.model import Logit
from hierviz.models.plan import TrainingSet
from hierviz.models.structure import Structure

BLOCK_ROWS = 128
"""Rows are taken in blocks, so that a block's logits stay in the cache between the two products."""
SMALL_PRODUCT = 1_000_000
"""Up to this many multiplications, OpenBLAS has a path that is about twice as fast, if neither side is transposed."""


class Design(NamedTuple):
    X: Array
    """The rows in float32, with a first column of ones, sorted so that each subtree's rows are adjacent."""
    columns: Array
    """Each block of X again, transposed and flattened."""
    above: Array
    """The branch whose weights each branch adds to its own, or -1."""
    links: Array
    """Pairs of a class's own branch, and a branch that holds the class but does not lie above it."""
    outputs: Array
    """The branch behind each logit."""
    blocks: Array
    """One line a block: start and stop of its rows, start and stop of its logits, start of its targets and columns."""
    targets: Array
    """For each row of each block, the start and stop of its label among the block's logits."""
    row_weights: Array
    """The weight of each entry of `targets`, or nothing if every row counts once."""
    tau_index: Array
    """For each branch, the index of the τ that governs it."""
    has_intercept: Array
    softmaxes: Array
    """One line a softmax: start and stop of its blocks, and of the branches that feed it."""
    is_nested: bool
    """Whether there are several softmaxes, as in treeMNL."""
    logit_spans: Array
    """The start and stop of the logits that each branch adds to, but for those that it has links to."""
    centre: Array
    """The weights' prior means, or no rows if they are 0. Kernels call a weight's distance from this its weight."""
    families: Array
    """The start and stop of the branches at each of the drawn tree's groups. Empty if a node has a second parent."""


def build_design(model: Logit, rows: TrainingSet, axes: Array | None = None) -> Design:
    """Lay out the rows, rotated onto any `axes`."""
    X, spans, structure, nested = rows.features, rows.spans, model.structure, model.nested
    order = np.lexsort((-spans[:, 1], spans[:, 0]))
    spans = spans[order]
    features = np.ones((len(X), X.shape[1] + 1), dtype=np.float32)
    for start in range(0, len(X), BLOCK_ROWS):  # all at once, the sorted rows would be one more copy in float64
        some = X[order[start : start + BLOCK_ROWS]]
        features[start : start + BLOCK_ROWS, 1:] = some if axes is None else some @ axes.T

    if nested:
        above, outputs = np.full(len(structure), -1), np.arange(len(structure))
        softmaxes = [_node_softmax(structure, family, spans) for family in range(structure.n_taus)]
    else:
        above, outputs = structure.above, structure.leaves
        softmaxes = [(0, slice(0, len(outputs)), spans)]

    blocks: list[tuple[int, ...]] = []
    extents, offset = [], 0
    for first_row, logits, targets in softmaxes:
        first_block = len(blocks)
        size = _block_size((logits.stop - logits.start) * features.shape[1])
        for start in range(0, len(targets), size):
            stop = min(start + size, len(targets))
            blocks.append((first_row + start, first_row + stop, logits.start, logits.stop, offset + start))
        extents.append((first_block, len(blocks), logits.start, logits.stop if nested else len(structure)))
        offset += len(targets)
    columns = np.empty(offset * features.shape[1], dtype=np.float32)
    for start, stop, _, _, at in blocks:
        block = features[start:stop]
        columns[at * block.shape[1] :][: block.size] = block.T.ravel()
    row_weights = np.zeros(0, dtype=np.float32)
    if rows.row_weights is not None:
        ordered = rows.row_weights[order].astype(np.float32)
        row_weights = np.concatenate([ordered[first_row:][: len(targets)] for first_row, _, targets in softmaxes])
    families = np.column_stack([structure.starts[:-1], structure.starts[1:]]).astype(np.int64)
    return Design(
        X=features,
        columns=columns,
        above=above,
        links=structure.links,
        outputs=outputs,
        blocks=np.array(blocks, dtype=np.int64).reshape(-1, 5),
        targets=np.concatenate([targets for *_, targets in softmaxes]).astype(np.int32, order="C"),
        row_weights=row_weights,
        tau_index=structure.tau_index,
        has_intercept=model.has_intercept,
        softmaxes=np.array(extents, dtype=np.int64),
        is_nested=len(softmaxes) > 1,
        logit_spans=np.column_stack([outputs, outputs + 1]) if nested else structure.spans,
        centre=np.ascontiguousarray(
            np.zeros((0, 0), np.float32) if model.own_centre is None else model.own_centre, np.float32
        ),
        families=families[:0] if model.hierarchy.links and len(structure.links) else families,
    )


def _block_size(products_per_row: int) -> int:
    fitting = SMALL_PRODUCT // products_per_row // 64 * 64
    return min(fitting, BLOCK_ROWS) or BLOCK_ROWS


def _node_softmax(structure: Structure, family: int, spans: Array) -> tuple[int, slice, Array]:
    start, stop = np.searchsorted(spans[:, 0], structure.tree.spans[structure.tree.inner_nodes[family]])
    child = structure.route(family, spans[start:stop])
    child = child[child >= 0]  # rows labelled with this node or one above it sort first, and say nothing here
    return int(stop) - len(child), structure.leaving(family), np.column_stack([child, child + 1])
