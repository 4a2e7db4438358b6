"""Rows to predict: read as the fit's own table was, and checked against what the model was trained on."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count, listing
from hierviz.base.notices import Notice, as_notices
from hierviz.base.text import decode_lines, settle_encoding, tidy
from hierviz.data.cells import is_binary
from hierviz.data.cells.delimited import ONE_COLUMN
from hierviz.data.cells.packed import unpack
from hierviz.data.tables.classes import read_classes
from hierviz.data.tables.crossing import combined
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.dates import ORDERS
from hierviz.data.tables.declared import as_in_training
from hierviz.data.tables.matching import match_labels, recall_choices
from hierviz.data.tables.outliers import is_far, treated
from hierviz.data.tables.reading import feature_values
from hierviz.data.tables.table import ReadOptions, Table, parse_table
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.run import Run
from hierviz.models.fitted import AnyFitted
from hierviz.models.lda.fitted import UNLIKE

MOST_NAMED = 3
LARGEST_SHARE = 2
"""A column that went beyond this in training hardly held shares of a whole."""


class MissingColumnsError(InputError):
    """The table lacks columns that the model needs. `RowChoices.allow_missing` gets past it."""


@dataclass(frozen=True)
class RowChoices:
    """How to read new rows. None leaves a choice as the fit had it."""

    options: ReadOptions = field(default_factory=ReadOptions)
    stray_words: str | None = None
    allow_missing: bool = False


class Chunk(NamedTuple):
    """The predictions for some neighbouring rows."""

    rows: slice
    probabilities: Array
    novelty: pd.DataFrame | None

    @property
    def confidence(self) -> Array:
        """Return the likeliest class's probability, or 0 for a row that is unlike every class."""
        likeliest = self.probabilities.max(axis=1)
        return likeliest if self.novelty is None else np.where(self.novelty[UNLIKE], 0.0, likeliest)


@dataclass(frozen=True, eq=False)
class NewRows:
    model: AnyFitted
    table: Table
    features: pd.DataFrame
    notices: tuple[Notice, ...]
    labels: Array | None = None
    """Each row's class or None, if the table has the column that held the fit's."""
    groups: Array | None = None
    """Each row's group, if the table has the fit's group column."""
    training: Dataset | None = None
    """The rows that the model was fitted on, if the run has them."""

    def __len__(self) -> int:
        return len(self.features)

    def head(self, n_rows: int) -> "NewRows":
        return NewRows(self.model, self.table, self.features[:n_rows], self.notices)

    def chunks(self) -> Iterator[Chunk]:
        for rows, probabilities in self.model.predict_in_chunks(self.features):
            novelty = self.model.predict_novelty(self.features[rows]) if self.model.can_tell_novelty else None
            yield Chunk(slice(rows.start, rows.start + len(probabilities)), probabilities, novelty)


def read_new_rows(raw: bytes, run: Run, choices: RowChoices = RowChoices()) -> NewRows:
    table, notices = _table(raw, choices.options, run.provenance.get("reading") or {}, run.fitted.encoder.columns)
    rows = rows_to_predict(table, np.arange(len(table.lines)), run, choices)
    return _with_labels(replace(rows, notices=as_notices([*table.notices, *notices, *rows.notices])), run)


