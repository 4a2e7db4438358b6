import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.checking import MANY_CLASSES, TREE, World, group_of, misplaced, of_many_classes
from hierviz import Hierarchy, InputError, check_tree, read_dataset, read_hierarchy
from hierviz.analysis.checking.moves import Move, can_come_first, mend
from hierviz.analysis.checking.search import suggest_from_rows
from hierviz.base import limits
from hierviz.cli.main import main
from hierviz.data.trees.edits import same_groups
from hierviz.data.trees.formats import newick
from tests.helpers import B_IS_MISPLACED, FIGURE_2, FOUR_BY_FIVE, RAGGED, blobs, csv_of, grouped_rows, tree_of

DATA = grouped_rows()


def check(tree, data=DATA):
    return check_tree(tree, data.X, data.y, random_state=0)


def test_a_right_tree_is_supported_and_left_alone():
    found = check(FOUR_BY_FIVE)
    assert (found.p_value, found.mended) == (0.001, FOUR_BY_FIVE) and found.moves.empty
    assert list(found.groups.standing) == ["untested", *["supported"] * 4]
    assert list(found.groups.group) == ["root", "g0", "g1", "g2", "g3"]
    assert (found.places.best == found.places.parent).all()


def test_a_misplaced_class_is_sent_home():
    found = check(B_IS_MISPLACED)
    assert found.moves[["node", "to", "kind"]].to_numpy().tolist() == [["b", "g0", "move"]]
    assert same_groups(found.mended, FOUR_BY_FIVE) and check(found.mended).score > found.score + found.moves.evidence[0]
    assert "Move “b” to “g0”" in str(found)


@pytest.mark.parametrize(
    ("tree", "kind", "node"),
    [
        ("((a,b,c,d,e)g0,(f,g,h,i,j)g1,(k,l,m,n,o)g2,p,q,r,s,t);", "form", "p…t (5)"),
        ("((a,b,c,d,e)g0,(f,g,h)g1,(k,l,m,n,o)g2,(p,q,r,s,t,(i,j)pair)g3);", "move", "pair"),
    ],
)
def test_a_missing_group_is_formed_and_a_subtree_moves_whole(tree, kind, node):
    found = check(tree_of(tree))
    assert (found.moves.kind[0], found.moves.node[0]) == (kind, node)
    assert {group_of(found.mended, name) for name in "fghij"} == {"g1"}
    assert len({group_of(found.mended, name) for name in "pqrst"}) == 1


def test_groups_that_do_nothing_are_dissolved_unless_rows_are_labelled_with_them():
    data = grouped_rows(1_500, groups=0, classes=0.5, n_features=40)
    found = check(FOUR_BY_FIVE, data)
    assert set(found.groups.standing[1:]) == {"contradicted"} and found.score < 0
    assert found.mended == Hierarchy.flat(FOUR_BY_FIVE.leaves)
    vague = replace(data, y=data.y.where(data.y.index > 5, "g1"))
    assert "g1" in check(FOUR_BY_FIVE, vague).mended.names


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_stranger_is_moved_out_of_a_real_group_which_is_not_dissolved(public):
    folder = public / "data" / "mice_protein"
    tree = read_hierarchy(folder / "tree.nwk")
    wrong = mend(tree, [Move("move", (tree.index["c-CS-m"],), tree.index["t-SC"], 0.0)]).tree
    found = check(wrong, read_dataset(folder / "data.csv", "label", tree))
    assert found.groups.set_index("group").standing["t-SC"] == "contradicted"
    assert list(found.moves.node) == ["c-CS-m"] and same_groups(found.mended, tree)


def test_a_suggestion_is_offered_when_the_data_disagree_and_nothing_is_advised(command, tmp_path, capsys):
    (tmp_path / "rows.csv").write_bytes(csv_of(grouped_rows(80, groups=0.3, classes=0.3)))
    (tmp_path / "tree.nwk").write_text("((a,f,k,p),(b,g,l,q),(c,h,m,r),(d,i,n,s),(e,j,o,t));")
    assert main(command) == 0
    printed = capsys.readouterr()
    assert "No change has strong evidence" in printed.out and "--suggest" in printed.err
    (tmp_path / "rows.csv").write_bytes(csv_of(DATA))
    (tmp_path / "tree.nwk").write_text(newick.write(FOUR_BY_FIVE))
    assert main(command) == 0 and "--suggest" not in capsys.readouterr().err


