"""A role for each column of a sheet, and the tree that those roles give."""

from dataclasses import dataclass, field

from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats import edges, paths
from hierviz.hierarchy.formats.builder import Builder
from hierviz.hierarchy.tabular.sheet import Sheet

ROLES = ("level", "path", "id", "parent", "name", "unused")


@dataclass(frozen=True)
class Layout:
    """One of three: `levels`, widest first; a `path`; or a `parent` with `ids`, and perhaps their `name`."""

    levels: tuple[int, ...] = ()
    path: int | None = None
    cutter: paths.Cutter = field(default_factory=paths.Cutter)
    parent: int | None = None
    ids: tuple[int, ...] = ()
    """Several make each row a parent and its children."""
    name: int | None = None
    is_spare: bool = False
    """Only the data's labels could speak for it."""

    @property
    def format(self) -> str:
        if self.path is not None:
            return "paths" if self.cutter.cut is None else "codes"
        if self.parent is not None:
            return "pairs" if len(self.ids) == 1 else "families"
        return "levels" if len(self.levels) > 1 else "list"

    def role_of(self, column: int) -> str:
        roles = {
            "level": self.levels,
            "path": [self.path],
            "id": self.ids,
            "parent": [self.parent],
            "name": [self.name],
        }
        return next((role for role, columns in roles.items() if column in columns), "unused")

    def build(self, sheet: Sheet, *, keep_na: bool) -> Builder:
        builder = Builder()
        if self.parent is None:
            self._add_paths(sheet, builder, keep_na)
        elif len(self.ids) > 1:
            edges.build_families(
                [(line, [row[c] for c in (self.parent, *self.ids)]) for line, row in sheet.rows], builder
            )
        else:
            self._add_edges(sheet, builder, self.parent, self.ids[0])
        return builder

    def _add_paths(self, sheet: Sheet, builder: Builder, keep_na: bool) -> None:
        if self.path is None:
            found = paths.from_levels([(line, [row[column] for column in self.levels]) for line, row in sheet.rows])
        else:
            lines = {row[self.path]: line for line, row in sheet.rows if row[self.path]}
            found = [tuple(self.cutter.steps(text, line)) for text, line in lines.items()]
        for steps in dict.fromkeys(found):
            builder.add_path(paths.known_ranks(steps, keep_na=keep_na))
        if not keep_na:
            builder.notices += paths.empty_rank_notices(found)

    def _add_edges(self, sheet: Sheet, builder: Builder, parent: int, child: int) -> None:
        found = [edges.Edge(line, row[parent], row[child]) for line, row in sheet.rows]
        names: dict[str, str] = {}
        if self.name is not None:
            for line, row in sheet.rows:
                if names.setdefault(row[child], row[self.name]) != row[self.name]:
                    raise InputError(f"Line {line} gives the id {listing([row[child]])} a second name.")
            found = [edge._replace(parent=edges.defined_parent(edge.line, edge.parent, names)) for edge in found]
        edges.build(found, names, builder)
