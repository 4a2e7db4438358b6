"""The lessons on what a tree does for a classifier, on twelve simulated birds."""

from dataclasses import replace

import numpy as np

from hierviz.data.trees.edits import same_groups
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.tree import Hierarchy
from hierviz.teaching.lessons.arrows import Moves
from hierviz.teaching.lessons.lesson import Exercise, Lesson, LessonStep, Question, Viewing, changing
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import ALL_GROUPS, BIRDS, TAU_STOPS, Scenario


def _birds(finches: str, seabirds: str, falcons: str) -> Hierarchy:
    return parse_hierarchy(f"(({finches})finches,({seabirds})seabirds,({falcons})falcons)birds;").hierarchy


_LINNET_MOVED = _birds("twite,siskin,redpoll", "puffin,gannet,tern,skua", "linnet,hobby,merlin,kestrel,saker")
_MIXED_UP = _birds("linnet,twite,tern,kestrel", "puffin,gannet,siskin,saker", "hobby,merlin,redpoll,skua")
_GANNET_MOVED = _birds("linnet,twite,gannet,siskin,redpoll", "puffin,tern,skua", "hobby,merlin,kestrel,saker")
_FEW = Scenario(rows=40)
_THREE = replace(_FEW, models=("mnl", "treemnl", "cormnl"))
_UNSEEN = replace(_FEW, rows=150, absent="linnet", models=("mnl", "cormnl"))
_WRONG = replace(_FEW, tree=_MIXED_UP, rows=60, prior="wide")
_MISPLACED = replace(_FEW, tree=_GANNET_MOVED, rows=600, prior="wide")


def _regrouping(task: str, tree: Hierarchy) -> Exercise:
    return Exercise(task, "tree", changing(tree=tree), lambda _, state: same_groups(state.tree, tree))


def _share(results: Results, key: str = "cormnl") -> float:
    return results.scores[key].share


def _lead(results: Results, key: str = "cormnl") -> float:
    """Return the lead over MNL, as a share of the way from guessing to the true model."""
    return _share(results, key) - _share(results, "mnl")


def _both(results: Results) -> str:
    return f"corMNL reaches {_share(results):.0%} and MNL {_share(results, 'mnl'):.0%}"


def _lead_was(results: Results) -> str:
    return f"Before, it was {_share(results):.0%} against {_share(results, 'mnl'):.0%}."


def _moves(results: Results) -> Moves:
    return Moves.of(results.pooling.moves, results.pooling.rows)


def _best_stop(results: Results) -> int:
    return int(np.argmax(results.sweep_scores(ALL_GROUPS)))


def _is_near_the_best(before: Results, state: Scenario) -> bool:
    stops = TAU_STOPS[max(_best_stop(before) - 1, 0) : _best_stop(before) + 2] if before.can_sweep else ()
    return any(state == state.holding(ALL_GROUPS, tau) for tau in stops)


def _curve(results: Results) -> tuple[float, float, float]:
    """Return the score with complete pooling, as it is now, and with none."""
    scores = results.sweep_scores(ALL_GROUPS)
    return scores[0], results.scores["cormnl"].log_probability, scores[-1]


def _linnet_misses(results: Results) -> tuple[float, float]:
    pooling = results.pooling
    assert pooling.truth is not None
    own = pooling.classes.index("linnet")
    alone, pooled = (np.linalg.norm((points - pooling.truth)[own]) for points in (pooling.alone, pooling.pooled))
    return float(alone), float(pooled)


def _linnet(results: Results, key: str = "cormnl") -> float:
    return results.chance_of("linnet", key) or np.nan


def _taus(results: Results) -> tuple[float, float]:
    """Return the top's τ, and the groups' mean."""
    top, *groups = results.taus.values()
    return top, float(np.mean(groups))


def _odds(results: Results) -> str:
    return f"{np.exp(max((move.evidence for move in results.check.moves), default=0)):,.0f}"


def _advises_the_move(results: Results) -> bool:
    return same_groups(results.check.mended, BIRDS)


