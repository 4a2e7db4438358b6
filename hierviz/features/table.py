"""A whole table's encoder: one encoder for each kind of column that it has, then imputing and scaling.

Everything is learnt from the training rows, and can be stored as JSON.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms

from hierviz.base import limits
from hierviz.base.arguments import check_choice
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.frames import as_frame, is_plain_array, typed
from hierviz.data.tables.marks import Notation
from hierviz.features import counts
from hierviz.features.categories import Categories
from hierviz.features.encoder import CELL_BYTES, TEXT_FEATURES, Affine, ColumnEncoder, Request, Scaling, Steps
from hierviz.features.meaning import Meaning
from hierviz.features.numbers import Numbers, largest_sizes
from hierviz.features.words import Words

ENCODERS: list[type[ColumnEncoder]] = [Numbers, Categories, Words, Meaning]
"""The encoders' features come in this order. They claim columns from last to first, and the first takes the rest."""

LARGEST_VALUE = 1e15
"""No scaled value may exceed this. Kernels work in float32, where the square of anything much larger overflows."""


@dataclass(frozen=True)
class TableEncoder:
    columns: list[str]
    named: bool
    """Whether the training columns had names. If so, later columns are matched by name."""
    parts: tuple[ColumnEncoder, ...]
    fill: list[float]
    offset: list[float]
    scale: list[float]
    """These three are the `Affine` map of every feature."""
    scaling: Scaling = "none"
    is_sparse: bool = False
    """Whether the table holds text or counts. If so, it is always encoded as a sparse matrix."""

    @classmethod
    def learn(
        cls,
        X: Any,
        scaling: Scaling,
        row_weights: Array | None = None,
        *,
        plain: bool = False,
        titles: Sequence[str] = (),
        text_features: str = "words",
    ) -> TableEncoder:
        check_choice("text_features", text_features, TEXT_FEATURES)
        request = Request(
            scaling,
            row_weights,
            plain,
            room=limits.FEATURES,
            is_sparse=False,
            titles=titles,
            text_features=text_features,
        )
        if sparse.issparse(X):
            limits.check_count(X.shape[1], limits.FEATURES, "The table", "features")
            if scaling != "standard" or counts.should_share_scale(X, request):
                return cls._of_matrix(X, request)
            limits.check_fit_memory(CELL_BYTES * X.shape[0] * X.shape[1])
            X = X.toarray()

        frame = as_frame(X) if is_plain_array(X) else typed(as_frame(X))
        claims = {ENCODERS[0]: list(frame.columns)} if is_plain_array(X) else _claims(frame, request)
        request, learnt = request._replace(is_sparse=any(kind.needs_sparse for kind in claims)), []
        for kind, names in claims.items():
            learnt.append(own := kind.learn(_select(frame, names), request))
            room = request.room - len(own.affine.scale)
            request = request._replace(room=room, is_sparse=request.is_sparse or own.makes_sparse)
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        fill, offset, scale = np.hstack([own.affine for own in learnt]).tolist()
        parts = tuple(own.encoder for own in learnt)
        return cls(list(frame.columns), named, parts, fill, offset, scale, scaling, request.is_sparse)

    @classmethod
    def _of_matrix(cls, X: Any, request: Request) -> TableEncoder:
        blank = replace(cls.identity(X.shape[1], request.scaling), named=False)
        if request.scaling == "standard":
            fill, offset, scale = np.array(counts.learn_affine(_checked(X), request.row_weights)).tolist()
            return replace(blank, fill=fill, offset=offset, scale=scale, is_sparse=True)
        largest = float(abs(X).max()) if request.scaling == "unit" else 1.0
        return replace(blank, scale=[max(largest, 1.0)] * X.shape[1])

    @classmethod
    def identity(cls, n_features: int, scaling: Scaling = "none") -> TableEncoder:
        """Make the encoder of columns x1, x2 … that are on the model's scale already."""
        names, zeros = [f"x{i + 1}" for i in range(n_features)], [0.0] * n_features
        return cls(names, True, (Numbers(names),), zeros, zeros, [1.0] * n_features, scaling)

    def of_own_features(self) -> TableEncoder:
        """Make an encoder whose columns are this one's features, so that indicators become ordinary numbers."""
        return replace(self, columns=self.features, parts=(Numbers(self.features, self.notations),))

    def stored(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name in ("columns", "named", *Affine._fields, "scaling", "is_sparse")}
        blanks = [kind.from_stored({}, []) for kind in ENCODERS]  # so that every file has the same keys
        return stored | {key: value for part in (*blanks, *self.parts) for key, value in part.stored().items()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> TableEncoder:
        parts, unclaimed = list[ColumnEncoder](), stored["columns"]
        for kind in reversed(ENCODERS):
            if claimed := set((part := kind.from_stored(stored, unclaimed)).columns):
                parts, unclaimed = [part, *parts], [name for name in unclaimed if name not in claimed]
        fill, offset, scale = (stored[name] for name in Affine._fields)
        if not sum(len(part.features) for part in parts) == len(fill) == len(offset) == len(scale):
            raise ValueError("the preprocessing is inconsistent")
        scaling, is_sparse = stored.get("scaling", "none"), stored.get("is_sparse", False)
        return cls(stored["columns"], stored["named"], tuple(parts), fill, offset, scale, scaling, is_sparse)

    # What it can say of itself.

    @cached_property
    def features(self) -> list[str]:
        return [name for part in self.parts for name in part.features]

    @cached_property
    def notations(self) -> dict[str, Notation]:
        """List the columns that a file must give as numbers, each with how those are written."""
        return {name: own for part in self.parts for name in part.columns if (own := part.notation(name))}

    @property
    def reads_text(self) -> bool:
        return any(part.reads_text for part in self.parts)

    @property
    def is_tabular(self) -> bool:
        """Tell whether each feature can be set by itself, as a map or a simulation needs."""
        return not any(part.needs_sparse or part.reads_text for part in self.parts)

    def describe(self) -> list[str]:
        return [words for part, own in self._slices for words in part.describe(self.scaling, self._is_centred[own])]

    def steps(self) -> Steps:
        """Gather the steps of every part, as changes in the scaled features."""
        scale, is_alone = np.array(self.scale), len(self.columns) == 1
        of_parts = [
            part.steps(self.scaling, self._is_centred[own], scale[own], is_alone=is_alone) for part, own in self._slices
        ]
        return Steps(
            [name for steps in of_parts for name in steps.names],
            [unit for steps in of_parts for unit in steps.units],
            sparse.csr_array(sparse.block_diag([steps.changes for steps in of_parts]) @ sparse.diags_array(1 / scale)),
            np.concatenate([steps.is_one_sided for steps in of_parts]),
        )

    def notices(self, frame: pd.DataFrame) -> list[str]:
        return [words for part in self.parts for words in part.notices(_select(frame, part.columns))]

    # Encoding.

    def read_ahead(self, X: Any) -> Iterator[float]:
        """Do the slow part of encoding some rows, in steps between which a job can pause. Yield the share done."""
        if self.reads_text:
            frame = self._aligned(X)
            for part in self.parts:
                yield from part.read_ahead(_select(frame, part.columns))

    def stays_sparse(self, X: Any) -> bool:
        return self.is_sparse or (sparse.issparse(X) and self.scaling != "standard")

    def count_cells(self, X: Any) -> int:
        """Bound the numbers that `transform` gives for the training rows."""
        if not self.stays_sparse(X):
            return int(X.shape[0] * len(self.fill))
        of_offsets = int(X.shape[0] * np.count_nonzero(self.offset))
        if sparse.issparse(X):
            return int(X.nnz) + of_offsets
        frame = self._aligned(X)
        return sum(part.count_filled(_select(frame, part.columns)) for part in self.parts) + of_offsets

    def transform(self, X: Any) -> Any:
        """Encode raw rows as an array, or as a sparse matrix if the table `stays_sparse`."""
        if sparse.issparse(X):
            self._check_width(X.shape[1])
            if not self.stays_sparse(X) or len(self.notations) < len(self.columns):
                return self.transform(X.toarray())
            offsets = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([self.offset])
            return _scaled(_checked(X) - offsets, self.scale)
        frame = self._aligned(X)
        if not self.is_sparse:
            return self._dense(self._slices, frame)
        blocks = [
            _scaled(part.transform(_select(frame, part.columns)), self.scale[own])
            if part.needs_sparse
            else counts.in_parts(frame, partial(self._dense, [(part, own)]))
            for part, own in self._slices
        ]
        return sparse.hstack(blocks, format="csr", dtype=np.float32)

    @property
    def can_have_empty_cells(self) -> bool:
        return not self.is_sparse and not all(part.reads_text for part in self.parts)

    def empty_cells(self, X: Any) -> Array:
        """Mark the features that `transform` fills in, for a table that `can_have_empty_cells`."""
        frame = self._aligned(X.toarray() if sparse.issparse(X) else X)
        is_empty = np.zeros((len(frame), len(self.fill)), dtype=bool)
        for part, own in self._slices:
            if not part.reads_text and not sparse.issparse(values := part.transform(_select(frame, part.columns))):
                is_empty[:, own] = np.isnan(values)
        return is_empty

    def transform_titles(self, titles: Sequence[str]) -> Any:
        """Encode rows that have a title in every column of text, and 0 for all other features."""
        blocks = []
        for part, own in self._slices:
            if part.reads_text:
                frame = pd.DataFrame(dict.fromkeys(part.columns, titles), dtype=object)
                blocks.append(_scaled(sparse.csr_array(part.transform(frame)), self.scale[own]))
            else:
                blocks.append(sparse.csr_array((len(titles), own.stop - own.start), dtype=np.float32))
        matrix = sparse.hstack(blocks, format="csr")
        return matrix if self.is_sparse else matrix.toarray()

    def without_terms(self, rows: sparse.csr_array, is_unknown: Array) -> sparse.csr_array:
        """Encode sparse rows again as if some terms were unknown. A text's other terms then make up its length."""
        blocks = []
        for part, own in self._slices:
            block = rows[:, own]
            if part.reads_text:
                kept = block @ sparse.diags_array(~is_unknown[own], dtype=np.float32)
                block = sparse.diags_array(row_norms(block) / np.maximum(row_norms(kept), 1e-12)) @ kept
            blocks.append(block)
        return sparse.hstack(blocks, format="csr")

    def _dense(self, slices: Sequence[tuple[ColumnEncoder, slice]], frame: pd.DataFrame) -> Array:
        """Encode the columns of neighbouring parts into one array."""
        whole = slice(slices[0][1].start, slices[-1][1].stop)
        values = _hstack([part.transform(_select(frame, part.columns)) for part, _ in slices])
        np.copyto(values, np.array(self.fill[whole]), where=np.isnan(values))
        values -= self.offset[whole]
        values /= self.scale[whole]
        if (huge := largest_sizes(values) > LARGEST_VALUE).any():
            raise InputError(
                f"Column {listing(np.array(self.features[whole])[huge])} holds values too large to fit on."
            )
        return values

    @cached_property
    def _slices(self) -> list[tuple[ColumnEncoder, slice]]:
        """Pair each part with its place among the features."""
        stops = np.cumsum([len(part.features) for part in self.parts]).tolist()
        return list(zip(self.parts, map(slice, [0, *stops], stops), strict=True))

    @cached_property
    def _is_centred(self) -> Array:
        return (np.array(self.offset) != 0) | (not self.is_sparse)

    def _aligned(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        if self.named and isinstance(X, pd.DataFrame):
            if missing := [name for name in self.columns if name not in frame.columns]:
                raise InputError(f"The model needs the column {listing(missing)}, which the table lacks.")
            return frame
        self._check_width(frame.shape[1])
        return frame.set_axis(self.columns, axis=1)

    def _check_width(self, width: int) -> None:
        if width != (n := len(self.columns)):
            raise InputError(f"X has {width} features, but hierviz is expecting {n} features as input, as in training.")


def _claims(frame: pd.DataFrame, request: Request) -> dict[type[ColumnEncoder], list[str]]:
    """Share the columns out among the kinds of encoder, leaving out those that get none."""
    claims: dict[type[ColumnEncoder], list[str]] = {}
    for kind in reversed(ENCODERS):
        if names := kind.claim(frame, request):
            claims, frame = {kind: names} | claims, frame.drop(columns=names)
    return claims


def _select(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Select columns, without a copy if they are all that the frame has."""
    return frame if list(frame.columns) == names else frame[names]


def _hstack(blocks: list[Any]) -> Array:
    """Join arrays and sparse matrices, with no dense copy of the sparse ones on the way."""
    if len(blocks) == 1 and not sparse.issparse(blocks[0]):
        return blocks[0]
    values, start = np.zeros((blocks[0].shape[0], sum(block.shape[1] for block in blocks))), 0
    for block in blocks:
        if sparse.issparse(block):
            cells = block.tocoo()
            values[cells.row, start + cells.col] = cells.data
        else:
            values[:, start : start + block.shape[1]] = block
        start += block.shape[1]
    return values


def _scaled(matrix: sparse.csr_array, scale: list[float]) -> sparse.csr_array:
    matrix = matrix.astype(np.float32)
    matrix.data /= np.array(scale, dtype=np.float32)[matrix.indices]
    return matrix


def _checked(X: Any) -> sparse.csr_array:
    matrix = sparse.csr_array(X, dtype=float, copy=True)
    matrix.sum_duplicates()
    if not (abs(matrix.data) <= LARGEST_VALUE).all():
        raise InputError("The sparse matrix holds an infinite or missing value, or one too large to fit on.")
    return matrix
