"""What the tree editor's script is given, in the app and in an exported page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hierviz.data.trees.edits import stamp
from hierviz.data.trees.lists import to_lists
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.palette import Palette, palette_of
from hierviz.teaching.figures.blocks import Tree


@dataclass(frozen=True)
class TreeLook:
    height: int | None = None
    """Without one, it takes what its column has left."""
    palette: Palette | None = None
    notes: Mapping[int, str] = field(default_factory=dict)
    sizes: Mapping[int, float] = field(default_factory=dict)
    vacant: list[int] | None = None
    """The classes with no rows, if that is known. A drop may turn one into a group."""
    tray: Sequence[tuple[str, str]] = ()
    check: Mapping[str, Any] | None = None
    """What `check_marks` gives."""
    picked: str = ""
    is_compact: bool = False
    is_locked: bool = False
    has_tools: bool = True

    @classmethod
    def of(cls, block: Tree, *, is_locked: bool, has_tools: bool = False) -> "TreeLook":
        shown: dict[str, Any] = {"palette": block.palette, "check": block.check, "picked": block.picked}
        shown |= {"notes": block.marks.notes, "sizes": block.marks.sizes}
        return cls(**shown, is_compact=True, is_locked=is_locked, has_tools=has_tools)


def tree_data(key: str, tree: Hierarchy | None, look: TreeLook, *, can_pick: bool) -> dict[str, Any]:
    palette = look.palette or (palette_of(tree) if tree else None)
    return {
        "name": key,
        "tree": tree and {name: values for name, values in to_lists(tree).items() if name != "descriptions"},
        "identities": list(tree.all_names) if tree else [],
        "stamp": stamp(tree),
        "answered": {"author": "", "number": 0},
        "names": [] if tree is None else ["" if own else n for n, own in zip(tree.names, tree.labels, strict=True)],
        "colours": palette.colours if palette else [],
        "symbols": palette.symbols if palette else [],
        "picked": tree.index.get(look.picked) if tree else None,
        "can_pick": can_pick,
        "tools": look.has_tools,
        "can_link": not look.is_compact,
        "notes": {str(node): note for node, note in look.notes.items()},
        "sizes": {str(node): round(size, 1) for node, size in look.sizes.items()},
        "vacant": look.vacant,
        "tray": [list(item) for item in look.tray],
        "check": look.check,
        "height": look.height,
        "compact": look.is_compact,
        "locked": look.is_locked,
    }
