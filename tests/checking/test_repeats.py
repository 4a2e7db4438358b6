"""The check where units are measured again and again."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.checking import TREE, Remeasured, Repeated, group_of, misplaced
from hierviz import InputError, check_tree
from hierviz.analysis.checking.repeats import row_weights
from hierviz.analysis.checking.search import suggest_from_rows
from hierviz.cli.main import main
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.splits import hold_out
from hierviz.data.trees.edits import same_groups
from hierviz.data.trees.formats import newick
from hierviz.jobs.comparisons import verdict
from hierviz.jobs.comparisons.study import CHECKED
from hierviz.models.training import run_through
from hierviz.workspace import changes
from hierviz.workspace.server import Server
from tests.helpers import apply, grouped_rows, prepared, until


@pytest.mark.parametrize("correlation", [0, 0.3, 0.9, 1])
def test_a_row_counts_as_the_correlation_within_its_unit_says(correlation):
    X, y, units = Repeated(correlation, n_units=400).rows(0)
    weights = row_weights(X, pd.factorize(y)[0], units)
    assert weights == pytest.approx(1 / (1 + 19 * correlation), rel=0.15)


def test_copies_of_every_row_add_no_evidence():
    data = grouped_rows(150)
    once, often = (
        check_tree(data.hierarchy, rows.X, rows.y, random_state=0)
        for rows in (data, data.take(np.arange(150).repeat(8)))
    )
    assert often.score == pytest.approx(once.score, rel=0.2) and often.moves.empty


@pytest.mark.slow
def test_right_trees_seldom_get_advice_and_misplaced_classes_are_still_found():
    advised = put_back = 0
    for seed in range(30):
        X, y, units = Remeasured(0.1).rows(seed)
        advised += not check_tree(TREE, X, y, groups=units, random_state=seed).moves.empty
    for seed in range(10):
        (X, y, units), (wrong, [name]) = Repeated(0.9).rows(seed), misplaced(TREE, 1, seed)
        put_back += group_of(check_tree(wrong, X, y, groups=units, random_state=seed).mended, name) == group_of(
            TREE, name
        )
    assert advised <= 3 and put_back >= 6


def test_the_command_the_page_a_suggestion_and_the_verdict_all_heed_the_groups(tmp_path, capsys):
    X, y, units = Remeasured(0.1).rows(0)
    data = Dataset(pd.DataFrame(X).add_prefix("x"), as_labels(y), TREE, np.array([f"u{n:02}" for n in units], object))
    (table := tmp_path / "rows.csv").write_text(data.X.assign(label=y, unit=data.groups).to_csv(index=False))
    (tree := tmp_path / "tree.nwk").write_text(newick.write(TREE))
    train = data.take(hold_out(data, 0.25, 0).train)
    heeded, ignored = (check_tree(TREE, train.X, train.y, groups=g, random_state=0) for g in (train.groups, None))
    assert heeded.score != pytest.approx(ignored.score, abs=1)

    assert (
        main(
            [
                "check",
                str(table),
                "--label",
                "label",
                "--tree",
                str(tree),
                "--group",
                "unit",
                "--test-share",
                "0.25",
                "--json",
            ]
        )
        == 0
    )
    space = Server(tmp_path / "app").workspace("local")
    apply(space, changes.upload, "rows.csv", table.read_bytes())
    apply(space, changes.choose_columns, label="label", group="unit")
    now = apply(space, changes.use_tree_file, TREE, "tree.nwk", "digest")
    scores = [
        json.loads(capsys.readouterr().out)["score"],
        until(lambda: space.checker(now).result(TREE))[1].score,
        run_through(partial(verdict.plan(data, train_size=60).fit, CHECKED)).check.score,
    ]
    assert scores == pytest.approx([heeded.score] * 3, abs=0.1)

    suggest = partial(suggest_from_rows, train.X, train.y, now.flat_tree.leaves, 0)
    assert same_groups(now.suggest().hierarchy, suggest(train.units)) and not same_groups(
        suggest(train.units), suggest()
    )
    assert same_groups(prepared(verdict.plan(data, mend=True), CHECKED)[0].hierarchy, TREE)


@pytest.mark.parametrize(("groups", "words"), [([1, 2], "each of the 40 rows"), ([None, *range(39)], "empty cells")])
def test_bad_groups_are_refused(groups, words):
    data = grouped_rows(40)
    with pytest.raises(InputError, match=words):
        check_tree(data.hierarchy, data.X, data.y, groups=groups)