LITTLE_DATA = Lesson(
    "How does a tree help when data are few?",
    "Classes borrow strength from their relatives.",
    (
        LessonStep(
            "The logit models describe no clouds. They give a class two **coefficients**, one a feature, so it is a "
            "point. **MNL** places each from its own rows, given in brackets. **corMNL** pools it with its group.",
            _FEW,
            ("tree", "pooling without truth"),
            Question(
                "Which classes will the tree move furthest?", ("The common ones", "The rare ones", "All alike"), 1
            ),
            lambda _, now: _moves(now).sentence,
            lambda _, now: _moves(now).rare_move_further,
            veiled=("bare tree", "alone"),
            equation=r"\beta_{\text{class}} \sim N(\beta_{\text{group}},\ \tau^2)",
        ),
        LessonStep(
            "The tree has pulled each class away from what its own rows say. These rows are simulated, so we can "
            "check that against the **true** coefficients.",
            _FEW,
            ("pooling",),
            Question("Which marks lie nearer the truth?", ("The hollow ones", "The filled ones", "Neither"), 1),
            lambda _, now: (
                f"Without the tree a class misses by {now.pooling.miss(now.pooling.alone):.2f}, and with it by "
                f"{now.pooling.miss(now.pooling.pooled):.2f}. That is {now.pooling.gain:.0%} closer."
            ),
            lambda _, now: now.pooling.gain > 0,
            veiled=("pooling without truth",),
        ),
        LessonStep(
            "So far the data chose each group's τ. Here you hold it yourself, with 100 rows. "
            "It starts so large that nothing holds a class back. Even MNL, the hollow marks, pulls all classes a "
            "little toward the middle.",
            replace(_FEW, rows=100, prior="wide").holding(ALL_GROUPS, TAU_STOPS[-1]),
            ("pooling",),
            Question("Which τ predicts held-out rows best?", ("The largest", "One in between", "The smallest"), 1),
            lambda _, now: (
                "Here the score is {1:.3f}. Complete pooling gives {0:.3f}, and none gives {2:.3f}.".format(
                    *_curve(now)
                )
            ).replace("-", "−"),
            lambda _, now: _curve(now)[1] > max(_curve(now)[::2]),
            Exercise(
                "Drag τ to the top of the curve yourself.",
                "τ",
                lambda before: before.state.holding(ALL_GROUPS, TAU_STOPS[_best_stop(before)]),
                _is_near_the_best,
                needs_fits=True,
            ),
        ),
        LessonStep(
            "Another sample of birds would give other estimates. We can draw twenty more from the same world, and "
            "fit both models to each.",
            _FEW,
            ("samples",),
            Question("Whose will gather more closely round the truth?", ("MNL's", "corMNL's", "Neither's"), 1),
            lambda _, now: "They scatter about it by {:.2f} without the tree, and by {:.2f} with it.".format(
                *now.spread.widths
            ),
            lambda _, now: now.spread.widths[1] < now.spread.widths[0],
            veiled=("pooling",),
        ),
        LessonStep(
            "Each bar runs from guessing, at 0%, to the model that made the data, at 100%. Even that model often "
            "errs, because these birds overlap.",
            _FEW,
            ("pooling", "scores", "maps"),
            Question("With many more rows, the tree's lead will…", ("Grow", "Stay", "Shrink"), 2),
            lambda before, now: f"Now {_both(now)}. {_lead_was(before)} Each class can now speak for itself.",
            lambda before, now: abs(_lead(now)) < _lead(before),
            Exercise("Raise the training rows to 1,000.", "rows", changing(rows=1_000)),
        ),
    ),
)

THREE_WAYS = Lesson(
    "What are the three ways to use a tree?",
    "Ignore it, choose down it, or pool along it.",
    (
        LessonStep(
            "**MNL** ignores the tree. **treeMNL** first chooses a group, then a class inside it. **corMNL** chooses "
            "among all classes at once, but builds each from the branches above it, so relatives start out alike.",
            _THREE,
            ("maps and scores",),
            Question("The groups here are real. Which predicts worst?", ("MNL", "treeMNL", "corMNL"), 0),
            lambda _, now: (
                f"treeMNL reaches {_share(now, 'treemnl'):.0%}, {_both(now)}. Either use of a real tree helps."
            ),
            lambda _, now: min(_lead(now), _lead(now, "treemnl")) > 0,
            veiled=("maps",),
            equation=r"\beta_{\text{linnet}} = \phi_{\text{finches}} + \phi_{\text{linnet}}",
        ),
        LessonStep(
            "A model gains only if the world is as it assumes. In a world that MNL generates, a finch is no more like "
            "another finch than like a falcon.",
            _THREE,
            ("maps and scores",),
            Question("In such a world, corMNL's lead over MNL will…", ("Grow", "Stay", "Go"), 2),
            lambda before, now: f"Now {_both(now)}. {_lead_was(before)}",
            lambda before, now: _lead(now) < _lead(before) / 2,
            Exercise("Let MNL generate the rows.", "source", changing(source="mnl")),
        ),
    ),
)