def rows_to_predict(table: Table, rows: Array, run: Run, choices: RowChoices = RowChoices()) -> NewRows:
    """Read the features of some rows of a table."""
    encoder, fitted, notices = run.fitted.encoder, run.provenance.get("reading") or {}, list[str]()
    missing = _missing(table, encoder.columns)
    if len(missing) == len(encoder.columns):
        raise InputError(f"The table has none of the model's columns, such as {listing(missing, 3)}.")
    if missing and not choices.allow_missing:
        raise MissingColumnsError(f"The table lacks the column {listing(missing)}, which the model needs.")

    features = dict[str, Any]()
    stray_words = choices.stray_words or ("empty" if fitted.get("stray_words") == "empty" else "refuse")
    known = replace(table.conventions, usual_decimal=table.conventions.usual_decimal or fitted.get("decimal"))
    for name in encoder.columns:
        if name in missing:
            features[name] = np.full(len(rows), np.nan)
        elif name not in encoder.notations:
            features[name] = table.column(name).text()[rows]
        else:
            words = "empty" if name in fitted.get("words_as_empty", ()) and not choices.stray_words else stray_words
            column = as_in_training(table.column(name), known, *encoder.notations[name], lenient=words == "empty")
            if column.date_order in ORDERS and table.column(name).doubt is not None:
                notices.append(f"{listing([name])} was read with the {ORDERS[column.date_order]}, as in the fit.")
            values = feature_values(table, column, rows, words, notices)
            features[name] = _as_in_the_fit(name, np.isin(rows, column.percentages), values, run, notices)

    if empty := [name for name, values in features.items() if pd.isna(values).all()]:
        words = f"{listing(empty)} is missing or wholly empty, so every row gets a typical value in its place."
        notices.append(Notice(words, "warning", empty))
    ranges = run.provenance.get("ranges", {})
    notices += _check_ranges(features, table.lines[rows], ranges, fitted.get("outliers", "keep"))
    frame = pd.DataFrame(features, copy=False)
    return NewRows(run.fitted, table, frame, as_notices([*notices, *encoder.notices(frame)]))


def _with_labels(rows: NewRows, run: Run) -> NewRows:
    table, fitted, notices = rows.table, run.provenance.get("reading") or {}, list[str](rows.notices)
    labels = _labels(table, rows.features, fitted.get("classes") or {"label": "label"}, run, notices)
    has_groups = fitted.get("group") and not _missing(table, [fitted["group"]])
    groups = table.column(fitted["group"]).text().codes if has_groups else None
    training = None if labels is None or run.data is None or run.split is None else run.data.take(run.split.train)
    return replace(rows, notices=as_notices(notices), labels=labels, groups=groups, training=training)


def _as_in_the_fit(name: str, is_percentage: Array, values: Any, run: Run, notices: list[str]) -> Any:
    """Put percentages on the scale that the model learnt."""
    if not is_percentage.any():
        return values
    known = (run.provenance.get("reading") or {}).get("percentages", ())
    if run.provenance.get("has_whole_percentages"):
        values[is_percentage] *= 100
    elif name not in known and run.provenance.get("ranges", {}).get(name, [0, 0])[1] > LARGEST_SHARE:
        words = f"{listing([name])} has percentages, so 35% was read as 0.35. In the fit's table it had larger numbers."
        notices.append(Notice(f"{words} If those were in per cent, remove the signs here.", "warning", [name]))
    return values


def _written_labels(table: Table, roles: Mapping[str, Any], tree: Hierarchy) -> tuple[Array, Hierarchy] | None:
    """Read labels from the columns that held the fit's classes, or from the last; and the tree that they imply."""
    levels, path = roles.get("levels") or [], roles.get("paths")
    if not (roles.get("label") or path or levels):
        return None if _missing(table, roles["crossed"]) else (combined(table, roles["crossed"]), tree)
    last, keep_na = roles.get("label") or path or levels[-1], bool(roles.get("keep_na"))
    if _missing(table, [last]):
        return None
    try:
        if (levels or path) and not _missing(table, levels):
            return read_classes(table, None, levels, path, roles.get("cut"), keep_na)[:2]
        return read_classes(table, last, (), None, None, keep_na)[:2]
    except InputError:  # as when all the rows have one class
        return np.asarray(table.column(last).text(), dtype=object), tree


