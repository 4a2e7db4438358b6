"""What the check reads, and what the workspace remembers of a tree that has learnt from it."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from hierviz import Hierarchy, InputError
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.base.history import Step
from hierviz.data.trees.edits import stamp, with_label
from hierviz.jobs.comparisons.file import read_comparison
from hierviz.jobs.comparisons.study import CHECKED, Cell
from hierviz.results.exports.report import comparison_report
from hierviz.results.exports.trees import WRITERS
from hierviz.workspace import changes, comparing
from hierviz.workspace.setup import Tree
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
    for change, options in [(changes.hold_out, {"seed": 3}), (changes.choose_columns, {"left_out": ("x0",)})]:
        earlier, now = space.checker(space.inputs), apply(space, change, **options)
        assert space.checker(now) is not earlier


def test_the_check_outlasts_a_restart_but_not_a_change_of_rows_or_a_damaged_file(space, restart, monkeypatch):
    before, fits, fit = checked(space)[1], [], FlatFit.steps
    monkeypatch.setattr(FlatFit, "steps", lambda own, cancel: fits.append(own) or fit(own, cancel))
    after = checked(restart())[1]
    assert (after.score, after.moves, fits) == (before.score, before.moves, [])
    space.store.path("check").write_bytes(b"damaged")
    assert (checked(restart())[1].score, len(fits)) == (before.score, 1)
    apply(space, changes.choose_columns, left_out=("x0",))
    assert checked(restart())[1].score != before.score and len(fits) == 2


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


def downloaded(tree, form="newick"):
    """With its siblings in another order, as any program may leave it."""
    backwards = list(reversed(range(len(tree))))
    parents = [-1 if node == 0 else backwards.index(tree.parents[node]) for node in backwards]
    return tree_of(
        WRITERS[form].write(Hierarchy.from_parents([tree.labels[node] for node in backwards], parents)).encode()
    )


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize(
    ("learn", "origin"), [((changes.edit_tree, FOUR_BY_FIVE, True), "reworked"), ((changes.suggest_tree,), "suggested")]
)
def test_a_learnt_tree_is_known_when_it_is_uploaded_again_in_use_or_not(space, learn, origin, form):
    again = downloaded(apply(space, *learn).tree, form)
    assert apply(space, changes.use_tree_file, again, "download", "1").drawing.origin == origin
    assert apply(space, changes.keep_tree_file, again, "copy").setup.kept["copy"].is_learnt
    assert not apply(space, changes.use_tree_file, downloaded(B_IS_MISPLACED), "original", "2").drawing.is_learnt
    apply(space, changes.drop_kept_tree, "copy")
    assert apply(space, changes.use_tree_file, downloaded(again), "download", "3").drawing.is_learnt


@pytest.mark.parametrize("learn", [(changes.edit_tree, FOUR_BY_FIVE, True), (changes.suggest_tree,)])
def test_a_tree_that_is_put_back_in_any_order_and_under_any_names_is_blind_again(space, learn):
    tree = apply(space, *learn).tree
    apply(space, changes.edit_tree, with_label(tree, tree.index["a"], "ant"), True)
    back = tree_of("((e,d,c,ant)first,(f,g,h,i,j)g1,(b,k,l,m,n,o)g2,(p,q,r,s,t)g3)root;")
    assert not apply(space, changes.edit_tree, back, True).drawing.is_learnt


def test_a_workspace_of_format_2_still_knows_its_learnt_trees(space, restart):
    """That format knew them by their stamps. The second is one that the history no longer holds."""
    forgotten = tree_of("((a,b,c,d,e,f,g,h,i,j)g0,(k,l,m,n,o,p,q,r,s,t)g3)root;")
    mended = replace(apply(space, changes.edit_tree, FOUR_BY_FIVE, True).drawing, began_as=stamp(B_IS_MISPLACED))
    learnt = {stamp(tree): replace(mended, hierarchy=None) for tree in (FOUR_BY_FIVE, forgotten)}
    apply(space, lambda now: Step("", replace(now.setup, tree=Tree("data"), last_tree=None, learnt=learnt)))
    with zipfile.ZipFile(path := space.store.path("workspace")) as archive:
        content = json.loads(archive.read("hierviz.json"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("hierviz.json", json.dumps(content | {"version": 2}))
    space = restart()
    assert apply(space, changes.use_tree_file, forgotten, "download", "1").drawing.is_learnt
    assert apply(space, changes.use_tree_file, downloaded(FOUR_BY_FIVE), "download", "2").drawing.is_learnt
    assert not apply(space, changes.edit_tree, downloaded(B_IS_MISPLACED), True).drawing.is_learnt


def test_a_learnt_trees_splits_differ(space):
    apply(space, changes.edit_tree, FOUR_BY_FIVE, True)
    for size in (None, 450):
        study = comparing.verdict_plan(apply(space, changes.choose_comparison, train_size=size, splits=12)).study
        assert len({study.rows_of(Cell(0, 0, repeat))[0].digest for repeat in range(12)}) == 12


def test_a_verdict_is_stale_once_its_rival_is_replaced_or_deleted(space):
    apply(space, changes.keep_tree_file, FOUR_BY_FIVE, "rival")
    apply(space, changes.choose_comparison, against=("kept rival",))
    comparison = verdict_of(space)
    for change, is_stale in [
        ((changes.keep_tree_file, downloaded(FOUR_BY_FIVE), "rival"), False),
        ((changes.keep_tree_file, FOUR_BY_FIVE, "another"), False),
        ((changes.keep_tree, "rival"), True),
        ((changes.drop_kept_tree, "rival"), True),
    ]:
        assert comparing.rivals_have_changed_since(apply(space, *change), comparison) == is_stale


def test_a_tree_has_learnt_nothing_of_data_with_other_labels(space):
    apply(space, changes.edit_tree, FOUR_BY_FIVE, True)
    assert not apply(space, changes.upload, "other.csv", b"x,label\n1.5,cat\n2.5,dog\n").drawing.is_learnt
    assert not apply(space, changes.restore_tree).drawing.is_learnt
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
