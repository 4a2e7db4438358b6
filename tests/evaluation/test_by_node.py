"""The map of a tree, and the words beside it."""

import numpy as np
import pytest

from benchmarks.common import even_tree
from hierviz import plot
from hierviz.analysis.evaluation import by_node
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.results.figures.tree_map import MOST_CELLS, Colouring, map_figure
from tests.helpers import RAGGED, finished, grouped_rows

TREE = RAGGED.collapsed


def predictions(true, predicted, log_probability=0.0):
    truth, guessed = (np.array([TREE.leaves.index(name) for name in names]) for names in (true, predicted))
    return Predictions(truth, guessed, log_probability + np.zeros(len(truth)), np.ones(len(truth)))


def test_a_nodes_mean_is_over_the_rows_under_it():
    own = predictions("aabcg", "abbdg")
    shares = dict(zip(TREE.names, by_node.means(TREE, own.truth, own.truth == own.predicted), strict=True))
    assert [shares[name] for name in ("a", "two", "big", "root", "pair")] == pytest.approx(
        [1 / 2, 2 / 3, 1 / 2, 3 / 5, 1]
    )
    assert np.isnan(shares["f"])


def test_the_words_name_what_stands_out_under_the_selected_group():
    own = predictions("aabbcgggg", "bbabdhhhh")
    assert by_node.most_confused(TREE, 0, own) == ["g and h: 4 rows", "a and b: 3 rows", "c and d: 1 row"]
    assert by_node.most_confused(TREE, TREE.index["two"], own) == ["a and b: 3 rows"]
    counts = np.array([0, 9, 9, 9, 9, 9, 9, 9])
    assert by_node.most_in_need(TREE, 0, own, counts)[0] == "a: 2 of 2 missed, with 0 training rows"


def test_the_tree_is_said_to_help_only_where_its_gain_is_clear():
    names, noise = "cde" * 10 + "gh" * 10, np.resize([0.1, -0.1], 50)
    flat, gains = (
        predictions(names, names),
        np.append(np.full(30, np.log(1.5)) + noise[:30], 5 * noise[30:] * np.resize([1, 1, -1, -1], 20)),
    )
    assert by_node.most_helped(TREE, 0, predictions(names, names, gains), flat)[0].endswith(
        "50% more probability for the right class"
    )
    assert by_node.most_helped(TREE, TREE.index["pair"], predictions(names, names, gains), flat) == []


@pytest.mark.parametrize("shape", [(2, 5), (40, 25), (100, 50)])
def test_a_map_has_a_cell_for_each_child_and_never_too_many(shape):
    tree = even_tree(*shape)
    colouring = Colouring(np.zeros(len(tree)), [""] * len(tree), {0.0: "", 1.0: ""})
    for top in (0, 1):
        cells, _, trail = map_figure(tree, top, colouring, 300)["data"]
        assert {tree.names[child] for child in tree.children[top]} <= set(cells["customdata"])
        assert len(cells["customdata"]) <= MOST_CELLS and trail["customdata"] == ["root", "g0"][: top + 1]


def test_pictures_go_to_a_selected_group():
    run = finished(data=grouped_rows(300), sampler="quick")
    scored = run.snapshot.held_out
    assert set(plot(run, "map", node="g1").data[0].customdata) <= set("fghij")
    confusion, inside = plot(run, "confusion", node="g1"), scored.truth // 5 == 1
    assert list(confusion.layout.xaxis.ticktext) == [*"fghij", "elsewhere"]
    counts = [int(text.split()[0]) for row in confusion.data[0].text for text in row if "elsewhere" in text]
    assert sum(counts) == np.sum(inside & (scored.predicted // 5 != 1)) > 0
    assert {trace.name for trace in plot(run, "regions", node="g1").data if trace.name} == set("fghij")
