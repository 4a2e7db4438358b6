"""scikit-learn's models, to compare with. They ignore the tree, and are never stored."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from hierviz.arrays import Array, Arrays
from hierviz.data.labels import leaf_positions
from hierviz.data.preprocessing import Preprocessor
from hierviz.errors import InputError
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.base import TreeClassifier
from hierviz.models.rbm.estimators import ClassRBM, suits_binary_units
from hierviz.models.training import Training, new_cancel_flag

# Fits run on several threads, where `warnings.catch_warnings` is not safe. Unpenalised fits often hit their cap.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.(linear_model|neural_network|svm)")


class Baseline(TreeClassifier):
    """Probabilities are mixed with 1 / (n + 1) of the uniform distribution, so that an unseen class gets some."""

    _keeps_sparse = True

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        kind: str = "tuned",
        n_hidden: int = 100,
        epochs: int = 100,
        random_state: Any = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.kind = kind
        self.n_hidden = n_hidden
        self.epochs = epochs
        self.random_state = random_state

    def _learn_preprocessing(self, X: Any) -> Preprocessor:
        return Preprocessor.learn(X, "unit" if suits_binary_units(X)[0] else "standard")

    def _check_settings(self, n_rows: int, n_features: int) -> int:
        return 64 * n_features * max(self.n_hidden, len(self.hierarchy.leaves))

    def _training(self, features: Any, nodes: Array) -> Training:
        classes = leaf_positions(nodes, self.hierarchy)
        if len(np.unique(classes[classes >= 0])) < 2:
            raise InputError("A baseline needs training rows of two classes.")
        return _OneStep(self, features[classes >= 0], classes[classes >= 0])

    def _fit_inner(self, features: Any, classes: Array) -> Any:
        if sparse.issparse(features):
            features = sparse.csr_matrix(features)
        if self.kind == "tuned":
            folds = KFold(min(5, len(classes)), shuffle=True, random_state=self._seed)
            grid = [{name: [value] for name, value in _penalty(C).items()} for C in np.logspace(-3, 3, 7)]
            search = GridSearchCV(
                LogisticRegression(max_iter=300), grid, cv=folds, scoring=self._fold_score, error_score=-1e9
            )
            return search.fit(features, classes).best_estimator_
        network = MLPClassifier(
            [self.n_hidden], "logistic", learning_rate_init=0.003, max_iter=self.epochs, random_state=self._seed
        )
        if self.kind == "rbm-network":
            network.partial_fit(features, classes, classes=np.unique(classes))  # makes the arrays to overwrite
            network.coefs_[0][:], network.intercepts_[0][:] = self._pretrained(features, classes)
            return network.set_params(warm_start=True).fit(features, classes)
        others = {
            "frequencies": DummyClassifier(),
            "logistic": LogisticRegression(max_iter=300, **_penalty(np.inf)),
            "svm": LinearSVC(C=0.02 if self._preprocessor.scaling == "unit" else 1.0, random_state=self._seed),
            "network": network,
        }
        return others[self.kind].fit(features, classes)

    def _pretrained(self, features: Any, classes: Array) -> tuple[Array, Array]:
        """The hidden layer of a generatively trained RBM, in terms of these features."""
        visible = "binary" if self._preprocessor.scaling == "unit" else "gaussian"
        rbm = ClassRBM(
            self.hierarchy,
            n_hidden=self.n_hidden,
            objective="generative",
            epochs=self.epochs,
            visible=visible,
            random_state=self._seed,
        )
        training = rbm._begin(features, np.array(self.hierarchy.leaves, dtype=object)[classes])
        for _ in training.steps(new_cancel_flag()):
            pass
        [machine], encoder = rbm._with_results(training.results())._machines, rbm._preprocessor
        weights = machine.weights / np.array(encoder.scale)[:, None]
        return weights, machine.hidden_bias - np.array(encoder.offset) @ weights

    def _fold_score(self, inner: Any, features: Any, classes: Array) -> float:
        return float(np.log(self._spread(inner, features, 4 * len(classes))[np.arange(len(classes)), classes]).mean())

    def _spread(self, inner: Any, features: Any, n_rows: int) -> Array:
        n_classes = len(self.hierarchy.leaves)
        chances = np.zeros((features.shape[0], n_classes))
        if self._gives_probabilities():
            chances[:, inner.classes_] = inner.predict_proba(features)
        else:
            chances[np.arange(len(chances)), inner.predict(features)] = 1
        return (n_rows * chances + 1 / n_classes) / (n_rows + 1)

    def _probabilities(self, features: Any) -> Array:
        return self._spread(self._results["inner"].item(), features, int(self._results["n_rows"]))

    def _gives_probabilities(self) -> bool:
        return self.kind != "svm"

    def _results_fit(self) -> bool:
        return False


def _penalty(C: float) -> dict[str, float]:
    """The argument of `LogisticRegression` for an inverse strength. From scikit-learn 1.10 it takes the strength."""
    return {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}


class _OneStep(Training):
    def __init__(self, model: Baseline, features: Any, classes: Array) -> None:
        super().__init__(n_lanes=1, n_steps=1, seed=0)
        self._model, self._features, self._classes = model, features, classes

    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        return {}

    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        inner = np.array(self._model._fit_inner(self._features, self._classes), dtype=object)
        return {"step": np.array(1), "inner": inner, "n_rows": np.array(len(self._classes))}, {}

    def results(self) -> Arrays:
        return self.lanes[0].state if self.lanes[0] else {}

    def describe(self) -> str:
        return "Fitting"

    def extend(self) -> None:
        raise InputError("A baseline cannot be trained further.")
