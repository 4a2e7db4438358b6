"""The lessons on how the models are fitted."""

import math

from hierviz.teaching.lessons.lesson import Exercise, Lesson, LessonStep, Question, changing
from hierviz.teaching.lessons.toys import machine
from hierviz.teaching.lessons.toys.funnel import MOST_MOVES, MOUTH, NECK, Funnel
from hierviz.teaching.lessons.toys.machine import ToyRBM
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import Scenario

_SLICED = Scenario(sampler="slice", features=6, rows=100, world="alike", prior="wide")
_RBM = Scenario(rows=400, features=4, models=("hierarchical-rbm",), orthogonality=0.0)
_TO_THE_END = Exercise(f"Make a few single moves, and then go on to {MOST_MOVES}.", "moves", changing(moves=MOST_MOVES))


def _error(results: Results) -> float:
    return results.scores["hierarchical-rbm"].error


FUNNEL = Lesson(
    "How does a sampler move?",
    "Slice sampling and HMC, in the funnel of a weight and its τ.",
    (
        LessonStep(
            "A small τ confines a weight, and a large one frees it, so together they form a **funnel**. **Slice "
            "sampling** moves along one axis at a time. It lays a bar across the shape, and tries points until one "
            "is inside.",
            Funnel("slice"),
            ("funnel",),
            Question("In the neck, the weight's moves will be…", ("Longer", "As long", "Shorter"), 2),
            lambda _, now: (
                f"The weight moves by about {now.stride(-math.inf, NECK):.2f} in the neck, and by "
                f"{now.stride(MOUTH, math.inf):.1f} in the mouth. Its moves fit the shape, but never go slantwise."
            ),
            lambda _, now: now.stride(-math.inf, NECK) < now.stride(MOUTH, math.inf) / 3,
            _TO_THE_END,
        ),
        LessonStep(
            "**Hamiltonian Monte Carlo** gives the point a kick and lets it roll, in eight steps of one size. That "
            "carries it far. Where the shape is narrower than a step, the path flies off: it **diverges**.",
            Funnel("hmc"),
            ("funnel",),
            Question("Where will paths diverge?", ("In the neck", "In the mouth", "Anywhere"), 0),
            lambda _, now: (
                f"{len(now.divergences)} paths diverged, at the red marks, and {(now.divergences[:, 1] < 0).sum()} of "
                "those where τ is under 1. So divergences warn that small values of τ are badly explored."
            ),
            lambda _, now: len(now.divergences) > 5 and (now.divergences[:, 1] < 0).mean() > 0.8,
            _TO_THE_END,
        ),
        LessonStep(
            "Let the sampler move **weight ÷ τ** in place of the weight. To it, the funnel is then a round hill. "
            "hierviz's default sampler rescales each weight in this way, as far as its rows allow.",
            Funnel("rescaled"),
            ("funnel",),
            Question("With the same step size, paths will diverge…", ("More often", "As often", "Not at all"), 2),
            lambda _, now: (
                f"{len(now.divergences)} paths diverged. The neck holds {now.neck_share:.0%} of the draws, and "
                "25% of the probability."
            ),
            lambda _, now: not len(now.divergences) and abs(now.neck_share - 0.25) < 0.08,
            _TO_THE_END,
        ),
    ),
)

TRACES = Lesson(
    "How do I read a trace?",
    "Waves, fur, and effective draws.",
    (
        LessonStep(
            "Each colour is one **chain**: a sampler's walk through the values of τ. This is the paper's slice "
            "sampler. It wanders in slow waves, so a draw is much like the one before.",
            _SLICED,
            ("traces and numbers",),
            Question(
                "How many independent draws are these 1,800 worth?", ("Nearly all", "About half", "Under a fifth"), 2
            ),
            lambda _, now: (
                f"For the slowest quantity they are worth {now.effective_draws:,.0f}. That is the effective sample "
                "size, ESS. R-hat compares the chains, and should be at most 1.01."
            ),
            lambda _, now: now.effective_draws < 1_800 / 5,
            veiled=("traces",),
        ),
        LessonStep(
            "The self-tuning sampler moves all weights at once, along the posterior's slope.",
            _SLICED,
            ("traces and numbers",),
            Question("Good chains look like…", ("Smooth, separate lines", "One level, furry band", "A rising line"), 1),
            lambda before, now: (
                f"The same number of draws is now worth {now.effective_draws:,.0f}, and before it was worth "
                f"{before.effective_draws:,.0f}."
            ),
            lambda before, now: now.effective_draws > 2 * before.effective_draws,
            Exercise("Switch to the self-tuning sampler.", "sampler", changing(sampler="auto")),
        ),
    ),
)

