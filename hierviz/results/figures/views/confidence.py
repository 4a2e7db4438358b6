"""Views of a model's confidence: its calibration, and coverage against accuracy."""

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.confidence import calibration, coverage
from hierviz.jobs.runs.held_out import HeldOut
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.results.figures.axes import axis, top_legend
from hierviz.results.figures.common import dots, figure, line
from hierviz.results.figures.palette import ACCENT, CONTRAST, MUTED
from hierviz.results.figures.views.base import HEIGHT, Choices, Picture, View

MOST_CELLS = 12_000_000
"""The most rows × nodes. Beyond this, coverage is measured on an even sample of the held-out rows."""
_SHARES = {"tickformat": ".0%", "range": [-0.02, 1.04]}


def coverage_table(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    def measure(rows: HeldOut) -> pd.DataFrame:
        model, stride = snapshot.fitted, -(-len(rows.rows) * len(snapshot.fitted.hierarchy) // MOST_CELLS)
        chances = model.predict_in_chunks(rows.data.take(rows.rows[::stride]).X)
        return coverage(chances, rows.predictions.truth[::stride], model.hierarchy)

    rows = HeldOut.of(run, snapshot) if snapshot.fitted.gives_probabilities else None
    return None if rows is None else snapshot.cached("coverage table", None, lambda: measure(rows))


def coverage_note(snapshot: Snapshot, table: pd.DataFrame) -> str:
    n_measured, n_scored = table["rows"][0], len(snapshot.held_out or ())
    return f"From an even sample of {n_measured:,} of the {n_scored:,} held-out rows." if n_measured < n_scored else ""


def _calibration(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    assert snapshot.held_out is not None
    n_rows, claimed, right, low, high = calibration(snapshot.held_out, snapshot.units).to_numpy().T
    hover = [f"{n:,.0f} rows: claimed {a:.0%}, right {b:.0%}" for n, a, b in zip(n_rows, claimed, right, strict=True)]
    below, above = np.nan_to_num([right - low, high - right]).tolist()
    lacking = " A bin whose rows are all of one group has no interval." if np.isnan(low).any() else ""
    luck = {"array": above, "arrayminus": below, "color": MUTED, "width": 0}
    traces = [
        line([0, 1], [0, 1], MUTED, 1, "dash"),
        dots(claimed, right, hover, {"color": ACCENT, "size": 9}, error_y=luck),
    ]
    axes = {"xaxis": axis("probability of the likeliest class", **_SHARES), "yaxis": axis("how often right", **_SHARES)}
    means = np.average([claimed, right], axis=1, weights=n_rows)
    return Picture(
        "Calibration",
        "Held-out rows in bins, with 95% intervals. Above the dashes the model is timid, and below, overconfident.",
        figure(traces, HEIGHT, **axes),
        "On average it claims {:.0%}, and is right {:.0%} of the time.".format(*means) + lacking,
    )


def _coverage(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    table, traces = coverage_table(run, snapshot), []
    assert table is not None
    confidences, _, *shares = table.to_numpy().T
    for name, colour, given, right, side in (
        ("a class", ACCENT, *shares[:2], "bottom left"),
        ("a class or group", CONTRAST, *shares[2:], "top right"),
    ):
        hover = [
            f"At {c:g}: {a:.0%} get {name}, {b:.1%} rightly" for c, a, b in zip(confidences, given, right, strict=True)
        ]
        marks = [f"{confidence:g}" if confidence in (0.5, 0.8, 0.99) else "" for confidence in confidences]
        looks = {"mode": "lines+markers+text", "text": marks, "textposition": side, "textfont": {"color": colour}}
        traces.append(dots(given, right, hover, {"color": colour, "size": 8}, name=name, cliponaxis=False, **looks))
    x = axis("rows that get an answer", **_SHARES)
    y = axis("answers that are right", tickformat=".0%", autorangeoptions={"clipmin": -0.02, "clipmax": 1.02})
    return Picture(
        "Coverage against accuracy",
        "A prediction's sure node is the deepest that reaches a confidence (the numbers). More gives fewer answers.",
        figure(traces, HEIGHT, xaxis=x, yaxis=y, **top_legend()),
        coverage_note(snapshot, table),
    )


VIEWS = {
    "calibration": View(
        _calibration,
        applies=lambda run, snapshot: snapshot.held_out is not None and snapshot.fitted.gives_probabilities,
        needs="probabilities, and rows to score",
        waits_for_rest=True,
    ),
    "coverage": View(
        _coverage,
        applies=lambda run, snapshot: snapshot.fitted.gives_probabilities and HeldOut.of(run, snapshot) is not None,
        needs="probabilities, and rows to score",
        waits_for_rest=True,
    ),
}
