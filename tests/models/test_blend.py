"""The blend, and the advice that leads to it."""

import numpy as np
import pytest
from scipy.special import softmax

from benchmarks.common import even_tree
from benchmarks.lda import pagel_world
from hierviz import Blend, log_probability
from hierviz.base.threads import new_cancel_flag
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.frames import as_frame
from hierviz.features.sentences import SentenceModel
from hierviz.jobs.job import Status
from hierviz.jobs.runs.advice import NO_BETTER, advise, blend_to_try
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.members import member_run, member_table
from hierviz.models.blend.pool import best_weights
from hierviz.models.catalogue import key_of
from hierviz.results.figures.views import views_of
from tests.helpers import blobs, finished, rings

QUICK = {"sampler": "quick"}


def measurements(rows_a_class):
    """Many classes that differ along directions in which the rows hardly vary."""
    tree, rng = even_tree(5, 5), np.random.default_rng(0)
    X, y = pagel_world(tree, 0.5, 15, rows_a_class, rng)
    return Dataset(as_frame(X + 20 * rng.normal(size=(len(X), 3)) @ rng.normal(size=(3, 15))), as_labels(y), tree)


def test_the_weights_recover_those_that_made_the_labels():
    rng = np.random.default_rng(0)
    logs = 2 * rng.normal(size=(20_000, 4, 2))
    truth = (logs @ [0.9, 0.2] + rng.gumbel(size=(20_000, 4))).argmax(axis=1)
    np.testing.assert_allclose(best_weights(logs, truth, np.ones(20_000)), [0.9, 0.2], atol=0.03)


@pytest.mark.parametrize(("data", "better"), [(rings(600), "corMNL"), (measurements(24), "corLDA")])
def test_it_follows_its_better_member(data, better):
    train, test = (data.take(np.flatnonzero(side)) for side in (np.arange(600) % 3 == 0, np.arange(600) % 3 > 0))
    model = Blend(data.hierarchy, random_state=0).fit(train.X, train.y)
    scores = {name: log_probability(own, test.X, test.y) for name, own in model.members_.items()}
    assert max(scores, key=scores.get) == better == max(model.weights_, key=model.weights_.get)
    assert log_probability(model, test.X, test.y) > scores[better] - 0.1
    logits = sum(model.weights_[name] * np.log(own.predict_proba(test.X)) for name, own in model.members_.items())
    np.testing.assert_allclose(model.predict_proba(test.X), softmax(logits, axis=1), atol=1e-4)


def test_a_member_is_a_run_with_its_own_charts_and_scores():
    run = finished("blend")
    test, table = run.data.take(run.split.test), member_table(run, run.snapshot)
    expected = [log_probability(own, test.X, test.y) for own in (*run.model.members_.values(), run.model)]
    np.testing.assert_allclose(table["held-out score"], expected)
    for name, chart in (("corMNL", "traces"), ("corLDA", "means")):
        member = member_run(run, run.snapshot, name)
        assert chart in views_of(member, member.snapshot)
    shared = read_run(run_bytes(run))
    assert list(member_table(shared, shared.snapshot)) == ["model", "weight", "score on folds"]


def test_on_words_it_is_cormnl_and_says_so():
    data = EXAMPLES["helpdesk"].load()
    run = finished("blend", data)
    assert run.model.weights_ == {"corMNL": 1.0} and "corMNL alone" in run.fitted.remarks[0]
    np.testing.assert_array_equal(read_run(run_bytes(run)).model.predict_proba(data.X), run.model.predict_proba(data.X))


def test_advice_never_downloads_the_sentence_model(monkeypatch):
    run = finished("corlda", EXAMPLES["helpdesk"].load(), text_features="meaning")
    assert run.snapshot.held_out.error_rate < run.snapshot.guess.error_rate / 2 and blend_to_try(run)
    monkeypatch.setattr(SentenceModel, "is_at_hand", lambda model: False)
    assert blend_to_try(run) is None


def test_an_rbm_that_was_stopped_is_not_trained_again_for_advice():
    run = finished("drbm")
    assert blend_to_try(run)
    run.status = Status.STOPPED
    assert blend_to_try(run) is None


def advice_for(run):
    return advise(run, blend_to_try(run), new_cancel_flag())


@pytest.mark.slow
@pytest.mark.parametrize("key", ["cormnl", "drbm"])
def test_another_model_is_advised_where_it_is_clearly_better(key):
    run = finished(key, measurements(8), **(QUICK if key == "cormnl" else {}))
    advice = advice_for(run)
    again = run.afresh("again", model=advice.model)
    again.complete()
    assert key_of(again.estimator) == advice.model == "corlda" and again.split is run.split
    assert again.snapshot.held_out.mean_log_probability > run.snapshot.held_out.mean_log_probability + advice.gain / 2


@pytest.mark.slow
def test_curves_are_still_advised_and_lda_is_sent_to_them():
    assert advice_for(finished("cormnl", rings(300), **QUICK)).settings == {"boundaries": "curved"}
    assert advice_for(finished("corlda", rings(300))).model == "blend"


@pytest.mark.parametrize("key", ["cormnl", "corlda"])
def test_nothing_is_advised_where_all_do_alike(key):
    assert advice_for(finished(key, blobs(n=300), **(QUICK if key == "cormnl" else {}))).words == NO_BETTER
