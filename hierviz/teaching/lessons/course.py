"""The lessons in order. Their keys are in links and in stored progress, so they never change."""

from hierviz.teaching.lessons import crossing, fitting, foundations, trees

LESSONS = {
    "why-pool": foundations.WHY_POOL,
    "priors": foundations.PRIORS,
    "little-data": trees.LITTLE_DATA,
    "three-ways": trees.THREE_WAYS,
    "no-examples": trees.NO_EXAMPLES,
    "wrong-tree": trees.WRONG_TREE,
    "traces": fitting.TRACES,
    "orthogonal": fitting.ORTHOGONAL,
    "funnel": fitting.FUNNEL,
    "contrastive-divergence": fitting.DIVERGENCE,
    "misplaced": trees.MISPLACED,
    "crossed": crossing.CROSSED,
}
