"""Nodes with several parents: reading, writing and editing them."""

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierviz import Hierarchy, InputError
from hierviz.analysis.checking.moves import Move, mend
from hierviz.base import limits
from hierviz.data.trees import edits
from hierviz.data.trees.formats import newick, nodes, outline
from hierviz.data.trees.lists import from_lists, to_lists
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.results.exports.trees import lost_in_writing
from tests.helpers import DIAMOND, FIGURE_2, tree_of

GRAPHS = st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=3), min_size=3, max_size=12).map(
    lambda parents: nx.DiGraph(
        [(f"n{p % n}", f"n{n}") for n, own in enumerate(parents, 1) for p in own] + [("n0", "x"), ("n0", "y")]
    )
)


def groups(tree):
    named = zip(tree.all_names, tree.members, tree.drawing.below(), strict=True)
    return {name: "".join(sorted(tree.leaves[leaf] for leaf in own)) for name, own, below in named if below}


def test_a_node_is_drawn_under_its_first_parent_and_a_group_of_links_is_no_class():
    assert newick.write(DIAMOND) == "(((a,(b,c)both)left,(d,e)right)top,f)root;\n"
    assert groups(DIAMOND) == {
        "root": "abcdef",
        "top": "abcde",
        "left": "abc",
        "both": "bc",
        "right": "bcde",
        "odd": "af",
    }


@given(GRAPHS)
def test_any_graph_keeps_its_classes_and_survives_every_whole_format(graph):
    tree = Hierarchy.from_networkx(graph)
    classes = {node for node in graph if not graph.succ[node]}
    assert set(tree.leaves) == classes
    assert groups(tree) == {
        node: "".join(sorted(nx.descendants(graph, node) & classes)) for node in graph if graph.succ[node]
    }
    assert set(tree.to_networkx().edges) == set(graph.edges)
    pairs = "parent,child\n" + "".join(f"{parent},{child}\n" for parent, child in graph.edges)
    assert groups(tree_of(pairs)) == groups(tree)
    assert tree == tree_of(nodes.write(tree)) == from_lists(to_lists(tree))
    assert tree == Hierarchy.from_networkx(tree.to_networkx()) == edits.with_links_of(tree.drawn, tree)


def test_json_keeps_links_to_groups_that_have_no_name_of_their_own():
    plain = tree_of("((a,b),((c,d)x,e)y,((f,g)x,h)z);")
    tree = Hierarchy(plain.labels, plain.parents, ((plain.index["h"], 1), (plain.index["a"], plain.index["y/x"])))
    assert tree_of(nodes.write(tree)) == tree


def test_a_table_warns_of_several_parents_and_an_ontology_only_tells():
    terms = {"a": "g", "b": "gh", "c": "h", "g": "r", "h": "r"}
    obo = "".join(f"[Term]\nid: {t}\n" + "".join(f"is_a: {p} ! why\n" for p in own) for t, own in terms.items())
    assert "1 of “part_of”" in parse_hierarchy(obo + "relationship: part_of g\n").notices[0]
    pairs = "".join(f"{parent},{term}\n" for term, own in terms.items() for parent in own)
    padded = "format-version: 1.2\n" + obo.replace("\n", " \t\n ")
    for text, kind in ((obo, "info"), (padded, "info"), ("parent,child\n" + pairs, "warning")):
        reading = parse_hierarchy(text)
        assert groups(reading.hierarchy) == {"r": "abc", "g": "ab", "h": "bc"}
        assert [notice.kind for notice in reading.notices if "several parents: “b”" in notice] == [kind]


def test_formats_that_hold_one_parent_say_what_they_lose():
    assert "3 links" in lost_in_writing(DIAMOND, "newick") and "“odd”" in lost_in_writing(DIAMOND, "outline")
    assert lost_in_writing(DIAMOND, "json") == lost_in_writing(FIGURE_2, "newick") == ""


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Hierarchy(FIGURE_2.labels, FIGURE_2.parents, ((1, 4), (4, 1))), "cycle"),
        (lambda: Hierarchy(FIGURE_2.labels, FIGURE_2.parents, ((1, 99),)), "two nodes"),
        (lambda: Hierarchy.from_networkx(nx.cycle_graph(3, nx.DiGraph)), "cycle"),
        (lambda: Hierarchy.from_networkx(nx.path_graph(3)), "DiGraph"),
        (lambda: Hierarchy.from_networkx(DIAMOND.to_networkx().reverse()), "wrong way round"),
        (lambda: tree_of('{"name": "r", "children": [{"name": "a", "also_in": ["g"]}, {"name": "b"}]}'), "no node"),
        (lambda: from_lists(to_lists(DIAMOND) | {"links": [[1, "2"]]}), "damaged"),
    ],
)
def test_a_refusal_names_the_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_too_many_memberships_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MEMBERSHIPS", 10)
    with pytest.raises(InputError, match="limit"):
        Hierarchy(*DIAMOND.drawing[:3])


def test_edits_keep_the_links():
    before, index = groups(DIAMOND), DIAMOND.index
    assert groups(edits.with_classes(DIAMOND, ["g"])) == before | {"root": "abcdefg"}
    assert groups(edits.with_label(DIAMOND, index["f"], "z"))["odd"] == "az"
    moved = mend(DIAMOND, [Move("move", (index["d"], index["e"]), index["left"], 5.0)]).tree
    assert groups(moved) == before | {"left": "abcde", "right": "bc"}
    for was, now in (("  f\n", "  g\n"), ("right", "east")):
        typed = edits.with_links_of(tree_of(outline.write(DIAMOND).replace(was, now)), DIAMOND)
        assert typed == edits.with_label(DIAMOND, index[was.strip()], now.strip())
    typed = edits.with_links_of(tree_of(outline.write(DIAMOND).replace("right", "east") + "  g\n"), DIAMOND)
    assert groups(typed).keys() == before.keys() - {"right"} | {"east"} and groups(typed)["east"] == "bcde"
    assert not edits.same_groups(DIAMOND, DIAMOND.drawn) and edits.stamp(DIAMOND) != edits.stamp(DIAMOND.drawn)


def test_a_move_that_would_close_a_cycle_drops_the_link():
    moved = mend(DIAMOND, [Move("move", (DIAMOND.index["right"],), DIAMOND.index["both"], 5.0)]).tree
    assert groups(moved)["right"] == "de" and groups(moved)["odd"] == "af"
