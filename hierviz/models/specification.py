"""What a model is before it has seen any rows: its tree and its settings. Plans read nothing else of an estimator."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from hierviz.data.trees import further
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.structure import Structure


class Specification(BaseEstimator):
    """None of these members is part of the public interface."""

    uses_tree: ClassVar[bool] = True
    """False for a model that reads only the hierarchy's leaves."""
    sums_groups: ClassVar[bool] = False
    """Whether it takes further trees and further parents. The others that use a tree take the drawn one alone."""

    hierarchy: Hierarchy
    also: Sequence[Hierarchy] = ()
    text: Sequence[str] | None = None
    random_state: Any

    @property
    def structure(self) -> Structure:
        if self.sums_groups:
            return Structure.of(self.hierarchy, further.as_trees(self.also))
        return Structure.of(self.hierarchy.drawn) if self.uses_tree else Structure.flat(self.hierarchy)

    @property
    def unused_links(self) -> str:
        """What to say if the hierarchy has links that this model cannot use."""
        if self.sums_groups or not self.uses_tree or not self.hierarchy.links:
            return ""
        return f"This model needs one tree, so it uses the drawn one, without its {self.hierarchy.links_in_words}."

    @property
    def gives_probabilities(self) -> bool:
        return True

    def unfitted(self) -> Self:
        return type(self)(**self.get_params(deep=False))
