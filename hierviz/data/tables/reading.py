"""From a table to a data set: which columns are the label, the features, the groups and the split."""

import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hierviz.base import limits
from hierviz.base.arguments import check_choice
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count, listing
from hierviz.base.notices import Notice, Remedy, as_notices
from hierviz.base.text import lookalike_notices, read_bytes
from hierviz.data.tables.classes import read_classes
from hierviz.data.tables.crossing import crossing_notices, naming_column, read_crossed
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.dates import spelt_out
from hierviz.data.tables.declared import as_declared
from hierviz.data.tables.levels import R_MISSING
from hierviz.data.tables.marks import as_marked_text, mark_notations
from hierviz.data.tables.matching import align, match_labels
from hierviz.data.tables.numbers import MISSING_MARKS
from hierviz.data.tables.outliers import TREATMENTS, treat_outliers
from hierviz.data.tables.prose import MANY_LEVELS
from hierviz.data.tables.screening import (
    DIGITS,
    FREE_TEXT,
    ID,
    gives_label_away,
    holds_prose,
    may_be_text,
    reason_to_leave_out,
    words_among_numbers,
)
from hierviz.data.tables.several_labels import without_several_labels
from hierviz.data.tables.sides import USES_OF_VALIDATION, WORDS, read_sides
from hierviz.data.tables.splits import hold_out, split_cautions
from hierviz.data.tables.table import Column, ReadOptions, Table, parse_table
from hierviz.data.trees.formats import paths as paths_format
from hierviz.data.trees.tree import Hierarchy

STRAY_WORDS = ("refuse", "empty", "categories")
COPIES = ("together", "apart")
MOST_COLUMNS_SEARCHED = 20
"""At most this many columns of categories are searched for levels that look alike."""
_AS_NUMBERS = "If they are measurements, take the column as a number."


@dataclass(frozen=True)
class Roles:
    """Roles say what the columns are for. The classes come from `label`, `levels`, `crossed` or `paths`."""

    label: str | None = None
    levels: Sequence[str] = ()
    paths: str | None = None
    features: Sequence[str] | None = None
    """These columns are the features. None takes every other column that makes a usable one."""
    exclude: Sequence[str] = ()
    group: str | None = None
    split: str | None = None
    stray_words: str = "refuse"
    categories: Sequence[str] = ()
    """These features are read as categories, though they hold numbers."""
    text: Sequence[str] | None = None
    """These features are read as words. None leaves the choice to `usual_text`."""
    outliers: str = "keep"
    cut: paths_format.Cut | None = None
    """The codes in `paths` are cut at these separators or lengths."""
    keep_na: bool = False
    crossed: Sequence[str] = ()
    validation: str = "unused"
    """The rows that the split column marks for validation are put to this use."""
    copies: str = "together"
    """In a split, the copies of a row stay "together" or may fall "apart"."""
    numbers: Sequence[str] = ()
    """These features are read as numbers, without their unit and with their words as empty cells."""
    dates: Sequence[str] = ()
    """These features are read as dates, with their words as empty cells."""
    test_value: str | None = None
    """The split column has this in the held-out rows, if not "test"."""

    @property
    def of_classes(self) -> list[str]:
        return [name for name in (self.label, *self.levels, *self.crossed, self.paths) if name is not None]

    @property
    def declared(self) -> list[str]:
        """List the features whose kind is given, but for text."""
        return [*self.categories, *self.numbers, *self.dates]

    @property
    def taken(self) -> list[str]:
        return [name for name in (*self.of_classes, self.group, self.split) if name is not None]


