"""Each model's held-out score, as a bar from guessing to the best attainable."""

import math
from html import escape

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.errors import shorten
from hierviz.models.catalogue import CATALOGUE
from hierviz.teaching.playground.results import Results, Score


def score_bars(results: Results) -> str:
    """Return the bars as HTML. They keep their height with no scores, so that the map under them never moves."""
    scenario, ends = results.scenario, ""
    if scenario.points is not None:
        ends = "<span>Painted rows have no true model, so nothing is scored.</span>"
    if scored := next((snapshot for snapshot in results.shown.values() if snapshot.guess), None):
        best = f"The true model ↑{_of(scored.best)}" if scored.best else "Always right, and sure ↑"
        ends = f"<span>↑ Guessing{_of(scored.guess)}</span><span>{best}</span>"
    title = "Score: guessing is 0%, the truth 100%"
    if scenario.table and scenario.points is None:
        title = f"Score on {len(results.test):,} rows: guessing is 0%, perfect 100%"
    meaning = (
        f"The mean log-probability of the true class on {len(results.test):,} held-out rows, and how often the "
        "likeliest class is wrong."
    )
    bars = "".join(_bar(results, key) for key in scenario.fitted_models)
    return (
        f'<div class="scores" title="{meaning}"><h3 class="heading">{title}</h3>{bars}'
        f'<div class="ends hint">{ends}</div></div>'
    )


def _bar(results: Results, key: str) -> str:
    scenario, score = results.scenario, results.scores.get(key)
    name, is_held = CATALOGUE[key].title, key == scenario.model_with("pooling") and bool(results.held)
    is_approximate = is_held or (key in results.runs and results.runs[key].plan.is_approximate)
    notes = [] if key in scenario.models else ["no tree"]
    if score:
        notes += ["approximate", _figures(score, "")] if is_approximate else [_figures(score)]
    if score and scenario.absent and (chance := results.chance_of(scenario.absent, key)) is not None:
        notes[-1] = f"gives {shorten(scenario.absent, 12)} {chance:.1%}"
    share = score.share if score else math.nan
    width, headline = (0, "") if math.isnan(share) else (100 * min(max(share, 0), 1), _with_minus(f"{share:z.0%}"))
    return (
        f'<div class="bar {"uses-tree" if CATALOGUE[key].estimator.uses_tree else ""}" data-model="{key}">'
        f'<p><b>{escape(name)}</b> <span class="hint">{escape(" · ".join(notes))}</span><strong>{headline}</strong></p>'
        f'<div class="track"><div style="width:{width:.1f}%"></div></div></div>'
    )


def _figures(score: Score, name: str = "log-prob. ") -> str:
    error = f"error {score.error:.0%}"
    if math.isnan(score.log_probability):
        return error
    return f"{name}{_with_minus(f'{score.log_probability:.2f}')} · {error}"


def _of(mark: Predictions | None) -> str:
    return f"<br>{_figures(Score(mark.mean_log_probability, mark.error_rate, 0))}" if mark else ""


def _with_minus(number: str) -> str:
    return number.replace("-", "−")
