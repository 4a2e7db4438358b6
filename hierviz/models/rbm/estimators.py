"""The classification RBM, the hierarchical RBM, and the top-down rivals (Chen and Srihari, 2014)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from hierviz.data.trees.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.rbm.fitted import FittedRBM
from hierviz.models.rbm.plan import RBMPlan
from hierviz.models.specification import documented


@dataclass(eq=False, repr=False)
class RBMEstimator(TreeClassifier):
    """The restricted Boltzmann machines share these arguments.

    Parameters
    ----------
    n_hidden : int, default=None
        The hidden units. None takes about as many as there are features, from 100 to 800.
    learning_rate : float, default=None
        The size of a gradient step. None chooses by the objective and the kind of visible units.
    objective : {"hybrid", "generative", "discriminative"}, default="hybrid"
        "generative" follows log p(x, y) by contrastive divergence, and "discriminative" follows log p(y | x) exactly.
    generative_weight : float, default=0.3
        The "hybrid" objective is the discriminative one plus this times the generative one.
    cd_steps : int, default=1
        The Gibbs steps of contrastive divergence.
    epochs : int, default=None
        The passes over the training rows. None takes 50 to 600, and the more the fewer rows there are.
    batch_size : int, default=20
        The rows in each gradient step.
    visible : {"auto", "binary", "gaussian"}, default="auto"
        Binary units read values of 0 or more as probabilities, after dividing by the largest if it is above 1. Gaussian
        units take standardised features. "auto" takes binary units for what looks like bits or ink.
    averaging : bool, default=True
        Whether to predict with a running mean of the weights, which the paper does not.
    validation_share : float, default=None
        The share of the training rows set aside to follow the fit. None is 0.1 with `early_stopping`, and else 0.
    early_stopping : bool, default=False
        Whether to stop, and keep the best epoch, once the validation log-probability stops rising.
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


@documented
class ClassRBM(RBMEstimator):
    """This restricted Boltzmann machine models the features and the class together. It reads only the leaves."""

    uses_tree = False


@documented
@dataclass(eq=False, repr=False)
class HierarchicalRBM(RBMEstimator):
    """This restricted Boltzmann machine sums a class's label weights down its path in the tree.

    Parameters
    ----------
    also : list of Hierarchy, default=()
        Further trees of the same classes, whose branches join the sum.
    orthogonality : float, default=0.1
        The paper's C: the weight of a penalty on each branch's overlap with the branches above it.
    """

    sums_groups = True

    _: KW_ONLY
    also: Sequence[Hierarchy] = ()
    orthogonality: float = 0.1


@documented
@dataclass(eq=False, repr=False)
class TopDownRBM(RBMEstimator):
    """This model has a restricted Boltzmann machine at each inner node, to choose among its children.

    Parameters
    ----------
    n_hidden : int or list of int, default=None
        The hidden units, or a number for each level, of which the last repeats. None takes about as many as there are
        features, from 100 to 800.
    routing : {"soft", "hard", "hidden"}, default="soft"
        "soft" multiplies probabilities down each path (HRBMs). "hard" follows the likeliest child (HRBMh), so its
        probabilities are 0 or 1. "hidden" is as "soft", but each RBM reads its parent's hidden units (HHRBM).
    """

    _: KW_ONLY
    routing: str = "soft"

    @property
    def gives_probabilities(self) -> bool:
        return self.routing != "hard"
