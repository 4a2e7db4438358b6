import time
from pathlib import Path

import numpy as np
import pandas as pd

from hierviz.catalogue import CATALOGUE
from hierviz.data.dataset import Dataset, as_labels
from hierviz.data.splits import hold_out
from hierviz.hierarchy.reading import parse_hierarchy
from hierviz.hierarchy.tabular.choice import TreeOptions
from hierviz.runs.run import Run

FAULTS = Path(__file__).with_name("faults")
STORED = Path(__file__).with_name("stored")
AWKWARD = ["<b>x</b>", "![a](b)", "$x$", "=1+1"]


def tree_of(text, **options):
    return parse_hierarchy(text, TreeOptions(**options)).hierarchy


FIGURE_2 = tree_of("((a,b)left,(c,d)right)root;")
RAGGED = tree_of("(((a,b)two,(c,d,e)three)big,((f)only)chain,(g,h)pair)root;")


def blobs(tree=FIGURE_2, n=120, n_features=3, seed=0):
    """Classes about their own centres, in turn."""
    rng = np.random.default_rng(seed)
    classes = np.arange(n) % len(tree.leaves)
    X = 2 * rng.normal(size=(len(tree.leaves), n_features))[classes] + rng.normal(size=(n, n_features))
    return Dataset(pd.DataFrame(X).add_prefix("f"), as_labels(np.array(tree.leaves, dtype=object)[classes]), tree)


def quick(key, tree=FIGURE_2, **settings):
    entry = CATALOGUE[key]
    small = {"chains": 2, "warmup": 60, "draws": 60} if entry.priors else {"n_hidden": 8, "epochs": 8}
    return entry.build(tree, **{"random_state": 0, **small, **settings})


def planned(key="cormnl", data=None, **settings):
    data = blobs() if data is None else data
    return Run.of(quick(key, data.hierarchy, **settings), data, hold_out(data, 0.25, 0), key)


def finished(key="cormnl", data=None, **settings):
    run = planned(key, data, **settings)
    run.complete()
    return run


def until(condition, seconds=180):
    """The limit only keeps a broken test from hanging, and allows for compiling."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def assert_same_arrays(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def apply(space, change, *args, **options):
    """One of `workspace.changes`, on the present revision."""
    space.change(space.history.revision, lambda now: change(now, *args, **options))
    return space.inputs


def csv_of(data):
    return data.X.assign(label=data.y).to_csv(index=False).encode()


def begun(model, X, y):
    return model.plan(X, y).begin(X, y)
