"""The trees in `sample_trees/`."""

from functools import cache

from hierviz.base.folders import APP_FOLDER
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.tree import Hierarchy

SAMPLES = {
    "figure2.nwk": "Shahbaba & Neal, Figure 2",
    "figure3.nwk": "Shahbaba & Neal, Figure 3",
    "digits.nwk": "Digits",
    "newsgroups.txt": "20 Newsgroups",
    "penguins.csv": "Penguins",
    "penguins_by_sex.txt": "Penguins by sex",
    "animals.txt": "Animals",
    "groceries.json": "Groceries",
    "helpdesk.txt": "Help desk requests",
    "instruments.csv": "Musical instruments",
    "vehicles.txt": "Vehicles",
}


@cache
def sample_tree(file_name: str) -> Hierarchy:
    return parse_hierarchy((APP_FOLDER / "sample_trees" / file_name).read_bytes()).hierarchy
