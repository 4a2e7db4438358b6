"""A set-up and its history as one file. Each tree is written once, however many steps share it."""

from typing import Any

import cattrs

from hierviz.hierarchy.edits import from_lists, stamp, to_lists
from hierviz.hierarchy.tree import Hierarchy
from hierviz.history import History
from hierviz.runs.archive import read_archive
from hierviz.runs.store import Store
from hierviz.workspace import version_1
from hierviz.workspace.setup import Setup

NAME = "workspace"
KIND = "hierviz workspace"


def write_history(store: Store, history: History[Setup]) -> None:
    trees: dict[str, Any] = {}

    def set_aside(tree: Hierarchy) -> str:
        trees[key := stamp(tree)] = to_lists(tree)
        return key

    converter = cattrs.Converter()
    converter.register_unstructure_hook(Hierarchy, set_aside)
    store.write(NAME, KIND, {"history": converter.unstructure(history, History[Setup]), "trees": trees})


def read_history(store: Store) -> History[Setup]:
    """A workspace with no file has the first set-up."""
    if not store.path(NAME).exists():
        return History(version_1.migrate(store, None))
    with read_archive(store.path(NAME), KIND, own=True) as content:
        if content["version"] == 1:
            return History(version_1.migrate(store, content))
        trees = {key: from_lists(lists) for key, lists in content["trees"].items()}
        converter = cattrs.Converter(detailed_validation=False)
        converter.register_structure_hook(Hierarchy, lambda key, _type: trees[key])
        return converter.structure(content["history"], History[Setup])
