"""Tries to read the training rows from a run that was saved without them."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse

from hierviz import SharedPrior, load_run, plot
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.examples import EXAMPLES
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.findings import what_it_holds
from hierviz.models.catalogue import CATALOGUE
from hierviz.results.exports.draws import arviz_netcdf
from hierviz.results.exports.report import run_report
from hierviz.results.exports.results import RESULTS
from tests.helpers import FIGURE_2, STORED, blobs, finished, rings
from tests.models.test_bases import counts

HELPDESK = EXAMPLES["helpdesk"].load()
GENES = blobs(n=80, n_features=301)
COUNTS = Dataset(counts(80)[0], as_labels(counts(80)[1].tolist()), FIGURE_2)
GIANT = replace(blobs(n_features=6), X=blobs(n_features=6).X.mul(np.where(np.arange(120) == 0, 0, 1), axis=0))
GIANT.X.iloc[0] = 20 + np.sqrt([2, 3, 5, 6, 7, 8])
QUICK = {"sampler": "quick", "draws": 20}
KINDS = {
    "wide": ("cormnl", GENES, {}),
    "wide, quick": ("treemnl", GENES, QUICK),
    "curved": ("cormnl", rings(80), {"boundaries": "curved"}),
    "wide and curved": ("mnl", GENES, {"boundaries": "curved", **QUICK}),
    "text": ("cormnl", HELPDESK, {}),
    "text, quick": ("treemnl", HELPDESK, QUICK),
    "text, curved": ("mnl", HELPDESK, {"boundaries": "curved", **QUICK}),
    "counts": ("cormnl", COUNTS, QUICK),
    "counts, ARD": ("mnl", COUNTS, {"prior": SharedPrior(ard=(1, 0.5)), **QUICK}),
    "counts, few terms": ("mnl", replace(COUNTS, X=COUNTS.X[:, :190]), QUICK),
    "text, RBM": ("hdrbm", HELPDESK, {}),
    **{key: (key, replace(GIANT, is_test=np.arange(120) >= 90), {}) for key in CATALOGUE},
}


def stored_vectors(raw, width):
    """Matrices of all that the file holds with one number for each feature, in its arrays or its JSON."""
    archive = zipfile.ZipFile(io.BytesIO(raw))
    arrays = [np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")]
    document = json.loads(archive.read("hierviz.json"))
    arrays += [np.array(list(document["provenance"].get("ranges", {}).values()))]
    arrays += [np.array(document["fit"]["preprocessing"][name]) for name in ("fill", "offset")]
    for data, indices, starts in zip(arrays, arrays[1:], arrays[2:], strict=False):
        if (
            data.ndim == 1
            and data.shape == indices.shape
            and starts.dtype.kind == indices.dtype.kind == "i"
            and data.dtype.kind == "f"
            and starts[-1] == len(data)
        ):
            arrays = [*arrays, sparse.csr_array((data, indices, starts), (len(starts) - 1, width)).toarray()]
    sides = [side for array in arrays if array.size for side in (array, array.T) if array.ndim]
    return [
        side[..., -width:].reshape(-1, width).astype(float) for side in sides if side.shape[-1] in (width, width + 1)
    ]


def dense_rows_read(matrices, encoder, rows):
    """How many of the encoded rows stand in the file, as they are or in the units of their columns."""
    stored = np.vstack([*matrices, (np.vstack(matrices) - encoder.offset) / encoder.scale])
    return sum(np.abs(stored - row).max(axis=1).min() < 1e-5 for row in rows)


def guessed_bags(matrix):
    """Each vector's terms; those of the sparsest vectors in their span; and sets of terms with proportional weights."""
    bags = [np.abs(matrix) > 1e-6]
    _, triangle, pivots = linalg.qr(matrix, mode="economic", pivoting=True)
    rank = int((np.abs(triangle.diagonal()) > 1e-5 * abs(triangle[0, 0])).sum())
    directions = matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
    is_alike = directions.T @ directions > 1 - 1e-6
    largest_sets = np.unique(is_alike.argmax(axis=1)[np.argsort(-is_alike.sum(axis=1))], return_index=True)
    for columns in (pivots[:rank], largest_sets[0][np.argsort(largest_sets[1])][:rank]):
        bags.append(np.abs(np.linalg.lstsq(matrix[:, columns], matrix)[0]) > 1e-3)
    return np.vstack([*bags, is_alike])


