"""A set-up and its history as one file. Each tree and description is written once, however many steps share it."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

import cattrs

from hierviz.base.history import History
from hierviz.data.trees.edits import fingerprint, stamp
from hierviz.data.trees.lists import from_lists, to_lists
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.storage.archive import read_archive
from hierviz.jobs.storage.store import Store
from hierviz.workspace import version_1
from hierviz.workspace.setup import Setup

NAME = "workspace"
KIND = "hierviz workspace"

_trees_met: ContextVar[dict[str, Any]] = ContextVar("trees met")
_writer = cattrs.Converter()  # made once: it generates code for each class, which takes far longer than a save


@_writer.register_unstructure_hook
def _set_aside(tree: Hierarchy) -> str:
    _trees_met.get()[key := stamp(tree)] = to_lists(tree)
    return key


def write_history(store: Store, history: History[Setup]) -> None:
    _trees_met.set({})
    steps = _writer.unstructure(history, History[Setup])
    trees, numbers = _trees_met.get(), dict[str, int]()
    for lists in trees.values():
        if "descriptions" in lists:
            lists["descriptions"] = [numbers.setdefault(text, len(numbers)) for text in lists["descriptions"]]
    store.write(NAME, KIND, {"history": steps, "trees": trees, "descriptions": list(numbers)})


def read_history(store: Store) -> History[Setup]:
    """Read the stored history. A workspace with no file has the first set-up."""
    if not store.path(NAME).exists():
        return History(version_1.migrate(store, None))
    with read_archive(store.path(NAME), KIND, own=True) as content:
        if content["version"] == 1:
            return History(version_1.migrate(store, content))
        for lists in content["trees"].values():
            if "descriptions" in lists:
                lists["descriptions"] = [content["descriptions"][number] for number in lists["descriptions"]]
        trees = {key: from_lists(lists) for key, lists in content["trees"].items()}
        converter = cattrs.Converter(detailed_validation=False)
        converter.register_structure_hook(Hierarchy, lambda key, _type: trees[key])
        steps = content["history"] if content["version"] > 2 else _with_fingerprints(content["history"], trees)
        return converter.structure(steps, History[Setup])


def _with_fingerprints(stored: Any, trees: Mapping[str, Hierarchy]) -> Any:
    """Replace format 2's stamps of learnt trees by fingerprints. One whose nodes the file lacks keeps its stamp."""

    def known(key: str) -> str:
        return fingerprint(trees[key]) if key in trees else key

    match stored:
        case list(items):
            return [_with_fingerprints(item, trees) for item in items]
        case {"origin": str(), "began_as": str(began_as)}:
            return stored | {"began_as": known(began_as)}
        case {"learnt": dict(learnt), "hold_out": _, "shows_check": bool()}:
            stored = stored | {"learnt": {known(key): tree for key, tree in learnt.items()}}
    if not isinstance(stored, dict):
        return stored
    return {name: _with_fingerprints(value, trees) for name, value in stored.items()}
