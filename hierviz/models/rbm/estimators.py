"""The classification RBM, the hierarchical RBM, and the top-down rivals (Chen and Srihari, 2014)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from hierviz.data.trees.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.rbm.fitted import FittedRBM
from hierviz.models.rbm.plan import RBMPlan


@dataclass(eq=False, repr=False)
class RBMEstimator(TreeClassifier):
    """What the RBM estimators share.

    Parameters
    ----------
    hierarchy : the tree of classes.
    n_hidden, learning_rate, epochs : None chooses by the size of the data and the kind of visible units.
    objective : "generative" follows log p(x, y) by contrastive divergence with `cd_steps` Gibbs steps,
        "discriminative" follows log p(y | x) exactly, and "hybrid" adds `generative_weight` times the first to that.
    visible : "binary" units take values in [0, 1] as probabilities, after dividing by the largest if it is above 1.
        "gaussian" units take standardised features. "auto" chooses by the data.
    averaging : whether to predict with a running mean of the weights, which the paper does not.
    validation_share : training rows set aside to follow the fit. None is 0.1 with `early_stopping`, and else 0.
    early_stopping : whether to stop, and keep the best epoch, once the validation log-probability stops rising.
    text : the columns of a data frame to read as words. None takes those that read as prose, or a lone one of words.
    """

    plan_type, fitted_type = RBMPlan, FittedRBM

    hierarchy: Hierarchy
    _: KW_ONLY
    n_hidden: int | Sequence[int] | None = None
    learning_rate: float | None = None
    objective: str = "hybrid"
    generative_weight: float = 0.3
    cd_steps: int = 1
    epochs: int | None = None
    batch_size: int = 20
    visible: str = "auto"
    averaging: bool = True
    validation_share: float | None = None
    early_stopping: bool = False
    text: Sequence[str] | None = None
    random_state: Any = None


class ClassRBM(RBMEstimator):
    """One RBM over the features and the class. It reads only the hierarchy's leaves."""

    uses_tree = False


@dataclass(eq=False, repr=False)
class HierarchicalRBM(RBMEstimator):
    """One RBM whose label weights are summed down the tree.

    `also` lists further trees of the same classes, whose branches join the sum. `orthogonality` is the paper's C: the
    weight of a penalty on each branch's overlap with the branches above it.
    """

    sums_groups = True

    _: KW_ONLY
    also: Sequence[Hierarchy] = ()
    orthogonality: float = 0.1


@dataclass(eq=False, repr=False)
class TopDownRBM(RBMEstimator):
    """One RBM for each inner node. `n_hidden` may give a size for each level.

    `routing` "soft" multiplies probabilities down each path (HRBMs). "hard" follows the likeliest child (HRBMh), so
    its probabilities are 0 or 1. "hidden" is as "soft", but each RBM reads its parent's hidden units (HHRBM).
    """

    _: KW_ONLY
    routing: str = "soft"

    @property
    def gives_probabilities(self) -> bool:
        return self.routing != "hard"
