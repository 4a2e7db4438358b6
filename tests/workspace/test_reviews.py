"""Rows without labels, reviews of them, and the held-out rows through all of it."""

import io

import numpy as np
import pandas as pd
import pytest

from hierviz.base.errors import StaleError
from hierviz.data.trees.edits import with_label
from hierviz.jobs.runs import refits
from hierviz.jobs.runs.what_if import WhatIf
from hierviz.results.exports.classified import reviewed_csv
from hierviz.results.exports.report import comparison_report, run_report
from hierviz.workspace import changes, comparing, reviewing
from hierviz.workspace.column_changes import take_as
from tests.helpers import FIGURE_2, apply, blobs
from tests.models.test_titles import TRADES, rows, titled

DATA = blobs(n=160)
FRAME = DATA.X.round(4).assign(label=DATA.y.where(np.arange(160) % 5 > 0))
"""Every fifth row, from the first, has no label. Row n stands at line n + 2."""


def uploaded(space, frame=FRAME):
    apply(space, changes.upload, "rows.csv", frame.to_csv(index=False).encode())
    apply(space, changes.set_fit_value, "Bayesian logit..sampler", "quick")
    return apply(space, changes.use_tree_file, FIGURE_2, "tree.nwk", "digest")


def review(space, line, name):
    return apply(space, reviewing.review, space.inputs.upload.file, int(line), name)


def sides(now):
    data, split = now.to_fit
    return [dict(zip(data.lines[own].tolist(), data.y.iloc[own], strict=True)) for own in split]


def fitted(space):
    space.runner.wait(run := space.start_run(space.inputs))
    return run


def test_rows_without_labels_are_classified_as_python_would(restart):
    now = uploaded(space := restart())
    run = fitted(space)
    space.runner.wait(job := space.follow_ups.classify(run, now.table, now.rows_without_class))
    space.runner.wait(space.follow_ups.seek_folds(run))
    acceptance = refits.acceptance_of(run, 0.8)
    found, chances = (
        pd.read_csv(io.BytesIO(job.result.csv(acceptance, {7: "left"}, []))),
        run.model.predict_proba(FRAME[::5]),
    )
    assert list(found["f0"]) == list(FRAME["f0"][::5]) and list(found["class 1"]) == list(run.model.predict(FRAME[::5]))
    statuses = np.where(chances.max(axis=1) >= acceptance.threshold, "accepted", "to review").astype(object)
    statuses[1] = "reviewed"
    assert list(found["status"]) == list(statuses) and found["class"][1] == "left"
    assert list(found["class"].isna()) == list(statuses == "to review")

    whole = pd.read_csv(io.BytesIO(job.result.whole_csv(acceptance, {7: "left", 3: "right"}, now.data, [])))
    expected = pd.DataFrame({"class": FRAME["label"], "status": "labelled"}, dtype=object)
    expected.iloc[::5], expected.iloc[1] = found[["class", "status"]], ["right", "reviewed"]
    assert whole[["class", "status"]].astype(object).equals(expected) and list(whole["f0"]) == list(FRAME["f0"])


def test_a_row_is_not_accepted_on_the_strength_of_a_review_that_was_taken_back(restart):
    now = uploaded(space := restart())
    chances = fitted(space).model.predict_proba(FRAME[::5])
    surest = chances.max(axis=1).argmax()
    review(space, line := 2 + 5 * surest, FIGURE_2.leaves[chances[surest].argmax()])
    run = fitted(space)
    review(space, line, None)
    space.runner.wait(job := space.follow_ups.classify(run, now.table, now.rows_without_class))
    space.runner.wait(space.follow_ups.seek_folds(run))
    is_accepted = job.result.is_accepted(refits.acceptance_of(run, 0.8))
    assert is_accepted.any() and not is_accepted[surest]


def test_reviews_train_and_never_change_what_is_scored(restart):
    train, test = sides(uploaded(space := restart()))
    in_training, held_out = next(iter(train)), next(iter(test))
    for line, name in {2: "a", 7: "right", in_training: "left", held_out: "right"}.items():
        review(space, line, name)
    now = (space := restart()).inputs
    assert sides(now) == [train | {2: "a", 7: "right", in_training: "left"}, test]
    run = fitted(space)
    assert run.provenance["reviewed_rows"] == 3 and "3 training rows were given or changed" in run_report(run)
    rows, scored = refits.score_fold(run.fitted, run.data, run.split.train)
    assert dict(zip(run.data.lines[rows], np.array(FIGURE_2.leaves)[scored.truth], strict=True)) == train
    assert len(comparing.verdict_plan(now).study.data) == 128
    assert review(space, 2, None).changed_since(run) == [] and 2 not in sides(space.inputs)[0]
    space.undo(space.history.revision)
    assert space.inputs.stamp_of_reviews == run.provenance["reviews"]


