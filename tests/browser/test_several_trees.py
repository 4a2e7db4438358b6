import re

import pytest

from hierviz import read_hierarchy


def links_of(tree):
    return {(tree.all_names[node], tree.all_names[parent]) for node, parent in tree.links}


def link(visitor, node, group):
    visitor.page.keyboard.down("Alt")
    visitor.drag(visitor.centre(visitor.node(node)), visitor.centre(visitor.node(group)))
    visitor.page.keyboard.up("Alt")


@pytest.mark.slow
def test_drawing_second_parents_then_fitting_two_trees_and_reading_their_relevance(visitor):
    page = visitor.open("hierarchy").sees("✓ supported").page
    link(visitor, "Adelie", "Chinstrap")
    link(visitor, "Chinstrap", "Adelie")  # which would be a cycle
    visitor.node("Gentoo male").click()
    visitor.tool("Also in…")
    page.get_by_role("menuitem", name="A new group…").click()
    page.keyboard.type("heavy\n")
    visitor.node("Adelie male").click()
    visitor.tool("Also in…")
    page.get_by_role("menuitemcheckbox", name="heavy").click()
    with pytest.warns(UserWarning, match="several parents"):
        drawn = read_hierarchy(visitor.settle().sees("Newick loses 3 links").download("JSON"))
    assert links_of(drawn) == {("Adelie", "Chinstrap"), ("Gentoo male", "heavy"), ("Adelie male", "heavy")}
    assert len(drawn.leaves) == 6 and page.locator("path.also").count() > 0

    run = visitor.open("fit").set(Chains=2, Draws_a_chain=100).fit()
    assert run.estimator.hierarchy == drawn and [tree.labels[0] for tree in run.estimator.also] == ["sex"]
    shown = visitor.sees("Relevance of each tree").page.get_by_text("“main tree”: ").inner_text()
    assert [int(share) / 100 for share in re.findall(r"”: (\d+)%", shown)] == pytest.approx(
        run.model.relevance_, abs=0.0051
    )
