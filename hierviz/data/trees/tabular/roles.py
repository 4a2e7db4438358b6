"""The layouts that fit the roles which a person has given the columns."""

from collections.abc import Mapping, Sequence

from hierviz.base.errors import InputError, listing
from hierviz.data.trees.formats import paths
from hierviz.data.trees.tabular.layout import ROLES, Layout
from hierviz.data.trees.tabular.proposals import orders
from hierviz.data.trees.tabular.sheet import Sheet

Roles = Sequence[str] | Mapping[str, str]
"""One of `ROLES` for each column: in order, or by heading, with the rest unused."""


def from_roles(sheet: Sheet, roles: Roles, cut: paths.Cut | None) -> list[Layout]:
    """Return the layouts that fit the roles, or none if there are more or fewer roles than columns."""
    if isinstance(roles, Mapping):
        if unknown := [heading for heading in roles if heading not in sheet.headings]:
            raise InputError(f"The file has no column {listing(unknown)}. It has {listing(sheet.headings, 12)}.")
        roles = [roles.get(heading, "unused") for heading in sheet.headings]
    if wrong := [role for role in roles if role not in ROLES]:
        raise InputError(f"{listing(wrong)} is not a role. Choose from {listing(ROLES, len(ROLES))}.")
    if len(roles) == len(sheet.is_in_use):
        roles = [role for role, is_in_use in zip(roles, sheet.is_in_use, strict=True) if is_in_use]
    return _layouts(sheet, roles, cut) if len(roles) == len(sheet.headings) else []


def _layouts(sheet: Sheet, roles: Sequence[str], cut: paths.Cut | None) -> list[Layout]:
    levels, path, ids, parent, name, depth = ([c for c, own in enumerate(roles) if own == role] for role in ROLES[:6])

    def extras(*taken: int) -> tuple[tuple[int, str], ...]:
        further = ("id", "name", "description", "length")
        return tuple((column, role) for column, role in enumerate(roles) if role in further and column not in taken)

    if len(levels) == 1 and path and not depth and sheet.is_numeric[levels[0]]:
        levels, depth = [], levels
    if levels and not (path or parent or depth):
        return [Layout(order, extras=extras()) for order in orders(sheet, levels)]
    if len(depth) == 1 and (listed := path or ids or name) and len(path) <= 1 and not (levels or parent):
        return [Layout(listed=listed[0], depth=depth[0], extras=extras(listed[0]))]
    if len(path) == 1 and not (levels or parent or depth):
        cutter = paths.Cutter(cut=cut) if cut else paths.find_cutter(sheet.columns[path[0]])
        if cutter is None or ((tree := sheet.code_tree(path[0])) and not (cut and tree.is_plain)):
            return [Layout(listed=path[0], extras=extras())]
        return [Layout(path=path[0], cutter=cutter, extras=extras())]
    if len(parent) == 1 and ids and len(name) <= (len(ids) == 1) and not (levels or path or depth):
        return [Layout(parent=parent[0], ids=tuple(ids), name=next(iter(name), None), extras=extras(*ids, *name))]
    raise InputError("The roles must be levels; or one path, perhaps with its depth; or one parent with an id.")
