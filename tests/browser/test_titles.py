"""A classification with codes and titles, and rows that stay with their classes."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz import read_hierarchy
from tests.helpers import FAULTS


def test_a_title_is_shown_found_and_edited_beside_its_code(visitor, tmp_path):
    rows = [
        "code,title,description",
        "1,Wood,Of trees.",
        "11,Joiner,Joins.",
        "12,<b>Cooper</b>,",
        "2,Metal,",
        "21,Smith,",
    ]
    (tmp_path / "codes.csv").write_text("\n".join(rows))
    page = visitor.open("hierarchy").upload(tmp_path / "codes.csv").sees("was read as: Codes").page
    assert [name for _, name in visitor.drawn()] == ["root", "Wood", "Joiner", "<b>Cooper</b>", "Metal", "Smith"]
    expect(visitor.node("Joiner (11)").locator(".code")).to_have_text("11")
    for query in ("smi", "21"):
        page.get_by_role("searchbox").fill(query)
        expect(page.locator(".node.match")).to_have_attribute("aria-label", "Smith (21)")

    visitor.node("Joiner (11)").click()
    for key in ("t", *"Fitter", "Enter", "F2", *"19", "Enter", "Delete", "Control+z"):  # with no pause
        page.keyboard.press(key)
    visitor.node("Wood (1)").click()
    visitor.tool("Delete").settle().tool("Undo").settle()
    for form in ("JSON", "CSV"):
        saved = read_hierarchy(visitor.open("hierarchy").download(form))
        assert (saved.titles["19"], saved.descriptions) == ("Fitter", {"1": "Of trees.", "19": "Joins."})
    visitor.sees("Newick loses the titles and the descriptions")


def test_a_deleted_class_leaves_its_rows_in_the_tray_and_undo_brings_them_back(visitor):
    page = visitor.open("data").upload(FAULTS / "two_others.csv").take("Family", "Species", to_be="level").page
    visitor.switch("Hierarchy").node("Other").last.click()
    visitor.tool("Delete").settle()
    expect(page.locator(".chip")).to_have_text("Fish/Other")
    expect(visitor.node("Other")).to_contain_text("30 rows")
    visitor.node("Birds").click()
    page.keyboard.press("F2")
    page.keyboard.type("Aves\n")
    visitor.settle().tool("Undo").tool("Undo").settle()
    expect(visitor.node("Fish")).to_contain_text("90 rows")
    visitor.switch("Data").sees("All 6 labels match")


def test_one_click_matches_all_the_tips_and_an_unnamed_clade_has_a_stand_in(visitor, tmp_path):
    (tmp_path / "tips.nwk").write_text((FAULTS / "tips.nwk").read_text().replace(")Alba_ott120", ",Alba_rara_ott9)"))
    visitor.open("hierarchy").upload(tmp_path / "tips.nwk")
    assert visitor.drawn()[1][1].startswith("Alba_prima")
    visitor.switch("Data").upload(FAULTS / "species.csv").press("Match all 4").sees("All 4 labels match")
    visitor.press("Drop 1 class without rows").does_not_see("Classes with no rows")


@pytest.mark.slow
def test_titles_reach_the_charts_the_tables_and_the_predictions(visitor):
    visitor.open("hierarchy").upload(FAULTS / "level_code_title.csv")
    visitor.switch("Data").upload(FAULTS / "level_code_title_data.csv").sees("labels match the tree")
    run = visitor.switch("Fit").fit()
    assert run.fitted.hierarchy.titles["111"] == "Joiner"
    expect(visitor.chart("fit-shrinkage")).to_contain_text("Wood trades")
    visitor.switch("Runs").upload(FAULTS / "level_code_title_data.csv", "Rows to predict").sees("Scored on")
    table = pd.read_csv(visitor.download("Download predictions"), dtype=str)
    assert table["predicted title"].tolist() == table["predicted class"].map(run.fitted.hierarchy.titles).tolist()
    assert "Joiner" in visitor.tab("Take it away").download("Report").read_text(encoding="utf-8")
