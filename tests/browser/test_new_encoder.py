import runpy
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hierviz import load_run
from hierviz.features.table import ENCODERS
from tests.browser import toy_encoder
from tests.browser.driver import App


@pytest.mark.slow
def test_a_new_encoder_runs_through_fit_the_drivers_a_saved_run_the_script_and_the_method(
    arrive, tmp_path, monkeypatch
):
    monkeypatch.setattr("hierviz.features.table.ENCODERS", [*ENCODERS, toy_encoder.Compass])  # to read its run here
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"wind": rng.choice(toy_encoder.POINTS, 160), "noise": rng.normal(size=160)})
    rows.assign(label=np.where(rows["wind"].str.contains("N"), "cold", "mild")).to_csv(tmp_path / "w.csv", index=False)
    app = App(tmp_path, (sys.executable, str(Path(toy_encoder.__file__))))
    try:
        visitor = arrive(app).open("data").tab("Upload").upload(tmp_path / "w.csv")
        run = visitor.switch("Fit").fit()
        assert list(run.model.coef_names_) == ["noise", "wind: northward", "wind: eastward"]
        assert run.snapshot.held_out.error_rate == 0
        drivers = pd.read_csv(visitor.tab("Drivers").download("as CSV")).set_index("child").loc["cold"].iloc[0]
        assert (drivers["feature"], drivers["low"] > 0) == ("wind: northward", True)
        visitor.tab("Method").sees("The points of the compass in wind became two components each.")

        saved = load_run(visitor.switch("Runs").tab("Take it away").download("Run file")).model
        zipfile.ZipFile(visitor.download("Script")).extractall(tmp_path / "script")
    finally:
        app.kill()
    assert list(saved.predict(pd.DataFrame({"noise": 0, "wind": ["N", "S"]}))) == ["cold", "mild"]
    repeated = runpy.run_path(str(tmp_path / "script" / "repeat.py"))["model"]
    np.testing.assert_array_equal(repeated.predict_proba(rows), saved.predict_proba(rows))
    assert app.tracebacks() == []
