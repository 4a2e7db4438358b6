"""A run's answer: a sentence, a few figures, and what stands out in its tree. Page and report open with it."""

from typing import NamedTuple

import numpy as np

from hierviz.analysis.evaluation import by_node
from hierviz.analysis.evaluation.intervals import Resampling
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.shortlist import TOP
from hierviz.base.errors import count
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.refits import flat_estimator
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot

MOST_LEVELS = 3
MOST_GROUPS_A_CLASS = 0.7
"""A level with more groups than this says little more than the classes do."""
NO_SCORES = "No labelled rows were held out, so there are no scores."


class Headline(NamedTuple):
    label: str
    value: str
    beside: str
    """What to judge it by."""
    meaning: str


class Share(NamedTuple):
    label: str
    value: float
    meaning: str


def sentence(run: Run, snapshot: Snapshot) -> str:
    if (scored := snapshot.held_out) is None:
        return NO_SCORES
    words = f"It names the right class for {1 - scored.error_rate:.0%} of {count(len(scored), 'held-out row')}"
    if (in_top := _in_top(scored, snapshot.fitted.hierarchy)) is not None:
        words += f", and has it in its top five for {in_top:.0%}"
    if run.twins is None:
        return f"{words}."
    points, low, high = _added(run, snapshot)
    if low > 0 or high < 0:
        return f"{words}. The tree {'adds' if low > 0 else 'costs'} {abs(points):.1f} points."
    return f"{words}. On this one split, the tree makes no clear difference to that."


def shares(scored: Predictions, tree: Hierarchy) -> list[Share]:
    """Return how often the class is right, is in the top five, and lies in the right group at the upper levels."""
    found = _shares_of_classes(scored, tree)
    for label, depth in _levels(tree).items():
        meaning = f"How often the likeliest class lies in the right group at level {depth}."
        found.append(Share(label, scored.is_right_at(tree, depth).mean(), meaning))
    return found


def _shares_of_classes(scored: Predictions, tree: Hierarchy) -> list[Share]:
    found = [Share("Right", 1 - scored.error_rate, "How often the likeliest class is the right one.")]
    if (in_top := _in_top(scored, tree)) is not None:
        found.append(Share("In its top five", in_top, "How often the right class is among the five likeliest."))
    return found


def _levels(tree: Hierarchy) -> dict[str, int]:
    """Choose a few upper levels, evenly spread, and label their depths."""
    sizes = {len(tree.level(depth)): depth for depth in range(tree.height - 1, 0, -1)}
    levels = sorted((depth, n) for n, depth in sizes.items() if 1 < n <= MOST_GROUPS_A_CLASS * len(tree.leaves))
    positions = np.linspace(0, len(levels) - 1, min(len(levels), MOST_LEVELS)).round().astype(int)
    return {f"Right of {n:,} groups": depth for depth, n in (levels[position] for position in positions)}


def headlines(run: Run, snapshot: Snapshot) -> list[Headline]:
    scored, guess, best, tree = snapshot.held_out, snapshot.guess, snapshot.best, snapshot.fitted.hierarchy
    if scored is None:
        return []
    guessed = {share.label: share.value for share in _shares_of_classes(guess, tree)} if guess else {}
    guessed |= {label: scored.commonest_share_at(tree, depth) for label, depth in _levels(tree).items()}
    figures: list[Headline] = []
    for label, value, meaning in shares(scored, tree):
        marks = [f"guessing {guessed[label]:.0%}"] if label in guessed else []
        marks += [f"best attainable {1 - best.error_rate:.0%}"] if best and not figures else []
        figures.append(Headline(label, f"{value:.1%}", " · ".join(marks), meaning))
    if flat_estimator(run.estimator) is not None:
        figures.append(_of_tree(run, snapshot))
    if snapshot.fitted.gives_probabilities:
        others = {"guessing": guess, "best attainable": best}
        beside = " · ".join(f"{name} {signed(own.mean_log_probability, '.2f')}" for name, own in others.items() if own)
        meaning = "The mean log-probability of the true class. 0 is perfect, and higher is better."
        figures.append(
            Headline("Held-out log-probability", signed(scored.mean_log_probability, ".3f"), beside, meaning)
        )
    return figures


def standouts(run: Run, snapshot: Snapshot, group: str = "") -> dict[str, list[str]]:
    """List what stands out under a group, by heading."""
    tree, scored = snapshot.fitted.hierarchy.collapsed, snapshot.held_out
    top, found = tree.index.get(group, 0), {}
    if run.twins is not None and snapshot.fitted.gives_probabilities:
        found["Where the tree helps most"] = by_node.most_helped(tree, top, *run.twins) or ["Nowhere clearly."]
    if scored is not None:
        found["Most often confused"] = by_node.most_confused(tree, top, scored) or ["None."]
    if scored is not None and run.data is not None:
        found["Most in need of rows"] = by_node.most_in_need(tree, top, scored, run.train_counts) or ["None."]
    return found


def signed(value: float, form: str) -> str:
    return format(value, form).replace("-", "−")


def _in_top(scored: Predictions, tree: Hierarchy) -> float | None:
    return None if scored.rank is None or len(tree.leaves) < 2 * TOP else float((scored.rank < TOP).mean())


def _of_tree(run: Run, snapshot: Snapshot) -> Headline:
    meaning = (
        "Points of accuracy over the same model with no tree, on the same rows, with a 95% interval. Where there is a "
        "quick fit, both are quick fits. This is one split: Compare tries many, and shuffled trees too."
    )
    if run.twins is None:
        is_coming = run.is_active or ((job := run.follow_ups.get("twins")) is not None and job.is_active)
        return Headline("The tree added", "…" if is_coming else "–", "" if is_coming else "ask on Compare", meaning)
    points, low, high = _added(run, snapshot)
    beside = "" if np.isnan(low) else f"{signed(low, '+.1f')} to {signed(high, '+.1f')}"
    return Headline("The tree added", f"{signed(points, '+.1f')} points", beside, meaning)


def _added(run: Run, snapshot: Snapshot) -> tuple[float, float, float]:
    def measure() -> tuple[float, float, float]:
        assert run.twins is not None
        with_tree, flat = run.twins
        gains = (with_tree.truth == with_tree.predicted).astype(float) - (flat.truth == flat.predicted)
        units = snapshot.units
        if units is not None and len(units) != len(gains):  # only a sample has been scored so far
            return 100 * gains.mean(), np.nan, np.nan
        low, high = Resampling(len(gains), units).of_mean(gains, -1.0, 1.0)
        return 100 * gains.mean(), 100 * low, 100 * high

    return snapshot.cached("added", id(run.twins), measure)
