"""The lessons in order. Their keys are in links and in stored progress, so they never change."""

from itertools import pairwise

from hierviz.teaching.lessons import crossing, fitting, foundations, means, names, trees
from hierviz.teaching.lessons.lesson import Lesson

LESSONS = {
    "why-pool": foundations.WHY_POOL,
    "priors": foundations.PRIORS,
    "means": means.MEANS,
    "little-data": trees.LITTLE_DATA,
    "three-ways": trees.THREE_WAYS,
    "no-examples": trees.NO_EXAMPLES,
    "names": names.NAMES,
    "wrong-tree": trees.WRONG_TREE,
    "traces": fitting.TRACES,
    "orthogonal": fitting.ORTHOGONAL,
    "funnel": fitting.FUNNEL,
    "contrastive-divergence": fitting.DIVERGENCE,
    "misplaced": trees.MISPLACED,
    "crossed": crossing.CROSSED,
}


def following(key: str) -> str | None:
    """Return the lesson after a built-in one."""
    return dict(pairwise(LESSONS)).get(key)


def whereabouts(lesson: Lesson, number: int) -> str:
    step, built_in = f"{number + 1} of {len(lesson.steps)}", list(LESSONS.values())
    return f"Lesson {built_in.index(lesson) + 1} · step {step}" if lesson in built_in else f"Step {step}"