def read_dataset(
    path: str | os.PathLike[str],
    label: str | None = None,
    hierarchy: Hierarchy | None = None,
    *,
    levels: Sequence[str] | None = None,
    crossed: Sequence[str] | None = None,
    paths: str | None = None,
    features: Sequence[str] | None = None,
    text: Sequence[str] | None = None,
    group: str | None = None,
    split: str | None = None,
    test_value: str | int | None = None,
    validation: str = "unused",
    copies: str = "together",
    stray_words: str = "refuse",
    categories: Sequence[str] | None = None,
    numbers: Sequence[str] | None = None,
    dates: Sequence[str] | None = None,
    outliers: str = "keep",
    cut: paths_format.Cut | None = None,
    keep_na: bool = False,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    date_order: str | None = None,
) -> Dataset:
    """Read a table of labelled rows. What the reader left out or had to assume comes as warnings.

    Parameters
    ----------
    path : str or path
        A file of CSV, TSV, JSON records or Parquet, or a workbook, which may be in a gzip file or a zip.
    label : str, default=None
        The column of classes. Name this, `levels`, `crossed` or `paths`.
    hierarchy : Hierarchy, default=None
        The tree to match the labels to. None takes the one that the columns give, which is flat for a `label` alone.
    levels : list of str, default=None
        The columns that give the tree, from the widest group down to the class.
    crossed : list of str, default=None
        Columns that each group the classes in their own way. The first gives the tree and the others `also`, and
        without a `label` the classes are their combinations.
    paths : str, default=None
        A column of paths or codes, which give the classes and the tree.
    features : list of str, default=None
        The columns to predict from. None takes every usable one that has no other role.
    text : list of str, default=None
        Columns of free text, whose words become features. With None, prose that recurs is read as text, and prose that
        mostly differs is left out, unless nothing else is left.
    group, split : str, default=None
        A column whose equal values keep rows together in any split, and one that says "train" or "test".
    test_value : str or int, default=None
        What the `split` column has in the held-out rows, if that is not "test".
    validation : {"unused", "train", "test"}, default="unused"
        What the rows are for that `split` marks for validation. If it marks no test rows, unused ones serve as those.
    copies : {"together", "apart"}, default="together"
        Whether the copies of a row stay on one side of a split.
    stray_words : {"refuse", "empty", "categories"}, default="refuse"
        Whether a word in a numeric column is refused, is read as an empty cell, or turns the column into categories.
    categories, numbers, dates : list of str, default=None
        Columns to read as such, whatever they look like. Words among these numbers and dates count as empty cells.
    outliers : {"keep", "empty", "clip"}, default="keep"
        What becomes of cells that lie far from the rest of their column. They are named in any case.
    cut : str or list of int, default=None
        Where to cut `paths` that are codes: at separators (".") or at lengths ([2, 4]).
    keep_na : bool, default=False
        Whether `NA` at the end of a path is a name, and not an empty rank.
    encoding, delimiter, decimal, sheet : str, default=None
        The text's encoding, delimiter and decimal mark, and the workbook's sheet. None leaves each to the reader.
    header_row : int, default=None
        The header's line, counted from 1, or 0 if there is none. None leaves it to the reader.
    date_order : {"dmy", "mdy"}, default=None
        The order of day and month in dates such as 01/02/2023. With None, an unclear order is refused.

    Returns
    -------
    Dataset
        It holds `X`, `y`, `hierarchy`, `also`, `groups` and `is_test`, and the warnings as `notices`.
    """
    if hierarchy is not None and not isinstance(hierarchy, Hierarchy):
        raise InputError("`hierarchy` must be a tree, as `read_hierarchy` returns it.")
    if any(isinstance(names, str) for names in (levels, crossed, features, text, categories, numbers, dates)):
        raise InputError(
            "`levels`, `crossed`, `features`, `text`, `categories`, `numbers` and `dates` must be lists of names."
        )
    roles = Roles(label, levels or (), paths, features, (), group, split, stray_words, crossed=crossed or ())
    roles = replace(roles, categories=categories or (), text=text, outliers=outliers, cut=cut, keep_na=keep_na)
    roles = replace(roles, validation=validation, copies=copies, numbers=numbers or (), dates=dates or ())
    roles = replace(roles, test_value=None if test_value is None else str(test_value))
    source = load_source(path, roles, ReadOptions(encoding, delimiter, decimal, header_row, sheet, date_order))
    data = align(source, match_labels(source, hierarchy or source.hierarchy))
    for notice in data.notices:
        warnings.warn(str(notice), stacklevel=2)
    return data