NO_EXAMPLES = Lesson(
    "Can a model place a class that it has never seen?",
    "A class with no rows inherits its group's place.",
    (
        LessonStep(
            "There is **no linnet** in the training rows. MNL knows nothing of where linnets live, and leaves them "
            "near the middle. corMNL knows one more thing: that a linnet is a finch. "
            "Each φ is what one branch of the tree adds.",
            _UNSEEN,
            ("tree", "pooling"),
            Question("Where will corMNL put linnet?", ("Near the middle too", "Toward the finches", "Anywhere"), 1),
            lambda _, now: "MNL misses the true linnet by {:.2f}, and corMNL by {:.2f}.".format(*_linnet_misses(now)),
            lambda _, now: _linnet_misses(now)[1] < _linnet_misses(now)[0],
            veiled=("bare tree", "alone"),
            viewing=Viewing(focus="linnet"),
            equation=r"\beta_{\text{linnet}} = \phi_{\text{finches}} + \underbrace{\phi_{\text{linnet}}}_{\approx\,0}",
        ),
        LessonStep(
            "Each map shows the probability of linnet, with held-out linnets as outlines. It is small everywhere: "
            "the tree says where a class is, and not that it is common.",
            _UNSEEN,
            ("bare tree", "scores", "maps"),
            Question(
                "If the tree calls linnet a falcon, whose probability for real linnets falls?",
                ("MNL's", "corMNL's", "Both"),
                1,
            ),
            lambda before, now: (
                f"corMNL gave a real linnet {_linnet(before):.2%}, and now gives it {_linnet(now):.2%}. MNL never "
                f"looks at the tree, and still gives {_linnet(now, 'mnl'):.2%}."
            ),
            lambda before, now: _linnet(now) < 0.8 * _linnet(before) and _linnet(now, "mnl") == _linnet(before, "mnl"),
            _regrouping("Drag linnet onto the falcons.", _LINNET_MOVED),
            viewing=Viewing(focus="linnet"),
        ),
    ),
)

WRONG_TREE = Lesson(
    "What does a wrong tree do?",
    "Six birds are misfiled, and you put them back.",
    (
        LessonStep(
            "Half of these birds are misfiled. Their colours tell the truth. Siskin and redpoll are **finches** "
            "(blue), tern and skua are **seabirds** (orange), and kestrel and saker are **falcons** (green). "
            "The prior here is the wide one, which lets each τ go its own way.",
            _WRONG,
            ("tree", "pooling", "scores"),
            Question("Beside MNL, corMNL with this tree will be…", ("Far worse", "About the same", "Far better"), 1),
            lambda _, now: f"{_both(now)}. The groups' τ widen to {_taus(now)[1]:.1f} on average, so they hardly pull.",
            lambda _, now: abs(_lead(now)) < 0.1,
            veiled=("bare tree", "alone"),
        ),
        LessonStep(
            "Siskin and redpoll are **finches**. Tern and skua are **seabirds**. Kestrel and saker are **falcons**.",
            _WRONG,
            ("tree", "pooling", "scores"),
            Question("Once each bird is with its kind, the groups' τ will…", ("Fall", "Stay", "Rise"), 0),
            lambda before, now: (
                f"The groups' mean τ fell from {_taus(before)[1]:.2f} to {_taus(now)[1]:.2f}, and the top's rose from "
                f"{_taus(before)[0]:.2f} to {_taus(now)[0]:.2f}. "
                f"corMNL went from {_share(before):.0%} to {_share(now):.0%}."
            ),
            lambda before, now: (
                _taus(now)[1] < _taus(before)[1] and _taus(now)[0] > _taus(before)[0] and _share(now) > _share(before)
            ),
            _regrouping("Drag the six birds onto their own groups.", BIRDS),
        ),
    ),
)

MISPLACED = Lesson(
    "How do I find a misplaced class?",
    "The check weighs every move of every class.",
    (
        LessonStep(
            "One bird is in the wrong group, and this time the colours do not tell. The **check** fits the classes "
            "without the tree, and then asks of each where it would fit best.",
            _MISPLACED,
            ("checked tree", "alone"),
            Question("Which bird lies far from its group?", ("siskin", "skua", "gannet", "merlin"), 2),
            lambda _, now: f"The check marks gannet, and no other bird. The odds for the move are {_odds(now)} to 1.",
            lambda _, now: _advises_the_move(now),
            veiled=("bare tree", "alone"),
            viewing=Viewing(is_disguised=True),
        ),
        LessonStep(
            "A stranger stretches its group: τ must grow to take it in, and then the others are hardly pooled. The "
            "Hierarchy page runs this same check on your own tree.",
            _MISPLACED,
            ("checked tree", "pooling without truth"),
            Question("Without the stranger, the finches' circle will…", ("Shrink", "Stay", "Grow"), 0),
            lambda before, now: (
                f"The finches' τ fell from {before.tau_above('linnet'):.2f} to {now.tau_above('linnet'):.2f}, and the "
                "check has no more advice."
            ),
            lambda before, now: now.tau_above("linnet") < before.tau_above("linnet") and not now.check.moves,
            _regrouping("Drag the marked bird to where it belongs.", BIRDS),
            viewing=Viewing(is_disguised=True),
        ),
    ),
)
