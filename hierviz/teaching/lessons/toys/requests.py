"""What a class's name is worth: corMNL on the bundled help-desk requests, by their words, from a few examples."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.edits import with_renamed_classes
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.logit.estimators import CorMNL
from hierviz.teaching.lessons.lesson import Toy

SIZES = (0, 1, 2, 4, 8)
"""The examples of each class that a model can be given. The other requests are always the ones that it is asked."""


@dataclass(frozen=True)
class Requests(Toy):
    seed: int = 0
    n_examples: int = 0
    reads_names: bool = False
    has_muddled_names: bool = False
    """Whether the model reads each class under the name of one from another group."""

    @property
    def tree(self) -> Hierarchy:
        return _all_requests().hierarchy

    @property
    def unnamed(self) -> "Requests":
        return replace(self, reads_names=False, has_muddled_names=False)

    @property
    def answers(self) -> pd.DataFrame:
        """Each request that the model is asked, with its label and the class that it is given."""
        return _answers(self)

    @property
    def accuracy(self) -> float:
        return float((self.answers["label"] == self.answers["given"]).mean())

    @property
    def gain(self) -> float:
        return self.accuracy - self.unnamed.accuracy


@lru_cache(maxsize=64)
def _answers(state: Requests) -> pd.DataFrame:
    data, tree = _all_requests(), state.tree
    turns = data.y.sample(frac=1, random_state=state.seed).to_frame().groupby("label").cumcount().sort_index()
    pool, test = data.take(np.flatnonzero(turns < SIZES[-1])), data.take(np.flatnonzero(turns >= SIZES[-1]))
    shift = len(tree.children[1]) if state.has_muddled_names else 0
    names = dict(zip(tree.leaves, np.roll(tree.leaves, shift).tolist(), strict=True))
    model = CorMNL(with_renamed_classes(tree, names), sampler="quick", use_names=state.reads_names, random_state=0)
    with single_threaded_blas():
        if state.n_examples:
            train = data.take(np.flatnonzero(turns < state.n_examples))
            given = model.fit(train.X, train.y.map(names)).predict(test.X)
        elif state.reads_names:  # a row that is labelled with the root says nothing
            given = model.fit(pool.X, [tree.names[0]] * len(pool)).predict(test.X)
        else:  # every class is then as likely as the first
            given = np.full(len(test), names[tree.leaves[0]])
    classes = {name: own for own, name in names.items()}
    return pd.DataFrame({"request": test.X["request"], "label": test.y, "given": [classes[name] for name in given]})


@cache
def _all_requests() -> Dataset:
    return EXAMPLES["helpdesk"].load()