def test_idle_groups_within_real_ones_are_not_supported():
    found = check(tree_of("(((a,b)x,(c,d,e)y)g0,((f,g)u,(h,i)v,j)g1,(k,l,m,n,o)g2,(p,q,r,s,t)g3);"))
    standing = found.groups.set_index("group").standing
    assert "supported" not in set(standing[list("xyuv")]) and set(standing[["g2", "g3"]]) == {"supported"}


def test_one_class_under_two_names_cannot_be_told_apart():
    data = grouped_rows(1_500, groups=0, classes=1)
    split = replace(data, y=data.y.mask((data.y == "a") & (data.y.index % 2 == 0), "twin"))
    assert [set(pair) for pair in check(Hierarchy.flat([*FOUR_BY_FIVE.leaves, "twin"]), split).twins] == [{"a", "twin"}]


def test_a_small_tree_says_that_it_cannot_be_tested():
    found = check(FIGURE_2, blobs())
    assert found.least_p_value == pytest.approx(1 / 3, abs=0.05) and "too small to test" in str(found)


def test_a_suggestion_finds_the_groups_and_leaves_an_unseen_class_at_the_root():
    tree = suggest_from_rows(DATA.X, DATA.y, [*FOUR_BY_FIVE.leaves, "u"], 0)
    assert same_groups(tree, tree_of("((a,b,c,d,e),(f,g,h,i,j),(k,l,m,n,o),(p,q,r,s,t),u);"))


@pytest.mark.slow
def test_no_structure_is_seldom_claimed_and_mistakes_are_mostly_mended():
    """A few of the benchmark's data sets. At the rates that it measures, these bounds fail 1 time in 100."""
    null = [check_tree(TREE, *World(0, 1, 100, True).rows(seed), random_state=0) for seed in range(20)]
    assert sum(found.p_value <= 0.05 for found in null) <= 4
    assert sum((found.groups.standing == "supported").any() for found in null) <= 2
    put_back = 0
    for seed in range(10):
        wrong, names = misplaced(TREE, 2, seed)
        mended = check_tree(wrong, *World(1, 0.4, 300).rows(seed), random_state=0).mended
        put_back += sum(group_of(mended, name) == group_of(TREE, name) for name in names)
    assert put_back >= 14


@pytest.mark.parametrize(("name", "agrees"), [("iras_lrs", True), ("imclef07a", True), ("anuran", False)])
def test_real_trees(public, name, agrees):
    folder = public / "data" / name
    data = read_dataset(folder / "data.csv", "label", read_hierarchy(folder / "tree.nwk"))
    rows = data.take(np.random.default_rng(0).permutation(len(data))[:500])
    assert (check(data.hierarchy, rows).p_value <= 0.05) == agrees


@pytest.mark.parametrize("seed", range(25))
def test_any_tree_is_checked_and_keeps_its_classes(seed):
    """Ragged trees with chains, repeated labels and classes without rows, on rows that follow other groups."""
    rng, labels, parents = random.Random(seed), ["root"], [-1]
    for number in range(rng.randrange(8)):
        parents.append(rng.randrange(len(labels)))
        labels.append(rng.choice(["", f"g{number}"]))
    groups = range(len(labels))
    labels += [*(f"c{n}" for n in range(rng.randrange(2, 12))), *["other"] * len(groups)]
    parents += [*(rng.choice(groups) for _ in range(len(labels) - 2 * len(groups))), *groups]
    tree = Hierarchy(tuple(labels), tuple(parents))
    data = grouped_rows(200, seed, classes=0.1, n_features=30)
    y = data.y.map(
        {name: rng.choice(tree.leaves) if n > 1 else tree.leaves[n] for n, name in enumerate("akbcdelmnopq")}
    )
    found = check_tree(tree, data.X[y.notna()], y.dropna(), random_state=0)
    assert set(found.mended.leaves) == set(tree.leaves) and len(found.groups) == len(tree.inner_nodes)
    assert found.least_p_value <= found.p_value <= 1 and np.isfinite(found.score)
    assert found.moves.evidence.is_monotonic_decreasing and (found.moves.evidence > 2).all()