def test_a_review_follows_its_class_through_a_renaming_and_holds_only_for_its_table(restart):
    now = uploaded(space := restart())
    review(space, 2, "a")
    assert sides(apply(space, changes.edit_tree, with_label(FIGURE_2, FIGURE_2.index["a"], "alpha")))[0][2] == "alpha"
    assert apply(space, take_as, ["f0"], "label").reviews == {}
    assert uploaded(space, FRAME.rename(columns={"f0": "other"})).reviews == {}
    with pytest.raises(StaleError, match="another table"):
        apply(space, reviewing.review, now.upload.file, 2, "a")


def test_a_reviewed_row_of_a_held_out_group_or_marked_for_testing_does_not_train(restart):
    uploaded(space := restart(), FRAME.assign(site=[f"s{n // 10}" for n in range(160)]))
    _, test = sides(apply(space, take_as, ["site"], "group"))
    for line in range(2, 162, 5):
        now = review(space, line, "a")
    assert {(line - 2) // 10 for line in sides(now)[0]} == set(range(16)) - {(line - 2) // 10 for line in test}
    assert len(sides(now)[0]) == 120

    uploaded(space, FRAME.assign(side=["train"] * 120 + ["test"] * 40))
    apply(space, take_as, ["side"], "split"), review(space, 2, "a")
    assert [line in sides(review(space, 122, "a"))[0] for line in (2, 122)] == [True, False]


def test_held_out_rows_and_reviews_outlast_a_new_version_of_the_table(restart):
    def held_out(now):
        return set(now.data.X["f0"].iloc[now.split.test])

    before = held_out(uploaded(space := restart()))
    now = review(space, 2, "a")
    returned = pd.read_csv(io.BytesIO(reviewed_csv(now.table, now.columns.roles, now.reviews)))
    assert returned.equals(FRAME.assign(label=["a", *FRAME["label"][1:]]).astype(returned.dtypes))
    review(space, 7, "b")
    longer = pd.concat([FRAME[1:2].assign(f0=9.0), returned])
    now = uploaded(space, longer)
    assert held_out(now) == held_out(restart().inputs) == before
    assert now.reviews == {8: "b"} and len(now.split.train) == 98
    assert held_out(apply(space, changes.hold_out, seed=1)) != before
    assert uploaded(space, (DATA.X + 1).assign(label=DATA.y)).kept_rows is None


def test_a_table_with_no_labels_learns_from_reviews(restart):
    X, y = rows(60, list(TRADES), 0)
    apply(space := restart(), changes.upload, "rows.csv", X.to_csv(index=False).encode())
    apply(space, changes.use_tree_file, titled(TRADES), "codes.csv", "digest")
    for line in range(2, 12):
        now = review(space, line, str(y[line - 2]))
    space.runner.wait(run := space.start_from_titles(now))
    assert list(run.data.y[:11]) == [*y[:10], "root"] and run.model.score(X, y) == 1
    assert len(now.rows_without_class) == 60


def test_a_tree_that_was_tried_as_a_what_if_has_learnt_however_it_returns(restart):
    uploaded(space := restart())
    moved = WhatIf().moving("a", "right").tree_of(fitted(space))
    assert not apply(space, changes.note_scored_tree, moved, "Tried").drawing.is_learnt
    now = apply(space, changes.use_tree_file, moved, "moved.nwk", "other")
    assert now.drawing.is_learnt and not now.has_seen_held_out_rows
    assert not apply(space, changes.use_tree_file, FIGURE_2, "tree.nwk", "digest").drawing.is_learnt


def test_the_reports_name_the_advice_that_was_followed_and_the_rival_trees(restart):
    uploaded(space := restart())
    moved = WhatIf().moving("a", "right").tree_of(fitted(space))
    apply(space, changes.keep_tree, "Before")
    apply(space, changes.follow_advice, FIGURE_2, moved, "Moved", ["Move <a> right"])
    assert "<li>Move &lt;a&gt; right</li>" in run_report(fitted(space))
    now = apply(space, changes.choose_comparison, against=("kept Before",), splits=2)
    space.runner.wait(comparison := space.start_comparison(now, "verdict", comparing.verdict_plan))
    report = comparison_report(comparison)
    assert "<li>Move &lt;a&gt; right</li>" in report and "Before</h2><pre>root\n  left\n    a" in report