def load_source(path: str | os.PathLike[str], roles: Roles, options: ReadOptions) -> Dataset:
    table = parse_table(read_bytes(path, limits.TABLE_BYTES, "The table"), options)
    return build_dataset(table, roles, Path(path).name, options)


def build_dataset(table: Table, roles: Roles, name: str, options: ReadOptions = ReadOptions()) -> Dataset:
    """Build the data set with its labels as written, on the tree that the table itself implies.

    `options` are those that the user gave for `table`. They are recorded, for reading further rows in the same way.
    """
    allowed = {"stray_words": STRAY_WORDS, "outliers": TREATMENTS, "validation": USES_OF_VALIDATION, "copies": COPIES}
    for argument, choices in allowed.items():
        check_choice(argument, getattr(roles, argument), choices)
    if roles.levels and roles.label is not None:  # the label is the lowest level
        label = table.column(roles.label).name
        roles = replace(
            roles, label=None, levels=[*(name for name in roles.levels if table.column(name).name != label), label]
        )
    if roles.test_value is not None and roles.split is None:
        raise InputError("A test value goes with a split column. Name that too.")
    table, has_several, of_several = without_several_labels(table, roles.of_classes, are_paths=bool(roles.paths))
    if has_several.all():
        raise InputError(f"No row has a single label. {of_several[0]}")
    if roles.crossed:
        naming = table.column(roles.label).name if roles.label else naming_column(table, roles.crossed)
        roles = replace(roles, label=naming)
    labels, (hierarchy, *also), remarks = _read_classes(table, roles)
    notices: list[str] = [*table.notices, *of_several, *remarks, *lookalike_notices(hierarchy.labels)]
    rows = np.flatnonzero(pd.notna(labels))
    if n_unlabelled := len(labels) - len(rows) - int(has_several.sum()):
        notices.append(f"With no label, so left to be classified: {count(n_unlabelled, 'row')}.")

    if marks := [label for label in dict.fromkeys(hierarchy.labels) if label.lower() in MISSING_MARKS]:
        notices.append(f"{listing(marks)} was read as a class. If it means “unknown”, empty those cells.")

    is_test = None
    if roles.split is not None:
        rows, is_test, of_sides = read_sides(table, roles.split, rows, roles.validation, roles.test_value)
        notices += of_sides

    X, y = read_features(table, roles, rows, notices), as_labels(labels[rows])
    giveaways = _giveaway_notices(X, y, None if roles.crossed else roles.label)
    notices += giveaways
    groups = None if roles.group is None else read_groups(table, roles.group, rows)
    if groups is not None and pd.Series(groups).groupby(y).nunique().max() == 1:
        text = f"Each class lies within one group of {listing([roles.group])}, so no held-out class has training rows."
        advice = {Remedy.LEVELS: "If that column groups the classes, take it as a level, not as the group column."}
        notices.append(Notice(text, "warning", remedies=advice))
    data = Dataset(
        X,
        y,
        hierarchy,
        groups,
        is_test,
        also=tuple(also),
        name=name,
        reading=reading_record(table, roles, options),
        lines=table.lines[rows],
        cautions=tuple(notice for notice in giveaways if notice.kind == "warning"),
        ignores_copies=roles.copies == "apart",
    )
    notices += _copy_notices(data) if is_test is None else split_cautions(data, hold_out(data, 0, 0))
    return replace(data, notices=as_notices(notices))


