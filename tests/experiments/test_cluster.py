import pytest

from hierviz.jobs.comparisons import cluster, verdict
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.job import Status
from tests.helpers import blobs, until


def test_a_cluster_with_no_workers_says_so(runner, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 0.3)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as empty:
        address = empty.scheduler_address
        runner.submit(comparison := Comparison.plan(verdict.plan(blobs(), splits=2), "", address))
        until(lambda: not comparison.is_active)
    assert comparison.status == Status.FAILED
    assert f"has no workers. Start one with `dask worker {address}`" in comparison.error
