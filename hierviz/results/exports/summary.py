"""A run or a comparison as JSON values, and as text for a terminal."""

import math
from dataclasses import asdict
from typing import Any

from hierviz.analysis.checking.findings import CAVEAT, Findings, signed
from hierviz.analysis.evaluation.shrinkage import bracketed, relevances, summarise
from hierviz.base.errors import count
from hierviz.jobs.comparisons import checked
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.comparisons.report import ScoreTable
from hierviz.jobs.comparisons.verdict import check_of
from hierviz.jobs.runs.findings import NO_INTERVALS, cautions, description, findings, pagel_of
from hierviz.jobs.runs.members import member_table
from hierviz.jobs.runs.run import Run
from hierviz.jobs.storage.codec import encode_settings
from hierviz.models.catalogue import key_of


def run_summary(run: Run) -> dict[str, Any]:
    model, snapshot = run.fitted, run.snapshot
    assert snapshot is not None
    summary: dict[str, Any] = {
        "model": key_of(run.estimator),
        "settings": encode_settings(model.settings),
        "classes": list(model.hierarchy.leaves),
    }
    summary |= {name: run.provenance.get(name) for name in ("data", "train_rows", "test_rows")}
    summary["seconds"] = run.seconds
    if (scores := snapshot.held_out) and (guess := snapshot.guess):
        summary |= {
            "log_probability": scores.mean_log_probability,
            "error_rate": scores.error_rate,
            "mistake_distance": scores.mistake_distance(model.hierarchy),
            "guessing": {"log_probability": guess.mean_log_probability, "error_rate": guess.error_rate},
        }
    if (found := snapshot.diagnostics).verdict:
        summary |= {"converged": found.converged, "convergence": found.verdict, "max_rhat": found.max_rhat}
        summary |= {"min_ess": found.min_ess, "divergent_share": found.divergent_share}
    if taus := _taus(run):
        summary["tau"] = taus
    if pagel := pagel_of(run, snapshot):
        summary["lambda"] = pagel._asdict()
    if (members := member_table(run, snapshot)) is not None:
        summary["members"] = members.iloc[:-1].to_dict("records")
    if shares := relevances(model, has_intervals=not run.has_dependent_rows):
        summary["relevance"] = [share._asdict() for share in shares[:-1]]
    remarks = filter(None, [run.estimator.unused_links, *model.remarks])
    summary["notices"] = list(dict.fromkeys([*(run.data.notices if run.data else ()), *remarks, *cautions(run)]))
    return _without_nan(summary)


def _taus(run: Run) -> dict[str, dict[str, float]]:
    taus = {}
    for name, draws in getattr(run.model, "tau_", {}).items():
        if draws.size:
            low, _, median, _, high = summarise(draws.ravel(), has_intervals=not run.has_dependent_rows).tolist()
            taus[name] = {"low": low, "median": median, "high": high}
    return taus


def run_headlines(run: Run) -> list[str]:
    """Return what was fitted, how far to trust it, and its scores beside guessing."""
    lines, snapshot = [description(run), *findings(run)], run.snapshot
    if snapshot and (scores := snapshot.held_out) and (guess := snapshot.guess):
        tree = run.fitted.hierarchy
        for title, form, own, guessed in (
            ("Held-out log-probability", ".3f", scores.mean_log_probability, guess.mean_log_probability),
            ("Error rate", ".1%", scores.error_rate, guess.error_rate),
            ("Tree distance of mistakes", ".3f", scores.mistake_distance(tree), guess.mistake_distance(tree)),
        ):
            if not math.isnan(own):
                lines.append(f"{title}: {own:{form}} (guessing: {guessed:{form}})")
    if snapshot and (pagel := pagel_of(run, snapshot)):
        lines.append(str(pagel))
    return lines


def run_text(run: Run) -> str:
    tree = run.fitted.hierarchy
    taus = [
        f"τ at {tree.caption(name, 200)}: {tau['median']:.3g}{bracketed(tau['low'], tau['high'], '.3g')}"
        for name, tau in _taus(run).items()
    ]
    if taus and run.has_dependent_rows:
        taus.append(NO_INTERVALS)
    shares = [
        f"Relevance of {share}" for share in relevances(run.fitted, has_intervals=not run.has_dependent_rows)[:-1]
    ]
    members = member_table(run, run.snapshot) if run.snapshot else None
    weights = [] if members is None else [members.to_string(index=False, na_rep="", float_format="{:.3f}".format)]
    return "\n".join([*run_headlines(run), *shares, *taus, *weights])


def comparison_summary(comparison: Comparison) -> dict[str, Any]:
    report = comparison.report
    data = comparison.study.data
    summary = {"title": comparison.study.title, "complete": comparison.progress == 1}
    summary["notices"] = [] if data is None else list(data.notices)
    if comparison.study.kind == "verdict":
        check = check_of(comparison.outcomes)
        summary |= {"verdict": report.verdict, "explanation": report.headline, "check": check and check_summary(check)}
    tables = [asdict(table) for table in report.tables]
    return _without_nan(summary | {"notes": report.notes, "warnings": report.warnings, "tables": tables})


def comparison_text(comparison: Comparison) -> str:
    report = comparison.report
    parts = [comparison.study.title, report.headline, *report.warnings, *map(_table_text, report.tables), *report.notes]
    return "\n\n".join(filter(None, parts))


def check_summary(found: Findings) -> dict[str, Any]:
    summary = {"rows": found.n_rows, "agrees": found.agreement.agrees, "explanation": found.answer}
    names = ("p_value", "least_p_value", "score", "groups", "moves", "twins")
    return _without_nan(summary | {name: getattr(found, name) for name in names})


def check_text(found: Findings) -> str:
    tables = map(_table_text, checked.tables(found))
    lines = [found.of_groups, found.of_twins, "" if found.moves else checked.NO_ADVICE, CAVEAT]
    score = f"Evidence for this tree over no tree, from {count(found.n_rows, 'row')}: {signed(found.score)}."
    return "\n\n".join([f"{found.answer}\n{score}", *tables, "\n".join(filter(None, lines))])


def _table_text(table: ScoreTable) -> str:
    return f"{table.title}\n{table.as_text().to_string(index=False)}"


def _without_nan(value: Any) -> Any:
    """Replace NaN and infinity, which JSON lacks, by None."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