def read_features(table: Table, roles: Roles, rows: Array, notices: list[str]) -> pd.DataFrame:
    names, left_out = choose_features(table, roles)
    texts = usual_text(table, roles, names, left_out) if roles.text is None else _text_columns(table, roles)
    names += [name for name in texts if name not in names]
    for reason, columns in left_out.items():
        if unused := [name for name in columns if name not in texts]:
            notices.append(_left_out(unused, reason))
    if not names:
        cause = ["Every other column is left out, or has another role."] if not left_out else []
        raise InputError(" ".join(["The table has no usable feature columns.", *cause, *notices]))
    worded, numbers, dates = (
        _own_names(table, own) for own in ([*roles.categories, *texts], roles.numbers, roles.dates)
    )
    features: dict[str, Any] = {}
    measured = []
    for name in names:
        column, stray_words = table.columns[name], roles.stray_words
        if name in numbers or name in dates:
            column, stray_words = as_declared(column, table.conventions, is_date=name in dates), "empty"
        if name in worded:
            features[name] = column.text()[rows].remove_unused_categories()
        else:
            features[name] = feature_values(table, column, rows, stray_words, notices)
        if isinstance(features[name], np.ndarray):
            measured.append(column)
    notices += _notation_notices(measured)
    notices += treat_outliers(features, table.lines[rows], roles.outliers)
    X = pd.DataFrame(features, copy=False)
    mark_notations(X, measured)
    if texts := [name for name in names if name in texts]:
        X = as_marked_text(X, texts)
        notices.append(f"{listing(texts)} is read as text. An empty cell counts as an empty text.")
    notices += _category_notices(X, worded)
    if (empty := X.isna().sum().drop(texts)).any():
        where = listing(empty.index[empty > 0], 3)
        notices.append(f"{count(int(empty.sum()), 'empty cell')} in {where} will be imputed from the training rows.")
    return X


def _notation_notices(columns: Sequence[Column]) -> list[Notice]:
    notices = []
    if dated := [column for column in columns if column.date_order and pd.notna(column.numbers).any()]:
        years = np.asarray(dated[0].numbers)
        row, names = int(np.isnan(years).argmin()), [column.name for column in dated]
        example = f"{listing([dated[0].cells[row].as_py()])} is {spelt_out(years[row])}, or {years[row]:.2f}"
        notices.append(Notice(f"A date in {listing(names)} is a feature, counted in years: {example}.", "info", names))
    if units := {column.name: column.unit for column in columns if column.unit}:
        words = f"{listing(units)} is read as numbers, without the unit {listing(dict.fromkeys(units.values()))}."
        notices.append(Notice(words, "info", units))
    return notices


def _category_notices(X: pd.DataFrame, declared: Collection[str]) -> list[Notice]:
    levels = {name: X[name].cat.categories for name, kind in X.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}
    n_encoded = X.shape[1] + sum(len(own) - 1 for own in levels.values())
    limits.check_count(n_encoded, limits.FEATURES, "After encoding, the table", "features")
    notices = [Notice(f"Text in {listing(levels)} is encoded as categories.")] if levels else []
    for name, own in list(levels.items())[:MOST_COLUMNS_SEARCHED]:
        notices += [Notice(f"In {listing([name])}, {found}", "info", [name]) for found in lookalike_notices(own)[:1]]
    mixed = {name: words_among_numbers(own) for name, own in levels.items() if name not in declared}
    if mixed := {name: words for name, words in mixed.items() if words}:
        found = listing(dict.fromkeys(word for words in mixed.values() for word in words))
        text = f"{listing(mixed)} has numbers beside {found}, and each number became a category of its own."
        advice = {Remedy.NUMBERS: f"{_AS_NUMBERS} Its words then count as empty."}
        notices.append(Notice(text, "warning", map(str, mixed), advice))
    many = (str(name) for name, own in levels.items() if name not in declared and len(own) > MANY_LEVELS)
    if digits := [name for name in many if levels[name].str.isdecimal().all()]:
        text = f"{listing(digits)} has digits that the file stores as text, so each value became a category."
        notices.append(Notice(text, "warning", digits, {Remedy.NUMBERS: _AS_NUMBERS}))
    if from_r := [name for name, own in levels.items() if R_MISSING in own and X[name].notna().all()]:
        notices.append(Notice(f"In {listing(from_r)}, {listing([R_MISSING])} counts as an empty cell, as R writes it."))
    if sides := [str(name) for name, own in levels.items() if {level.casefold() for level in own} <= set(WORDS)]:
        advice = {Remedy.SPLIT: "Take it as the split, or as unused."}
        notices.append(Notice(f"{listing(sides)} says “train” and “test”, but is a feature.", "warning", sides, advice))
    return notices


