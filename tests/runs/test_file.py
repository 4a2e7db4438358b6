import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from hierviz import InputError, load_run
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.storage.archive import VERSION
from hierviz.models.catalogue import CATALOGUE
from tests.helpers import RAGGED, STORED, blobs, finished


def with_text():
    data = blobs(RAGGED)
    return Dataset(data.X.assign(kind=pd.Categorical(["u", None, "NA"] * 40)), data.y, RAGGED)


def rewritten(raw, change=lambda document: None, **members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(raw)) as source, zipfile.ZipFile(buffer, "w") as target:
        document = json.loads(source.read("hierviz.json"))
        change(document)
        for name in source.namelist():
            target.writestr(
                name, json.dumps(document) if name == "hierviz.json" else members.get("array") or source.read(name)
            )
    return buffer.getvalue()


@pytest.mark.parametrize("key", CATALOGUE)
def test_a_reloaded_run_predicts_exactly_as_before(key):
    data = with_text()
    run = finished(key, data)
    bare, whole = read_run(run_bytes(run)), read_run(run_bytes(run, with_rows=True))
    np.testing.assert_array_equal(bare.model.predict_proba(data.X), run.model.predict_proba(data.X))
    assert bare.data is None
    assert bare.snapshot.held_out.error_rate == run.snapshot.held_out.error_rate
    pd.testing.assert_frame_equal(whole.data.X, data.X)


@pytest.mark.parametrize("family", ["logit", "rbm"])
def test_version_1_files_still_open(family):
    expected = json.loads((STORED / "v1" / "expected.json").read_text())
    model = load_run(STORED / "v1" / f"{family}.hierviz").model
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame(expected["rows"])), expected[family], atol=1e-6)


def test_a_version_2_file_opens_with_its_rows():
    run, data = load_run(STORED / "v2" / "run.hierviz"), with_text()
    pd.testing.assert_frame_equal(run.data.X, data.X)
    assert list(run.data.groups) == [f"{row // 4}" + "ж" * 1_000 for row in range(120)]
    expected = json.loads((STORED / "v2" / "expected.json").read_text())
    np.testing.assert_allclose(run.model.predict_proba(data.X[:3]), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["text", "curved", "wide", "titles", "tempered", "corlda", "blend"])
def test_version_3_files_without_their_rows_open(name):
    expected = json.loads((STORED / "v3" / "expected.json").read_text(encoding="utf-8"))[name]
    model = load_run(STORED / "v3" / f"{name}.hierviz").model
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame(expected["X"])), expected["probabilities"], atol=1e-4)


def test_damaged_oversized_and_newer_files_are_refused(monkeypatch, tmp_path):
    raw, pickled = run_bytes(finished()), io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    flipped = raw[:2000] + bytes([raw[2000] ^ 1]) + raw[2001:]
    damaged = [
        b"",
        raw[: len(raw) // 2],
        flipped,
        rewritten(raw, array=pickled.getvalue()),
        rewritten(raw, lambda document: document["fit"].pop("tree")),
        rewritten(raw, lambda document: document["fit"]["tree"].update(labels=["r", "a", "b"], parents=[-1, 0, 0])),
        rewritten(raw, lambda document: document["fit"]["preprocessing"].update(fill=[0.0])),
    ]
    for content in damaged:
        with pytest.raises(InputError, match="damaged"):
            read_run(content)
    with pytest.raises(InputError, match="newer hierviz"):
        read_run(rewritten(raw, lambda document: document.update(version=VERSION + 1)))
    with pytest.raises(InputError, match="Cannot read"):
        load_run(tmp_path / "absent")
    monkeypatch.setenv("HIERVIZ_FIT_MEMORY_MB", "0")
    with pytest.raises(InputError, match="larger than the limit"):
        read_run(raw)
