"""`hierviz compare`, for notebooks and scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    """The answer of `compare` prints as `hierviz compare` does.

    Attributes
    ----------
    verdict : {"helps", "hurts", "negligible", "unclear"}
        What the tree does for prediction. It helps only if it beats both the flat model and shuffled trees.
    explanation : str
        The answers in words, one a line.
    warnings, notices : list of str
        The reasons to doubt the comparison, and what the reader said of the data.
    tables : dict of str to DataFrame
        The paired differences, the scores, the gains by class and the check of the tree, by their titles.
    """

    verdict: str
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
    text_features: str = "words",
    random_state: Any = None,
) -> Verdict:
    """Find whether a tree helps a model to predict, against no tree and shuffled trees on the same splits.

    Parameters
    ----------
    data : Dataset
        The rows and their tree, from `read_dataset` or `simulate`.
    model : {"cormnl", "treemnl", "corlda", "blend", "hierarchical-rbm", "hrbms", "hhrbm"}, default="cormnl"
        The model that uses the tree.
    train_size : int, default=None
        The training rows in each split. None takes three quarters of all, up to 1,000.
    splits : int, default=12
        The number of random splits, from 2 to 200.
    margin : float, default=0.02
        The gain in mean log-probability that counts as negligible.
    against : dict of str to Hierarchy, default=None
        Rival trees of the same classes, by name.
    also : list of Hierarchy, default=None
        Further trees, each tested for what it adds to the others. None takes `data.also`, if the model can use them.
    mend : bool, default=False
        Whether to test the tree as each split's training rows would mend it.
    thorough : bool, default=False
        Whether a logit model runs its sampler to convergence, in place of quick fits.
    text_features : {"words", "meaning"}, default="words"
        How any text is read, as for the logit models.
    random_state : int, Generator or RandomState, default=None
        An integer fixes the result.

    Returns
    -------
    Verdict
        It holds the answer, in a word and in sentences, and the tables behind it.
    """
    if not isinstance(data, Dataset):
        raise InputError("`compare` takes a data set, as `read_dataset` or `simulate` returns it.")
    settings: dict[str, Any] = {"train_size": train_size, "splits": splits, "margin": margin, "thorough": thorough}
    if not isinstance(against or {}, Mapping) or not all(isinstance(t, Hierarchy) for t in (against or {}).values()):
        raise InputError("`against` takes rival trees by name, as in {'other': read_hierarchy(path)}.")
    if also is None:
        also = data.also if entry_named(model).estimator.sums_groups else ()
    settings["also"] = also
    data = replace(data, text_features=text_features)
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
    warnings, notices = list(report.warnings), list[str](data.notices)
    return Verdict(str(report.verdict), report.headline, warnings, notices, tables, comparison_text(comparison))
