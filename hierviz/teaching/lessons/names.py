"""The lesson on a class's name as a prior."""

from hierviz.teaching.lessons.lesson import Exercise, Lesson, LessonStep, Question, changing
from hierviz.teaching.lessons.toys.requests import SIZES, Requests

NAMES = Lesson(
    "What is a class's name worth?",
    "A name is a prior, and the rows decide how far to trust it.",
    (
        LessonStep(
            "A shop sorts requests into nine classes, by their words. corMNL has **no** labelled example, so it can "
            "only guess. But a class has a name, such as “late parcel”, and the prior can start from those words. "
            "A language model wrote the requests and their labels.",
            Requests(),
            ("requests",),
            Question(
                "From the names alone, it will be right about…", ("1 in 9, still", "A third or so", "Nearly all"), 1
            ),
            lambda before, now: (
                f"Guessing got {before.accuracy:.0%}, and the names get {now.accuracy:.0%}. They fail where a customer "
                "uses other words."
            ),
            lambda _, now: 0.25 < now.accuracy < 0.5,
            Exercise("Let it read the names.", "names", changing(reads_names=True)),
            equation=r"\beta_{\text{class}} \sim N(\beta_{\text{group}} + \gamma\,\text{name},\ \tau^2)",
        ),
        LessonStep(
            "A name is only a first guess at the words that customers use. Examples show the words themselves.",
            Requests(reads_names=True),
            ("curves", "requests"),
            Question(
                f"With {SIZES[-1]} examples of each class, rather than none, the names will add…",
                ("More", "As much", "Less"),
                2,
            ),
            lambda before, now: (
                f"With no examples the names added {100 * before.gain:z.0f} points, and with {now.n_examples} they add "
                f"{100 * now.gain:z.0f}. Like any prior, a name matters most where the rows are fewest."
            ),
            lambda before, now: now.gain < before.gain,
            Exercise(f"Raise the examples to {SIZES[-1]}.", "examples", changing(n_examples=SIZES[-1])),
        ),
        LessonStep(
            "Names can mislead. Suppose that every class is given the name of one from another group. The model has "
            "four examples of each, and they choose **γ**, the trust that it puts in names.",
            Requests(n_examples=4, reads_names=True),
            ("curves", "requests"),
            Question("Beside no names at all, muddled ones will do…", ("Far worse", "About the same", "Far better"), 1),
            lambda before, now: (
                f"True names gave {before.accuracy:.0%}, muddled ones give {now.accuracy:.0%}, and none gives "
                f"{now.unnamed.accuracy:.0%}. The rows contradict the names, so they do little harm."
            ),
            lambda _, now: abs(now.gain) < 0.08,
            Exercise("Muddle the names.", "muddle", changing(has_muddled_names=True)),
        ),
    ),
)
