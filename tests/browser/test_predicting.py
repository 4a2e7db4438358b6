"""Rows to predict, while a run goes on; and what the server keeps of an upload."""

import urllib.request

import numpy as np
import pandas as pd
import pytest

from hierviz.data.tables.examples import EXAMPLES
from tests.helpers import FAULTS, csv_of, until

PENGUINS = EXAMPLES["penguins"].load()


@pytest.mark.slow
def test_the_download_follows_a_run_that_is_trained_further(visitor, tmp_path):
    (tmp_path / "new.csv").write_bytes(csv_of(PENGUINS))

    def probabilities():
        return pd.read_csv(visitor.sees("labelled rows").download("Download predictions"))["probability"]

    first = visitor.open("fit").choose("Model", "RBM").set(Epochs=2).fit()
    visitor.switch("Runs").upload(tmp_path / "new.csv", "Rows to predict")
    before = probabilities()
    np.testing.assert_allclose(before, first.model.predict_proba(PENGUINS.X).max(axis=1), atol=1e-6)

    visitor.switch("Fit").press("Train more").sees("Epoch 3 of 3").sees("Finished in").switch("Runs")
    [later] = until(lambda: [run for run in visitor.runs() if run.fitted.settings["epochs"] == 3])
    np.testing.assert_allclose(probabilities(), later.model.predict_proba(PENGUINS.X).max(axis=1), atol=1e-6)
    assert not np.allclose(probabilities(), before, atol=1e-4)


def test_streamlit_keeps_no_upload_whether_it_was_taken_or_refused(visitor, tmp_path):
    def metrics():
        with urllib.request.urlopen(visitor.app.url + "_stcore/metrics") as response:
            return response.read().decode()

    (tmp_path / "broken.hierviz").write_bytes(b"not a run")
    visitor.open("data").upload(FAULTS / "percent.csv").sees("In use: percent.csv")
    visitor.switch("Runs").upload(tmp_path / "broken.hierviz", "Open a run file").sees("damaged")
    assert "cache_memory_bytes" in metrics() and "UploadedFileManager" not in metrics()
