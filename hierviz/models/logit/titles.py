"""The prior's centre, from what the tree calls its nodes.

A branch's title passes through the same encoder and basis as a row's text, and gives a vector e_b. The branch's slopes
are centred on γ e_b, plus the like for its description. Classes and groups each have their own γ, which the training
rows choose. So titles that say nothing, or mislead, get a γ near 0.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.logit.likelihood import Likelihood
from hierviz.models.logit.model import Logit
from hierviz.models.plan import TrainingSet
from hierviz.models.structure import Structure

LONGEST_DESCRIPTION = 300
"""Only so many characters are read. The rest of an official description is mostly of what the class leaves out."""
USUAL_GAMMAS, GAMMA_DEVIATION = (12.0, 2.4, 0.0, 0.0), 10.0
"""The normal prior on each γ: for the titles of classes and of groups, and then for their descriptions."""
DISCOUNT = 0.7
"""The γ that suit titles alone are too large once the rows have their say as well."""
MOST_ROWS = 1_000
"""So many rows are enough to choose the γ."""
_WORD = re.compile(r"[^\W\d_]{3}|[^\W\x00-\u2e7f]")
_JOINT = re.compile(r"[_./\-]+|(?<=[a-z])(?=[A-Z])")


class Wording(NamedTuple):
    """What each branch is called, with "" where there is nothing to read."""

    titles: list[str]
    descriptions: list[str]

    @classmethod
    def of(cls, structure: Structure, tree: Hierarchy) -> "Wording":
        names = structure.branch_names
        titles = [tree.titles.get(name) or _as_words(tree, name) for name in names]
        return cls(titles, [tree.descriptions.get(name, "")[:LONGEST_DESCRIPTION] for name in names])


def _as_words(tree: Hierarchy, name: str) -> str:
    """Spell out a name such as `alarm_set`. A code, or the stand-in for an unnamed group, gives nothing."""
    label = tree.labels[tree.index[name]] if name in tree.index else ""
    return _JOINT.sub(" ", label).strip() if _WORD.search(label) else ""


def learn_centre(
    model: Logit, wording: Wording, encode: Callable[[Sequence[str]], Array], rows: TrainingSet, cancel: Array
) -> Array:
    """Return the weights' prior means. `encode` gives texts as the model sees them, and `rows` are seen so too."""
    is_class = np.isin(np.arange(len(model.structure)), model.structure.leaves)
    some_titles = encode([title for title in wording.titles if title][:100])
    squared_length = float(np.square(some_titles).sum(axis=1).mean()) or 1.0
    vectors = [_centred_vectors(texts, is_class, encode, model.n_features) / squared_length for texts in wording]
    mean_row = np.average(rows.features, axis=0, weights=rows.row_weights).astype(np.float32)
    of_logits = slice(None) if model.nested else model.structure.leaves
    kinds = [(own, kind) for own in vectors for kind in (is_class, ~is_class)]

    def centre(gammas: Array) -> Array:
        """Give intercepts that cancel the slopes at the mean row, so that no title is favoured by every row."""
        slopes = np.zeros_like(vectors[0])
        for gamma, (own, kind) in zip(gammas, kinds, strict=True):
            slopes[kind] += np.float32(gamma) * own[kind]
        intercepts = np.zeros(len(slopes), dtype=np.float32)
        intercepts[of_logits] = model.coefficients(slopes) @ mean_row
        return np.column_stack([-intercepts, slopes])

    likelihood = Likelihood(model, rows._replace(features=rows.features - mean_row), cancel)

    def loss(gammas: Array) -> tuple[float, Array]:
        weights = centre(gammas)
        weights[:, 0] = 0
        value, gradient = likelihood.value_and_gradient(weights)
        slopes = [np.vdot(gradient[kind, 1:], own[kind]) for own, kind in kinds]
        distances = (gammas - USUAL_GAMMAS) / GAMMA_DEVIATION
        return float(distances @ distances) / 2 - value, distances / GAMMA_DEVIATION - slopes

    found = minimize(loss, USUAL_GAMMAS, jac=True, bounds=[(0, None)] * len(kinds), options={"ftol": 1e-4})
    has_labels = (np.ptp(rows.spans, axis=1) < len(model.structure.leaves)).any()
    return centre(DISCOUNT * found.x if has_labels else found.x)


def _centred_vectors(texts: list[str], is_class: Array, encode: Callable[[Sequence[str]], Array], width: int) -> Array:
    """Return a vector for each branch, less the mean of the classes'. It is 0 where there is no text."""
    has_text = np.array([bool(text) for text in texts])
    vectors = np.zeros((len(texts), width), dtype=np.float32)
    if has_text.any():
        vectors[has_text] = encode([text for text in texts if text])
    if (has_text & is_class).any():
        vectors[has_text] -= vectors[has_text & is_class].mean(axis=0)
    return vectors
