import json

import numpy as np
import pytest

from hierviz import CorMNL, SharedPrior, simulate
from hierviz.analysis.evaluation import shrinkage
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.prior import class_correlation
from hierviz.analysis.evaluation.regions import boundaries, feature_plane
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE
from hierviz.results.figures.views import views_of
from tests.helpers import AWKWARD, FIGURE_2, RAGGED, blobs, finished, quick, tree_of


def test_scores_of_known_predictions():
    scores = Predictions(np.array([0, 0, 1, 3]), np.array([0, 1, 2, 3]), np.log([0.5, 0.25, 0.25, 1]), np.ones(4))
    assert (scores.error_rate, scores.mistake_distance(FIGURE_2)) == (0.5, 3.0)
    assert scores.mean_log_probability == pytest.approx(-1.25 * np.log(2))
    assert scores.confusion(FIGURE_2, 1).tolist() == [[2, 1], [0, 1]]
    assert {FIGURE_2.names[n]: tally for n, tally in scores.node_accuracy(FIGURE_2).items()} == {
        "root": (4, 3),
        "left": (2, 1),
        "right": (1, 1),
    }


def test_rows_labelled_with_a_group_are_not_scored():
    data = blobs()
    assert len(Predictions.of(quick("mnl").fit(data.X, data.y).fitted_, data.X, data.y.replace({"a": "left"}))) == 90


def test_a_feature_plane_holds_the_others_at_their_medians():
    data = blobs()
    model = quick("cormnl").fit(data.X, data.y)
    plane = feature_plane(model.fitted_, data.X, 2, 0)
    row = data.X.median().to_frame().T.assign(f2=plane.axes()[0, 5], f0=plane.axes()[1, 40])
    np.testing.assert_allclose(plane.probabilities(model.fitted_)[40, 5], model.predict_proba(row)[0], atol=1e-9)


def test_boundaries_lie_where_two_classes_tie():
    axes = np.array([np.linspace(-1, 1, 20)] * 2)
    x, y = np.meshgrid(*axes)
    points = boundaries(np.exp(np.stack([x + 0.1, 2 * y], axis=-1)), axes)
    points = points[~np.isnan(points[:, 0])]
    assert len(points) > 20
    np.testing.assert_allclose(points[:, 0] + 0.1, 2 * points[:, 1], atol=1e-9)


def test_readings_tell_pooled_distinct_and_unmoved_nodes_apart():
    tree = tree_of("((a,b,c,d)tight,(e,f,g,h)loose,(i,j)empty)root;")
    data = simulate(CorMNL(tree), 600, 8, 0, tau={"root": 0.5, "tight": 0.02, "loose": 1.5}, rare={"i": 0, "j": 0})
    model = CorMNL(tree, chains=2, draws=400, random_state=0).fit(data.X, data.y).fitted_
    readings = {
        scale.name: scale.reading for scale in shrinkage.node_scales(model, shrinkage.prior_log_taus(model.model))
    }
    assert [readings[name] for name in ("tight", "loose", "empty")] == [
        shrinkage.POOLED,
        shrinkage.DISTINCT,
        shrinkage.UNMOVED,
    ]


def test_the_correlation_that_a_prior_implies():
    correlation = class_correlation(CorMNL(FIGURE_2).structure, np.log([[2.0, 1.0, 2.0]]))
    np.testing.assert_allclose(correlation[[0, 2, 0], [1, 3, 2]], [0.8, 0.5, 0], atol=1e-6)


@pytest.mark.parametrize("key", CATALOGUE)
@pytest.mark.parametrize(
    ("tree", "n_features"), [(RAGGED, 1), (Hierarchy(("r", AWKWARD[0], *AWKWARD[1:], "z"), (-1, 0, 1, 1, 1, 0)), 4)]
)
def test_every_view_draws_with_every_choice(key, tree, n_features):
    run = finished(
        key,
        blobs(tree, n_features=n_features),
        **({"prior": SharedPrior(ard=(1, 1))} if CATALOGUE[key].priors else {}),
    )
    for view in views_of(run, run.snapshot).values():
        controls = view.controls(run, run.snapshot, {"across": 0})
        defaults = {control.name: control.default for control in controls}
        for change in [{}, *({c.name: option} for c in controls for option in c.options or [True])]:
            encoded = json.dumps(view.draw(run, run.snapshot, defaults | change).figure, allow_nan=False)
            assert '"text": "<b>x' not in encoded and '["<b>x' not in encoded.replace('"customdata": ["<b>x', "")