DIVERGENCE = Lesson(
    "What does contrastive divergence do?",
    "Data, reconstruction and weights, one phase at a time.",
    (
        LessonStep(
            "An **RBM** joins every pixel to a few hidden units. An image turns some of them on. From those alone, "
            "through the same weights, the machine **reconstructs** the image. Its weights start small and random.",
            ToyRBM(),
            ("machine",),
            Question("The first reconstructions will look like…", ("The digits", "Their negatives", "Grey fog"), 2),
            lambda _, now: (
                f"Each pixel is a toss-up, so {now.error:.0%} would come out wrong. The machine knows nothing yet."
            ),
            lambda _, now: abs(now.update.reconstruction - 0.5).mean() < 0.1,
            Exercise("Step on to the reconstruction.", "phases", changing(moves=machine.RECONSTRUCTION)),
        ),
        LessonStep(
            "Learning is a contrast. A weight rises if its pixel and its unit are on together in the **data**, and "
            "falls if they are in the **reconstruction**.",
            ToyRBM(machine.RECONSTRUCTION),
            ("machine",),
            Question("Where will the weights rise?", ("Where digits have ink", "At the blank edges", "Everywhere"), 0),
            lambda _, now: (
                f"They rise by {now.mean_change(inked=True):.2f} where most digits have ink, and fall by "
                f"{-now.mean_change(inked=False):.2f} where none has."
            ),
            lambda _, now: now.mean_change(inked=True) > 0 > now.mean_change(inked=False),
            Exercise("Step on to the change.", "phases", changing(moves=machine.CHANGE)),
            equation=r"\Delta w \propto \langle xh \rangle_{\text{data}} - \langle xh \rangle_{\text{reconstruction}}",
        ),
        LessonStep(
            "Add that change to the weights, and repeat. Nothing else happens in training.",
            ToyRBM(machine.CHANGE),
            ("machine",),
            Question("As reconstructions improve, the changes will…", ("Grow", "Stay as large", "Fade"), 2),
            lambda before, now: (
                f"Wrong pixels fell from {before.error:.0%} to {now.error:.0%}, and the mean change from "
                f"{abs(before.update.change).mean():.2f} to {abs(now.update.change).mean():.2f}."
            ),
            lambda before, now: (
                now.error < before.error / 3 and abs(now.update.change).mean() < abs(before.update.change).mean() / 2
            ),
            Exercise(f"Go on to update {machine.MOST_UPDATES}.", "updates", changing(moves=machine.LAST_MOVE)),
        ),
    ),
)

ORTHOGONAL = Lesson(
    "Why should an RBM's branches be orthogonal?",
    "So that each holds only what is new.",
    (
        LessonStep(
            "In a hierarchical RBM, a class's weights are the sum of the vectors on its branches. The **cosine** "
            "between a class's vector and its group's is 0 if they share nothing, and 1 if they point the same way.",
            _RBM,
            ("tree", "traces"),
            Question("Left to themselves, the two will…", ("Overlap", "Share nothing"), 0),
            lambda _, now: f"The mean cosine is {now.cosine:.2f}. Training pushes a class and its group the same way.",
            lambda _, now: now.cosine > 0.15,
            veiled=("bare tree", "traces"),
        ),
        LessonStep(
            "Chen and Srihari add a penalty on that overlap. Each branch must then hold only what is new at its "
            "level, and can be read on its own.",
            _RBM,
            ("tree", "scores", "maps"),
            Question("With the penalty, the error will…", ("Fall a lot", "Hardly change", "Rise a lot"), 1),
            lambda before, now: (
                f"The cosine fell from {before.cosine:.2f} to {now.cosine:.2f}. The error was {_error(before):.0%}, "
                f"and is {_error(now):.0%}. The model is easier to read, and here no more accurate."
            ),
            lambda before, now: now.cosine < before.cosine / 3 and abs(_error(now) - _error(before)) < 0.03,
            Exercise("Turn the penalty on.", "orthogonality", changing(orthogonality=0.1)),
            equation=r"\text{penalty} = C \sum \lvert A_{\text{class}} \cdot A_{\text{group}} \rvert",
        ),
    ),
)
