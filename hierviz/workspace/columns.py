"""What an upload's columns are for: as the user chose it, and as that applies to one table."""

from dataclasses import dataclass, replace
from typing import Literal

from hierviz.data.reading import Roles, choose_features, guess_label, usual_text
from hierviz.data.table import Table


@dataclass(frozen=True)
class Columns:
    """What an upload's columns are for. A name that the table lacks, as it is now read, counts for nothing."""

    kind: Literal["label", "levels", "crossed", "paths"] = "label"
    label: str | None = None
    """The column of labels or of paths. None leaves it to a guess."""
    levels: tuple[str, ...] = ()
    """Or the crossed groupings."""
    group: str | None = None
    split: str | None = None
    left_out: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """Features, though they look like IDs or constants."""
    stray_words: str = "refuse"
    categories: tuple[str, ...] = ()
    text: tuple[str, ...] | None = None
    """Those to read as words. None takes the columns of free text."""
    outliers: str = "keep"
    cut: str = ""
    """Where to cut a column of codes, as it was typed."""
    keep_na: bool = False
    validation: str = "unused"
    copies: str = "together"


@dataclass(frozen=True)
class ColumnRoles:
    """The choice of columns, as it applies to one table."""

    roles: Roles
    """With the features spelt out, if any was kept against advice."""
    others: list[str]
    """Those that could be features."""
    unusable: list[str]
    left_out: list[str]


def column_roles(table: Table, columns: Columns) -> ColumnRoles:
    label = columns.label if columns.label in table.columns else guess_label(table)
    levels = [name for name in columns.levels if name in table.columns]
    roles = {
        "label": Roles(label=label),
        "paths": Roles(paths=label, cut=columns.cut or None),
        "levels": Roles(levels=levels),
        "crossed": Roles(crossed=levels),
    }[columns.kind]
    if columns.group in table.columns and columns.group not in roles.taken:
        roles = replace(roles, group=columns.group)
    if columns.split in table.columns and columns.split not in roles.taken:
        roles = replace(roles, split=columns.split)

    others = [name for name in table.columns if name not in roles.taken]
    categories = [name for name in columns.categories if name in others]
    roles = replace(roles, categories=categories, outliers=columns.outliers, keep_na=columns.keep_na)
    roles = replace(roles, stray_words=columns.stray_words, validation=columns.validation, copies=columns.copies)

    usable, reasons = choose_features(table, roles)
    usable = [name for name in usable if name not in columns.left_out]
    wanted = usual_text(table, roles, usable, reasons, all_prose=True) if columns.text is None else columns.text
    roles = replace(
        roles, text=[name for name in wanted if name in others and name not in (*categories, *columns.left_out)]
    )
    unusable = [name for names in reasons.values() for name in names if name not in wanted]
    unwanted = set(columns.left_out) | (set(unusable) - set(columns.kept))
    left_out = [name for name in others if name in unwanted]
    if unwanted >= set(unusable):  # so that the reader says why it leaves them out
        roles = replace(roles, exclude=[name for name in left_out if name not in unusable])
    else:
        roles = replace(roles, features=[name for name in others if name not in unwanted])
    return ColumnRoles(roles, others, unusable, left_out)
