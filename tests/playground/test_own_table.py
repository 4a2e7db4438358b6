from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hierviz import InputError
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.teaching.figures.panels import Panels
from hierviz.teaching.playground import link
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.stage import Stage
from tests.helpers import tree_of

TREE = tree_of("((a_1,'b, 2')x,(c,d)y)r;")


def rows(n=60, width=2):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(500, 100, (n, width)) + 100 * (np.arange(n) % 4)[:, None]).add_prefix("mm ")
    return Dataset(X, as_labels(np.resize(TREE.leaves, n)), TREE)


def test_a_table_is_standardised_split_and_comes_back_from_a_link():
    data = rows()
    scenario, notices = Scenario().with_table(data)
    assert link.from_query(link.to_query(scenario)) == (scenario, notices) == (scenario, [])
    own, fewer = scenario.data(), replace(scenario, rows=10).data()
    wanted = ((data.X - data.X.mean()) / data.X.std()).assign(label=data.y).sort_values("mm 0")
    found = own.X.assign(label=own.y).sort_values("mm 0")
    assert list(found["label"]) == list(wanted["label"]) and own.is_test.sum() == 20
    np.testing.assert_allclose(found.iloc[:, :2], wanted.iloc[:, :2], atol=6e-4)
    np.testing.assert_array_equal(fewer.X, own.X.iloc[[*range(10), *range(40, 60)]])


@pytest.mark.parametrize("seed", range(5))
def test_a_third_of_each_class_is_held_out(seed):
    own = Scenario(seed=seed).with_table(rows())[0].data()
    assert own.y[own.is_test].value_counts().to_dict() == dict.fromkeys(TREE.leaves, 5)


def test_what_is_left_out_is_said_and_too_wide_a_table_is_refused():
    data = rows(2_000)
    data.X["kind"], data.X.iloc[0, 0] = pd.Categorical(["p", "q"] * 1_000), np.nan
    notices = " ".join(Scenario().with_table(data)[1])
    assert all(words in notices for words in ("“kind”", "1 row with an empty cell", "1,500 of the 1,999"))
    with pytest.raises(InputError, match="has 21"):
        Scenario().with_table(rows(width=21))


def test_rows_follow_a_renamed_class_and_come_back_with_a_deleted_one():
    scenario = Scenario().with_table(rows())[0]
    renamed, fewer = (scenario.with_tree(tree_of(f"((a_1,'b, 2')x,{y})r;")) for y in ("(sea,d)y", "d"))
    assert list(renamed.data().y) == list(scenario.data().y.replace("c", "sea"))
    assert len(fewer.data()) == 45 and fewer.with_tree(TREE, [scenario]) == scenario


@pytest.mark.parametrize("width", [2, 5])
def test_every_picture_is_drawn_and_scored_against_never_erring(runner, width):
    scenario = Scenario(models=("cormnl", "corlda"), sampler="quick").with_table(rows(width=width))[0]
    panels = Panels(results := Stage(runner, "").final_results(scenario), "c")
    drawn = [*(panels.middle(name) for name in scenario.pictures), panels.maps(), panels.scores(), panels.slider()]
    assert "Fitting…" not in str(drawn) and "samples" not in scenario.pictures
    assert "Score on 20 rows" in str(panels.scores())
    own, guess = results.scores["corlda"], results.shown["corlda"].guess.mean_log_probability
    assert own.share == pytest.approx(1 - own.log_probability / guess)
