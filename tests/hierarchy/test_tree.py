import numpy as np
import pytest

from hierviz import InputError
from hierviz.base.folders import APP_FOLDER
from hierviz.data.trees.edits import shuffled
from hierviz.data.trees.lists import from_lists
from hierviz.data.trees.samples import SAMPLES, sample_tree
from tests.helpers import RAGGED, tree_of


def test_a_node_goes_by_its_name_or_else_by_its_path():
    tree = tree_of("((owl,other)birds,(cat,other)mammals);")
    assert tree.names == ("root", "birds", "owl", "birds/other", "mammals", "cat", "mammals/other")


def test_an_unnamed_group_has_the_same_name_in_any_order():
    assert set(tree_of("(((1,2),(3,4,5)),8);").names) == set(tree_of("(8,((5,3,4),(2,1)));").names)


def test_names_stay_unique_when_a_label_spells_a_path():
    tree = tree_of("((other,x)birds,(other,y)fish,birds/other,root);")
    assert len(set(tree.names)) == len(tree)
    assert "root" in tree.leaves


def test_a_collapsed_chain_goes_by_its_lowest_node():
    collapsed = tree_of("((((a,b)low)middle)high,(c)alone)root;").collapsed
    assert collapsed.names == ("root", "low", "a", "b", "c")


def test_levels_and_distances_on_a_ragged_tree():
    assert [RAGGED.names[node] for node in RAGGED.level(2)] == ["two", "three", "only", "g", "h"]
    assert [RAGGED.distance(RAGGED.index["a"], RAGGED.index[other]) for other in "abcg"] == [0, 2, 4, 5]


def test_shuffling_keeps_the_shape_and_the_classes():
    other = shuffled(RAGGED, np.random.default_rng(0))
    assert other.parents == RAGGED.parents
    assert sorted(other.leaves) == sorted(RAGGED.leaves) != list(other.leaves)


@pytest.mark.parametrize(
    "lists", [None, {"labels": ["a", "b"], "parents": [1, 0]}, {"labels": [1, 2], "parents": [-1, 0]}]
)
def test_damaged_lists_are_refused(lists):
    with pytest.raises(InputError):
        from_lists(lists)


def test_every_sample_tree_is_listed_and_reads():
    assert set(SAMPLES) == {path.name for path in (APP_FOLDER / "sample_trees").iterdir()}
    assert [len(sample_tree(name).leaves) for name in SAMPLES] == [4, 8, 10, 20, 6, 6, 10, 11, 9, 11, 9]
