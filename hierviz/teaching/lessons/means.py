"""The lesson on pooling in the plane of the data, and on generative against discriminative models."""

from dataclasses import replace

from hierviz.teaching.lessons.arrows import Moves
from hierviz.teaching.lessons.lesson import Lesson, LessonStep, Question
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import Scenario

_CLOUDS = Scenario(source="corlda", world="tight", models=("corlda",), rows=40)
_WIDE = replace(_CLOUDS, world="even", models=("corlda", "cormnl"), rows=100, features=20)
_OUTLYING = replace(_WIDE, world="outlying", rows=1_000, features=10, sampler="quick")
_WHICH = ("corLDA, the generative one", "corMNL, the discriminative one")


def _moves(results: Results) -> Moves:
    means = results.means
    return Moves.of(list(means.moves.values()), [means.counts[node] for node in means.moves])


def _misses(results: Results) -> tuple[float, float]:
    means = results.means
    return means.miss(means.own_means), means.miss(means.positions)


def _shares(results: Results) -> tuple[float, float]:
    return results.scores["corlda"].share, results.scores["cormnl"].share


def _scores(results: Results) -> str:
    return "corLDA gets {:.0%} of the way from guessing to the truth, and corMNL {:.0%}.".format(*_shares(results))


MEANS = Lesson(
    "How does pooling look in the data?",
    "Pooling the classes' means, and when a model of their clouds wins.",
    (
        LessonStep(
            "Now each bird has two measurements, and twelve species fall into three groups. A species is a **cloud** "
            "of birds, with its rows counted in brackets. **corLDA** pools each cloud's mean with its group's, as we "
            "did with the colonies.",
            _CLOUDS,
            ("tree", "means without truth"),
            Question("Which means will move furthest?", ("Those of many birds", "Those of few", "All alike"), 1),
            lambda _, now: _moves(now).sentence,
            lambda _, now: _moves(now).rare_move_further,
            veiled=("bare tree", "own means"),
            equation=r"\text{bird} \sim N(\mu_{\text{class}},\ W)",
        ),
        LessonStep(
            "A mean of one or two birds is as likely to lie beyond its group as within it. These birds are "
            "simulated, so we can look at the **true** means.",
            _CLOUDS,
            ("means",),
            Question("Which marks lie nearer the truth?", ("The hollow ones", "The filled ones", "Neither"), 1),
            lambda _, now: "A class's own mean misses by {:.2f}, and the pooled one by {:.2f}.".format(*_misses(now)),
            lambda _, now: _misses(now)[1] < _misses(now)[0],
            veiled=("means without truth",),
        ),
        LessonStep(
            "corLDA is **generative**: it describes the clouds, so every bird informs it. **corMNL** is "
            "**discriminative**: it learns only the boundaries between classes. Here the clouds truly are normal, "
            "with 20 measurements and only 100 birds.",
            _WIDE,
            ("means", "scores"),
            Question("Which predicts new birds better?", _WHICH, 0),
            lambda _, now: f"{_scores(now)} With few rows, a true assumption stands in for data.",
            lambda _, now: _shares(now)[0] > _shares(now)[1],
            veiled=("means",),
        ),
        LessonStep(
            "In this world the classes are **not** normal clouds: they are slices of one crowd, and some birds lie "
            "far out. The best boundaries are still straight. There are now 1,000 birds, with 10 measurements.",
            _OUTLYING,
            ("means", "scores"),
            Question("Which predicts new birds better now?", _WHICH, 1),
            lambda _, now: (
                f"{_scores(now)} More rows cannot mend a false assumption, so with many rows it pays to assume less."
            ),
            lambda _, now: _shares(now)[1] > _shares(now)[0],
            veiled=("means",),
        ),
    ),
)
