"""Effective draws of the worst-mixing log τ per CPU second, against nutpie and NumPyro.

Warm-up is included and compiling is not. Every sampler gets the same model, priors, data and lengths, in a process of
its own. Each peer runs centred and non-centred on the first seed, and keeps the better for the other two. The largest
workload would take long that way, so it has only non-centred NumPyro, which is best or close to it elsewhere.
Parts: figure2, glass, imclef200, imclef3521.
"""

import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits

from benchmarks import common, peers
from hierviz import CorMNL, TreeMNL, simulate
from hierviz.data.tables.labels import leaf_positions, locate
from hierviz.data.trees.samples import sample_tree
from hierviz.models.logit.presets import paper_prior

# Data set, rows, and the chains, warm-up and draws. The peers are slow on the last, so every sampler runs it short.
WORKLOADS = {
    "figure2": (None, 100, (4, 400, 1000)),
    "glass": ("glass", 150, (2, 400, 1000)),
    "imclef200": ("imclef07d", 200, (1, 300, 700)),
    "imclef3521": ("imclef07d", 3521, (1, 150, 200)),
}
LARGEST = "imclef3521"


def workload(name, kind=CorMNL):
    """The estimator and its rows."""
    source, n_rows, (chains, warmup, draws) = WORKLOADS[name]
    lengths = {"chains": chains, "warmup": warmup, "draws": draws}
    if source is None:
        settings = {"prior": paper_prior("section 3", flat=False), "standardize": False}
        data = simulate(CorMNL(sample_tree("figure2.nwk"), **settings), n_rows, 2, 0, distribution="wide")
        return kind(data.hierarchy, **settings, **lengths), data
    data = common.first_rows(common.table(source), n_rows, 0)[0]
    return kind(data.hierarchy, prior=paper_prior("section 4", flat=False), **lengths), data


def hierviz_sampler(model, data):
    def sample(seed):
        fitted = model.set_params(random_state=seed).fit(data.X, data.y).fitted_
        return fitted.draws.log_scales.tau, fitted.diagnostics.divergent_share

    type(model)(model.hierarchy, prior=model.prior, chains=1, warmup=60, draws=1).fit(data.X, data.y)
    return sample


def as_problem(model, data) -> peers.Problem:
    plan, tree, branches, prior = model.plan(data.X, data.y), model.hierarchy, model.structure, model.prior
    paths = branches.membership.toarray().astype(float)
    y, taus = leaf_positions(locate(data.y, tree), tree), plan.model.pairs.tau.T
    return peers.Problem(
        plan.encode(data.X),
        y,
        paths,
        branches.tau_index,
        prior.intercept,
        taus,
        prior.ard,
        model.chains,
        model.warmup,
        model.draws,
    )


def measure(name, tool):
    model, data = workload(name, TreeMNL if tool == "hierviz, treeMNL" else CorMNL)
    builders = {tool: partial(hierviz_sampler, model, data)}
    if not tool.startswith("hierviz"):
        build = partial(peers.nutpie_sampler if tool == "nutpie" else peers.numpyro_sampler, as_problem(model, data))
        builders = {f"{tool}, non-centred": partial(build, False)}
        if name != LARGEST:
            builders[f"{tool}, centred"] = partial(build, True)

    def run(sample, seed):
        began = time.process_time()
        with threadpool_limits(1):
            draws, diverged = sample(seed)
        seconds, draws = time.process_time() - began, np.moveaxis(draws, 2, 0)
        halves = draws.reshape(len(draws), 2, -1) if draws.shape[1] == 1 else draws
        ess = np.where(np.ptp(draws, axis=2).min(axis=1) > 0, array_stats.ess(draws, method="bulk"), 0).min()
        return ess / seconds, 100 * diverged, array_stats.rhat(halves).max(), seconds

    trials = []
    for label, build in builders.items():
        began = time.perf_counter()
        sample = build()
        trials.append((time.perf_counter() - began, label, sample, run(sample, 0)))
    compiling, label, sample, first = max(trials, key=lambda trial: trial[-1][0])
    rate, diverged, rhat, seconds = np.median([first, run(sample, 1), run(sample, 2)], axis=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return {
        "sampler": label,
        "ESS/s": rate,
        "diverged %": diverged,
        "R-hat": rhat,
        "CPU s": seconds,
        "peak MB": peak,
        "compile s": round(compiling),
    }


def compare(name) -> None:
    rows = []
    for tool in ("hierviz", "hierviz, treeMNL", "NumPyro", *([] if name == LARGEST else ["nutpie"])):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows.append(process.submit(measure, name, tool).result())
    common.show(rows, f"{name}: {rows[0]['ESS/s'] / max(row['ESS/s'] for row in rows[2:]):.1f}× the better peer")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:  # empty, so that the first row shows a cold compilation
        os.environ["NUMBA_CACHE_DIR"] = cache
        common.chosen({name: partial(compare, name) for name in WORKLOADS})