def test_moves_keep_the_names_that_paths_gave_and_drop_emptied_groups():
    tree = tree_of("((owl,other)birds,(other)fish,cod);")
    mended = mend(tree, [Move("move", (tree.index["fish/other"],), tree.index["birds"], 0.0)]).tree
    assert newick.write(mended).strip() == "((owl,birds/other,fish/other)birds,cod)root;"
    assert not can_come_first(RAGGED, Move("move", (1,), 2, 0.0))


@pytest.mark.parametrize(
    ("X", "y", "words"),
    [
        (np.ones((6, 2)), list("aabbcc"), "No feature varies"),
        (np.eye(3), list("aaa"), "at least two classes"),
        (np.eye(3), list("abz"), "“z” is not in the hierarchy"),
        (np.eye(3), list("ab"), "3 rows of features but 2 labels"),
        (np.eye(4), list("abcd"), "more than 3 classes"),
    ],
)
def test_bad_input_is_refused(monkeypatch, X, y, words):
    monkeypatch.setattr(limits, "CHECKED_CLASSES", 3)
    with pytest.raises(InputError, match=words):
        check_tree(FIGURE_2, X, y)


def test_integer_labels_and_an_array_give_the_same_check():
    numbers = {name: number for number, name in enumerate(FOUR_BY_FIVE.leaves)}
    tree = Hierarchy(tuple(str(numbers.get(name, name)) for name in B_IS_MISPLACED.labels), B_IS_MISPLACED.parents)
    found = check_tree(tree, DATA.X.to_numpy(), DATA.y.map(numbers).to_numpy(), random_state=0)
    pd.testing.assert_frame_equal(found.groups, check(B_IS_MISPLACED).groups, atol=0.05)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_bytes(csv_of(DATA))
    (tmp_path / "tree.nwk").write_text(newick.write(B_IS_MISPLACED))
    return ["check", "rows.csv", "--label", "label", "--tree", "tree.nwk"]


@pytest.mark.parametrize("out", ["mended.nwk", "mended.txt", "mended.json"])
def test_the_command_writes_the_mended_tree_and_replaces_its_own(command, capsys, out):
    assert main([*command, "--out", out]) == 0 and "Move “b” to “g0”" in capsys.readouterr().out
    assert main([*command, "--out", out, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["p_value"], printed["rows"], printed["moves"][0]["to"]) == (0.001, 600, "g0")
    assert same_groups(read_hierarchy(out), FOUR_BY_FIVE)


@pytest.mark.parametrize("out", ["tree.nwk", "rows.csv", "notes.txt", "nowhere/mended.nwk"])
def test_the_command_overwrites_nothing_else(command, tmp_path, out):
    (tmp_path / "notes.txt").write_text("To do\n\n- feed the cat\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([*command, "--out", out]) == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_command_sets_trees_against_each_other(command, tmp_path, capsys):
    (tmp_path / "across.nwk").write_text("((A,f,k,p),(B,g,l,q),(c,h,m,r),(d,i,n,s),(e,j,o,t));")
    (tmp_path / "short.nwk").write_text("((a,b),(c,d));")
    compare = ["compare", *command[1:], "--splits", "4", "--train-size", "150", "--json", "--against"]
    assert main([*compare, "across.nwk"]) == 0
    printed = json.loads(capsys.readouterr().out)
    agreement, prediction, ranking = printed["explanation"].split("\n")
    assert agreement.startswith("The data agree") and printed["check"]["moves"][0]["node"] == "b"
    assert prediction.startswith("The tree helps") and printed["verdict"] == "helps"
    assert ranking.startswith("“Your tree” predicts best") and "than “across.nwk”" in ranking
    assert main([*compare, "short.nwk"]) == 2 and "“short.nwk” differs in" in capsys.readouterr().err


@pytest.mark.slow
def test_with_many_classes_structure_is_seldom_claimed_and_a_right_tree_seldom_gets_advice():
    without, right = (of_many_classes(world, range(30)) for world in (World(0, 1, 400), World(1, 0.4, 400)))
    assert without["agree"] <= 15 and without["any supported"] <= 10
    assert right["agree"] == 100 and right["any advice"] <= 10


def test_the_mode_finds_the_groups_of_a_wide_table_of_many_classes():
    world = World(0.3, 0.12, 400, n_features=250)
    assert check_tree(MANY_CLASSES, *world.rows(0, MANY_CLASSES), random_state=0).score > 10
