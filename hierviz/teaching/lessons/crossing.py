"""The lesson on classes that are grouped in two ways."""

from hierviz.teaching.lessons.lesson import Exercise, Lesson, LessonStep, Question, changing
from hierviz.teaching.lessons.toys.penguins import BIRDS_A_CLASS, Penguins

CROSSED = Lesson(
    "What if classes are grouped in two ways?",
    "Crossed against nested, on real penguins.",
    (
        LessonStep(
            f"We take {BIRDS_A_CLASS} of the Palmer penguins from each species and sex, but **no Adelie male**. "
            "One tree must choose: here species comes first, and sex is **nested** in it.",
            Penguins(),
            ("bills",),
            Question(
                "The other males have deeper bills than their females. The Adelie males' estimate will be…",
                ("Deeper too", "No deeper"),
                1,
            ),
            lambda _, now: (
                f"It is {now.depth():.1f} mm, and the females' is {now.depth('Adelie female'):.1f}. The truth is "
                f"{now.true_depth:.1f}. This tree cannot carry anything over from one species' males to another's."
            ),
            lambda _, now: now.depth() < now.depth("Adelie female") + 0.1 and now.miss > 1,
            veiled=("measured bills",),
        ),
        LessonStep(
            "Sex cuts across species: the groupings are **crossed**. Give the model a second tree, and a class adds up "
            "what it gets from both.",
            Penguins(),
            ("bills",),
            Question("With sex as a second tree, the miss will…", ("Shrink", "Stay", "Grow"), 0),
            lambda before, now: (
                f"It falls from {before.miss:.1f} mm to {now.miss:.1f} mm. What males have in common was learnt from "
                "the other two species."
            ),
            lambda before, now: now.miss < 0.6 * before.miss,
            Exercise("Add the tree of sexes.", "sex", changing(has_sex=True)),
            equation=r"\theta_\text{Adelie male} = \phi_\text{Adelie} + \phi_\text{male} + \phi_\text{own}",
        ),
        LessonStep(
            "Each tree has its own τ, so the data decide how much it counts. Its **relevance** is its share of the "
            "variance between classes. Now we offer a third tree, which groups the classes as if by a coin.",
            Penguins(has_sex=True),
            ("bills", "relevance"),
            Question("The coin's relevance will be…", ("The least", "Like that of sex", "The greatest"), 0),
            lambda _, now: (
                f"Species has {now.share('species'):.0%}, sex {now.share('sex'):.0%} and the coin "
                f"{now.share('coin'):.0%}. A useless tree is switched off, so offering one costs little."
            ),
            lambda before, now: now.share("coin") < now.share("sex") / 3 and abs(now.miss - before.miss) < 0.5,
            Exercise("Add the coin's tree.", "coin", changing(has_coin=True)),
        ),
    ),
)
