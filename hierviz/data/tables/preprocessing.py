"""From raw columns to a matrix of numbers. Everything is learnt from the training rows, and can be stored as JSON."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables import counts
from hierviz.data.tables.frames import DATES, UNITS, as_numbers, typed
from hierviz.data.tables.levels import count_levels, find_levels
from hierviz.data.tables.words import Vocabulary, text_columns

Scaling = Literal["none", "standard", "unit"]
"""`standard` gives mean 0 and, but for indicators, standard deviation 1. `unit` divides by the largest value."""

LARGEST_VALUE = 1e15
"""After scaling. Kernels work in float32, where the square of anything much larger overflows."""
CELL_BYTES = 28
"""What a fit needs for each encoded cell, over the copies that it holds at once."""
CHUNK_CELLS = 2_000_000
"""A table that will be sparse is encoded in parts of this size."""
PLAIN_WORDS = 5_000


@dataclass(frozen=True)
class Preprocessor:
    """Its features are the numeric columns, then the indicators of categories, then the terms of text."""

    columns: list[str]
    named: bool
    """Whether the training columns had names. If so, later columns are matched by name."""
    categories: dict[str, list[str]]
    """The levels of each column of categories."""
    fill: list[float]
    offset: list[float]
    scale: list[float]
    scaling: Scaling = "none"
    vocabularies: dict[str, Vocabulary] = field(default_factory=dict)
    is_sparse: bool = False
    """Whether it holds text or counts. If so, it always gives a sparse matrix."""
    dates: dict[str, str] = field(default_factory=dict)
    """The numeric columns that held dates, with the order of their day and month."""
    units: dict[str, str] = field(default_factory=dict)
    """What was written after the numbers of a column."""

    @classmethod
    def learn(cls, X: Any, scaling: Scaling, row_weights: Array | None = None, *, plain: bool = False) -> Preprocessor:
        """`plain` is for models with a unit for each feature: a word is there or not, and no scale is shared."""
        may_share = scaling == "standard" and not plain
        if sparse.issparse(X):
            limits.check_count(X.shape[1], limits.FEATURES, "The table", "features")
            if scaling != "standard" or (may_share and counts.are_counts(X)):
                return cls._of_matrix(X, scaling, row_weights)
            limits.check_fit_memory(CELL_BYTES * X.shape[0] * X.shape[1])
            X = X.toarray()

        frame = typed(as_frame(X))
        texts = text_columns(frame)
        is_numeric = {name: pd.api.types.is_numeric_dtype(kind) for name, kind in frame.dtypes.items()}
        numeric, worded = ([n for n in frame if n not in texts and is_numeric[n] == kind] for kind in (True, False))
        tallies = {str(name): count_levels(frame[name], row_weights) for name in worded}
        categories = {name: sorted(levels) for name, levels in tallies.items()}
        n_plain = len(numeric) + sum(map(len, categories.values()))
        limits.check_count(n_plain + 2 * len(texts), limits.FEATURES, "After encoding, the table", "features")
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)

        has_counts = may_share and counts.are_counts(frame[numeric])
        limits.check_fit_memory(CELL_BYTES * len(frame) * (n_plain - len(numeric) if has_counts else n_plain))
        if has_counts:
            offset, scale = counts.learn_scales(_in_parts(frame, lambda part: _encode(part, numeric, {})), row_weights)
            fill = offset
        else:
            fill, offset, scale = _learn_numbers(_encode(frame, numeric, {}), scaling, row_weights)
        # Indicators are never built here: their medians and means follow from the share of rows that has each level.
        shares = np.array([tallies[name][level] for name in categories for level in categories[name]], dtype=float)
        shares /= len(frame) if row_weights is None else row_weights.sum()
        is_sparse = has_counts or bool(texts)
        fill = np.append(fill, (np.sign(shares - 0.5) + 1) / 2)
        offset = np.append(offset, shares if scaling == "standard" and not is_sparse else np.zeros(len(shares)))
        scale = np.append(scale, np.ones(len(shares)))  # a rare level would otherwise become an outlier
        lists = (fill.tolist(), offset.tolist(), scale.tolist())
        dates, units = (
            {n: own for n, own in frame.attrs.get(key, {}).items() if n in numeric} for key in (DATES, UNITS)
        )
        learnt = cls(list(frame.columns), named, categories, *lists, scaling, {}, is_sparse, dates, units)
        return learnt._with_text(frame[texts], plain=plain) if texts else learnt

    @classmethod
    def _of_matrix(cls, X: Any, scaling: Scaling, row_weights: Array | None) -> Preprocessor:
        blank = replace(cls.identity(X.shape[1], scaling), named=False)
        if scaling == "standard":
            offset, scale = (values.tolist() for values in counts.learn_scales(_checked(X), row_weights))
            return replace(blank, fill=offset, offset=offset, scale=scale, is_sparse=True)
        largest = float(abs(X).max()) if scaling == "unit" else 1.0
        return replace(blank, scale=[max(largest, 1.0)] * X.shape[1])

    def _with_text(self, texts: pd.DataFrame, *, plain: bool) -> Preprocessor:
        """Words and pieces each have length 1, which the scale brings up to the usual length of a sparse row."""
        room = min(limits.FEATURES - len(self.fill), PLAIN_WORDS if plain else limits.FEATURES) // texts.shape[1]
        learn = Vocabulary.of_presence if plain else Vocabulary.learn
        vocabularies = {str(name): learn(column, room) for name, column in texts.items()}
        zeros = [0.0] * sum(map(len, vocabularies.values()))
        if not zeros and not self.fill:
            raise InputError(f"The training rows have no words in {listing(vocabularies)}.")
        scale = (2 / counts.SQUARED_LENGTH) ** 0.5 if self.scaling == "standard" and not plain else 1.0
        lists = {"fill": self.fill + zeros, "offset": self.offset + zeros, "scale": self.scale + [scale] * len(zeros)}
        return replace(self, vocabularies=vocabularies, **lists)  # type: ignore[arg-type]

    @classmethod
    def identity(cls, n_features: int, scaling: Scaling = "none") -> Preprocessor:
        """For columns x1, x2 … that are on the model's scale already."""
        zeros = [0.0] * n_features
        return cls([f"x{i + 1}" for i in range(n_features)], True, {}, zeros, zeros, [1.0] * n_features, scaling)

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.columns if name not in self.categories and name not in self.vocabularies]

    @cached_property
    def features(self) -> list[str]:
        """The names of the encoded columns."""
        indicators = [f"{name} = {level}" for name, levels in self.categories.items() for level in levels]
        terms = [f"{name}: {term}" for name, known in self.vocabularies.items() for term in known.terms]
        return self.numeric + indicators + terms

    def stays_sparse(self, X: Any) -> bool:
        return self.is_sparse or (sparse.issparse(X) and self.scaling != "standard")

    def count_cells(self, X: Any) -> int:
        """At most how many numbers `transform` gives for the training rows. A character starts about two terms."""
        if not self.stays_sparse(X):
            return int(X.shape[0] * len(self.fill))
        if sparse.issparse(X):
            return int(X.nnz + X.shape[0] * np.count_nonzero(self.offset))
        frame = self._aligned(X)
        of_text = sum(2 * int(frame[name].astype("string").str.len().sum()) for name in self.vocabularies)
        of_others = len(frame) * (len(self.categories) + np.count_nonzero(self.offset))
        return int(counts.count_filled(frame[self.numeric]) + of_others + of_text)

    def transform(self, X: Any) -> Any:
        """An array, or a sparse matrix if it `stays_sparse`."""
        if sparse.issparse(X):
            self._check_width(X.shape[1])
            if not self.stays_sparse(X) or self.categories or self.vocabularies:
                return self.transform(X.toarray())
            offsets = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([self.offset])
            return self._scaled(_checked(X) - offsets, 0)
        frame = self._aligned(X)
        if not self.is_sparse:
            return self._plain_features(frame)
        blocks = [_in_parts(frame, self._plain_features)]
        for name, vocabulary in self.vocabularies.items():
            blocks.append(self._scaled(vocabulary.transform(frame[name]), sum(block.shape[1] for block in blocks)))
        return sparse.hstack(blocks, format="csr", dtype=np.float32)

    def _scaled(self, matrix: sparse.csr_array, first_feature: int) -> sparse.csr_array:
        matrix = matrix.astype(np.float32)
        matrix.data /= np.array(self.scale[first_feature:], dtype=np.float32)[matrix.indices]
        return matrix

    def _plain_features(self, frame: pd.DataFrame) -> Array:
        values = _encode(frame, self.numeric, self.categories, self.dates, self.units)
        own = slice(values.shape[1])
        np.copyto(values, np.array(self.fill[own]), where=np.isnan(values))
        values -= self.offset[own]
        values /= self.scale[own]
        if (huge := _largest_sizes(values) > LARGEST_VALUE).any():
            names = np.array(self.features[own])[huge]
            raise InputError(f"Column {listing(names)} holds values too large to fit on.")
        return values

    def _aligned(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        if self.named and isinstance(X, pd.DataFrame):
            if missing := [name for name in self.columns if name not in frame.columns]:
                raise InputError(f"The model needs the column {listing(missing)}, which the table lacks.")
            return frame
        self._check_width(frame.shape[1])
        return frame.set_axis(self.columns, axis=1)

    def _check_width(self, width: int) -> None:
        if width != len(self.columns):
            raise InputError(f"The model was fitted on {len(self.columns)} features, but these rows have {width}.")


def as_table(X: Any) -> Any:
    """A data frame if its columns have names, and else an array or a sparse matrix."""
    if sparse.issparse(X):
        return sparse.csr_array(X)
    if isinstance(X, pd.DataFrame):
        return X
    table = narwhals.from_native(X, pass_through=True)  # Polars, Arrow and others
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    return table.to_pandas() if isinstance(table, narwhals.DataFrame) else as_frame(X).to_numpy()


def as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        table = np.asarray(X, dtype=object if isinstance(X, list) else None)
        if table.ndim != 2:
            raise InputError("X must be a table, with one row a case and one column a feature.")
        X = pd.DataFrame(table, columns=[f"x{i + 1}" for i in range(table.shape[1])], copy=False)
    frame: pd.DataFrame = X.infer_objects().rename(columns=str)
    if frame.shape[1] == 0:
        raise InputError("The table has no feature columns.")
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns are called {listing(frame.columns[frame.columns.duplicated()])}.")
    return frame


def with_types(X: Any, text: Any = None) -> Any:
    """A table, of which any columns that are not numeric are `typed`. `text` is the estimators' argument."""
    if text is not None and (isinstance(text, str) or not all(isinstance(name, str) for name in text)):
        raise InputError("`text` must be a list of column names, or None.")
    X = as_table(X)
    if text and not isinstance(X, pd.DataFrame):
        raise InputError("`text` names columns, so X must be a data frame.")
    is_named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    return typed(as_frame(X), text) if is_named else X


def take_rows(X: Any, rows: Any) -> Any:
    """Rows of a data frame, array or sparse matrix."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def _checked(X: Any) -> sparse.csr_array:
    matrix = sparse.csr_array(X, dtype=float, copy=True)
    matrix.sum_duplicates()
    if not (abs(matrix.data) <= LARGEST_VALUE).all():
        raise InputError("The sparse matrix holds an infinite or missing value, or one too large to fit on.")
    return matrix


def _in_parts(frame: pd.DataFrame, encode: Callable[[pd.DataFrame], Array]) -> sparse.csr_array:
    """As a sparse matrix, without ever holding all of it dense."""
    size = CHUNK_CELLS // max(encode(frame.iloc[:0]).shape[1], 1)
    parts = [sparse.csr_array(encode(frame.iloc[start : start + size])) for start in range(0, len(frame) or 1, size)]
    return sparse.vstack(parts, format="csr")


def _encode(
    frame: pd.DataFrame,
    numeric: list[str],
    categories: dict[str, list[str]],
    dates: Mapping[str, str] = {},
    units: Mapping[str, str] = {},
) -> Array:
    """Numbers, with NaN for empty cells, then indicators. An empty or unseen level sets none of them."""
    values = np.zeros((len(frame), len(numeric) + sum(map(len, categories.values()))))
    values[:, : len(numeric)] = as_numbers(frame[numeric], dates, units)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"Column {listing([numeric[column]])} has an infinite value in row {row + 1}.")
    start = len(numeric)
    for name, levels in categories.items():
        codes = find_levels(frame[name], levels)
        values[np.flatnonzero(codes >= 0), start + codes[codes >= 0]] = 1.0
        start += len(levels)
    return values


def _learn_numbers(values: Array, scaling: Scaling, row_weights: Array | None) -> tuple[Array, Array, Array]:
    """Each column's fill, offset and scale. `values` is overwritten."""
    fill = _medians(values, row_weights)
    np.copyto(values, fill, where=np.isnan(values))
    offset, scale = np.zeros(len(fill)), np.ones(len(fill))
    if scaling == "standard" and values.size:
        size = np.maximum(_largest_sizes(values), 1e-300)  # so that squares neither overflow nor vanish
        values /= size
        centre = np.average(values, axis=0, weights=row_weights)
        values -= centre
        offset, spread = centre * size, np.sqrt(np.average(np.square(values, out=values), axis=0, weights=row_weights))
        scale = np.where(spread > 1e-14, spread * size, np.maximum(size, 1.0))
    elif scaling == "unit":
        scale[:] = values.max(initial=1.0)
    return fill, offset, scale


def _medians(values: Array, row_weights: Array | None) -> Array:
    """Of each column's filled cells, or 0 if it has none."""
    if row_weights is None:
        return pd.DataFrame(values, copy=False).median().fillna(0.0).to_numpy(dtype=float)
    medians = np.zeros(values.shape[1])
    for position, column in enumerate(values.T):
        if (filled := ~np.isnan(column)).any():
            low, high = (
                np.quantile(side * column[filled], 0.5, weights=row_weights[filled], method="inverted_cdf")
                for side in (1, -1)
            )
            medians[position] = (low - high) / 2
    return medians


def _largest_sizes(values: Array) -> Array:
    """Each column's largest absolute value, without a copy of them all."""
    return np.maximum(values.max(axis=0, initial=0), -values.min(axis=0, initial=0))
