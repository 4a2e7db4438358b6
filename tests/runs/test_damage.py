"""Whatever is written opens, and a damaged file gives either the same content or the notice that says so."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hierviz import InputError
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.storage import archive
from hierviz.jobs.storage.archive import read_archive, write_archive
from hierviz.jobs.storage.store import Store
from hierviz.workspace.setup import Ready
from hierviz.workspace.sources import Sources
from tests.helpers import AWKWARD, RAGGED, assert_same_arrays, blobs, finished

WORDS = [*AWKWARD, "", " ", "NA", "nan", "1", "1.0", "01", "кошка", "猫", "🐈", "a\nb", '"', "$array", "ж" * 30_000]
NUMBERS = [0.0, -0.0, 1.5, np.nan, 1e308, -5e-324, 2.0**53 + 2]
KIND = "hierviz test"


def random_dataset(rng):
    n_rows = int(rng.choice([1, 2, 30, 300]))

    def words(*more):
        return rng.choice(np.array([*rng.permutation(np.array(WORDS, dtype=object))[:6], *more], dtype=object), n_rows)

    def column():
        return rng.choice(NUMBERS, n_rows) if rng.random() < 0.5 else pd.Categorical(words(None))

    X = pd.DataFrame({name: column() for name in rng.permutation(np.array(WORDS, dtype=object))[: rng.integers(1, 6)]})
    if rng.random() < 0.2:
        X = sparse.csr_array(rng.poisson(0.3, (n_rows, 7)).astype(np.float32))
    y = as_labels(rng.choice(np.array(RAGGED.names, dtype=object), n_rows))
    groups, is_test = (part if rng.random() < 0.5 else None for part in (words(), rng.random(n_rows) < 0.5))
    return Dataset(X, y, RAGGED, groups, is_test, notices=tuple(words()[:2]), name=words()[0])


def assert_same_data(found, expected):
    if sparse.issparse(expected.X):
        np.testing.assert_array_equal(found.X.toarray(), expected.X.toarray(), strict=True)
    else:
        pd.testing.assert_frame_equal(found.X, expected.X, check_exact=True, check_categorical=False)
    for name in ("y", "groups", "is_test"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
    for name in ("digest", "hierarchy", "name", "notices"):
        assert getattr(found, name) == getattr(expected, name)


def flipped(raw, bit):
    damaged = bytearray(raw)
    damaged[bit // 8] ^= 1 << bit % 8
    return bytes(damaged)


@pytest.mark.parametrize("seed", range(30))
def test_random_data_come_back_the_same_or_are_called_damaged(tmp_path, seed):
    rng = np.random.default_rng(seed)
    data, sources = random_dataset(rng), Sources(Store(tmp_path))
    sources.save([file := sources.add_dataset(data)])
    assert_same_data(Sources(Store(tmp_path)).dataset(Ready(file)), data)
    for path in sorted(tmp_path.glob("*.hierviz")):
        raw = path.read_bytes()
        for bit in rng.integers(8 * len(raw), size=15).tolist():
            path.write_bytes(flipped(raw, bit))
            try:
                found = Sources(Store(tmp_path)).dataset(Ready(file))
            except InputError as error:
                assert "damaged" in str(error)
            else:
                assert_same_data(found, data)
        path.write_bytes(raw)


@pytest.mark.filterwarnings("error")
def test_every_bit_of_the_headers_is_either_harmless_or_noticed():
    """The array is larger than what `zipfile` reads ahead, so its header comes before its checksum."""
    values = np.arange(1_000.0)
    write_archive(buffer := io.BytesIO(), KIND, {"values": values})
    raw = buffer.getvalue()
    start = raw.index(values.tobytes())
    for bit in (*range(8 * start), *range(8 * (start + values.nbytes), 8 * len(raw))):
        try:
            with read_archive(flipped(raw, bit), KIND) as content:
                found = content.pop("values")
        except InputError as error:
            assert "damaged" in str(error), bit
        else:
            assert (found.tobytes(), content) == (values.tobytes(), {"format": KIND, "version": archive.VERSION})


def test_a_run_file_with_a_flipped_bit_is_the_same_or_called_damaged():
    run = finished()
    raw = run_bytes(run, with_rows=True)
    for bit in np.random.default_rng(0).integers(8 * len(raw), size=150).tolist():
        try:
            found = read_run(flipped(raw, bit))
        except InputError as error:
            assert "damaged" in str(error)
        else:
            assert_same_arrays(found.fitted.arrays, run.fitted.arrays)
            assert_same_data(found.data, run.data)


def test_long_texts_in_any_script_stay_out_of_the_document():
    """Escaped in JSON, these groups take 54 MB."""
    groups = np.array([f"{row}" + "ж" * 75_000 for row in range(120)], dtype=object)
    data = replace(blobs(), groups=groups)
    data.X["kind"] = pd.Categorical(np.tile(groups[:3], 40))
    raw = run_bytes(finished("rbm", data), with_rows=True)
    assert zipfile.ZipFile(io.BytesIO(raw)).getinfo(archive.DOCUMENT).file_size < 20_000
    found = read_run(raw)
    assert_same_data(found.data, data)
    assert found.fitted.encoder.stored()["categories"] == {"kind": list(groups[:3])}


def test_long_texts_are_read_even_without_the_arrays(tmp_path):
    store = Store(tmp_path)
    store.write("file", KIND, {"labels": WORDS, "values": np.zeros(3)})
    content = store.describe("file", KIND)
    assert content["labels"] == WORDS and list(content["values"]) == ["$array"]


def test_a_file_that_would_be_refused_is_not_written_but_the_store_has_no_limit(tmp_path, monkeypatch):
    run, content = finished("rbm"), {"words": "x" * 2_000_000}
    monkeypatch.setattr(archive, "DOCUMENT_BYTES", 1_000_000)
    with pytest.raises(InputError, match="description is larger than the limit of 1 MB"):
        archive.write_atomically(tmp_path / "file", KIND, content)
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("HIERVIZ_FIT_MEMORY_MB", "0")
    with pytest.raises(InputError, match="HIERVIZ_FIT_MEMORY_MB"):
        run_bytes(run)
    (store := Store(tmp_path)).write("file", KIND, content)
    assert store.describe("file", KIND)["words"] == content["words"]
    with (
        pytest.raises(InputError, match="description is larger than the limit of 1 MB"),
        read_archive(store.path("file").read_bytes(), KIND),
    ):
        pass
