import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.splits import hold_out
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.tabular.choice import TreeOptions
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.training import run_through
from hierviz.results.exports.tally import Tally

FAULTS = Path(__file__).with_name("faults")
STORED = Path(__file__).with_name("stored")
AWKWARD = ["<b>x</b>", "![a](b)", "$x$", "=1+1"]


def tree_of(text, **options):
    return parse_hierarchy(text, TreeOptions(**options)).hierarchy


def bare(tree):
    """Without titles, IDs, descriptions and lengths."""
    return replace(tree, details=())


FIGURE_2 = tree_of("((a,b)left,(c,d)right)root;")
RAGGED = tree_of("(((a,b)two,(c,d,e)three)big,((f)only)chain,(g,h)pair)root;")

SIDES = tree_of("(((a,c)near,f)left,(b,d,g)right)side;")
"""It cuts across `RAGGED`, and leaves out two of its classes."""
DIAMOND = tree_of(
    "parent,child\nroot,top\nroot,f\ntop,left\ntop,right\nleft,a\nleft,both\nboth,b\nboth,c\nright,both\n"
    "right,d\nright,e\nroot,odd\nodd,a\nodd,f\n"
)
"""“both” has two parents, which meet again in “top”. “odd” holds its classes by links alone."""


def blobs(tree=FIGURE_2, n=120, n_features=3, seed=0):
    """Classes about their own centres, in turn."""
    rng = np.random.default_rng(seed)
    classes = np.arange(n) % len(tree.leaves)
    X = 2 * rng.normal(size=(len(tree.leaves), n_features))[classes] + rng.normal(size=(n, n_features))
    return Dataset(pd.DataFrame(X).add_prefix("f"), as_labels(np.array(tree.leaves, dtype=object)[classes]), tree)


def quick(key, tree=FIGURE_2, **settings):
    entry = CATALOGUE[key]
    small = entry.taken(chains=2, warmup=60, draws=60, n_hidden=8, epochs=8)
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


def prepared(study, cell):
    """A fit's estimator, its training and test rows, and where the test rows lie in the data."""
    rows = study.rows_of(cell)
    return run_through(partial(study.estimator_of, cell, rows[0])), *rows


FOUR_BY_FIVE = tree_of("((a,b,c,d,e)g0,(f,g,h,i,j)g1,(k,l,m,n,o)g2,(p,q,r,s,t)g3)root;")
B_IS_MISPLACED = tree_of("((a,c,d,e)g0,(f,g,h,i,j)g1,(k,l,m,n,o,b)g2,(p,q,r,s,t)g3)root;")


def grouped_rows(n=600, seed=0, groups=1.0, classes=0.25, n_features=15):
    """From a softmax whose classes follow `FOUR_BY_FIVE`. The two scales are those of its branches."""
    rng = np.random.default_rng(seed)
    weights = groups * rng.normal(size=(4, n_features)).repeat(5, axis=0) + classes * rng.normal(size=(20, n_features))
    X = pd.DataFrame(rng.normal(size=(n, n_features))).add_prefix("x")
    y = np.array(FOUR_BY_FIVE.leaves)[rng.gumbel(X.to_numpy() @ weights.T).argmax(axis=1)]
    return Dataset(X, as_labels(y.tolist()), FOUR_BY_FIVE)


def rings(n=240, seed=0):
    """Left and right by the sign of the first feature, and inner and outer by the radius."""
    X = np.random.default_rng(seed).normal(size=(n, 2))
    classes = 2 * (X[:, 0] > 0) + (np.linalg.norm(X, axis=1) > 1.18)
    return Dataset(
        pd.DataFrame(X, columns=["u", "v"]), as_labels(np.array(FIGURE_2.leaves)[classes].tolist()), FIGURE_2
    )


def columns_of(encoder, kind):
    return [name for part in encoder.parts if isinstance(part, kind) for name in part.columns]


def tally_of(rows):
    tally = Tally(rows)
    for chunk in rows.chunks():
        tally.add(chunk)
    return tally
