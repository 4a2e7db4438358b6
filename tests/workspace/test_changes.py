import numpy as np
import pytest

from hierviz import InputError
from hierviz.data.trees.edits import with_label
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons.study import Cell
from hierviz.workspace import changes, comparing, fitting
from tests.helpers import (
    FAULTS,
    FIGURE_2,
    RAGGED,
    apply,
    blobs,
    csv_of,
    prepared,
    tree_of,
)

SIX = tree_of((FAULTS / "six.nwk").read_text())


def upload(space, name):
    return apply(space, changes.upload, name, (FAULTS / name).read_bytes())


@pytest.fixture
def suggested(restart):
    space = restart()
    apply(space, changes.upload, "blobs.csv", csv_of(blobs(RAGGED, 240)))
    apply(space, changes.suggest_tree)
    return space


def test_a_renamed_suggestion_is_still_learnt_again_in_every_split(suggested):
    tree = suggested.inputs.tree
    now = apply(suggested, changes.edit_tree, with_label(tree, 0, "mine"))
    assert comparing.verdict_plan(now).study.arms[1].suggest
    after = apply(suggested, changes.hold_out, seed=7)
    assert after.tree == now.tree and after.has_seen_held_out_rows
    assert comparing.verdict_plan(after).provenance["cautions"] == []


def test_a_regrouped_suggestion_is_scored_on_rows_that_it_never_saw(suggested):
    seen = set(suggested.inputs.split.train)
    now = apply(suggested, changes.edit_tree, RAGGED)
    plan = comparing.verdict_plan(now)
    assert plan.provenance["cautions"] == []
    for repeat in range(3):
        model, _, _, scored = prepared(plan.study, Cell(1, 0, repeat))
        assert model.hierarchy == RAGGED and len(scored) == 60 and not seen & set(scored)
    assert "flatter" in comparing.verdict_plan(apply(suggested, changes.hold_out, seed=1)).provenance["cautions"][0]


@pytest.mark.parametrize("away", [(changes.edit_tree, None), (changes.use_sample_tree, "animals.txt")])
@pytest.mark.parametrize("back", [(changes.edit_tree,), (changes.paste_tree,), (changes.use_tree_file, "t.nwk", "t")])
def test_a_suggestion_is_known_when_it_returns(suggested, away, back):
    tree = suggested.inputs.tree
    assert not apply(suggested, *away).drawing.is_learnt
    assert apply(suggested, back[0], tree, *back[1:]).drawing.origin == "suggested"


def test_a_users_tree_outlasts_what_replaces_it_and_any_correction(restart):
    space = restart()
    apply(space, changes.edit_tree, RAGGED)
    apply(space, changes.use_tree_file, Hierarchy.flat(["a,b", "c,d"]), "tree.csv", "digest")
    apply(space, changes.use_tree_file, FIGURE_2, "tree.csv", "digest")
    assert apply(space, changes.restore_tree).tree == RAGGED
    apply(space, changes.use_sample_tree, "animals.txt")
    apply(space, changes.use_example, "digits")
    assert apply(space, changes.restore_tree).tree == RAGGED


def test_each_label_is_mended_alone_and_can_be_reset(restart):
    space = restart()
    upload(space, "typos.csv")
    apply(space, changes.use_tree_file, SIX, "six.nwk", "six")
    apply(space, changes.read_label_as, "gul", "gull")
    with pytest.raises(InputError, match="“cow”"):
        _ = apply(space, changes.read_label_as, "Gadus morhua", "cod").data
    counts = apply(space, changes.read_label_as, "cow", None).data.y.value_counts().to_dict()
    assert counts == dict.fromkeys(SIX.leaves, 20) | {"crow": 15}
    assert (apply(space, changes.read_label_as, "cow", "crow").data.y == "crow").sum() == 20
    counts = apply(space, changes.add_classes, ["cow"]).data.y.value_counts()
    assert (counts["cow"], counts["crow"]) == (5, 15)
    assert apply(space, changes.reset_label, "gul").matching.unmatched == ["gul"]


def test_a_chosen_class_settles_an_ambiguous_label(restart):
    space = restart()
    apply(space, changes.upload, "t.csv", b"x,label\n" + b"".join(b"%d.5,other\n1,owl\n" % i for i in range(9)))
    with pytest.raises(InputError, match="could mean any of"):
        _ = apply(space, changes.edit_tree, tree_of("((owl,other)birds,(cod,other)fish);")).data
    assert set(apply(space, changes.read_label_as, "other", "fish/other").data.y) == {"owl", "fish/other"}


def test_settings_say_how_they_differ_and_can_be_reset(restart):
    space = restart()
    apply(space, changes.set_fit_value, "Bayesian logit..chains", 1)
    now = apply(space, changes.set_fit_value, "Bayesian logit..standardize", False)
    assert fitting.departures(now.setup.fit) == ["Chains: 1", "Standardise features: off"]
    now = apply(space, changes.reset_fit)
    assert fitting.departures(now.setup.fit) == [] and fitting.estimator(now.setup.fit, now.tree).chains == 4


def test_a_suggestion_ignores_held_out_rows_however_the_labels_are_mended(restart):
    """Mending labels changes the split. Held-out rows that are made wild must still leave the tree alone."""
    space, data = restart(), blobs(RAGGED, 240)

    def suggest():
        apply(space, changes.upload, "blobs.csv", csv_of(data))
        apply(space, changes.read_label_as, "a", "h")
        apply(space, changes.read_label_as, "b", None)
        return apply(space, changes.suggest_tree)

    first = suggest()
    tree, held_out = first.tree, np.flatnonzero(data.y != "b")[first.split.test]
    data.X.iloc[held_out] = np.random.default_rng(0).normal(0, 1_000, (len(held_out), 3))
    assert suggest().tree == tree


def test_a_renamed_class_keeps_its_rows_unless_it_takes_another_labels_name(suggested):
    tree = suggested.inputs.tree
    now = apply(suggested, changes.edit_tree, with_label(tree, tree.index["a"], "ant"))
    assert ((now.data.y == "ant").sum(), now.drawing.origin) == (30, "suggested")

    upload(suggested, "typos.csv")
    apply(suggested, changes.use_tree_file, SIX, "six.nwk", "six")
    now = apply(suggested, changes.edit_tree, with_label(SIX, SIX.index["crow"], "cow"))
    assert "crow" in now.matching.unmatched and "cow" in now.matching.matched
