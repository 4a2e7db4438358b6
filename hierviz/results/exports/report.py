"""One HTML file with the charts, the verdict and the method. It needs no network."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from string import Template
from typing import NamedTuple

import pandas as pd

from hierviz.data.trees.formats import outline
from hierviz.data.trees.further import title_of
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.job import Job
from hierviz.jobs.runs.findings import description, findings
from hierviz.jobs.runs.members import member_run
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import entry_of
from hierviz.results.exports import answer, markup
from hierviz.results.exports.method import method_paragraphs
from hierviz.results.exports.results import RESULTS, Result
from hierviz.results.figures.comparison import chart_figure
from hierviz.results.figures.library import LABELS_JS, PLOTLY_JS, THEME_JS
from hierviz.results.figures.views import VIEWS, views_of
from hierviz.results.figures.views.base import Picture
from hierviz.results.figures.views.tree_map import measures_of

_TEMPLATE = Path(__file__).with_name("report.html")
MOST_LINES, LINES_A_CHILD, MOST_MISTAKES = 1_000, 3, 20


class _Table(NamedTuple):
    title: str
    frame: pd.DataFrame
    how_to_read: str = ""


def run_report(run: Run) -> str:
    model, snapshot = run.fitted, run.snapshot
    assert snapshot is not None
    drawings = [*_maps(run), *_drawings(run)]
    for name in model.members:
        own = _drawings(member_run(run, snapshot, name), leaving_out=entry_of(run.estimator).views)
        drawings += [replace(drawing, title=f"{name}: {drawing.title}") for drawing in own]
    method = method_paragraphs(run)
    if run.data:
        method += [f"On reading the table: {words}" for words in run.data.notices]
    found = ((result, result.table(run, snapshot)) for result in RESULTS.values())
    tables = [
        _shortened(result, table, result.note(run, snapshot, table))
        for result, table in found
        if table is not None and len(table)
    ]
    title = f"{run.name} on {run.provenance['data']}"
    trees = {"": model.hierarchy} | dict(zip(model.structure.tree_names[1:], run.estimator.also, strict=False))
    opening = markup.opening(answer.sentence(run, snapshot), answer.headlines(run, snapshot))
    opening += markup.lists(answer.standouts(run, snapshot) | _advice(run))
    notes = [description(run), *(found for found in findings(run) if found not in model.remarks)]
    return _page(title, opening, notes, drawings, [*tables, _settings(run)], [*method, *model.remarks], trees)


def _advice(job: Job) -> dict[str, list[str]]:
    return {"Advice that the tree had followed": pieces} if (pieces := job.provenance.get("advice")) else {}


def _maps(run: Run) -> list[Picture]:
    snapshot, root = run.snapshot, run.fitted.hierarchy.collapsed.names[0]
    assert snapshot is not None
    return [
        replace(VIEWS["map"].draw(run, snapshot, {"colour": colour, "node": root}), title=f"The tree: {title}")
        for colour, title in measures_of(run, snapshot).items()
    ]


def _drawings(run: Run, leaving_out: Sequence[str] = ()) -> list[Picture]:
    snapshot = run.snapshot
    assert snapshot is not None
    return [
        view.drawing(run, snapshot, {control.name: control.default for control in view.controls(run, snapshot, {})})
        for name, view in views_of(run, snapshot).items()
        if name not in leaving_out
    ]


def _settings(run: Run) -> _Table:
    """Tabulate the settings that had a bearing on the fit."""
    values, asked = run.fitted.settings_without_trees, run.estimator.get_params()
    idle = {setting.name for setting in entry_of(run.estimator).settings if not setting.matters(asked)}
    lines = [(name, str(value)) for name, value in values.items() if name not in idle]
    return _Table("Settings", pd.DataFrame(lines, columns=["setting", "value"]))


def _shortened(result: Result, table: pd.DataFrame, note: str) -> _Table:
    """Shorten a table for the report. A table by child keeps the first lines of each."""
    shown = table.groupby("child", sort=False).head(LINES_A_CHILD) if "child" in table else table
    shown = shown.head(MOST_MISTAKES if result is RESULTS["mistakes"] else MOST_LINES)
    more = ""
    if len(shown) < len(table):
        more = f" Shown: {len(shown):,} of the {len(table):,} lines that the app gives as CSV."
    return _Table(result.title, shown.round(3), f"{result.how_to_read}{more} {note}".strip())


def comparison_report(comparison: Comparison) -> str:
    report = comparison.report
    drawings = [Picture(chart.title, chart.how_to_read, chart_figure(chart)) for chart in report.charts]
    lines = [*(report.headline or comparison.describe()).split("\n"), *report.warnings]
    tables = [_Table(table.title, table.as_text()) for table in report.tables]
    study = comparison.study
    trees = {"": study.tree} | {title_of(tree): tree for arm in study.arms for tree in arm.also}
    for arm in study.arms:
        if arm.tree not in trees.values() and arm.tree.height > 1:
            trees[arm.name] = arm.tree
    return _page(study.title, markup.lists(_advice(comparison)), lines, drawings, tables, report.notes, trees)


def _without_clicks(words: str) -> str:
    return re.sub(r" Click [^.]*\.", "", words)


def _written(tree: Hierarchy) -> str:
    names = tree.all_names
    return outline.write(tree) + "".join(f"{names[node]} is also in {names[parent]}\n" for node, parent in tree.links)


def _page(
    title: str,
    opening: str,
    notes: Sequence[str],
    drawings: Sequence[Picture],
    tables: Sequence[_Table],
    method: Sequence[str],
    trees: Mapping[str, Hierarchy],
) -> str:
    """Fill the template. `opening` is HTML. The main one of the `trees` has no name."""
    sections = [
        f'<section><h2>{escape(d.title)}</h2><p class="hint">{escape(_without_clicks(d.how_to_read))}</p>'
        f'<div class="chart"></div><p class="hint">{escape(d.finding)}</p></section>'
        for d in drawings
    ]
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=escape(title),
        findings="".join(f"<p>{escape(line)}</p>" for line in notes),
        answer=opening,
        charts="".join(sections),
        tables="".join(
            f'<h2>{escape(table.title)}</h2><p class="hint">{escape(table.how_to_read)}</p>'
            f'<div class="table">{table.frame.to_html(index=False, border=0, justify="left", na_rep="")}</div>'
            for table in tables
        ),
        method="".join(f"<p>{escape(line)}</p>" for line in method),
        trees="".join(
            f"<h2>{escape(f'Tree: {name}' if name else 'Hierarchy')}</h2><pre>{escape(_written(tree))}</pre>"
            for name, tree in trees.items()
        ),
        figures=json.dumps([json.dumps(drawing.figure) for drawing in drawings]).replace("<", "\\u003c"),
        plotly=PLOTLY_JS.read_text(encoding="utf-8"),
        helpers="".join(path.read_text(encoding="utf-8") for path in (THEME_JS, LABELS_JS)),
    )
