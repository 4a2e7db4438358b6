"""The Fit page after a fit: the map, what-ifs, and reviewing rows."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz import what_if
from hierviz.data.trees.formats import newick
from hierviz.jobs.comparisons.file import read_comparison
from tests.helpers import FOUR_BY_FIVE, grouped_rows, until

DATA = grouped_rows(360, groups=1.5, classes=1.0, n_features=6)
FRAME = DATA.X.round(4).assign(label=DATA.y.where(DATA.y.index < 300))


def fitted(visitor, folder):
    FRAME.to_csv(folder / "rows.csv", index=False)
    (folder / "tree.nwk").write_text(newick.write(FOUR_BY_FIVE))
    visitor.open("data").tab("Upload").upload(folder / "rows.csv").sees("left to be classified: 60 rows")
    visitor.switch("Hierarchy").upload(folder / "tree.nwk").switch("Fit")
    visitor.press("Settings").choose("Sampler", "Quick fit (approximate)").page.keyboard.press("Escape")
    return visitor.fit()


def sides(run):
    return [dict(zip(run.data.lines[rows].tolist(), run.data.y.iloc[rows], strict=True)) for rows in run.split]


def tile(visitor, label):
    return visitor.page.locator(".tile", has=visitor.page.get_by_text(label, exact=True)).locator("b").last


@pytest.mark.slow
def test_rows_are_reviewed_and_each_fit_gets_the_labels_of_its_time(arrive, own_app, tmp_path):
    visitor = arrive(own_app)
    first, page = fitted(visitor, tmp_path), visitor.page
    train, test = sides(first)
    visitor.tab("Rows").enter("Accuracy needed", 99).sees("99% right cannot be had")
    visitor.enter("Accuracy needed", 50).sees("At 50% right")
    chances = pd.DataFrame(first.model.predict_proba(FRAME[300:]), FRAME.index[300:] + 2, first.model.classes_)
    lines = list(chances.max(axis=1).sort_values().index[:4])
    visitor.enter("Accuracy needed", 99)
    expect(page.locator(".row .line").first).to_have_text(str(lines[0]))

    page.locator(".row .cells").first.click()
    place = page.locator(".rows").bounding_box()
    page.keyboard.press("Enter")
    visitor.sees("Reviewed: 1").settle()
    assert page.locator(".rows").bounding_box() == pytest.approx(place, abs=2)
    for key in ("2", "g", "/", "t", "Enter"):  # with no pause for an answer
        page.keyboard.press(key)
    group = FOUR_BY_FIVE.names[FOUR_BY_FIVE.parents[FOUR_BY_FIVE.index[chances.loc[lines[2]].idxmax()]]]
    names = [chances.loc[lines[0]].idxmax(), chances.loc[lines[1]].nlargest(2).index[1], group, "t"]
    reviews = dict(zip(lines, names, strict=True))
    visitor.sees("Reviewed: 4")

    own_app.kill()
    own_app.start()
    assert sides(visitor.open("fit").sees("from before your latest reviews").fit()) == [train | reviews, test]
    del reviews[lines[3]]
    assert sides(visitor.undo().sees("Undone: Labelled line").fit()) == [train | reviews, test]
    table = pd.read_csv(visitor.tab("Rows").sees("Reviewed: 3").download("Table with your labels"))
    assert dict(zip(table.dropna().index + 2, table["label"].dropna(), strict=True)) == train | test | reviews
    assert list(pd.read_csv(visitor.download("Classified rows"))["status"]).count("reviewed") == 3
    assert pd.read_csv(visitor.download("All rows"))["class"].count() == 303
    visitor.enter("Accuracy needed", 50).sees("of 57 rows")


@pytest.mark.slow
def test_the_map_leads_the_pictures_and_a_what_if_has_pythons_numbers(visitor, tmp_path):
    run, page = fitted(visitor, tmp_path), visitor.page
    expect(tile(visitor, "Right")).to_have_text(f"{1 - run.snapshot.held_out.error_rate:.1%}")
    expect(tile(visitor, "The tree added")).to_contain_text("points")
    page.mouse.click(*visitor.centre(visitor.chart("fit-map").get_by_text("g2", exact=True).first))
    for title in ("Pooling in", "Decision regions in", "Held-out confusion in", "Held-out rows of"):
        visitor.sees(f"{title} “g2”")
    visitor.tab("Check").sees("bear each group out")

    def shows(**change):
        score = f"{what_if(run, **change).log_probability:.3f}".replace("-", "−")
        expect(tile(visitor, "Score on folds")).to_have_text(score)

    visitor.tab("What if")
    shows()
    page.get_by_role("slider", name="τ").press("Home")
    shows(tau={"g2": 0.03})
    visitor.sees("as fitted").choose("Move a class", "b").choose("To the group", "g3")
    shows(tau={"g2": 0.03}, moves={"b": "g3"})

    visitor.press("Send to Compare").sees("What if: τ × 0.03")
    [path] = until(lambda: list(visitor.folder.glob("comparison-*.hierviz")))
    assert read_comparison(path).study.protocol == "unseen"
    visitor.press("Stop and keep").switch("Fit").press("Keep as a run").sees("What-if: τ × 0.03").does_not_see("Stale")
    kept = until(lambda: visitor.runs()[1:])[0]
    tree = kept.estimator.hierarchy
    assert tree.names[tree.parents[tree.index["b"]]] == "g3" and kept.provenance["learnt_tree"]
