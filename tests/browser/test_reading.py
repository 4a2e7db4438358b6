"""Correcting how a tree, a table or rows to predict are read."""

import pandas as pd
import pytest

from tests.helpers import FAULTS, blobs


def test_a_trees_columns_can_be_given_other_roles_and_pasted_text_has_notices(visitor):
    page = visitor.open("hierarchy").upload(FAULTS / "levels_with_ids.csv").sees("One column a level").page
    visitor.press("Columns and more")
    for position, role in ((1, "path"), (2, "level"), (1, "unused")):
        page.get_by_role("combobox", name="Role").nth(position).click()
        page.get_by_role("option", name=role, exact=True).click()
        visitor.settle()
    visitor.node("X:04").wait_for()
    assert [name for _, name in visitor.drawn()] == ["root", "birds", "X:01", "X:02", "fish", "X:03", "X:04"]

    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Outline").click()
    page.get_by_role("textbox", name="One node a line").fill((FAULTS / "levels_with_counts.csv").read_text())
    visitor.press("Use this tree").sees("Not used: “Samples”")


@pytest.mark.slow
def test_far_off_cells_categories_and_rows_to_predict(visitor, tmp_path):
    data = blobs()
    table = data.X.assign(site=data.X.index % 3, label=data.y)
    table.loc[3, "f0"] = 9999
    table.to_csv(tmp_path / "t.csv", index=False)
    table.drop(columns="f1").to_csv(tmp_path / "new.csv", index=False)
    visitor.open("data").upload(tmp_path / "t.csv").sees("9999 in row 5")
    visitor.choose("Cells far from the rest", "Read as empty cells").take("site", to_be="category")
    X = visitor.switch("Fit").fit().data.X
    assert X["f0"].isna().sum() == 1 and list(X["site"].cat.categories) == ["0", "1", "2"]

    visitor.switch("Runs").upload(tmp_path / "new.csv", "Rows to predict").sees("lacks the column “f1”")
    visitor.page.get_by_text("Go on without missing columns").click()
    visitor.sees("wholly empty").sees("Far outside the training range: 1 row").settle()
    assert len(pd.read_csv(visitor.download("Download predictions"))) == 120
