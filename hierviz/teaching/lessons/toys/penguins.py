"""Crossed against nested, on real penguins: each class's mean bill, from a few birds, and from none of one class.

In units of the spread within a class, and for each of the four measurements,

    bird ~ N(θ of its class, 1),    θ ~ N(0, A diag(τ²) Aᵀ),    log τ ~ N(0, 1.2²),

with A as in corMNL, and one τ for each tree and one for the classes' own branches. Draws of the τs from their prior
are weighed by how likely they make the birds. Given the τs, all else is exact.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from hierviz.analysis.evaluation.shrinkage import Relevance, summarise_shares
from hierviz.base.arrays import Array
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.edits import with_label
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.samples import sample_tree
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.structure import Structure
from hierviz.teaching.lessons.lesson import Toy

UNSEEN, BIRDS_A_CLASS = "Adelie male", 10
SPREAD, DRAWS = 1.2, 6_000
_COIN = "((Adelie female,Chinstrap male,Gentoo female)heads,(Adelie male,Chinstrap female,Gentoo male)tails)coin;"


@dataclass(frozen=True)
class Penguins(Toy):
    seed: int = 0
    has_sex: bool = False
    has_coin: bool = False

    @property
    def tree(self) -> Hierarchy:
        return sample_tree("penguins.csv")

    @cached_property
    def birds(self) -> pd.DataFrame:
        """The birds that were measured, by class."""
        return _all_birds().drop(UNSEEN).groupby(level=0).sample(BIRDS_A_CLASS, random_state=self.seed)

    @cached_property
    def truth(self) -> pd.DataFrame:
        """The mean of all the birds in each class."""
        return _all_birds().groupby(level=0).mean().loc[list(self.tree.leaves)]

    @property
    def estimates(self) -> pd.DataFrame:
        return self._posterior[0]

    @property
    def relevances(self) -> list[Relevance]:
        return summarise_shares(self._structure.tree_names, self._posterior[1])

    def share(self, tree: str) -> float:
        return next(own.mean for own in self.relevances if own.tree == tree)

    def depth(self, name: str = UNSEEN) -> float:
        """Return the estimate for a class's bill, in millimetres."""
        return float(self.estimates.loc[name].iloc[1])

    @property
    def true_depth(self) -> float:
        return float(self.truth.loc[UNSEEN].iloc[1])

    @property
    def miss(self) -> float:
        return abs(self.depth() - self.true_depth)

    @cached_property
    def _structure(self) -> Structure:
        trees = ((sample_tree("penguins_by_sex.txt"), self.has_sex), (parse_hierarchy(_COIN).hierarchy, self.has_coin))
        return Structure.of(with_label(self.tree, 0, "species"), tuple(tree for tree, is_used in trees if is_used))

    @cached_property
    def _posterior(self) -> tuple[pd.DataFrame, Array]:
        """Each class's mean, and draws of the trees' shares."""
        structure, rng, averages = self._structure, np.random.default_rng(0), self.birds.groupby(level=0).mean()
        centre, unit = averages.mean(), (self.birds - averages.loc[self.birds.index]).std()
        seen, data = self.truth.index.get_indexer(averages.index), ((averages - centre) / unit).to_numpy()
        kinds = [-1 if family.n_classes else family.tree for family in structure.families]
        log_taus = SPREAD * rng.standard_normal((DRAWS, len(structure.tree_names) + 1))[:, kinds]
        loadings = structure.loadings(log_taus)
        with_seen = (loadings @ loadings.swapaxes(1, 2))[:, :, seen]
        of_averages = with_seen[:, seen] + np.eye(len(seen)) / BIRDS_A_CLASS
        solved = np.linalg.inv(of_averages) @ data
        weights = softmax(-((data * solved).sum(axis=(1, 2)) + data.shape[1] * np.linalg.slogdet(of_averages)[1]) / 2)
        means = pd.DataFrame(np.tensordot(weights, with_seen @ solved, 1), self.truth.index, averages.columns)
        return means * unit + centre, structure.variance_shares(rng.choice(log_taus, DRAWS, p=weights))


@cache
def _all_birds() -> pd.DataFrame:
    """Return all the birds by class. The first two columns are the bill's length and depth."""
    data = EXAMPLES["penguins"].load()
    return data.X.set_index(data.y)
