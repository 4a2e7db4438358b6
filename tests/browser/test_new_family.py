import sys
from pathlib import Path

import pytest

from hierviz.models.catalogue import CATALOGUE
from tests.browser import toy_family
from tests.browser.driver import App


@pytest.mark.slow
def test_a_new_family_runs_through_fit_compare_and_the_playground(arrive, tmp_path, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "means", toy_family.ENTRY)  # to read its stored run here
    app = App(tmp_path, (sys.executable, str(Path(toy_family.__file__))))
    try:
        visitor = arrive(app).open("fit").choose("Model", "Nearest mean").set(Sharpness=2)
        run = visitor.fit()
        assert run.estimator.sharpness == 2 and run.snapshot.held_out.error_rate < run.snapshot.guess.error_rate
        visitor.chart("fit-regions").wait_for()

        visitor.switch("Compare").tab("What if").pick("Models", "Nearest mean").press("Compare").sees("Finished in")
        visitor.page.get_by_role("cell", name="Nearest mean").first.wait_for()

        visitor.open("playground").pick("Models", "Nearest mean")
        visitor.chart("play-map-1").locator("image").first.wait_for()
    finally:
        app.kill()
    assert "Traceback" not in app.log.read_text()
