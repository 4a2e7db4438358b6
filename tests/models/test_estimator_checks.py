"""scikit-learn's own checks of an estimator, and the cases near them that they leave out."""

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import check_classifiers_classes, check_classifiers_train, check_estimator

from hierviz import MNL, ClassRBM, CorLDA, CorMNL, HierarchicalRBM, Hierarchy, InputError, TopDownRBM, TreeMNL
from tests.helpers import blobs, quick, tree_of

CHAIN, QUICK, RBM = {"chains": 1, "warmup": 15, "draws": 10}, {"sampler": "quick"}, {"n_hidden": 16, "epochs": 20}
ESTIMATORS = [
    (CorMNL, CHAIN),
    (HierarchicalRBM, RBM),
    *(
        pytest.param(*case, marks=pytest.mark.slow)
        for case in [(CorMNL, QUICK), (MNL, CHAIN), (TreeMNL, CHAIN), (ClassRBM, RBM), (TopDownRBM, RBM), (CorLDA, {})]
    ),
]

_RANDOM = (
    "Not equal to tolerance",
    "Weighted and repeated rows share a likelihood, but not their random numbers, nor a quick fit's temperature.",
)
EXPECTED_FAILURES = {
    "check_classifiers_classes": ("not in the hierarchy", "It tries sets of labels that no one tree can hold."),
    "check_classifiers_train": ("", "It wants a column for each class seen, and gets one for every leaf."),
    "check_estimators_empty_data_messages": ("no feature columns", "Our message is plainer than the one it wants."),
    "check_sample_weight_equivalence_on_dense_data": _RANDOM,
    "check_sample_weight_equivalence_on_sparse_data": _RANDOM,
}
"""Words from each one's error, and the reason for it."""


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(("kind", "settings"), ESTIMATORS)
def test_only_the_expected_checks_fail(kind, settings):
    results = check_estimator(kind(Hierarchy.flat(list("0123")), **settings), on_fail=None)
    failures = {result["check_name"]: str(result["exception"]) for result in results if result["status"] == "failed"}
    assert failures.keys() == EXPECTED_FAILURES.keys(), failures
    for name, (words, _) in EXPECTED_FAILURES.items():
        assert words in failures[name]


@pytest.mark.parametrize(("kind", "settings"), ESTIMATORS)
def test_the_checks_of_classes_pass_on_a_tree_of_their_own_labels(kind, settings):
    class OnItsLabels(kind):
        def fit(self, X, y):
            self.hierarchy = Hierarchy.flat([str(label) for label in np.unique(y)[::-1]])
            return super().fit(X, y)

    model = OnItsLabels(None, **settings)
    check_classifiers_classes(kind.__name__, model)
    check_classifiers_train(kind.__name__, model, readonly_memmap=True, X_dtype="float32")


def test_fitting_leaves_the_hash_of_a_tree_alone():
    """`joblib.Memory` keys its cache by it."""
    data = blobs(tree_of("((a,b)left,(c,d)right)root;"))
    before = joblib.hash(data.hierarchy)
    quick("drbm", data.hierarchy).fit(data.X, data.y)
    assert joblib.hash(data.hierarchy) == before != joblib.hash(tree_of("((a,c)left,(b,d)right)root;"))


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, sparse.csr_array])
def test_complex_features_are_refused_and_not_cut_to_their_real_parts(convert):
    data = blobs()
    model, X = quick("drbm").fit(data.X.to_numpy(), data.y), convert(data.X.to_numpy() + 1j)
    with pytest.raises(InputError, match="imaginary"):
        model.predict(X)
    with pytest.raises(InputError, match="imaginary"):
        model.fit(X, data.y)


def test_one_wrong_code_is_not_taken_for_a_continuous_label():
    with pytest.raises(InputError, match=r"^The label “2\.5” is not"):
        MNL(Hierarchy.flat(["1.1", "1.2", "2.1"])).fit([[1], [2], [3]], [1.1, 1.2, 2.5])


def test_the_score_heeds_weights_and_refuses_what_it_cannot_score():
    data = blobs()
    model = quick("drbm").fit(data.X, data.y)
    is_right = model.predict(data.X) == data.y.to_numpy()
    weights = np.arange(120) % 3
    assert model.score(data.X, data.y, weights) == pytest.approx(np.average(is_right, weights=weights))
    with pytest.raises(InputError, match="-1 in row 1"):
        model.score(data.X, data.y, weights - 1)
    with pytest.raises(InputError, match="nothing to score"):
        model.score(data.X, ["left"] * 120)
