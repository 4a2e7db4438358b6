"""Text and curved boundaries in the app, and the results that an analyst takes away."""

import numpy as np
import pandas as pd
import pytest

from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.formats import newick
from hierviz.features.words import Words
from hierviz.jobs.comparisons.file import read_comparison
from tests.helpers import columns_of, csv_of, rings, until


def quick_fit(visitor):
    visitor.press("Settings").choose("Sampler", "Quick fit (approximate)").page.keyboard.press("Escape")
    return visitor.fit()


def predicted(visitor, path):
    visitor.switch("Runs").upload(path, "Rows to predict").sees("labelled rows")
    return pd.read_csv(visitor.download("Download predictions"))


@pytest.mark.slow
def test_uploaded_text_is_fitted_as_words_and_its_mistakes_open(visitor, tmp_path):
    data = EXAMPLES["helpdesk"].load()
    (tmp_path / "rows.csv").write_bytes(b"Requests\n\n" + csv_of(data))
    (tmp_path / "tree.nwk").write_text(newick.write(data.hierarchy))
    visitor.open("data").upload(tmp_path / "rows.csv").sees("“request” is read as text")
    run = quick_fit(visitor.switch("Hierarchy").upload(tmp_path / "tree.nwk").sees("9 classes").switch("Fit"))
    assert columns_of(run.fitted.encoder, Words) == ["request"] and run.data.hierarchy == data.hierarchy

    def opens_a_cell():
        """The charts above may still be taking their places, and a click then misses."""
        cell = visitor.settle().chart("fit-confusion").locator(".textpoint").first
        visitor.page.mouse.move(*visitor.centre(cell))
        visitor.page.mouse.click(*visitor.centre(cell), delay=100)
        return visitor.settle().page.get_by_text("Rows of “refund” that were taken for").count()

    until(opens_a_cell, 60)
    mistakes = pd.read_csv(visitor.tab("Mistakes").download("as CSV"))
    assert list(mistakes["request"]) == list(data.X["request"][mistakes["line in the file"] - 4])
    assert len(mistakes) == round(run.snapshot.held_out.error_rate * 40)
    assert list(predicted(visitor, tmp_path / "rows.csv")["predicted class"]) == list(run.model.predict(data.X))


@pytest.mark.slow
def test_fit_says_when_curved_would_score_better_and_how_the_baselines_do(visitor, tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_of(rings(400)))
    straight = quick_fit(visitor.open("data").upload(tmp_path / "rows.csv").sees("400 rows").switch("Fit"))
    visitor.sees("Curved boundaries would score better").press("Fit with curved boundaries")
    visitor.sees("with curved boundaries on").sees("Finished in").does_not_see("would score better")
    visitor.tab("Baselines").press("Fit the baselines").open("fit").tab("Baselines")
    curved = until(lambda: next((run for run in visitor.runs() if len(run.rivals) == 4), None))
    assert (
        curved.fitted.plan.is_curved and curved.snapshot.held_out.error_rate < straight.snapshot.held_out.error_rate / 2
    )
    visitor.does_not_see("Fitting: ").settle()  # the progress bar has gone
    assert len(pd.read_csv(visitor.download("as CSV"))) == 6


@pytest.mark.slow
def test_the_playground_fits_rings_only_when_curved(visitor):
    def share():
        visitor.sees("· R-hat").settle()
        return int(visitor.page.locator(".bar[data-model=cormnl] strong").inner_text().removesuffix("%"))

    visitor.open("?v=2&world=rings&rows=200")
    straight = share()
    visitor.page.get_by_text("Curved", exact=True).click()
    visitor.sees("needs straight boundaries")
    assert share() > straight + 10 and not visitor.scrolls() and "is_curved=yes" in visitor.page.url
    visitor.tab("Prior and posterior").sees("finds plausible")


@pytest.mark.slow
def test_clinc150_from_upload_to_predictions(visitor, public, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.browser.driver.PATIENCE", 900_000)
    folder = public / "data" / "clinc150"
    visitor.open("data").upload(folder / "data.csv").sees("“text” is read as text")
    visitor.take("split", to_be="split").press("Leave out the columns that give the label away")
    visitor.sees("1 feature").switch("Hierarchy").upload(folder / "tree.nwk").sees("The data agree with the tree")
    visitor.switch("Compare").set(Splits=2).press("Does my tree help?").sees("Finished in")
    report = read_comparison(next(visitor.folder.glob("comparison-*"))).report
    visitor.sees(report.headline.splitlines()[1])
    run = quick_fit(visitor.switch("Fit"))
    assert (len(run.split.train), run.data.text_columns) == (
        15_000,
        ["text"],
    ) and run.snapshot.held_out.error_rate < 0.12
    new = pd.DataFrame({"text": ["will it rain tomorrow", "how much money is in my savings", ""]})
    new.assign(label=["weather", "balance", None]).to_csv(tmp_path / "new.csv", index=False)
    assert list(predicted(visitor, tmp_path / "new.csv")["predicted class"][:2]) == ["weather", "balance"]
    page = visitor.tab("Take it away").sees("holds their words").download("Report").read_text()
    assert f"{np.round(run.snapshot.held_out.mean_log_probability, 3)}" in page and "What drives each split" in page
