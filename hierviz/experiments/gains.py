"""Differences in held-out score, in words that need no logarithms."""

import math
from collections.abc import Sequence

import numpy as np

from hierviz.errors import listing
from hierviz.experiments.intervals import Difference, row_scores
from hierviz.experiments.report import difference
from hierviz.experiments.study import Outcome, Study


def per_cent(gain: float) -> str:
    """A gain in mean log-probability multiplies the right class's probability, as a geometric mean."""
    change = 100 * abs(math.expm1(min(gain, 20)))
    return f"{change:,.0f}%" if change >= 1.95 else f"{change:.1f}%"


def more_probability(gain: Difference, than: str) -> str:
    """As in "gives the right class …"."""
    low, high = (f"{'−' if end < 0 else '+'}{per_cent(end)}" for end in (gain.low, gain.high))
    return f"{per_cent(gain.mean)} {'less' if gain.mean < 0 else 'more'} probability than {than} (95%: {low} to {high})"


def ranking(study: Study, names: Sequence[str], by_arm: Sequence[Sequence[Outcome]]) -> str:
    """Which arm predicts best, and by how much. It goes by errors if any gives no probabilities."""
    if len(names) < 2 or len(by_arm[0]) < 2:
        return ""
    has_chances = all(np.isfinite(outcome.predictions.log_probability).all() for own in by_arm for outcome in own)
    measure, sign = ("log_probability", 1) if has_chances else ("error", -1)
    means = [sign * np.mean([row_scores(outcome, measure).mean() for outcome in own]) for own in by_arm]
    best, *others = np.argsort(np.negative(means), kind="stable").tolist()
    leads = {listing([names[other]]): difference(study, by_arm[best], by_arm[other], measure) for other in others}
    close = [name for name, lead in leads.items() if lead.low <= 0 <= lead.high]
    leader = listing([names[best]])
    opening = f"{leader} leads, but not clearly over {' or '.join(close)}" if close else f"{leader} predicts best"
    if has_chances:
        return f"{opening}. It gives the right class {'; '.join(more_probability(d, n) for n, d in leads.items())}."
    return f"{opening}. It makes {'; '.join(_fewer_errors(d, n) for n, d in leads.items())}."


def _fewer_errors(lead: Difference, than: str) -> str:
    ends = f"{-100 * lead.high:+.1f} to {-100 * lead.low:+.1f}".replace("-", "−")
    return f"{abs(100 * lead.mean):.1f} fewer errors in 100 rows than {than} (95%: {ends})"
