"""Each model's held-out score, as a bar from guessing to the best attainable."""

import math
from html import escape

import streamlit as st

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.errors import shorten
from hierviz.models.catalogue import CATALOGUE
from hierviz.teaching.playground.results import Results, Score
from hierviz.ui.words import signed

_MEANING = (
    "The mean log-probability of the true class on 1,000 held-out rows, and how often the likeliest class is wrong."
)


def score_bars(results: Results) -> None:
    """Draw the bars. They keep their height with no scores, so that the map under them never moves."""
    scenario = results.scenario
    keys = scenario.fitted_models
    scored = next((snapshot for snapshot in results.shown.values() if snapshot.guess and snapshot.best), None)
    ends = ""
    if scenario.points is not None:
        ends = "<span>Painted rows have no true model, so nothing is scored. Unpaint brings the scores back.</span>"
    if scored and scored.guess and scored.best:
        ends = f"<span>↑ Guessing{_of(scored.guess)}</span><span>The true model ↑{_of(scored.best)}</span>"
    bars = "".join(_bar(results, key) for key in keys)
    title = '<h3 class="heading">Score: guessing is 0%, the truth 100%</h3>'
    st.html(f'<div class="scores" title="{_MEANING}">{title}{bars}<div class="ends hint">{ends}</div></div>')


def _bar(results: Results, key: str) -> str:
    scenario, score = results.scenario, results.scores.get(key)
    name, is_held = CATALOGUE[key].title, key == scenario.pooling_model and bool(results.held)
    is_approximate = is_held or (key in results.runs and results.runs[key].plan.is_approximate)
    notes = [] if key in scenario.models else ["no tree"]
    if score:
        notes += ["approximate", _figures(score, "")] if is_approximate else [_figures(score)]
    if score and scenario.absent and (chance := results.chance_of(scenario.absent, key)) is not None:
        notes[-1] = f"gives {shorten(scenario.absent, 12)} {chance:.1%}"
    share = score.share if score else math.nan
    width, headline = (0, "") if math.isnan(share) else (100 * min(max(share, 0), 1), f"{share:.0%}".replace("-", "−"))
    return (
        f'<div class="bar {"uses-tree" if CATALOGUE[key].estimator.uses_tree else ""}" data-model="{key}">'
        f'<p><b>{escape(name)}</b> <span class="hint">{escape(" · ".join(notes))}</span><strong>{headline}</strong></p>'
        f'<div class="track"><div style="width:{width:.1f}%"></div></div></div>'
    )


def _figures(score: Score, name: str = "log-prob. ") -> str:
    error = f"error {score.error:.0%}"
    return error if math.isnan(score.log_probability) else f"{name}{signed(score.log_probability)} · {error}"


def _of(mark: Predictions) -> str:
    return f"<br>{_figures(Score(mark.mean_log_probability, mark.error_rate, 0))}"
