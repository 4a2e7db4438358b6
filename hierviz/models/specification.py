"""What a model is before it has seen any rows: its tree and its settings. Plans read nothing else of an estimator."""

import inspect
import re
from collections.abc import Sequence
from textwrap import indent
from typing import Any, ClassVar, Self, TypeVar

from sklearn.base import BaseEstimator

from hierviz.data.trees import further
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.structure import Structure

Class = TypeVar("Class", bound=type)
_PARAMETERS, _ATTRIBUTES = "\n\nParameters\n----------\n", "\n\nAttributes\n----------\n"


def documented(cls: Class) -> Class:
    """Add the bases' parameters and the fitted properties to a class's docstring, where `help` will show them first."""
    entries, attributes = dict[str, str](), []
    for base in reversed(cls.__mro__):
        summary, _, own = inspect.cleandoc(base.__doc__ or "").partition(_PARAMETERS)
        entries |= {entry.partition(" ")[0]: entry for entry in re.split(r"\n(?=\S)", own)}
    for name, member in inspect.getmembers(cls, lambda member: isinstance(member, property)):
        if name.endswith("_") and not name.startswith("_"):
            kind = member.fget.__annotations__["return"].replace("Array", "ndarray")
            attributes.append(f"{name} : {kind}\n{indent(inspect.getdoc(member) or '', '    ')}")
    parameters = [entries[name] for name in inspect.signature(cls).parameters if name in entries]
    sections = {_PARAMETERS: parameters, _ATTRIBUTES: attributes}
    cls.__doc__ = summary + "".join(heading + "\n".join(own) for heading, own in sections.items() if own)
    return cls


class Specification(BaseEstimator):
    """A specification holds a model's tree and settings. None of its members is part of the public interface."""

    uses_tree: ClassVar[bool] = True
    """Whether the model reads the tree's groups, and not only its leaves."""
    sums_groups: ClassVar[bool] = False
    """Whether the model takes further trees and parents. The others that use a tree take the drawn one alone."""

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
        """Say which of the hierarchy's links this model cannot use, or nothing if there are none."""
        if self.sums_groups or not self.uses_tree or not self.hierarchy.links:
            return ""
        return f"This model needs one tree, so it uses the drawn one, without its {self.hierarchy.links_in_words}."

    @property
    def gives_probabilities(self) -> bool:
        return True

    def reading_text(self, text_features: str) -> Self:
        """Return a copy that reads text in this way, if the model has the choice."""
        has_choice = "text_features" in self.get_params(deep=False)
        return self.unfitted().set_params(text_features=text_features) if has_choice else self

    def unfitted(self) -> Self:
        return type(self)(**self.get_params(deep=False))
