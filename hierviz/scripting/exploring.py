"""The Fit page's what-ifs, for notebooks and scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hierviz.base.arguments import check_number, check_whole
from hierviz.base.errors import InputError
from hierviz.jobs.runs.explorer import Explorer, Question
from hierviz.jobs.runs.refits import NO_REFITS, can_refit
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.what_if import EVERY_GROUP, FEWEST_ROWS, WhatIf
from hierviz.models.estimator import TreeClassifier
from hierviz.models.training import run_through


@dataclass(frozen=True)
class WhatIfResult:
    """A what-if's scores, on three folds of the run's training rows.

    Attributes
    ----------
    log_probability, accuracy : float
        The mean log-probability of the true classes, and the share of rows whose likeliest class is right.
    model : estimator
        The changed model, not fitted.
    """

    log_probability: float
    accuracy: float
    model: TreeClassifier


def what_if(
    run: Run,
    *,
    tau: float | Mapping[str, float] = 1.0,
    rows: int | None = None,
    moves: Mapping[str, str] | None = None,
    without: Sequence[str] = (),
    titles: bool = True,
) -> WhatIfResult:
    """Score a changed run on folds of its training rows, as the Fit page does.

    Parameters
    ----------
    run : Run
        A run from `load_run`, which was saved with its rows.
    tau : float or dict of str to float, default=1.0
        A factor on the learnt τ of every group below the root, or factors by group. With any but 1, all τ are held.
    rows : int, default=None
        How many of the training rows to keep. None keeps all.
    moves : dict of str to str, default=None
        Classes, each with the group that it moves to.
    without : list of str, default=()
        The columns to leave out.
    titles : bool, default=True
        Whether the prior stays centred on the tree's titles, if the run's was.

    Returns
    -------
    WhatIfResult
        It holds `log_probability`, `accuracy` and `model`.
    """
    if not isinstance(run, Run) or not can_refit(run):
        raise InputError(NO_REFITS)
    n_rows = None if rows is None else check_whole("rows", rows, FEWEST_ROWS)
    state = WhatIf((), n_rows, tuple((moves or {}).items()), tuple(without), not titles)
    for group, factor in tau.items() if isinstance(tau, Mapping) else [(EVERY_GROUP, tau)]:
        state = state.scaling(group, check_number("tau", factor))
    found = run_through(lambda cancel: Explorer(run).answer_at_once(Question(state), cancel)).predictions
    return WhatIfResult(found.mean_log_probability, 1 - found.error_rate, state.estimator_of(run))