def _labels(table: Table, X: pd.DataFrame, roles: Mapping[str, Any], run: Run, notices: list[str]) -> Array | None:
    """Return each row's class or None, matched as the fit's were."""
    found = None if roles.get("label") in X.columns else _written_labels(table, roles, run.fitted.hierarchy)
    if found is None:
        return None
    written, own_tree = found
    is_given, tree = pd.notna(written), run.fitted.hierarchy
    if not is_given.any():
        return None
    given = Dataset(X[is_given], as_labels(written[is_given]), own_tree)
    matching = match_labels(given, tree, recall_choices(given, (run.provenance.get("reading") or {}).get("chosen", ())))
    if aside := [label for label in matching.counts if label not in matching.candidates]:
        notices.append(f"Not scored, as they were set aside in the fit: rows labelled {listing(aside)}.")
    if matching.unmatched:
        notices.append(f"Not scored, as the model has no such class: rows labelled {listing(matching.unmatched)}.")
    return np.array(list(map(matching.classes.get, written)), dtype=object)


def _table(raw: bytes, own: ReadOptions, fitted: Mapping[str, Any], needed: list[str]) -> tuple[Table, list[str]]:
    """Read the table. The fit's choices fill in for the user's, unless this file is plainly laid out otherwise."""
    options = fitted.get("options", {})
    if own.delimiter is None and _first_line_names_one(unpack(raw)[0], own.encoding or options.get("encoding"), needed):
        own = replace(own, delimiter=ONE_COLUMN, header_row=own.header_row or 1)
    inherited = {name: value for name, value in options.items() if value is not None}
    inherited = {name: value for name, value in inherited.items() if asdict(own).get(name, value) is None}
    decimal = inherited.pop("decimal", fitted.get("decimal"))
    inherited.pop("date_order", None)  # the model knows each column's
    table, notices = None, list[str]()
    if inherited:
        with suppress(InputError):
            table = parse_table(raw, replace(own, **inherited))
        if table is None or len(_missing(table, needed)) == len(needed):
            table, inherited = None, {}
            notices.append("The fit's way of reading its table does not suit this file, so it was read by its content.")
    table = table or parse_table(raw, own)
    has_doubts = any(column.doubt is not None and not column.date_order for column in table.columns.values())
    if own.decimal is None and decimal and has_doubts:
        table = parse_table(raw, replace(own, **inherited, decimal=decimal))
        notices.append(f"The decimal mark was taken to be “{decimal}”, as in the fit's table.")
    return table, notices


def _first_line_names_one(raw: bytes, encoding: str | None, needed: list[str]) -> bool:
    """Detect a file of one needed column, in which whatever looks like a delimiter is part of the text."""
    if is_binary(raw):
        return False
    try:
        first = next((line for line in decode_lines(raw, settle_encoding(raw, encoding)) if line.strip()), "")
    except InputError:  # the table's reader says why, or finds another encoding
        return False
    return tidy(first).strip('"').casefold() in {name.casefold() for name in needed}


def _missing(table: Table, needed: list[str]) -> list[str]:
    present = {name.casefold() for name in table.columns}
    return [name for name in needed if name.casefold() not in present]


def _check_ranges(
    features: dict[str, Any], lines: Array, ranges: Mapping[str, list[float]], treatment: str
) -> list[Notice]:
    """Name the far-off cells, and treat them as the fit treated its own."""
    far_rows, examples = np.zeros(len(lines), dtype=bool), []
    for name, (low, high) in ranges.items():
        values = features.get(name)
        if isinstance(values, np.ndarray) and low < high and (far := is_far(values, low, high)).any():
            far_rows, row = far_rows | far, far.argmax()
            examples.append(f"{listing([name])} has {values[row]:g} in row {lines[row]}, against {low:g} to {high:g}")
            features[name] = treated(values, low, high, treatment)
    if not examples:
        return []
    outcome = {
        "keep": "Their predictions are not to be trusted.",
        "empty": "Such cells were read as empty, as in the fit.",
        "clip": "Such cells were clipped, as in the fit.",
    }[treatment]
    words = f"Far outside the training range: {count(int(far_rows.sum()), 'row')}. {'; '.join(examples[:MOST_NAMED])}."
    return [Notice(f"{words} {outcome}", "warning")]
