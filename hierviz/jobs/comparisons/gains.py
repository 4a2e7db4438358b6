"""Differences in held-out score, in words that need no logarithms."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hierviz.base.errors import listing
from hierviz.jobs.comparisons.intervals import Difference, row_scores
from hierviz.jobs.comparisons.report import difference
from hierviz.jobs.comparisons.study import Outcome, Study

TIE = 0.0005
"""The difference below which two arms tie, since it would be told as 0.0."""


class Gain(NamedTuple):
    """A gain in mean score, with the ends of its interval."""

    mean: float
    low: float
    high: float


def per_cent(gain: float) -> str:
    """Write a gain in mean log-probability as the change in the geometric mean of the right class's probability."""
    change = 100 * abs(math.expm1(min(gain, 20)))
    return f"{change:,.0f}%" if change >= 1.95 else f"{change:.1f}%"


def more_probability(gain: Gain | Difference, than: str) -> str:
    """Put a gain into words that follow "gives the right class"."""
    if abs(gain.mean) < TIE:
        words = f"the same probability as {than}"
    else:
        words = f"{per_cent(gain.mean)} {'less' if gain.mean < 0 else 'more'} probability than {than}"
    if math.isinf(gain.high):
        return words
    low, high = (f"{'−' if end < 0 else '+'}{per_cent(end)}" for end in (gain.low, gain.high))
    return f"{words} (95%: {low} to {high})"


def is_negligible(gain: Gain | Difference, margin: float) -> bool:
    """Return whether a gain's whole interval lies within the margin, on either side of zero."""
    return -margin <= gain.low and gain.high <= margin


def lesser(first: Difference, second: Difference) -> Gain:
    """Return the smaller of two gains, with an interval for whichever is truly the smaller."""
    return Gain(min(first.mean, second.mean), min(first.low, second.low), min(first.high, second.high))


def ranking(study: Study, names: Sequence[str], by_arm: Sequence[Sequence[Outcome]]) -> str:
    """Say which arm predicts best, and by how much. It goes by errors if any gives no probabilities."""
    if len(names) < 2 or len(by_arm[0]) < 2:
        return ""
    has_probabilities = all(np.isfinite(outcome.predictions.log_probability).all() for own in by_arm for outcome in own)
    measure, sign = ("log_probability", 1) if has_probabilities else ("error", -1)
    means = [sign * np.mean([row_scores(outcome, measure).mean() for outcome in own]) for own in by_arm]
    best, *others = np.argsort(np.negative(means), kind="stable").tolist()
    leads = {listing([names[other]]): difference(study, by_arm[best], by_arm[other], measure) for other in others}
    opening = _standing(listing([names[best]]), leads)
    if has_probabilities:
        return f"{opening}. It gives the right class {'; '.join(more_probability(d, n) for n, d in leads.items())}."
    return f"{opening}. It makes {'; '.join(_fewer_errors(d, n) for n, d in leads.items())}."


def _standing(leader: str, leads: Mapping[str, Difference]) -> str:
    if tied := [name for name, lead in leads.items() if abs(lead.mean) < TIE]:
        return f"{leader} ties with {' and '.join(tied)}"
    if close := [name for name, lead in leads.items() if lead.low <= 0 <= lead.high]:
        return f"{leader} leads, but not clearly over {' or '.join(close)}"
    return f"{leader} predicts best"


def _fewer_errors(lead: Difference, than: str) -> str:
    words = f"{abs(100 * lead.mean):.1f} fewer errors in 100 rows than {than}"
    if abs(lead.mean) < TIE:
        words = f"as many errors as {than}"
    ends = f"{-100 * lead.high:+.1f} to {-100 * lead.low:+.1f}".replace("-", "−")
    return words if lead.obstacle else f"{words} (95%: {ends})"


def explain_addition(subject: str, gain: Difference, margin: float, pronoun: str = "it") -> str:
    """Say whether one part of a model, which `subject` names, earns its place."""
    gives = f"with {pronoun}, the right class gets {more_probability(gain, f'without {pronoun}')}"
    if is_negligible(gain, margin):
        return f"{subject} adds nothing that matters, within ±{per_cent(margin)}: {gives}."
    if gain.low > 0:
        return f"{subject} adds something: {gives}."
    if gain.high < 0:
        return f"{subject} hurts: {gives}."
    return f"{subject} is not shown to add anything: {gives}."
