"""`hierviz compare`, for notebooks and scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hierviz.base.arguments import resolve_seed
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons import verdict
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.job import Status
from hierviz.jobs.runner import Runner
from hierviz.models.catalogue import entry_named
from hierviz.results.exports.summary import comparison_text


@dataclass(frozen=True, eq=False)
class Verdict:
    """It prints as the command does."""

    verdict: str
    """One of "helps", "hurts", "negligible" or "unclear"."""
    explanation: str
    warnings: list[str]
    notices: list[str] = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def compare(
    data: Dataset,
    *,
    model: str = "cormnl",
    train_size: int | None = None,
    splits: int = verdict.SPLITS,
    margin: float = verdict.MARGIN,
    against: Mapping[str, Hierarchy] | None = None,
    also: Sequence[Hierarchy] | None = None,
    mend: bool = False,
    thorough: bool = False,
    random_state: Any = None,
) -> Verdict:
    """Does the tree of `data`, from `read_dataset` or `simulate`, help `model` to predict?

    The arguments are the flags of `hierviz compare`, and `random_state` is its `--seed`. It also asks whether each
    further tree adds anything: those in `also`, or else those of the data, for a model that can take them.
    """
    if not isinstance(data, Dataset):
        raise InputError("`compare` takes a data set, as `read_dataset` or `simulate` returns it.")
    settings: dict[str, Any] = {"train_size": train_size, "splits": splits, "margin": margin, "thorough": thorough}
    if not isinstance(against or {}, Mapping) or not all(isinstance(t, Hierarchy) for t in (against or {}).values()):
        raise InputError("`against` takes rival trees by name, as in {'other': read_hierarchy(path)}.")
    if also is None:
        also = data.also if entry_named(model).estimator.sums_groups else ()
    settings["also"] = also
    study = verdict.plan(data, model, against=against, mend=mend, seed=resolve_seed(random_state), **settings)
    comparison, runner = Comparison.plan(study, study.title), Runner()
    runner.submit(comparison)
    runner.wait(comparison)
    if comparison.status == Status.FAILED:
        raise InputError(comparison.error)
    if comparison.status != Status.DONE:
        raise KeyboardInterrupt
    report = comparison.report
    tables = {table.title: pd.DataFrame(table.rows) for table in report.tables}
    return Verdict(
        str(report.verdict),
        report.headline,
        list(report.warnings),
        list(data.notices),
        tables,
        comparison_text(comparison),
    )
