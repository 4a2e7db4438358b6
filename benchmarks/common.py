"""Data and printing for the benchmarks. Run them from the top of a checkout, as `python -m benchmarks.NAME`."""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz import read_dataset
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.examples import images
from hierviz.data.trees.reading import parse_hierarchy, read_hierarchy
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.comparisons.study import Study
from hierviz.jobs.runner import Runner
from hierviz.models.baselines import ignore_their_warnings

ignore_their_warnings()


def data_folder(name: str) -> Path:
    if "HIERVIZ_TEST_DATA" not in os.environ:
        sys.exit("This needs the public data sets. Set HIERVIZ_TEST_DATA; benchmarks/__init__.py says to what.")
    return Path(os.environ["HIERVIZ_TEST_DATA"], "data", name)


def table(name: str) -> Dataset:
    folder = data_folder(name)
    with warnings.catch_warnings(action="ignore"):
        data = read_dataset(folder / "data.csv", "label", read_hierarchy(folder / "tree.nwk"))
    return Dataset(data.X, data.y, data.hierarchy, name=name)


def isco08() -> Dataset:
    """Job titles, whose labels are codes of four digits."""
    with warnings.catch_warnings(action="ignore"):
        return read_dataset(data_folder("isco08") / "data.csv", paths="label", cut=[1, 2, 3])


def mnist() -> Dataset:
    arrays = np.load(data_folder("mnist") / "mnist_5000_1000.npz")
    pixels, digits = (np.concatenate([arrays[f"{kind}_train"], arrays[f"{kind}_test"]]) for kind in "Xy")
    return images(pixels.reshape(len(digits), -1), digits, "MNIST", np.arange(len(digits)) >= len(arrays["y_train"]))


def newsgroups() -> Dataset:
    folder = data_folder("20newsgroups")
    train, test = (sparse.load_npz(folder / f"X_{side}.npz") for side in ("train", "test"))
    labels = np.load(folder / "labels.npz")
    y = np.concatenate([labels["y_train"], labels["y_test"]])
    tree = read_hierarchy(folder / "tree.nwk")
    names = np.array(sorted(tree.leaves))[y] if y.dtype.kind in "iu" else y
    X = sparse.vstack([train, test], format="csr")
    return Dataset(
        X, as_labels(map(str, names)), tree, is_test=np.arange(len(y)) >= train.shape[0], name="20 Newsgroups"
    )


def even_tree(n_groups: int, size: int):
    groups = (f"({','.join(f'c{group}.{leaf}' for leaf in range(size))})g{group}" for group in range(n_groups))
    return parse_hierarchy(f"({','.join(groups)})root;").hierarchy


def first_rows(data: Dataset, n_train: int, seed: int) -> tuple[Dataset, Dataset]:
    """In the order of one seeded permutation, n rows train and the next 3,000 test."""
    order = np.random.default_rng(seed).permutation(len(data))
    return data.take(order[:n_train]), data.take(order[n_train:][:3000])


def complete(study: Study) -> Comparison:
    comparison, runner = Comparison.plan(study, study.title), Runner()
    runner.submit(comparison)
    runner.wait(comparison)
    if comparison.error:
        sys.exit(comparison.error)
    return comparison


def show(rows, title: str = "") -> None:
    """As a Markdown table."""
    frame = pd.DataFrame(rows)
    cells = frame.map(lambda value: f"{value:.4g}" if isinstance(value, float) else str(value))
    lines = [list(map(str, frame.columns)), ["---"] * frame.shape[1], *cells.to_numpy().tolist()]
    print(f"\n{title}\n" if title else "", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def chosen(parts: dict) -> None:
    """Run the parts that the command line names, or all of them."""
    for name in sys.argv[1:] or parts:
        parts[name]()
