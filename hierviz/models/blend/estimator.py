"""The blend as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

from hierviz.data.trees.tree import Hierarchy
from hierviz.models.blend.fitted import FittedBlend
from hierviz.models.blend.plan import BlendPlan
from hierviz.models.estimator import TreeClassifier
from hierviz.models.specification import documented


@documented
@dataclass(eq=False, repr=False)
class Blend(TreeClassifier):
    """A quick corMNL, with the boundaries that suit the data, pooled with corLDA by weights that folds choose.

    Parameters
    ----------
    also : list of Hierarchy, default=()
        Further trees of the same classes, for both members.
    text_features : {"words", "meaning"}, default="words"
        How text is read. corLDA cannot read words, so corMNL is then the only member.
    use_names : bool, default=True
        Whether, with a column of text, corMNL's prior is centred on the tree's titles.
    use_lengths : bool, default=True
        Whether corLDA uses the tree's branch lengths.
    """

    plan_type, fitted_type = BlendPlan, FittedBlend
    sums_groups = True

    hierarchy: Hierarchy
    _: KW_ONLY
    also: Sequence[Hierarchy] = ()
    text: Sequence[str] | None = None
    text_features: str = "words"
    use_names: bool = True
    use_lengths: bool = True
    random_state: Any = None

    @property
    def members_(self) -> dict[str, TreeClassifier]:
        """The fitted estimators, under "corMNL" and "corLDA"."""
        return {name: member.as_estimator() for name, member in self._fitted.members.items()}

    @property
    def weights_(self) -> dict[str, float]:
        """The factor on each member's log-probabilities. They need not add up to 1."""
        return cast(FittedBlend, self._fitted).weights
