"""What the check reads, and what the workspace remembers of a tree that has learnt from it."""

import numpy as np
import pytest

from hierviz import InputError
from hierviz.experiments.file import read_comparison
from hierviz.experiments.study import CHECKED, Cell
from hierviz.exports.report import comparison_report
from hierviz.hierarchy.edits import with_label
from hierviz.workspace import changes, comparing
from tests.helpers import B_IS_MISPLACED, FOUR_BY_FIVE, apply, csv_of, grouped_rows, prepared, tree_of, until


@pytest.fixture
def space(restart):
    space = restart()
    apply(space, changes.upload, "rows.csv", csv_of(grouped_rows()))
    apply(space, changes.use_tree_file, B_IS_MISPLACED, "tree.nwk", "digest")
    apply(space, changes.choose_comparison, splits=2, train_size=150)
    return space


def checked(space):
    now = space.inputs
    return until(lambda: space.checker(now).result(now.tree))


def verdict_of(space):
    comparison = space.start_comparison(space.inputs, "verdict", comparing.verdict_plan)
    space.runner.wait(comparison)
    assert comparison.error == ""
    return comparison


def test_quick_edits_that_strand_labels_are_all_applied_while_an_old_score_shows(space):
    for text in ("((a,b)g0,(f,g)g1)root;", "(a,b,f)root;", "((x,y)new,z)root;"):
        now = apply(space, changes.edit_tree, tree_of(text), is_scored=True)
        assert now.tree == tree_of(text) and now.drawing.is_learnt


def test_the_check_reads_the_training_rows_alone(space):
    before, data = checked(space)[1], grouped_rows()
    data.X.iloc[space.inputs.split.test] = np.random.default_rng(0).normal(0, 1_000, (150, 15))
    apply(space, changes.upload, "rows.csv", csv_of(data))
    after = checked(space)[1]
    assert (after.n_rows, after.score, after.moves) == (450, before.score, before.moves)


def test_only_other_rows_need_another_fit(space):
    checker, wrong = space.checker(space.inputs), checked(space)[1].score
    now = apply(space, changes.edit_tree, FOUR_BY_FIVE)
    assert space.checker(now) is checker and checker.score(now.tree) > wrong + 3
    for change, options in [(changes.hold_out, {"seed": 3}), (changes.leave_out, {"names": ["x0"]})]:
        earlier, now = space.checker(space.inputs), apply(space, change, **options)
        assert space.checker(now) is not earlier


def test_a_tree_that_has_learnt_is_judged_on_rows_that_it_never_saw(space, restart):
    apply(space, changes.follow_advice, B_IS_MISPLACED, checked(space)[0].mended, "Move")
    space = restart()
    held_out, comparison = set(space.inputs.split.test), verdict_of(space)
    assert all(set(outcome.rows) == held_out for outcome in comparison.outcomes.values())
    assert comparison.outcomes[CHECKED].check.n_rows == len(held_out)
    assert "never saw" in " ".join(comparison.report.notes) and comparison.provenance["cautions"] == []
    assert apply(space, changes.restore_tree).drawing.origin == "user"


def test_an_edit_learns_only_while_the_score_shows_and_can_be_taken_back(space):
    assert apply(space, changes.edit_tree, FOUR_BY_FIVE, True).drawing.origin == "reworked"
    assert apply(space, changes.edit_tree, B_IS_MISPLACED, True).drawing.origin == "user"
    assert apply(space, changes.edit_tree, FOUR_BY_FIVE).drawing.origin == "reworked"  # it is known by now
    apply(space, changes.edit_tree, None)
    apply(space, changes.edit_tree, B_IS_MISPLACED)
    assert comparing.verdict_plan(space.inputs).study.protocol == "repeated"


def test_a_tree_has_learnt_nothing_of_data_with_other_labels(space):
    apply(space, changes.edit_tree, FOUR_BY_FIVE, True)
    assert not apply(space, changes.upload, "other.csv", b"x,label\n1.5,cat\n2.5,dog\n").drawing.is_learnt
    assert apply(space, changes.upload, "again.csv", csv_of(grouped_rows())).has_seen_held_out_rows


def test_advice_for_another_tree_is_refused(space):
    mended = checked(space)[0].mended
    apply(space, changes.use_flat_tree)
    with pytest.raises(InputError, match="has changed"):
        apply(space, changes.follow_advice, B_IS_MISPLACED, mended, "Move")


def test_the_verdict_keeps_the_pages_check_and_its_report_shows_it(space):
    comparison = verdict_of(space)
    assert comparison.outcomes[CHECKED].check.moves == checked(space)[1].moves
    stored = read_comparison(space.store.path(f"comparison-{comparison.id}"))
    assert stored.report.headline == comparison.report.headline
    page = comparison_report(stored)
    assert all(words in page for words in ("The data agree", "Move “b” to “g0”", "How alike the classes are"))


def test_kept_trees_last_and_compete_on_rows_that_are_fair_to_all(space, restart):
    apply(space, changes.keep_tree, " mine ")
    apply(space, changes.suggest_tree)
    suggestion = apply(space, changes.keep_tree, "theirs").tree
    assert apply(space, changes.use_kept_tree, "mine").tree == B_IS_MISPLACED
    space = restart()
    study = comparing.verdict_plan(apply(space, changes.choose_comparison, against=("kept theirs",))).study
    assert (study.protocol, study.arms[3].name) == ("unseen", "theirs")
    assert prepared(study, Cell(3, 0, 1))[0].hierarchy == suggestion != B_IS_MISPLACED
    assert comparing.verdict_plan(apply(space, changes.drop_kept_tree, "theirs")).study.protocol == "repeated"
    with pytest.raises(InputError, match="a name"):
        apply(space, changes.keep_tree, " ")


def test_renaming_a_class_changes_no_split_no_score_and_no_rivalry(space):
    apply(space, changes.keep_tree, "first")
    apply(space, changes.edit_tree, FOUR_BY_FIVE, True)
    apply(space, changes.choose_comparison, against=("kept first",))
    split, found, before = space.inputs.split, checked(space)[1], verdict_of(space)
    for name in ("zebra", "mole"):
        now = apply(space, changes.edit_tree, with_label(space.inputs.tree, 2, name), True)
    assert np.array_equal(now.split.test, split.test) and checked(space)[1].groups[1:] == found.groups[1:]
    after = verdict_of(space)
    assert (after.report.headline, after.report.warnings) == (before.report.headline, before.report.warnings)
    stored = read_comparison(space.store.path(f"comparison-{after.id}")).study
    assert np.array_equal(stored.rows_of(CHECKED)[0].X, after.study.rows_of(CHECKED)[0].X)


def test_a_changed_split_is_not_called_unseen(space):
    apply(space, changes.edit_tree, FOUR_BY_FIVE, True)
    apply(space, changes.hold_out, seed=5)
    report = verdict_of(space).report
    assert "flatter" in report.warnings[0] and "never saw" not in " ".join(report.notes)
