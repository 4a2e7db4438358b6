"""Changes to what an upload's columns are taken for."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from hierviz.base.errors import InputError, listing
from hierviz.data.tables.reading import guess_label
from hierviz.data.tables.table import Table
from hierviz.workspace.changes import Change, choose_columns
from hierviz.workspace.columns import FOR_SEVERAL, Columns, Use
from hierviz.workspace.inputs import Inputs

_LISTS = {"number": "numbers", "category": "categories", "date": "dates", "text": "text", "unused": "left_out"}


def take_as(now: Inputs, names: Sequence[str], use: Use) -> Change:
    """Give columns a use. Each loses the one that it had. So does a column that had this one, if only one can."""
    if len(names) > 1 and use not in (*FOR_SEVERAL, "level", "crossed"):
        raise InputError(f"Only one column can be the {use}.")
    columns = _released(now, set(names))
    if use in _LISTS:
        earlier = getattr(columns, _LISTS[use])
        if earlier is None:  # the columns of text were left to the reader until now
            earlier = now.columns.roles.text
        longer: dict[str, Any] = {_LISTS[use]: tuple(dict.fromkeys([*earlier, *names]))}
        columns = replace(columns, **longer)
    elif use == "group":
        columns = replace(columns, group=names[0])
    elif use == "split":
        columns = replace(columns, split=names[0], test_value=None)
    else:
        columns = _with_classes(now, columns, names, use)
    return _step(now, columns, f"Took {listing(names, 2)} as {use}")


def place_level(now: Inputs, name: str, depth: int) -> Change:
    """Move a level to a depth. The widest level has depth 0."""
    levels = [other for other in now.columns.roles.levels if other != name]
    levels.insert(depth, name)
    return _step(now, replace(now.upload.columns, levels=tuple(levels)), f"Made {listing([name])} level {depth + 1}")


def do_without_labels(now: Inputs, has_none: bool) -> Change:
    if has_none:
        return _step(
            now, replace(now.upload.columns, kind="none", label=None, levels=()), "Took no column as the label"
        )
    return take_as(now, [guess_label(now.table, now.columns.roles.text or ())], "label")


def _step(now: Inputs, columns: Columns, title: str) -> Change:
    values = {field.name: getattr(columns, field.name) for field in fields(columns)}
    step = choose_columns(now, **{key: new for key, new in values.items() if new != getattr(now.upload.columns, key)})
    return step if step.replaces_work else replace(step, title=title)


def _released(now: Inputs, names: set[str]) -> Columns:
    """Return the columns' roles with nothing chosen for those columns."""
    columns, values = now.upload.columns, dict[str, Any]()
    for key in (*_LISTS.values(), "kept"):
        if own := getattr(columns, key):
            values[key] = tuple(name for name in own if name not in names)
    values |= {key: None for key in ("label", "group", "split") if getattr(columns, key) in names}
    columns = replace(columns, **values)
    if names.isdisjoint(now.columns.roles.of_classes):
        return columns
    levels = tuple(name for name in now.columns.groupings if name not in names)
    if not levels or levels == (columns.label,):
        return replace(columns, kind="label", levels=())
    return replace(columns, levels=levels)


def _with_classes(now: Inputs, columns: Columns, names: Sequence[str], use: Use) -> Columns:
    """Take columns as the classes. Levels and crossed groupings exclude each other, and a label goes last."""
    uses = {name: own for name, own in now.columns.uses.items() if name not in names}
    groupings = [name for name in now.columns.groupings if uses.get(name) in ("level", "crossed")]
    if use == "path" or (use == "label" and not groupings):
        return replace(columns, kind="paths" if use == "path" else "label", label=names[0], levels=())
    if use == "label":
        return replace(columns, label=names[0], levels=(*groupings, names[0]))
    for name in names:
        wider = [other for other in groupings if use == "crossed" or _is_wider(now.table, other, name)]
        groupings.insert(len(wider), name)
    label = next((name for name, own in uses.items() if own in ("label", "path")), None)
    levels = (*groupings, *filter(None, [label]))
    return replace(columns, kind="levels" if use == "level" else "crossed", label=label, levels=levels)


def _is_wider(table: Table, first: str, second: str) -> bool:
    """Return whether the first has fewer values where both are filled or, failing that, comes first in the table."""
    cells, names = [table.columns[name].text() for name in (first, second)], list(table.columns)
    both = cells[0].notna() & cells[1].notna()
    n_first, n_second = (len(own[both].unique()) for own in cells)
    return (n_first, names.index(first)) < (n_second, names.index(second))
