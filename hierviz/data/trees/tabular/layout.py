"""A role for each column of a sheet, and the tree that those roles give."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hierviz.base.errors import InputError, listing
from hierviz.data.trees.details import Details
from hierviz.data.trees.formats import codes, edges, paths
from hierviz.data.trees.formats.builder import Builder, as_length
from hierviz.data.trees.tabular.sheet import Sheet

ROLES = ("level", "path", "id", "parent", "name", "depth", "description", "length", "unused")
LOST_ZEROS = "A spreadsheet may have taken the codes for numbers, and dropped their zeros. Save that column as text."


@dataclass(frozen=True)
class Layout:
    """The roles: `levels`, widest first; or a `path`; or a `parent` with `ids`, and perhaps their `name`; or rows that
    are `listed`, whose tree is in their codes or their `depth`.
    """

    levels: tuple[int, ...] = ()
    path: int | None = None
    cutter: paths.Cutter = field(default_factory=paths.Cutter)
    parent: int | None = None
    ids: tuple[int, ...] = ()
    """The columns of ids. Several make each row a parent and its children."""
    name: int | None = None
    listed: int | None = None
    depth: int | None = None
    extras: tuple[tuple[int, str], ...] = ()
    """Further columns, each with its role: an "id", a "name" (which is the title), a "description" or a "length"."""
    is_spare: bool = False
    """Whether only the data's labels could speak for the layout."""

    @property
    def format(self) -> str:
        if self.listed is not None:
            return "codes" if self.depth is None else "depths"
        if self.path is not None:
            return "paths" if self.cutter.cut is None else "codes"
        if self.parent is not None:
            return "pairs" if len(self.ids) == 1 else "families"
        return "levels" if len(self.levels) > 1 else "list"

    def role_of(self, column: int) -> str:
        roles = {
            "level": self.levels,
            "path": [self.path, self.listed],
            "id": self.ids,
            "parent": [self.parent],
            "name": [self.name],
            "depth": [self.depth],
        }
        return next((role for role, own in roles.items() if column in own), dict(self.extras).get(column, "unused"))

    def unused(self, sheet: Sheet) -> list[int]:
        return [column for column in range(len(sheet.headings)) if self.role_of(column) == "unused"]

    def build(self, sheet: Sheet, *, keep_na: bool) -> Builder:
        builder = Builder()
        if self.listed is not None:
            nodes = self._add_listed(sheet, builder, self.listed)
        elif self.parent is None:
            nodes = self._add_paths(sheet, builder, keep_na)
        elif len(self.ids) == 1:
            nodes = self._add_edges(sheet, builder, self.parent, self.ids[0])
        else:
            families = [(line, [row[c] for c in (self.parent, *self.ids)]) for line, row in sheet.rows]
            edges.build_families(families, builder)
            return builder
        self._add_extras(sheet, builder, nodes)
        return builder

    # Each of these returns the node of each row, or -1 where it has none.

    def _add_paths(self, sheet: Sheet, builder: Builder, keep_na: bool) -> list[int]:
        if self.path is None:
            found = paths.from_levels([(line, [row[column] for column in self.levels]) for line, row in sheet.rows])
        else:
            lines = {row[self.path]: line for line, row in sheet.rows if row[self.path]}
            cut = {text: tuple(self.cutter.steps(text, line)) for text, line in lines.items()}
            found = [cut.get(text, ()) for text in sheet.columns[self.path]]
        nodes = {steps: builder.add_path(paths.known_ranks(steps, keep_na=keep_na)) for steps in dict.fromkeys(found)}
        if not keep_na:
            builder.notices += paths.empty_rank_notices(found)
        return [nodes[steps] for steps in found]

    def _add_edges(self, sheet: Sheet, builder: Builder, parent: int, child: int) -> list[int]:
        found = [edges.Edge(line, row[parent], row[child]) for line, row in sheet.rows]
        names: dict[str, str] = {}
        if self.name is not None:
            for line, row in sheet.rows:
                if names.setdefault(row[child], row[self.name]) != row[self.name]:
                    raise InputError(f"Line {line} gives the id {listing([row[child]])} a second name.")
            found = [edge._replace(parent=edges.defined_parent(edge.line, edge.parent, names)) for edge in found]
        nodes = edges.build(found, names, builder)
        for key in names:
            builder.describe(nodes[key], Details(id=key))
        return [nodes[key] for key in sheet.columns[child]]

    def _add_listed(self, sheet: Sheet, builder: Builder, column: int) -> list[int]:
        if self.depth is not None:
            return _add_by_depth(sheet, builder, column, self.depth)
        if (tree := sheet.code_tree(column)) is None:
            words = f"No separator was found in {listing([sheet.title(column)])}, and its codes do not begin with one"
            raise InputError(f"{words} another. Say where to cut it.")
        found = [edges.Edge(edges.NO_LINE, parent, code) for code, parent in tree.parents.items()]
        nodes = edges.build(found, {}, builder)
        if strays := [text for text in sheet.columns[column] if text and text not in nodes]:
            builder.warn(f"{listing(strays)} is no code, and was left out.")
        if not tree.is_plain:
            builder.notices.append("Ranges of codes, and codes that are padded with zeros, were read as groups.")
        return [nodes.get(text, -1) for text in sheet.columns[column]]

    def _add_extras(self, sheet: Sheet, builder: Builder, nodes: Sequence[int]) -> None:
        """Describe each row's node by the extras, or its node at a level that a column goes hand in hand with."""
        for column, role in self.extras:
            level = next((level for level in self.levels if sheet.are_twins(column, level)), None)
            for (line, row), last in zip(sheet.rows, nodes, strict=True):
                node = last
                while level is not None and node >= 0 and builder.labels[node] != row[level]:
                    node = builder.parents[node]
                if node >= 0 and row[column]:
                    builder.describe(node, _as_details(role, row[column]))
                    is_another = role == "name" and builder.details[node].title not in ("", row[column])
                    if is_another and self.format == "codes":
                        code = listing([builder.labels[node]])
                        raise InputError(f"Line {line} gives the code {code} a second title. {LOST_ZEROS}")


def _add_by_depth(sheet: Sheet, builder: Builder, column: int, depths: int) -> list[int]:
    """Put each row under the last one of a smaller depth, unless its code says where."""
    tree = sheet.code_tree(column)
    by_code, by_order = tree.parents if tree else {}, dict[str, int]()
    nodes, trail = [], [(-1.0, -1)]
    for line, row in sheet.rows:
        if not row[column]:
            nodes.append(-1)
            continue
        if (depth := as_length(row[depths])) is None or depth < 0:
            raise InputError(f"Line {line} gives {listing([row[column]])} no depth.")
        if codes.is_code(row[column]) and row[column] in by_order:
            raise InputError(f"Line {line} repeats the code {listing([row[column]])}. {LOST_ZEROS}")
        while trail[-1][0] >= depth:
            trail.pop()
        by_order[row[column]] = builder.add(row[column], by_order.get(by_code.get(row[column], ""), trail[-1][1]), line)
        nodes.append(by_order[row[column]])
        trail.append((depth, nodes[-1]))
    return nodes


def _as_details(role: str, cell: str) -> Details:
    if role == "length":
        return Details(length=as_length(cell))
    return {"id": Details(id=cell), "name": Details(title=cell), "description": Details(description=cell)}[role]
