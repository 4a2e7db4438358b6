"""The papers' experiments as Markdown, at full size but for `FEWER_REPEATS`.

Name some to run those. A name that ends in `-quick`, such as `chen-table2-quick`, runs the quick size.
"""

import time
from dataclasses import replace
from functools import partial

from benchmarks import common
from hierviz.jobs.comparisons.papers import EXPERIMENTS

DATA = {
    None: lambda: None,
    "digits": partial(common.table, "imclef07d"),
    "mnist": common.mnist,
    "newsgroups": common.newsgroups,
}
FEWER_REPEATS = {"shahbaba-table2": 30, "chen-table1": 1, "chen-figure4a": 2}


def run(name: str, *, full: bool) -> None:
    experiment, began = EXPERIMENTS[name], time.process_time()
    study = experiment.plan(DATA[experiment.example](), full, 0)
    comparison = common.complete(replace(study, repeats=min(FEWER_REPEATS.get(name, study.repeats), study.repeats)))
    print(f"\n## {comparison.study.title} ({time.process_time() - began:.0f} CPU seconds)")
    for table in comparison.report.tables:
        common.show(table.as_text(), table.title)
    print("", *comparison.report.notes, *comparison.report.warnings, sep="\n", flush=True)


if __name__ == "__main__":
    common.chosen(
        {name + ending: partial(run, name, full=not ending) for name in EXPERIMENTS for ending in ("", "-quick")}
    )
