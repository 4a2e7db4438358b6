"""What an upload's columns are for: as the user chose it, and as that applies to one table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

from hierviz.data.tables.reading import Roles, choose_features, guess_label, usual_text
from hierviz.data.tables.table import Table
from hierviz.data.tables.unlabelled import cannot_be_labels

Use = Literal["number", "category", "text", "date", "label", "level", "path", "crossed", "group", "split", "unused"]
USES: tuple[Use, ...] = get_args(Use)
FOR_SEVERAL: tuple[Use, ...] = ("number", "category", "text", "date", "unused")
"""The uses that any number of columns can have, and that bear on neither the classes nor the split."""


@dataclass(frozen=True)
class Columns:
    """What an upload's columns are for. A name that the table lacks, as it is now read, counts for nothing."""

    kind: Literal["label", "levels", "crossed", "paths", "none"] = "label"
    label: str | None = None
    """The column of labels or of paths. None leaves it to a guess."""
    levels: tuple[str, ...] = ()
    """The levels, or the crossed groupings. The `label` may be the last of them."""
    group: str | None = None
    split: str | None = None
    left_out: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """The columns that are features, though they look like IDs or constants."""
    stray_words: str = "refuse"
    categories: tuple[str, ...] = ()
    text: tuple[str, ...] | None = None
    """The columns to read as words. None takes the columns of free text."""
    outliers: str = "keep"
    cut: str = ""
    """Where to cut a column of codes, as it was typed."""
    keep_na: bool = False
    validation: str = "unused"
    copies: str = "together"
    numbers: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    test_value: str | None = None


@dataclass(frozen=True)
class ColumnRoles:
    """The choice of columns, as it applies to one table."""

    roles: Roles
    """The roles, with the features spelt out, if any was kept against advice."""
    uses: dict[str, Use]
    """What each column is taken for, in the table's order."""
    has_no_labels: bool = False

    @property
    def groupings(self) -> list[str]:
        return [*self.roles.levels, *self.roles.crossed]


def column_roles(table: Table, columns: Columns) -> ColumnRoles:
    spoken_for = {*columns.left_out, *columns.categories, *columns.numbers, *columns.dates, *(columns.text or ())}
    spoken_for |= {name for name in (columns.group, columns.split) if name is not None}
    label = columns.label if columns.label in table.columns else guess_label(table, spoken_for)
    if columns.kind == "label" and label != columns.label and cannot_be_labels(table.columns[label]):
        without = column_roles(table, replace(columns, kind="none"))
        if without.roles.text:
            return without
    levels = [name for name in columns.levels if name in table.columns]
    roles = {
        "label": Roles(label=label),
        "paths": Roles(paths=label, cut=columns.cut or None),
        "levels": Roles(levels=levels),
        "crossed": Roles(crossed=levels),
        "none": Roles(),
    }[columns.kind]
    if columns.group in table.columns and columns.group not in roles.taken:
        roles = replace(roles, group=columns.group)
    if columns.split in table.columns and columns.split not in roles.taken:
        is_there = columns.test_value in table.columns[columns.split].text().categories  # a corrected table may differ
        roles = replace(roles, split=columns.split, test_value=columns.test_value if is_there else None)

    others = dict.fromkeys(name for name in table.columns if name not in roles.taken)
    categories, numbers, dates = (
        [name for name in names if name in others] for names in (columns.categories, columns.numbers, columns.dates)
    )
    roles = replace(roles, categories=categories, numbers=numbers, dates=dates)
    roles = replace(roles, outliers=columns.outliers, keep_na=columns.keep_na)
    roles = replace(roles, stray_words=columns.stray_words, validation=columns.validation, copies=columns.copies)

    usable, reasons = choose_features(table, roles)
    left_out = set(columns.left_out)
    usable = [name for name in usable if name not in left_out]
    wanted = usual_text(table, roles, usable, reasons, all_prose=True) if columns.text is None else columns.text
    not_text = left_out.union(roles.declared)
    roles = replace(roles, text=[name for name in wanted if name in others and name not in not_text])
    unusable = {name for names in reasons.values() for name in names}.difference(wanted)
    unwanted = left_out | (unusable - set(columns.kept))
    if unwanted >= unusable:  # so that the reader says why it leaves them out
        roles = replace(roles, exclude=[name for name in others if name in left_out])
    else:
        roles = replace(roles, features=[name for name in others if name not in unwanted])
    return ColumnRoles(roles, _uses(table, columns, roles, unwanted), has_no_labels=columns.kind == "none")


def _uses(table: Table, columns: Columns, roles: Roles, unwanted: set[str]) -> dict[str, Use]:
    uses: dict[str, Use] = {}
    for name, column in table.columns.items():
        is_worded = column.numbers is None or (len(column.strays) and roles.stray_words == "categories")
        uses[name] = "category" if is_worded else "date" if column.date_order else "number"
    named_label = [columns.label] if columns.label in (*roles.levels[-1:], *roles.crossed) else []
    chosen: tuple[tuple[Use, Iterable[str | None]], ...] = (
        *(("number", roles.numbers), ("date", roles.dates), ("category", roles.categories), ("text", roles.text or ())),
        *(("unused", unwanted), ("level", roles.levels), ("crossed", roles.crossed), ("path", [roles.paths])),
        *(("label", [roles.label, *named_label]), ("group", [roles.group]), ("split", [roles.split])),
    )
    for use, names in chosen:
        uses.update((name, use) for name in names if name is not None and name in uses)
    return uses
