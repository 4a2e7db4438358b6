"""Crossed columns, named trees and several parents, from a file to a fit, a verdict, predictions and a restart."""

import io
import json
import runpy
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hierviz import CorMNL, InputError, compare, load_run, log_probability, read_dataset, read_hierarchy, simulate
from hierviz.base.notices import Remedy
from hierviz.cli.main import main
from hierviz.data.trees.edits import with_label
from hierviz.data.trees.formats import nodes
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.results.exports.new_rows import read_new_rows
from hierviz.results.exports.predictions import predict_table
from hierviz.results.exports.report import run_report
from hierviz.results.exports.script import script_bundle
from hierviz.workspace import changes, comparing, named_trees
from tests.helpers import DIAMOND, STORED, apply, blobs, csv_of, finished, tally_of, tree_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = ("Bayesian logit..sampler", "quick")


def mice(n=240):
    """Genotype and drug each move some features. The cage is crossed with them, and moves none."""
    rng = np.random.default_rng(0)
    kinds = {"genotype": ["wild", "ko", "het"], "drug": ["none", "low", "high"], "cage": ["1", "2"]}
    codes = {name: rng.integers(len(values), size=n) for name, values in kinds.items()}
    X = rng.normal(size=(n, 6)) + sum(rng.normal(size=(3, 6))[codes[name]] for name in ("genotype", "drug"))
    frame = pd.DataFrame(X).add_prefix("p").assign(**{name: np.array(kinds[name])[codes[name]] for name in kinds})
    return frame.assign(label=frame["genotype"] + "-" + frame["drug"])


def raw(frame):
    return frame.to_csv(index=False).encode()


def groups(tree):
    return {tree.labels[node]: {tree.leaves[k] for k in tree.members[node]} for node in tree.children[0]}


def offer(now):
    return [found.subject for found in now.source.notices if Remedy.CROSSED in found.remedies]


def test_crossing_is_offered_for_columns_that_cross_and_not_for_nested_ones(restart):
    space, frame = restart(), mice().drop(columns="cage")
    assert offer(apply(space, changes.upload, "mice.csv", raw(frame))) == [("genotype", "drug", "label")]
    assert offer(apply(space, changes.choose_columns, kind="levels", levels=("genotype", "label"))) == []
    assert offer(apply(space, changes.choose_columns, levels=("genotype", "drug", "label"))) != []
    now = apply(space, changes.choose_columns, kind="crossed")
    assert list(now.data.y) == list(frame["label"]) and list(now.data.X) == [f"p{j}" for j in range(6)]
    [drug] = space.start_run(now).estimator.also
    for tree, column in ((now.tree, "genotype"), (drug, "drug")):
        assert (tree.labels[0], groups(tree)) == (column, frame.groupby(column)["label"].agg(set).to_dict())
    assert offer(now) == []


def test_without_a_label_the_classes_are_the_combinations_also_in_new_rows(tmp_path):
    frame = mice().drop(columns="label")
    frame.loc[0, "drug"] = None
    (path := tmp_path / "mice.csv").write_bytes(raw(frame))
    data = read_dataset(path, crossed=["genotype", "drug", "cage"])
    assert list(data.y) == [" × ".join(row) for row in frame[["genotype", "drug", "cage"]][1:].to_numpy()]
    run = finished("cormnl", data, also=list(data.also), sampler="quick")
    rows = read_new_rows(raw(frame), run)
    assert tally_of(rows).scores()["value"][0] == pytest.approx(log_probability(run.model, data.X, data.y))
    found = predict_table(rows)
    for name, part in (("drug: low", "× low ×"), ("cage: 2", "× 2"), ("ko", "ko ×")):
        np.testing.assert_allclose(found[f"p({name})"], found.filter(like=part).sum(axis=1), atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"label": "label", "crossed": ["genotype", "cage"]}, "“cage” does not group the classes"),
        ({"crossed": ["genotype"]}, "puts some classes together"),
        ({"crossed": ["genotype", "drug"], "levels": ["cage"]}, "not with levels"),
        ({"crossed": ["genotype", "nope"]}, "nope"),
    ],
)
def test_columns_that_cannot_be_crossed_are_refused(tmp_path, arguments, cause):
    (tmp_path / "mice.csv").write_bytes(raw(mice()))
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path / "mice.csv", **arguments)