def _copy_notices(data: Dataset) -> list[Notice]:
    if data.copies is None:
        return []
    found = f"Copies of earlier rows, beyond what chance explains: {count(len(data) - data.copies.max() - 1, 'row')}."
    if data.ignores_copies:
        advice = {Remedy.COPIES: "They can be kept together."}
        return [Notice(f"{found} As you chose, they may fall on both sides of a split.", remedies=advice)]
    advice = {Remedy.COPIES: "If new rows will repeat these too, you can let them fall apart."}
    return [Notice(f"{found} They stay on one side of every split, so that no score is flattered.", remedies=advice)]


def reading_record(table: Table, roles: Roles, options: ReadOptions) -> dict[str, Any]:
    """Record how the table was read, as JSON."""
    of_classes = ("label", "levels", "crossed", "paths", "cut", "keep_na")
    return {
        "options": asdict(options),
        "decimal": table.options.decimal,
        "stray_words": roles.stray_words,
        "words_as_empty": sorted(_own_names(table, [*roles.numbers, *roles.dates])),
        "outliers": roles.outliers,
        "classes": {role: getattr(roles, role) for role in of_classes},
        "group": roles.group,
        "percentages": [name for name, column in table.columns.items() if len(column.percentages)],
    }


def _read_classes(table: Table, roles: Roles) -> tuple[Array, list[Hierarchy], list[Notice]]:
    """Read each row's class and the trees, with the notices about them."""
    if not roles.crossed:
        labels, tree, notices = read_classes(table, roles.label, roles.levels, roles.paths, roles.cut, roles.keep_na)
        levels = {table.column(name).name: table.column(name).text() for name in roles.levels}
        return labels, [tree], [*notices, *crossing_notices(levels)] if levels else notices
    if roles.levels or roles.paths:
        raise InputError("Crossed groupings go with a label column or with none, but not with levels or paths.")
    labels, trees = read_crossed(table, roles.crossed, roles.label)
    return labels, trees, []


def choose_features(table: Table, roles: Roles) -> tuple[list[str], dict[str, list[str]]]:
    """Choose the feature columns, and list those left out under each reason."""
    taken = {table.column(name).name for name in (*roles.taken, *roles.exclude)}
    texts, declared = _text_columns(table, roles), _own_names(table, roles.declared)
    if roles.features is not None:
        wanted = dict.fromkeys([*(table.column(name).name for name in roles.features), *texts])
        return [name for name in wanted if name not in taken], {}
    names: list[str] = []
    left_out: dict[str, list[str]] = {}
    for position, (name, column) in enumerate(table.columns.items()):
        if name not in taken:
            is_declared = name in declared or name in texts
            reason = None if is_declared else reason_to_leave_out(column, is_first=position == 0)
            (left_out.setdefault(reason, []) if reason else names).append(name)
    return names, left_out


def usual_text(
    table: Table, roles: Roles, usable: Sequence[str], left_out: Mapping[str, list[str]], *, all_prose: bool = False
) -> list[str]:
    """Choose the columns to read as words, given what `choose_features` found.

    Usable ones of prose always are. So is free text, for `all_prose` or if nothing else is left. Failing all that, a
    lone column of many different words is text, and neither categories nor an ID.
    """
    declared = _own_names(table, roles.declared)
    texts = [name for name in usable if name not in declared and holds_prose(table.columns[name])]
    if all_prose or len(texts) == len(usable):
        texts += left_out.get(FREE_TEXT, [])
    if texts or len(usable) > 1:
        return texts
    return [
        name for name in usable or left_out.get(ID, []) if name not in declared and may_be_text(table.columns[name])
    ]


def _giveaway_notices(X: pd.DataFrame, y: pd.Series, label: str | None) -> list[Notice]:
    """Warn of columns that give the label away. Beside a `label` column, they may be crossed groupings."""
    codes = pd.factorize(y)[0]
    if not (names := [str(name) for name in X.columns if gives_label_away(X[name], codes)]):
        return []
    groupings = {name: X[name].to_numpy() for name in names if X[name].groupby(codes).nunique().max() == 1}
    crossing = crossing_notices(groupings, label) if label else []
    remedies = {Remedy.LEAVE_OUT: "Leave such columns out."}
    worded = [name for name in names if isinstance(X[name].dtype, pd.CategoricalDtype)]
    if not crossing and any(X[name].nunique() < y.nunique() for name in worded):
        remedies[Remedy.LEVELS] = "If it groups the classes, take it as a level, and it gives the tree."
    text = f"{listing(names, 10)} may give the label away, so that scores would look better than they are."
    return [Notice(text, "warning", names, remedies), *crossing]