def bags_read(matrices, rows):
    """How many rows have a guess that is nearly their bag of terms, or nearly their own terms if those are several."""
    guesses, bags = (
        np.vstack([guessed_bags(matrix) for matrix in matrices if matrix.any()]).astype(np.float32),
        rows != 0,
    )
    own = bags & (bags.sum(axis=0) == 1)
    is_read = np.zeros(len(rows), dtype=bool)
    for truth in (bags, own & (own.sum(axis=1, keepdims=True) >= 5)):
        shared = guesses @ truth.T
        is_read |= (shared / (guesses.sum(axis=1, keepdims=True) + truth.sum(axis=1) - shared + 1e-9)).max(axis=0) > 0.8
    return int(is_read.sum())


def rows_read(raw, encoder, rows):
    matrices = stored_vectors(raw, rows.shape[1])
    return bags_read(matrices, rows.toarray()) if sparse.issparse(rows) else dense_rows_read(matrices, encoder, rows)


@pytest.mark.parametrize("kind", KINDS)
def test_no_training_row_can_be_read_and_it_predicts_as_before(kind):
    key, data, settings = KINDS[kind]
    run = finished(key, data, **settings)
    raw, rows = run_bytes(run), run.plan.encode(data.take(run.split.train).X)
    assert rows_read(raw, run.plan.encoder, rows) == 0
    np.testing.assert_array_equal(read_run(raw).fitted.predict(data.X), run.fitted.predict(data.X))


def test_these_ways_do_read_text_from_a_basis_of_its_span_and_from_plain_weights():
    run = finished(data=HELPDESK, **QUICK)
    rows, span = run.plan.encode(HELPDESK.take(run.split.train).X).toarray(), run.plan.basis
    assert bags_read([linalg.orth(rows.T).T], rows) > 0.9 * len(rows)
    assert bags_read([span.slopes(run.fitted.draws.mean_weights[:, 1:])], rows) > 0.5 * len(rows)


@pytest.mark.parametrize("name", ["text", "curved", "wide"])
@pytest.mark.parametrize("with_rows", [False, True])
def test_a_file_of_version_2_does_not_pass_its_rows_on(name, with_rows):
    raw = (STORED / "v2" / f"{name}.hierviz").read_bytes()
    old = read_run(raw)
    rows = old.plan.basis.landmarks if name != "wide" else max(stored_vectors(raw, 210), key=len)
    assert rows_read(raw, old.plan.encoder, rows) == rows.shape[0]
    old.data = None
    again = run_bytes(old, with_rows=with_rows)
    assert rows_read(again, old.plan.encoder, rows) == 0
    before, after = (run.fitted.probabilities(rows) for run in (old, read_run(again)))
    assert list(before.argmax(axis=1)) == list(after.argmax(axis=1)) and ("rebuilt" in what_it_holds(old)) == (
        name != "wide"
    )


def test_a_wide_run_of_version_2_keeps_its_predictions_and_knows_that_it_lost_its_groups():
    run, expected = load_run(STORED / "v2" / "wide.hierviz"), json.loads((STORED / "v2" / "wide.json").read_text())
    X = blobs(n=3, n_features=210, seed=1).X
    np.testing.assert_allclose(run.model.predict_proba(X), expected["chances"], atol=1e-5)
    for own in (run, read_run(run_bytes(run))):
        table = RESULTS["scores"].table(own, own.snapshot)
        assert table["low"].isna().all() and "without the groups" in RESULTS["scores"].note(own, own.snapshot, table)


@pytest.mark.parametrize("settings", [{}, QUICK])
def test_a_shared_fit_on_text_keeps_its_taus_coefficients_and_exports(settings):
    run = finished(data=HELPDESK, **settings)
    shared = read_run(run_bytes(read_run(run_bytes(run))))
    pd.testing.assert_series_equal(
        *(pd.Series(own.model.tau_[HELPDESK.hierarchy.names[0]].ravel()) for own in (run, shared))
    )
    np.testing.assert_array_equal(shared.model.coef_, run.model.coef_)
    assert "shared without its draws" in run_report(shared) and arviz_netcdf(shared.fitted)
    assert plot(shared, "coefficients").data and "holds their words" in what_it_holds(shared)