def test_a_fit_gets_the_chosen_trees_whatever_is_renamed_kept_or_deleted(restart):
    space = restart()
    space.runs.start = lambda run: None

    def received():
        return {tree.labels[0]: groups(tree) for tree in space.start_run(space.inputs).estimator.also}

    assert received()["sex"]["male"] == {"Adelie male", "Chinstrap male", "Gentoo male"}
    apply(space, changes.keep_tree_file, tree_of("((gentoo_male,Chinstrap male)big,Adelie male);"), "size")
    apply(space, changes.keep_tree_file, tree_of("((owl,gull)birds,cod);"), "others")
    now = apply(space, changes.keep_tree, "the same")
    assert list(named_trees.offered(now)) == ["data sex", "kept size"] and list(received()) == ["sex"]

    now = apply(space, changes.choose_fit, also=("data sex", "kept size"))
    run = space.start_run(now)
    assert not named_trees.have_changed_since(now, run)
    apply(space, changes.edit_tree, with_label(now.tree, now.tree.index["Gentoo male"], "giant"))
    assert "giant" in received()["sex"]["male"] and received()["size"]["big"] == {"giant", "Chinstrap male"}
    space.undo(space.history.revision)
    assert named_trees.have_changed_since(apply(space, changes.drop_kept_tree, "size"), run)
    assert list(received()) == ["sex"]
    apply(space, changes.choose_fit, model="treemnl")
    assert received() == {}


def test_opening_each_tree_in_turn_leaves_a_fit_all_of_them(restart):
    space = restart()
    space.runs.start = lambda run: None
    apply(space, changes.keep_tree_file, tree_of("((Gentoo male,Chinstrap male)big,Adelie male);"), "size")
    first = space.start_run(apply(space, changes.choose_fit, also=("data sex", "kept size"))).estimator
    for change, key in (
        (changes.use_data_tree, "data sex"),
        (changes.use_kept_tree, "size"),
        (changes.use_data_tree, "data The data's tree"),
    ):
        model = space.start_run(apply(space, change, key)).estimator
        assert sorted(model.structure.membership.sum(axis=0)) == sorted(first.structure.membership.sum(axis=0))
    assert model.hierarchy == first.hierarchy


@pytest.mark.parametrize("turns_before_the_edit", range(4))
def test_a_fit_gets_each_grouping_once_whenever_a_second_parent_is_drawn(restart, turns_before_the_edit):
    space, columns = restart(), ("genotype", "drug", "cage")
    space.runs.start = lambda run: None
    apply(space, changes.upload, "mice.csv", raw(mice().drop(columns="label")))
    apply(space, changes.choose_columns, kind="crossed", levels=columns)

    def received():
        model = space.start_run(space.inputs).estimator
        trees = (model.hierarchy, *model.also)
        return sorted(tree.labels[0].removesuffix(", edited") for tree in trees), sum(len(t.links) for t in trees)

    turns = ["data drug", "data cage", "data genotype"]
    for key in turns[:turns_before_the_edit]:
        apply(space, changes.use_data_tree, key)
    tree = space.inputs.tree
    apply(space, changes.edit_tree, replace(tree, links=((tree.leaf_nodes[0], tree.inner_nodes[-1]),)))
    edited = tree.labels[0]
    assert received() == (sorted(columns), 1)
    for column in sorted(set(columns) - {edited}):
        apply(space, changes.use_data_tree, f"data {column}")
        assert received() == (sorted(columns), 1)
    apply(space, changes.use_data_tree, f"data {edited}")
    assert received() == (sorted(columns), 0)
    apply(space, changes.use_kept_tree, f"{edited}, edited")
    assert received() == (sorted(columns), 1)


def test_a_learnt_further_tree_is_judged_on_held_out_rows_alone(restart):
    space = restart()
    apply(
        space,
        changes.edit_tree,
        tree_of("((Adelie male,Gentoo female)x,Adelie female,Gentoo male,Chinstrap male,Chinstrap female);"),
        True,
    )
    apply(space, changes.keep_tree, "learnt")
    apply(space, changes.use_example, "penguins")
    assert comparing.verdict_plan(space.inputs).study.protocol == "repeated"
    assert comparing.verdict_plan(apply(space, changes.choose_fit, also=("kept learnt",))).study.protocol == "unseen"


