"""The first two lessons, on one number a group."""

from dataclasses import replace

import numpy as np

from hierviz.teaching.lessons.lesson import Exercise, Lesson, LessonStep, Question, changing
from hierviz.teaching.lessons.toys.colonies import EGGS, FEW, MANY, PRIOR_MEDIAN, Colonies, quantile
from hierviz.teaching.playground.scenario import TAU_STOPS

_UNPOOLED = Colonies(tau=TAU_STOPS[-1])


def at_each_stop(colonies: Colonies) -> list[Colonies]:
    return [replace(colonies, tau=tau) for tau in TAU_STOPS]


def _best_stop(colonies: Colonies) -> int:
    return int(np.argmax([held.score(held.estimates) for held in at_each_stop(colonies)]))


def _miss_at(colonies: Colonies, tau: float) -> float:
    return colonies.miss(replace(colonies, tau=tau).estimates)


def _width(belief: np.ndarray) -> float:
    return quantile(belief, 0.95) / quantile(belief, 0.05)


WHY_POOL = Lesson(
    "Why pool at all?",
    "One number a group, from samples of very different sizes.",
    (
        LessonStep(
            f"We want the mean egg mass in each of {len(EGGS)} simulated seabird colonies. In some we weighed 40 eggs, "
            "and in others only one. The obvious estimate is each colony's **own average**.",
            _UNPOOLED,
            ("averages and truth",),
            Question("Which averages miss the truth most?", ("Those of few eggs", "Those of many", "All alike"), 0),
            lambda _, now: (
                f"With one or two eggs, an average misses by {now.miss(now.averages, FEW):.2f} g. "
                f"With ten or more, by {now.miss(now.averages, MANY):.2f} g."
            ),
            lambda _, now: now.miss(now.averages, FEW) > 1.5 * now.miss(now.averages, MANY),
            veiled=("averages",),
        ),
        LessonStep(
            "Colonies of one species are alike. Say that their true means lie about **τ** from the usual mass. Each "
            "estimate then becomes a compromise between its own eggs and that usual mass. This is **pooling**.",
            _UNPOOLED,
            ("colonies",),
            Question(
                "As τ shrinks, which estimates move furthest?", ("Those of many eggs", "Those of few", "All alike"), 1
            ),
            lambda _, now: (
                f"Colonies of one or two eggs have moved by {now.move(FEW):.2f} g, and those of ten or more by "
                f"{now.move(MANY):.2f} g. More eggs can insist more."
            ),
            lambda _, now: now.move(FEW) > 2 * now.move(MANY),
            Exercise(
                "Drag τ down to about 0.5.", "plain τ", changing(tau=0.5), lambda _, state: 0.4 <= state.tau <= 0.63
            ),
            equation=r"\text{estimate} = \frac{\tau^2}{\tau^2 + 1/\text{eggs}} \times \text{average}",
        ),
        LessonStep(
            "At one end of the slider all colonies are the same. At the other they have nothing in common. The "
            "**score** says how well the estimates would predict new eggs.",
            _UNPOOLED,
            ("colonies",),
            Question("Where is the score best?", ("With no pooling", "With complete pooling", "In between"), 2),
            lambda _, now: (
                f"At τ = {now.tau:g} the estimates miss by {now.miss(now.estimates):.2f} g. With no pooling they miss "
                f"by {_miss_at(now, TAU_STOPS[-1]):.2f} g, and with complete pooling "
                f"by {_miss_at(now, TAU_STOPS[0]):.2f} g."
            ),
            lambda _, now: now.miss(now.estimates) < min(_miss_at(now, TAU_STOPS[0]), _miss_at(now, TAU_STOPS[-1])),
            Exercise(
                "Drag τ to the top of the curve.",
                "scored τ",
                lambda before: at_each_stop(before)[_best_stop(before)],
                lambda before, state: abs(TAU_STOPS.index(state.tau) - _best_stop(before)) <= 1,
            ),
        ),
    ),
)

PRIORS = Lesson(
    "What is a prior?",
    "A belief before the data, and how the data then choose τ.",
    (
        LessonStep(
            "A **prior** is what a model believes before it sees any data. Ours says that the colonies' means scatter "
            "about the usual mass, by about τ. These are colonies that it imagines. No egg has been weighed.",
            Colonies(tau=2),
            ("imagined",),
            Question(
                "What does a small τ claim?", ("Eggs are light", "Colonies are alike", "Eggs in a colony are alike"), 1
            ),
            lambda before, now: (
                f"The imagined colonies now span {np.ptp(now.tau * now.standard):.1f} g, and before they spanned "
                f"{np.ptp(before.tau * before.standard):.1f} g. The prior says nothing of single eggs."
            ),
            lambda before, now: np.ptp(now.tau * now.standard) < np.ptp(before.tau * before.standard) / 5,
            Exercise("Drag τ down to 0.2 or less.", "plain τ", changing(tau=0.2), lambda _, state: state.tau <= 0.2),
            equation=r"\text{colony's mean} \sim N(0, \tau^2)",
        ),
        LessonStep(
            f"Nobody knows τ, so it gets a prior too. This one guesses {PRIOR_MEDIAN:g} g, and is far from sure. The "
            "belief after the data is the **posterior**. It favours each τ by how likely it makes the averages.",
            Colonies(),
            ("belief", "colonies"),
            Question(
                "Look at the averages. Where will the belief go?", ("To a larger τ", "Nowhere", "To a smaller τ"), 2
            ),
            lambda _, now: (
                f"It settles on τ = {now.learnt_tau:.2f}, and 90% of it lies from {quantile(now.posterior, 0.05):.2f} "
                f"to {quantile(now.posterior, 0.95):.2f}. The truth is {now.spread:g}. Nobody touched a slider."
            ),
            lambda _, now: (
                now.spread / 2 < now.learnt_tau < 2 * now.spread and _width(now.posterior) < _width(now.prior)
            ),
            veiled=("prior belief", "averages"),
        ),
        LessonStep(
            "Pooling would do harm if the colonies had little in common. Keep the same prior, and change the world.",
            Colonies(),
            ("belief", "colonies"),
            Question("If colonies truly differ a lot, the model will…", ("Pool less", "Pool the same", "Pool more"), 0),
            lambda before, now: (
                f"τ rises from {before.learnt_tau:.2f} to {now.learnt_tau:.2f}. Estimates from few eggs now move by "
                f"{now.move(FEW):.2f} g, not {before.move(FEW):.2f} g. The data decide how much to pool."
            ),
            lambda before, now: now.learnt_tau > 2 * before.learnt_tau and now.move(FEW) < before.move(FEW),
            Exercise("Raise the true spread to 4 g.", "spread", changing(spread=4.0)),
        ),
    ),
)
