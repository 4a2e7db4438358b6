"""The check on the Hierarchy page, and rival trees."""

import re

import pytest
from playwright.sync_api import expect

from hierviz.data.trees.edits import same_groups
from hierviz.data.trees.formats import newick
from hierviz.jobs.comparisons.file import read_comparison
from tests.helpers import csv_of, grouped_rows, tree_of, until

SMALL = tree_of("((a,b,c,d,e)g0,(f,g,h,i,j)g1,(k,l,m,n,o)g2)root;")


def with_rows_and_tree(visitor, folder):
    data = grouped_rows(800)
    (folder / "rows.csv").write_bytes(csv_of(data.take(data.y.index[data.y.isin(SMALL.leaves)])))
    (folder / "tree.nwk").write_text(newick.write(SMALL))
    visitor.open("data").tab("Upload").upload(folder / "rows.csv")
    return visitor.switch("Hierarchy").upload(folder / "tree.nwk").sees("The data agree with the tree")


def score(visitor):
    return float(visitor.page.locator(".figure b").inner_text().replace("−", "-"))


def has_badge(visitor, name, words):
    expect(visitor.node(name).locator(".badge")).to_have_text(re.compile(words))


def tree_in_use(visitor):
    return tree_of(visitor.download("Newick").read_text())


@pytest.mark.slow
def test_a_misplaced_class_is_marked_and_advice_is_applied_and_undone(visitor, tmp_path):
    with_rows_and_tree(visitor, tmp_path).sees("No change has strong evidence")
    has_badge(visitor, "g0", "✓")
    right = score(visitor)
    visitor.drag(visitor.centre(visitor.node("b")), visitor.centre(visitor.node("g2")))
    has_badge(visitor, "b", "→ g0")
    assert score(visitor) < right - 3
    expect(visitor.node("g0").locator(".fit")).to_have_text(re.compile(r"\+"))
    expect(visitor.node("g2").locator(".fit")).to_have_text("here")

    visitor.sees("Move “b” to “g0”").page.get_by_role("button", name="Apply", exact=True).dblclick()
    visitor.sees("No change has strong evidence").settle()
    assert score(visitor) == right and same_groups(tree_in_use(visitor), SMALL)
    visitor.page.locator(".st-key-advice").get_by_role("button", name="Undo").click()
    has_badge(visitor, "b", "→ g0")
    tree = tree_in_use(visitor.open("hierarchy").sees("so the score and the marks flatter it"))
    assert tree.names[tree.parents[tree.index["b"]]] == "g2"


def test_a_suggestion_is_offered_and_its_download_stays_learnt(visitor, tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_of(grouped_rows(100, groups=0.3, classes=0.3)))
    (tmp_path / "across.nwk").write_text("((a,f,k,p),(b,g,l,q),(c,h,m,r),(d,i,n,s),(e,j,o,t));")
    visitor.open("data").tab("Upload").upload(tmp_path / "rows.csv")
    visitor.switch("Hierarchy").upload(tmp_path / "across.nwk").sees("No agreement is shown")
    visitor.press("Suggest one").sees("This tree has learnt from the data").does_not_see("Suggest one")
    visitor.upload(visitor.download("Newick")).settle().sees("suggests a tree again in every split")


@pytest.mark.slow
def test_a_tree_drawn_blind_competes_with_a_kept_one_on_all_rows(visitor, tmp_path):
    with_rows_and_tree(visitor, tmp_path).page.get_by_role("tab", name="My trees").click()
    visitor.press("Keep").page.get_by_text("Check", exact=True).click()
    visitor.sees("The check is off").settle()
    for name, group in (("b", "g2"), ("g", "g0"), ("k", "g1")):
        visitor.drag(visitor.centre(visitor.node(name)), visitor.centre(visitor.node(group)))
        visitor.settle()
    assert visitor.page.locator(".badge").count() == 0
    visitor.switch("Compare").pick("Against", "Tree 1").enter("Training rows", 100).set(Splits=6)
    visitor.press("Does my tree help?").sees("Finished in").sees("“Tree 1” predicts best")
    [path] = until(lambda: list(visitor.folder.glob("comparison-*.hierviz")))
    study = read_comparison(path).study
    assert (study.protocol, study.arms[3].tree) == ("repeated", SMALL) and not same_groups(study.arms[1].tree, SMALL)
    assert "Advised changes" in visitor.download("Report").read_text()
    visitor.switch("Hierarchy").page.get_by_role("tab", name="My trees").click()
    visitor.page.get_by_role("tabpanel").get_by_role("button", name="Delete").click()
    visitor.sees("Deleted the kept tree").switch("Compare").sees("not made with the rival trees now in use")
