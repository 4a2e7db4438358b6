"""A blend's members, each as a run of its own, so that every chart and table of that model can be drawn."""

from functools import partial

import numpy as np
import pandas as pd

from hierviz.base.threads import single_threaded_blas
from hierviz.jobs.job import Status
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import FULL, Snapshot, score
from hierviz.models.blend.fitted import FittedBlend


def member_run(run: Run, snapshot: Snapshot, name: str) -> Run:
    """Return a finished run of one member, on the blend's rows. It is never stored."""
    return snapshot.cached(f"member {name}", None, partial(_as_run, run, snapshot, name))


def _as_run(run: Run, snapshot: Snapshot, name: str) -> Run:
    fitted = snapshot.fitted.members[name]
    member = Run(fitted.plan, run.data, run.split, f"{run.name}, {name}")
    member.id, member.status, member.provenance = f"{run.id} {name}", Status.DONE, run.provenance
    held_out = best = None
    if run.data is not None and run.split is not None:
        with single_threaded_blas():
            held_out, best = score(fitted, run.data, run.split.test, FULL)
    member.snapshot = Snapshot(fitted, fitted.diagnostics, held_out, best, held_out and snapshot.guess, snapshot.units)
    return member


def member_table(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    """Return each member's weight and scores, and last the blend's own."""
    blend = snapshot.fitted
    if not isinstance(blend, FittedBlend) or len(blend.members) < 2:
        return None
    names = [name + member.plan.variant for name, member in blend.members.items()]
    weights = [*blend.weights.values(), np.nan]
    table = pd.DataFrame({"model": [*names, "Blend"], "weight": weights, "score on folds": blend.fold_scores})
    snapshots = [*(member_run(run, snapshot, name).snapshot for name in blend.members), snapshot]
    if len(scored := [own.held_out for own in snapshots if own and own.held_out]) == len(snapshots):
        table["held-out score"] = [own.mean_log_probability for own in scored]
        table["error rate"] = [own.error_rate for own in scored]
    return table
