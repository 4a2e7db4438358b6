"""A study of one what-if against the run that it came from."""

from dataclasses import replace

import numpy as np

from hierviz.base.errors import InputError
from hierviz.data.tables.splits import TEST_SHARE
from hierviz.jobs.comparisons.study import Arm, Study
from hierviz.jobs.comparisons.what_if import side_by_side
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.what_if import WhatIf
from hierviz.models.catalogue import key_of

_NOT_SETTINGS = ("hierarchy", "also", "random_state")


def plan(run: Run, what_if: WhatIf, splits: int, seed: int) -> Study:
    """Score both on the run's held-out rows, since the what-if was chosen on its training rows.

    Each split leaves out some training rows, or all would be one split. Fewer rows make it a learning curve.
    """
    assert run.data is not None and run.split is not None
    if not len(run.split.test):
        raise InputError("This run held out no rows, so there are none left to compare on.")
    rows = np.concatenate(run.split)
    data = replace(run.data.take(rows), is_test=np.arange(len(rows)) >= len(run.split.train))
    largest = max(round(len(run.split.train) * (1 - TEST_SHARE)), 2)
    arms = [_arm("As fitted", run, WhatIf())]
    if replace(what_if, n_rows=None) != WhatIf():
        arms.append(_arm("What-if", run, what_if))
    sizes = sorted({min(what_if.n_rows or largest, largest), largest})
    study = side_by_side(data, arms, sizes, splits, seed, "unseen")
    return replace(study, title=f"What if: {what_if.describe(run)}")


def _arm(name: str, run: Run, what_if: WhatIf) -> Arm:
    estimator = what_if.estimator_of(run)
    settings = {key: value for key, value in estimator.get_params(deep=False).items() if key not in _NOT_SETTINGS}
    also = tuple(estimator.also)
    return Arm(name, key_of(estimator), estimator.hierarchy, settings, also=also, without=what_if.without)
