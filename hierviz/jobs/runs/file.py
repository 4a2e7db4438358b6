"""A run as one file."""

import io
import os
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import numpy as np

from hierviz.analysis.evaluation.acceptance import Scored
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.shortlist import Shortlist
from hierviz.analysis.evaluation.suspects import Suspects
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.splits import Split
from hierviz.jobs.job import Job, Status
from hierviz.jobs.runs.derived import OutOfFold, Twins
from hierviz.jobs.runs.findings import flaw
from hierviz.jobs.runs.provenance import provenance_of, widened
from hierviz.jobs.runs.run import Checkpoint, Run
from hierviz.jobs.runs.snapshot import FULL, Snapshot, scored_rows, units_of
from hierviz.jobs.storage.archive import read_archive, write_archive
from hierviz.jobs.storage.codec import (
    Json,
    decode_dataset,
    decode_fitted,
    decode_plan,
    encode_dataset,
    encode_fitted,
    encode_plan,
    encode_settings,
)
from hierviz.jobs.storage.rows import rows_path, shared_rows
from hierviz.models.catalogue import BASELINES
from hierviz.models.training import Lane

KIND = "hierviz run"
_TYPED_FILES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")


def load_run(path: str | os.PathLike[str]) -> Run:
    """Open a saved run.

    Parameters
    ----------
    path : str or path
        A file that the app or `hierviz fit --out` wrote.

    Returns
    -------
    Run
        Its `model` is the fitted estimator, and `plot` draws its charts.
    """
    return read_run(Path(path))


def run_bytes(run: Run, *, with_rows: bool = False) -> bytes:
    buffer = io.BytesIO()
    write_archive(buffer, KIND, encode_run(run, with_rows=with_rows))
    return buffer.getvalue()


def encode_run(run: Run, *, with_rows: bool, own: bool = False) -> Json:
    """Encode a run for its file. The app's `own` store gets the checkpoint too, and keeps the rows apart."""
    snapshot, checkpoint = run.snapshot, run.checkpoint if own else None
    held_out, best, guess = (snapshot.held_out, snapshot.best, snapshot.guess) if snapshot else (None, None, None)
    with_rows = with_rows and run.data is not None
    if own or with_rows:
        fit, provenance = encode_fitted(snapshot.fitted) if snapshot else encode_plan(run.plan), run.provenance
    else:
        fit = encode_fitted(run.fitted.without_rows())
        provenance = run.provenance | {"ranges": widened(run.provenance.get("ranges", {}))}
    content = encode_job(run) | {
        "provenance": provenance,
        "fit": fit,
        "asked": encode_settings(run.plan.settings),
        "held_out": asdict(held_out) if held_out else None,
        "units": snapshot.units if snapshot else None,
        "best": asdict(best) if best else None,
        "guess": asdict(guess) if guess else None,
        "rivals": {kind: asdict(theirs) for kind, theirs in run.rivals.items()},
        "twins": run.twins and [asdict(own) for own in run.twins],
        "out_of_fold": run.out_of_fold and _encode_folds(run.out_of_fold, with_rows=with_rows),
        "scores": [held_out.mean_log_probability, held_out.error_rate] if held_out else None,
        "guess_scores": [guess.mean_log_probability, guess.error_rate] if guess else None,
        "flaw": flaw(run),
    }
    if with_rows and run.data is not None and run.split is not None:
        content |= {"data": encode_dataset(run.data, rows_apart=own), "split": run.split._asdict()}
    if checkpoint:
        content["checkpoint"] = checkpoint._asdict()
    return content


def _encode_folds(found: OutOfFold, *, with_rows: bool) -> Json:
    suspects = asdict(found.suspects) if with_rows and found.suspects else None
    return {"predictions": asdict(found.scored.predictions), "units": found.scored.units, "suspects": suspects}


def _decode_folds(content: Json, run: Run) -> OutOfFold:
    scored, suspects = Scored(_checked(content["predictions"], run), content["units"]), None
    if scored.units is not None and scored.units.shape != (len(scored.predictions),):
        raise ValueError("the units do not fit the scored rows")
    if content["suspects"] and run.data is not None:
        own = Suspects(**content["suspects"] | {"shortlist": Shortlist(**content["suspects"]["shortlist"])})
        suspects = Suspects.joined([own])  # raises if its arrays differ in length
        run.data.take(own.rows), own.shortlist.table(run.plan.hierarchy)  # and these, if it names what is not there
    return OutOfFold(scored, suspects)


