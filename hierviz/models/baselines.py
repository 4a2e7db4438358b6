"""scikit-learn's models, to compare with. They ignore the tree, and are never stored."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from hierviz.base.arrays import Array, Arrays
from hierviz.base.errors import InputError
from hierviz.data.tables.frames import as_frame
from hierviz.data.tables.marks import text_columns
from hierviz.data.tables.splits import set_aside
from hierviz.data.trees.tree import Hierarchy
from hierviz.features.encoder import Scaling
from hierviz.features.table import TableEncoder
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import Fitted
from hierviz.models.folds import folds
from hierviz.models.plan import Plan, TrainingSet
from hierviz.models.rbm.estimators import ClassRBM
from hierviz.models.rbm.fitted import FittedRBM
from hierviz.models.rbm.plan import RBMPlan, suits_binary_units
from hierviz.models.specification import Specification
from hierviz.models.training import InPieces, Training

WORKING_BYTES = 800_000_000
"""The memory that is allowed for a forest, for boosting or for LDA."""
LBFGS_BYTES = 240
"""The memory that each weight of a logistic regression needs."""
MOST_CELLS_FOR_FOLDS = 1_000_000
"""The most rows × classes for which logistic regression is tuned on all five folds, and not on one."""
BOOSTED_TREES, BOOSTED_DIRECTIONS = 4_000, 100
LDA_DIRECTIONS = 400


def ignore_their_warnings() -> None:
    """Silence the baselines' usual warnings, in hierviz's own processes: a filter cannot be set for one thread."""
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.(linear_model|neural_network|svm)")
    warnings.filterwarnings("ignore", "Only one sample available", module=r"sklearn\.covariance")


class BaselinePlan(Plan):
    @classmethod
    def learn_encoder(cls, estimator: Specification, X: Any, row_weights: Array | None) -> TableEncoder:
        has_text = not sparse.issparse(X) and text_columns(as_frame(X))
        scaling: Scaling = "unit" if suits_binary_units(X)[0] and not has_text else "standard"
        return TableEncoder.learn(X, scaling, row_weights, text_features=estimator.text_features)

    def working_bytes(self, n_rows: int) -> int:
        if self.estimator.kind in ("forest", "boosting", "shrunk-lda"):
            return WORKING_BYTES
        return self.n_features * (LBFGS_BYTES * len(self.hierarchy.leaves) + 64 * self.estimator.n_hidden)

    def training(self, rows: TrainingSet) -> Training:
        rows = rows.take(np.flatnonzero(rows.spans[:, 1] - rows.spans[:, 0] == 1))
        features, classes = rows.features, rows.spans[:, 0]
        if rows.row_weights is not None:
            raise InputError("A baseline takes no weights.")
        if len(np.unique(classes)) < 2:
            raise InputError("A baseline needs training rows of two classes.")

        def train(_cancel: Array) -> Arrays:
            inner = np.empty((), dtype=object)  # `np.array` would take a forest apart into its trees
            inner[()] = self._fit_inner(features, classes, rows.units)
            return {"inner": inner, "n_rows": np.array(len(classes))}

        return InPieces([train])

    def _fit_inner(self, features: Any, classes: Array, units: Array | None) -> Any:
        if sparse.issparse(features):
            features = sparse.csr_matrix(features)
        if self.estimator.kind == "forest":
            return _forest(len(classes), len(np.unique(classes)), self.seed).fit(features, classes)
        if self.estimator.kind == "boosting":
            with threadpool_limits(1, "openmp"):
                return self._boosted(features, classes, units)
        if self.estimator.kind == "shrunk-lda":
            return self._shrunk_lda(features, classes)
        if self.estimator.kind == "tuned":
            sides = folds(classes, units, 5, np.random.default_rng(self.seed))
            sides = sides[:1] if len(classes) * len(self.hierarchy.leaves) > MOST_CELLS_FOR_FOLDS else sides
            grid = [{name: [value] for name, value in _penalty(C).items()} for C in np.logspace(-3, 3, 7)]
            search = GridSearchCV(
                LogisticRegression(max_iter=300), grid, cv=sides, scoring=self._fold_score, error_score=-1e9
            )
            return search.fit(features, classes).best_estimator_
        network = MLPClassifier(
            [self.estimator.n_hidden],
            "logistic",
            learning_rate_init=0.003,
            max_iter=self.estimator.epochs,
            random_state=self.seed,
        )
        if self.estimator.kind == "rbm-network":
            network.partial_fit(features, classes, classes=np.unique(classes))  # makes the arrays to overwrite
            network.coefs_[0][:], network.intercepts_[0][:] = self._pretrained(features, classes)
            return network.set_params(warm_start=True).fit(features, classes)
        others = {
            "frequencies": DummyClassifier(),
            "logistic": LogisticRegression(max_iter=300, **_penalty(np.inf)),
            "svm": LinearSVC(C=0.02 if self.encoder.scaling == "unit" else 1.0, random_state=self.seed),
            "network": network,
        }
        return others[self.estimator.kind].fit(features, classes)

    def _shrunk_lda(self, features: Any, classes: Array) -> Any:
        """Fit LDA with Ledoit and Wolf's shrinkage. Wide features are first made few."""
        if len(np.unique(classes)) == len(classes):
            raise InputError("scikit-learn's LDA needs a class with two training rows.")
        is_wide = features.shape[1] > LDA_DIRECTIONS
        narrowing = TruncatedSVD(LDA_DIRECTIONS, random_state=self.seed) if is_wide else FunctionTransformer(_dense)
        return make_pipeline(narrowing, LinearDiscriminantAnalysis("lsqr", "auto")).fit(features, classes)

    def _boosted(self, features: Any, classes: Array, units: Array | None) -> Any:
        """Fit boosted trees, choosing the rounds on a quarter of the rows. Wide sparse features are first made few."""
        is_wide = sparse.issparse(features) and min(features.shape) > BOOSTED_DIRECTIONS
        narrowing = TruncatedSVD(BOOSTED_DIRECTIONS, random_state=self.seed) if is_wide else FunctionTransformer(_dense)
        narrow = narrowing.fit_transform(features)
        boosting = HistGradientBoostingClassifier(
            max_iter=int(np.clip(BOOSTED_TREES // len(np.unique(classes)), 20, 200)),
            max_depth=4,
            min_samples_leaf=5,
            l2_regularization=1.0,
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=self.seed,
        )
        scored = set_aside(classes, units, max(len(classes) // 4, 1), np.random.default_rng(self.seed))
        is_fitted = ~scored
        if len(np.unique(classes[is_fitted])) > 1:
            boosting.fit(narrow[is_fitted], classes[is_fitted])
            is_label = classes[scored, None] == boosting.classes_
            floor = 1 / len(classes) / len(boosting.classes_)
            scores = [np.log(stage[is_label] + floor).sum() for stage in boosting.staged_predict_proba(narrow[scored])]
            boosting.set_params(max_iter=1 + int(np.argmax(scores)))
        return make_pipeline(narrowing, boosting.fit(narrow, classes))

    def _pretrained(self, features: Any, classes: Array) -> tuple[Array, Array]:
        """Return the hidden layer of a generatively trained RBM, in terms of these features."""
        visible = "binary" if self.encoder.scaling == "unit" else "gaussian"
        rbm = ClassRBM(
            self.hierarchy,
            n_hidden=self.estimator.n_hidden,
            objective="generative",
            epochs=self.estimator.epochs,
            visible=visible,
            random_state=self.seed,
        )
        labels = np.array(self.hierarchy.leaves, dtype=object)[classes]
        plan = RBMPlan.learn(rbm, features, labels)
        [machine], encoder = FittedRBM(plan, plan.begin(features, labels).finish()).machines, plan.encoder
        weights = machine.weights / np.array(encoder.scale)[:, None]
        return weights, machine.hidden_bias - np.array(encoder.offset) @ weights

    def _fold_score(self, inner: Any, features: Any, classes: Array) -> float:
        probabilities = self.smoothed_probabilities(inner, features, 4 * len(classes))
        return float(np.log(probabilities[np.arange(len(classes)), classes]).mean())

    def smoothed_probabilities(self, inner: Any, features: Any, n_rows: int) -> Array:
        """Predict, and mix in 1 / (n + 1) of the uniform distribution, so an unseen class gets some probability."""
        n_classes = len(self.hierarchy.leaves)
        probabilities = np.zeros((features.shape[0], n_classes))
        if self.estimator.gives_probabilities:
            probabilities[:, inner.classes_] = inner.predict_proba(features)
        else:
            probabilities[np.arange(len(probabilities)), inner.predict(features)] = 1
        return (n_rows * probabilities + 1 / n_classes) / (n_rows + 1)


class FittedBaseline(Fitted[BaselinePlan]):
    def probabilities(self, features: Any) -> Array:
        return self.plan.smoothed_probabilities(self.arrays["inner"].item(), features, int(self.arrays["n_rows"]))


class Baseline(TreeClassifier):
    plan_type, fitted_type = BaselinePlan, FittedBaseline
    uses_tree = False

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        kind: str = "tuned",
        n_hidden: int = 100,
        epochs: int = 100,
        text_features: str = "words",
        random_state: Any = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.kind = kind
        self.n_hidden = n_hidden
        self.epochs = epochs
        self.text_features = text_features
        self.random_state = random_state

    @property
    def gives_probabilities(self) -> bool:
        return self.kind != "svm"


def _forest(n_rows: int, n_classes: int, seed: int) -> RandomForestClassifier:
    """Build a random forest. Every node stores a number for each class, so a large table gets fewer, smaller trees."""
    leaves = WORKING_BYTES // 2 // (2 * (8 * n_classes + 64))
    n_trees = int(np.clip(leaves // n_rows, 100, 300))
    most_leaves = max(leaves // n_trees, 2)
    cap = most_leaves if most_leaves < n_rows else None
    return RandomForestClassifier(n_trees, max_leaf_nodes=cap, random_state=seed)


def _dense(features: Any) -> Array:
    return features.toarray() if sparse.issparse(features) else features


def _penalty(C: float) -> dict[str, float]:
    """Return `LogisticRegression`'s argument for an inverse strength C. From scikit-learn 1.10 it takes 1 / C."""
    return {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}
