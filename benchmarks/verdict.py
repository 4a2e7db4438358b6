"""How often the verdict is right. Parts: simulated, real."""

from collections import Counter

from benchmarks import common
from hierviz import MNL, CorMNL, simulate
from hierviz.experiments import verdict


def simulated() -> None:
    tree, rows = common.even_tree(4, 5), []
    worlds = {
        "MNL": (MNL(tree), {"root": 1.0}),
        "corMNL": (CorMNL(tree), {"root": 1.0} | {f"g{g}": 0.2 for g in range(4)}),
    }
    for name, (model, tau) in worlds.items():
        studies = (
            verdict.plan(simulate(model, 500, 10, seed, tau=tau), train_size=100, seed=seed) for seed in range(40)
        )
        found = Counter(common.complete(study).report.verdict for study in studies)
        rows.append({"data from": name} | {key: found[key] for key in ("helps", "hurts", "negligible", "unclear")})
    common.show(rows, "40 data sets each: 4 groups of 5 classes, 10 features, 100 training and 400 test rows")


def real() -> None:
    for name, size in (("glass", None), ("iras_lrs", 200)):
        report = common.complete(verdict.plan(common.table(name), train_size=size)).report
        common.show(report.tables[0].as_text(), f"{name}: {report.headline} {' '.join(report.warnings)}")


if __name__ == "__main__":
    common.chosen({"real": real, "simulated": simulated})
