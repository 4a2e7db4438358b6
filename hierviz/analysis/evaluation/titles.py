"""Titles beside the names of nodes, in tables."""

from collections.abc import Mapping

import pandas as pd

from hierviz.data.trees.tree import Hierarchy


def with_titles(table: pd.DataFrame, tree: Hierarchy, headings: Mapping[str, str]) -> pd.DataFrame:
    """Add titles after each column of names, under the heading that `headings` gives it. A tree with none adds none."""
    table = table.copy(deep=False)
    for column, heading in headings.items() if tree.titles else ():
        if column in table:
            titles = [tree.titles.get(name, "") for name in table[column]]
            table.insert(list(table).index(column) + 1, heading, titles)
    return table