def guess_label(table: Table, but: Collection[str] = ()) -> str:
    """Guess the label: a column with a telling name, else the last text column with few values, else the last."""
    columns = [column for name, column in table.columns.items() if name not in but] or list(table.columns.values())
    for word in ("label", "class", "target", "species", "category", "y", "type"):
        if named := [column.name for column in columns if column.name.casefold() == word]:
            return named[0]
    text = [c.name for c in columns if c.numbers is None and not reason_to_leave_out(c, is_first=False)]
    return text[-1] if text else columns[-1].name


def _text_columns(table: Table, roles: Roles) -> list[str]:
    texts = [table.column(name).name for name in roles.text or ()]
    if both := _own_names(table, [*roles.taken, *roles.declared]).intersection(texts):
        raise InputError(f"{listing(sorted(both))} cannot be read as text, because it has another role.")
    kinds = [_own_names(table, names) for names in (roles.categories, roles.numbers, roles.dates)]
    if both := {name for first, second in combinations(kinds, 2) for name in first & second}:
        raise InputError(f"{listing(sorted(both))} can be only one of categories, numbers and dates.")
    return texts


def _own_names(table: Table, names: Sequence[str]) -> set[str]:
    return {table.column(name).name for name in names}


def _left_out(columns: Sequence[str], reason: str) -> Notice:
    words = f"Left out {listing(columns)}: {'it' if len(columns) == 1 else 'each'} {reason}."
    remedies = {
        FREE_TEXT: {Remedy.TEXT: "Its words can be features, if it is named as text."},
        DIGITS: {Remedy.NUMBERS: _AS_NUMBERS},
    }
    return Notice(words, "info", columns, remedies.get(reason))


def feature_values(
    table: Table, column: Column, rows: Array, stray_words: str, notices: list[str]
) -> Array | pd.Categorical:
    def cell(row: int) -> str:
        return (
            f"Column {listing([column.name])} has {listing([column.cells[int(row)].as_py()])} in row {table.lines[row]}"
        )

    strays = column.strays[np.isin(column.strays, rows)]
    if column.numbers is None or (len(strays) and stray_words == "categories"):
        return column.text()[rows].remove_unused_categories()
    if len(strays):
        found = f"{cell(strays[0])}, among {column.kind_of_values}"
        if len(strays) > 1:
            found += f" ({len(strays):,} such cells)"
        if stray_words == "refuse":
            raise InputError(f"{found}. Correct it, leave the column out, or have stray words read as empty cells.")
        notices.append(f"{found}. Such cells were read as empty.")
    if column.doubt is not None and column.date_order:
        raise InputError(f"{cell(column.doubt)}. Its day could come first or second: choose the order of dates.")
    if column.doubt is not None:
        raise InputError(
            f"{cell(column.doubt)}. Its mark could separate decimals or thousands: choose the decimal mark."
        )
    values = column.numbers[rows]
    if len(column.percentages) and len(bare := np.setdiff1d(rows[np.abs(values) > 1], column.percentages)):
        words = f"{cell(bare[0])}, among percentages. It was read as it stands, while 35% is read as 0.35."
        notices.append(Notice(words, "warning", [column.name]))
    if np.isinf(values).any():
        raise InputError(f"{cell(rows[np.isinf(values).argmax()])}, an infinite value. Correct it or empty the cell.")
    return values


def read_groups(table: Table, name: str, rows: Array) -> Array:
    groups = table.column(name).text()[rows]
    if groups.isna().any():
        raise InputError(
            f"The group column {listing([name])} is empty in row {table.lines[rows[groups.isna().argmax()]]}."
        )
    if len(groups.unique()) < 2:
        raise InputError(f"The group column {listing([name])} holds a single group, which cannot be split.")
    return np.asarray(groups, dtype=object)