@pytest.mark.slow
def test_the_verdict_says_which_further_tree_adds_something(tmp_path):
    (path := tmp_path / "mice.csv").write_bytes(raw(mice(900).drop(columns="label")))
    data = read_dataset(path, crossed=["genotype", "drug", "cage"])
    found = compare(data, train_size=60, splits=4, random_state=0)
    agreement, alone, together, genotype, drug, cage = found.explanation.split("\n")
    assert "the tree “genotype”" in agreement and "tree “genotype” alone" in alone
    assert together.startswith("The whole set of trees helps")
    assert "“genotype” adds something" in genotype
    assert "“drug” adds something" in drug and "“cage”" in cage and "adds something" not in cage
    means = found.tables["Mean held-out scores"].set_index("model")["log-probability"]
    gains = found.tables["Paired differences, with 95% intervals"].query("measure == 'log-probability'")
    assert means["All trees shuffled"] < means["All trees together"] - 0.1
    expected = means["All trees together"] - means["All but “drug”"]
    assert gains.set_index("difference")["mean"]["with − without “drug”"] == pytest.approx(expected, abs=1e-4)


def test_the_commands_take_further_trees(tmp_path, capsys):
    frame = mice().drop(columns="cage")
    (tmp_path / "mice.csv").write_bytes(raw(frame))
    (tmp_path / "dosed.nwk").write_text("((WILD-low,ko-low,het-low)low,(wild-high,ko-high)high);")
    flags = [str(tmp_path / "mice.csv"), "--label", "label", "--crossed", "genotype,drug", "--json"]
    flags += ["--also", str(tmp_path / "dosed.nwk")]
    assert main(["fit", *flags, "--sampler", "quick", "--out", str(out := tmp_path / "run.hierviz")]) == 0
    shares = {own["tree"]: own["mean"] for own in json.loads(capsys.readouterr().out)["relevance"]}
    assert list(shares) == ["genotype", "drug", "dosed"]
    assert list(shares.values()) == pytest.approx(load_run(out).model.relevance_)
    assert main(["check", *flags]) == 0
    drug, dosed = json.loads(capsys.readouterr().out)["also"]
    assert (drug["name"], dosed["name"]) == ("drug", "dosed") and drug["score"] > 0


def test_the_script_the_predictions_and_the_report_hold_every_tree(tmp_path, capsys):
    run = finished("cormnl", blobs(DIAMOND), also=[tree_of("((a,d)x,(b,e)y)<i>;")])
    zipfile.ZipFile(io.BytesIO(script_bundle(run))).extractall(tmp_path)
    model = runpy.run_path(str(tmp_path / "repeat.py"))["model"]
    np.testing.assert_allclose(model.relevance_, run.model.relevance_)
    found = predict_table(read_new_rows(csv_of(run.data), run))
    np.testing.assert_allclose(found[["p(<i>: x)", "p(<i>: y)", "p(<i>: left out)"]].sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(found["p(right)"], found[[f"p({name})" for name in "bcde"]].sum(axis=1), atol=1e-5)
    np.testing.assert_allclose(found["p(odd)"], found["p(a)"] + found["p(f)"], atol=1e-5)
    report = run_report(run)
    assert "both is also in right" in report and "Relevance of each tree" in report and "“<i>”" not in report


def test_a_stored_run_with_several_trees_and_parents_predicts_as_it_did():
    model, known = (
        load_run(STORED / "v2" / "several.hierviz").model,
        json.loads((STORED / "v2" / "several.json").read_text()),
    )
    assert model.hierarchy == DIAMOND and [tree.labels[0] for tree in model.also] == ["across"]
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame(known["X"])), known["probabilities"], atol=1e-6)


def test_the_gene_ontology_slim_survives_a_fit_export_and_a_restart(public, restart):
    tree = read_hierarchy(public / "trees" / "goslim_generic.obo")
    assert (len(tree.leaves), len({node for node, _ in tree.links})) == (130, 2)
    data, space = simulate(CorMNL(tree), 600, 3, 0), restart()
    apply(space, changes.upload, "terms.csv", csv_of(data))
    apply(space, changes.use_tree_file, tree_of(nodes.write(tree)), "slim.json", "")
    run = space.start_run(apply(space, changes.set_fit_value, *QUICK))
    space.runner.wait(run)
    assert run.snapshot.held_out.mean_log_probability > run.snapshot.guess.mean_log_probability

    space = restart()
    assert space.inputs.tree == tree and space.inputs.changed_since(run) == []
    for again in (space.runs.open(run.id), read_run(run_bytes(run))):
        assert again.estimator.hierarchy == tree
        np.testing.assert_array_equal(again.model.predict_proba(data.X), run.model.predict_proba(data.X))
