import urllib.error

import numpy as np
import pandas as pd
import pytest
import sklearn.datasets

from hierviz import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.splits import describe_split, hold_out, stratified_sample
from hierviz.features.table import TableEncoder
from tests.helpers import FIGURE_2, blobs


def test_preprocessing_is_learnt_from_the_training_rows():
    train = pd.DataFrame({"x": [1.0, 3.0, np.nan, 2.0], "c": ["u", "v", "u", "u"]})
    encoded = TableEncoder.learn(train, "standard").transform(
        pd.DataFrame({"c": ["new", "v"], "extra": 0, "x": [np.nan, 100.0]})
    )
    np.testing.assert_allclose(encoded, [[0, -0.75, -0.25], [98 / np.sqrt(0.5), -0.75, 0.75]])


def test_every_class_gets_its_share_of_a_sample():
    classes = np.repeat(np.arange(5), [1, 1, 8, 30, 60])
    for seed in range(20):
        chosen = stratified_sample(classes, 40, np.random.default_rng(seed))
        assert len(set(chosen)) == 40
        assert np.abs(np.bincount(classes[chosen], minlength=5) - 0.4 * np.bincount(classes)).max() < 1


def test_no_group_is_on_both_sides():
    data = blobs()
    grouped = Dataset(data.X, data.y, FIGURE_2, groups=np.arange(120) // 7)
    train, test = hold_out(grouped, 0.25, 0)
    assert len(test) > 0
    assert not set(grouped.groups[train]) & set(grouped.groups[test])


@pytest.mark.parametrize(("key", "shape"), [("penguins", (333, 4)), ("digits", (1797, 64))])
def test_bundled_examples_match_their_trees(key, shape):
    data = EXAMPLES[key].load()
    assert data.X.shape == shape
    assert set(data.y) == set(data.hierarchy.leaves)


@pytest.mark.parametrize(("key", "fetcher"), [("mnist", "fetch_openml"), ("newsgroups", "fetch_20newsgroups")])
def test_a_download_that_fails_says_so(key, fetcher, monkeypatch):
    def offline(*args, **options):
        raise urllib.error.URLError("no route")

    monkeypatch.setattr(sklearn.datasets, fetcher, offline)
    with pytest.raises(InputError, match="could not be downloaded"):
        EXAMPLES[key].load()


def test_downloads_become_data_sets_on_their_trees(monkeypatch):
    names = sorted(EXAMPLES["newsgroups"].build.__globals__["sample_tree"]("newsgroups.txt").leaves)
    posts = sklearn.utils.Bunch(data=["some words", "other words"], target=np.array([0, 19]), target_names=names)
    monkeypatch.setattr(sklearn.datasets, "fetch_20newsgroups", lambda **options: posts)
    digits = (np.zeros((70_000, 784), np.uint8), (np.arange(70_000) % 10).astype(str))
    monkeypatch.setattr(sklearn.datasets, "fetch_openml", lambda *args, **options: digits)
    news, mnist = EXAMPLES["newsgroups"].load(), EXAMPLES["mnist"].load()
    assert (news.X.shape, list(news.y[news.is_test])) == ((4, 3), ["alt.atheism", "talk.religion.misc"])
    assert (mnist.X.shape, mnist.is_test.sum(), mnist.image_shape) == ((6000, 784), 1000, (28, 28))


def test_a_split_by_group_uses_every_row_or_says_how_many_it_leaves():
    data = blobs()
    grouped = Dataset(data.X, data.y, FIGURE_2, groups=np.repeat(np.arange(8), [50, 30, 10, 10, 5, 5, 5, 5]))
    assert {sum(map(len, hold_out(grouped, 0.25, seed))) for seed in range(20)} == {120}
    train, test = split = hold_out(grouped, 0.9, 0)
    assert f"training: {120 - len(train) - len(test)} rows" in describe_split(grouped, split)
