"""The papers' experiments, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hierviz.jobs.comparisons import chen_srihari, shahbaba_neal
from hierviz.jobs.comparisons.study import Study


@dataclass(frozen=True)
class Experiment:
    title: str
    summary: str
    plan: Callable[[Any, bool, int], Study]
    """The function that makes its study from the data, whether to run the full size, and a seed."""
    example: str | None = None
    """The data that it uses unless given others. None for a simulation."""


EXPERIMENTS = {
    "shahbaba-table1": Experiment(
        "Shahbaba & Neal, Table 1", "Four classes, simulated from each model in turn.", shahbaba_neal.table_1
    ),
    "shahbaba-table2": Experiment(
        "Shahbaba & Neal, Table 2", "Eight classes on a ragged tree, simulated.", shahbaba_neal.table_2
    ),
    "shahbaba-table3": Experiment(
        "Shahbaba & Neal, Table 3", "One large training set, with ARD.", shahbaba_neal.table_3, "digits"
    ),
    "shahbaba-table4": Experiment(
        "Shahbaba & Neal, Table 4", "Small training sets that do not overlap.", shahbaba_neal.table_4, "digits"
    ),
    "chen-table1": Experiment(
        "Chen & Srihari, Table 1", "Eight models on handwritten digits.", chen_srihari.table_1, "mnist"
    ),
    "chen-figure4a": Experiment(
        "Chen & Srihari, Figure 4a", "Error against the number of training rows.", chen_srihari.figure_4a, "mnist"
    ),
    "chen-figure4b": Experiment(
        "Chen & Srihari, Figure 4b", "Error on a class with few rows.", chen_srihari.figure_4b, "mnist"
    ),
    "chen-table2": Experiment(
        "Chen & Srihari, Table 2", "Thirteen models on news posts.", chen_srihari.table_2, "newsgroups"
    ),
}
