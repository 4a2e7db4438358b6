"""Columns of free text: when they are read as text, and what they become."""

import copy
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split

from hierviz import MNL, ClassRBM, CorMNL, HierarchicalRBM, Hierarchy, InputError, TopDownRBM, TreeMNL, read_dataset
from hierviz.base import limits
from hierviz.base.notices import Remedy
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.marks import as_marked_text
from hierviz.features.categories import Categories
from hierviz.features.table import TableEncoder
from hierviz.features.vocabulary import Vocabulary
from hierviz.features.words import Words
from tests.helpers import columns_of

HELPDESK = EXAMPLES["helpdesk"].load()


def read(tmp_path, frame, **options):
    frame.to_csv(tmp_path / "table.csv", index=False)
    with warnings.catch_warnings(action="ignore"):
        return read_dataset(tmp_path / "table.csv", "label", **options)


def test_text_is_used_when_asked_or_when_nothing_else_is_left(tmp_path):
    alone = HELPDESK.X.assign(label=HELPDESK.y)
    beside = alone.assign(price=np.linspace(0.5, 9, len(alone)))
    assert read(tmp_path, alone).text_columns == ["request"]
    assert list(read(tmp_path, beside).X) == ["price"]
    assert "holds free text" in read(tmp_path, beside).notices[0]
    asked = read(tmp_path, beside, text=["request"])
    assert (list(asked.X), asked.text_columns) == (["request", "price"], ["request"])
    assert list(asked.X["request"]) == list(alone["request"])
    with pytest.raises(InputError, match="another role"):
        read(tmp_path, beside, text=["label"])


@pytest.mark.parametrize("times", [1, 2, 10])
def test_sentences_are_text_however_often_each_comes(tmp_path, times):
    frame = pd.concat([HELPDESK.X.assign(label=HELPDESK.y)[:100]] * times)
    assert read(tmp_path, frame).text_columns == ["request"]
    plain = pd.DataFrame({"request": list(frame["request"]), "price": np.arange(len(frame)) / 7})
    assert columns_of(TableEncoder.learn(plain, "standard"), Words) == ["request"]


@pytest.mark.parametrize("times", [1, 3])
def test_short_titles_are_text_when_nothing_else_is_left(tmp_path, times):
    trades, ranks = (
        ["cook", "nurse", "driver", "clerk", "welder"],
        ["head", "night", "senior", "junior", "relief", "army"],
    )
    frame = pd.DataFrame(
        [(f"{rank} {trade}", trade) for trade in trades for rank in ranks] * times, columns=["title", "label"]
    )
    assert read(tmp_path, frame).text_columns == ["title"]
    assert (
        "title: cook" in MNL(Hierarchy.flat(trades), sampler="quick").fit(frame[["title"]], frame["label"]).coef_names_
    )


def test_codes_are_never_text(tmp_path):
    with pytest.raises(InputError, match="looks like an ID"):
        read(tmp_path, pd.DataFrame({"sample": [f"S-{n:04}" for n in range(40)], "label": list("ab") * 20}))


@pytest.mark.parametrize("kind", [MNL, CorMNL, TreeMNL, ClassRBM, HierarchicalRBM, TopDownRBM])
def test_every_estimator_takes_the_columns_of_text_by_name(kind):
    X, tree = (
        pd.DataFrame({"title": ["red apple", "red bus"] * 9, "said": HELPDESK.X["request"][:18]}),
        Hierarchy.flat("fv"),
    )
    encoder = clone(kind(tree, text=["title"])).plan(X, list("fv") * 9).encoder
    assert (columns_of(encoder, Words), columns_of(encoder, Categories)) == (["title"], ["said"])
    for text, cause in (("title", "a list"), (["name"], "“name”, which the table lacks")):
        with pytest.raises(InputError, match=cause):
            kind(tree, text=text).fit(X, list("fv") * 9)