def _checked(content: Json, run: Run) -> Predictions:
    predictions = Predictions(**content)
    predictions.take(np.arange(len(predictions))).renumbered(run.plan.hierarchy, run.plan.hierarchy)  # or it raises
    return predictions


def read_run(source: Path | bytes, *, own: bool = False) -> Run:
    """Read a run. Kernels trust a checkpoint's shapes, so one is taken only from the app's `own` store."""
    with read_archive(source, KIND, own=own) as content:
        data = _read_data(content, source, own=own)
        split = None if data is None else Split(**content["split"])
        run = Run(decode_plan(content["fit"] | {"settings": content["asked"]}), data, split, "")
        restore_job(run, content)
        run.provenance = dict(content["provenance"])
        if content["version"] < 3:  # 35% was 35 in a text file, and only a file with types held 0.35
            run.provenance["has_whole_percentages"] = Path(run.provenance["data"]).suffix.lower() not in _TYPED_FILES
        run.rivals = {kind: Predictions(**own) for kind, own in content.get("rivals", {}).items() if kind in BASELINES}
        if data is not None and split is not None:
            data.take(np.concatenate(split))  # raises if the split names rows that are not there
            run.provenance = provenance_of(data, split) | run.provenance  # version 1 recorded less
        if content["fit"]["results"] is not None:
            fitted = decode_fitted(content["fit"])
            held_out, best, guess = (
                Predictions(**content[name]) if content.get(name) else None for name in ("held_out", "best", "guess")
            )
            if held_out:
                held_out.mistake_distance(fitted.hierarchy)  # raises if it names classes that are not there
                guess = guess or run.guess(held_out)
            units = _read_units(content, run, len(held_out)) if held_out else None
            run.snapshot = Snapshot(fitted, fitted.diagnostics, held_out, best, guess, units)
            if content.get("twins"):
                run.twins = Twins(*(_checked(twin, run) for twin in content["twins"]))
            if content.get("out_of_fold"):
                run.out_of_fold = _decode_folds(content["out_of_fold"], run)
        elif not own:
            raise InputError("The run was saved before it had any results.")
        saved = content.get("checkpoint") if own else None
        lanes = [lane and Lane(*lane) for lane in saved["lanes"]] if saved else []
        checkpoint = Checkpoint(lanes, saved["n_steps"], saved["version"]) if saved else None
        run.restore(checkpoint, float(content["progress"]), str(content["description"]))
        return run


def _read_units(content: Json, run: Run, n_scored: int) -> Array | None:
    """Read the scored rows' units. Before version 3 only the rows knew them, and without rows all are one unit."""
    if "units" in content:
        units = content["units"]
        if units is not None and units.shape != (n_scored,):
            raise ValueError("the units do not fit the scored rows")
        return units
    if run.data is not None and run.split is not None:
        rows = scored_rows(run.data, run.split.test, FULL)
        if len(rows) == n_scored or run.data.units is None:
            return units_of(run.data, rows)
    elif run.provenance.get("split") != "by group":
        return None
    run.provenance["has_lost_groups"] = True
    return np.zeros(n_scored, dtype=int)


def _read_data(content: Json, source: Path | bytes, *, own: bool) -> Dataset | None:
    """Read a run's rows, if it has any. A file that was taken out of its workspace's folder has left them behind."""
    if "data" not in content:
        return None
    folder = Path() if isinstance(source, bytes) else source.parent
    if not own and (path := rows_path(content, folder)) and (isinstance(source, bytes) or not path.exists()):
        return None
    return decode_dataset(content["data"] | shared_rows(content, folder, own=own))


def encode_job(job: Job) -> Json:
    return {
        "id": job.id,
        "name": job.name,
        "created": job.created.isoformat(),
        "status": str(job.status),
        "progress": job.progress,
        "description": job.describe(),
        "seconds": job.seconds,
        "memory": job.memory,
        "error": job.error,
    }


def restore_job(job: Job, content: Json) -> None:
    """Restore a job's name and state from its file. One that was under way comes back paused."""
    job.id, job.name, job.error = str(content["id"]), str(content["name"]), str(content["error"])
    job.created, job.seconds = datetime.fromisoformat(content["created"]), float(content["seconds"])
    job.status, job.memory = Status(content["status"]), int(content["memory"])
    if job.status in (Status.WAITING, Status.RUNNING):
        job.status = Status.PAUSED
        job.notices.append("The server stopped while this was running. Resume it to go on from where it was saved.")