def test_the_mark_lasts_through_a_split_for_text_that_looks_like_categories(tmp_path):
    frame = pd.DataFrame({"title": ["red apple", "green apple", "red bus", "green bus"] * 5, "label": list("ffvv") * 5})
    train, _ = train_test_split(read(tmp_path, frame, text=["title"]).X, random_state=0)
    assert "title: apple" in TableEncoder.learn(train, "standard").features
    assert "title = red apple" in TableEncoder.learn(frame[["title"]], "standard").features


def test_features_are_scikit_learns_and_come_from_the_training_rows_alone():
    train, test = HELPDESK.X["request"][:100].str.replace(r"\W", " ", regex=True), ["zebra refund refund", None]
    vocabulary = Vocabulary.learn(train, limits.FEATURES)
    theirs = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True).fit(train)
    assert vocabulary.words == list(theirs.get_feature_names_out()) and "zebra" not in vocabulary.words
    ours = vocabulary.transform(pd.Series([*train, *test])).toarray()
    expected = theirs.transform([*train, test[0], ""]).toarray()
    np.testing.assert_allclose(ours[:, : len(vocabulary.words)], expected, atol=1e-4)
    assert not ours[-1].any()


def test_a_vocabulary_keeps_to_its_limits(monkeypatch):
    monkeypatch.setattr("hierviz.features.vocabulary.MOST_CHARACTERS", 2_000)
    monkeypatch.setattr("hierviz.features.vocabulary.FEWEST_SAMPLED", 20)
    vocabulary = Vocabulary.learn(HELPDESK.X["request"], 50)
    assert len(vocabulary) == 50 and "my" in vocabulary.words
    assert vocabulary == Vocabulary.learn(HELPDESK.X["request"][::-1], 50)


@pytest.mark.parametrize(
    ("weather", "food", "filler"),
    [("天气", "吃饭", "今明后早晚我你他想问请的了吗呢"), ("อากาศ", "อาหาร", "กขคงจฉชซญดตถทนบ")],
    ids=["Chinese", "Thai"],
)
def test_scripts_without_spaces_and_empty_cells(tmp_path, weather, food, filler):
    rng = np.random.default_rng(0)
    labels = ["weather", "food"] * 30
    texts = [
        "".join([*rng.choice(list(filler), 3), weather if label == "weather" else food, *rng.choice(list(filler), 3)])
        for label in labels
    ]
    data = read(tmp_path, pd.DataFrame({"said": ["", "", *texts[2:]], "label": labels}))
    model = MNL(data.hierarchy, sampler="quick", random_state=0).fit(data.X[:40], data.y[:40])
    assert data.text_columns == ["said"] and model.score(data.X[40:], data.y[40:]) == 1


@pytest.mark.parametrize(
    "handled",
    [
        lambda X: X.rename(columns={"word": "other"}),
        lambda X: pd.DataFrame({"own": X["word"].str.lower()}),
        lambda X: pd.concat([X, X[["size"]].add_prefix("own ").assign(more=1.0)], axis=1),
        lambda X: pd.DataFrame({"size": X["size"]}).merge(X),
        copy.deepcopy,
    ],
)
def test_a_column_stays_text_however_its_table_is_handled(tmp_path, handled):
    rows = pd.DataFrame({"word": ["Red", "Blue"] * 10, "size": np.sin(np.arange(20)), "label": ["a", "b"] * 10})
    data = read(tmp_path, rows, text=["word"])
    assert TableEncoder.learn(handled(data.X), "standard").reads_text
    assert not TableEncoder.learn(rows[["word", "size"]], "standard").reads_text


def test_text_with_no_words_is_refused():
    X = as_marked_text(pd.DataFrame({"note": [None, ""]}), ["note"])
    with pytest.raises(InputError, match="no words in “note”"):
        MNL(Hierarchy.flat("ab")).fit(X, ["a", "b"])


def test_a_column_that_groups_the_classes_is_pointed_to_the_levels(tmp_path):
    table = HELPDESK.X.assign(label=HELPDESK.y, team=HELPDESK.y.str.contains(" ").map({True: "x", False: "y"}))
    for options in ({}, {"group": "team"}):
        assert any(
            Remedy.LEVELS in found.remedies for found in read(tmp_path, table, text=["request"], **options).notices
        )
