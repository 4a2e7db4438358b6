"""What may fall on which side of a split: copies, groups and validation rows."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hierviz import MNL, InputError, read_dataset, read_hierarchy
from hierviz.base.notices import Remedy
from hierviz.data.tables.copies import find_copies, find_units
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.screening import gives_label_away
from hierviz.data.tables.splits import hold_out, random_split
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.findings import cautions
from hierviz.models.folds import folds
from tests.helpers import FAULTS, FIGURE_2, begun, blobs, finished, planned


def read(name, label="y", **roles):
    with warnings.catch_warnings(action="ignore"):
        return read_dataset(FAULTS / name, label, **roles)


def test_copies_of_rows_with_random_labels_teach_nothing():
    data = read("duplicates.csv", hierarchy=read_hierarchy(FAULTS / "abcd.nwk"))
    run = finished(data=data, sampler="quick")
    assert not set(data.X["t"][run.split.train]) & set(data.X["t"][run.split.test])
    assert run.snapshot.held_out.clearly_beats(run.snapshot.guess) == (False, False)
    assert any(Remedy.COPIES in notice.remedies for notice in data.notices) and "copies" in run.provenance["rows"]
    factor = run.fitted.draws.inverse_temperature
    assert factor is None or factor < 1  # folds that divided the copies would reward boldness


def test_copies_may_fall_apart_if_the_user_says_so_and_the_run_then_warns():
    run = planned(data=read("duplicates.csv", copies="apart"))
    assert "Copies of training rows" in run.provenance["cautions"][0]


@pytest.mark.parametrize("kind", ["measurements", "one fine column", "wide and binary", "sparse", "text"])
def test_copies_are_found_exactly(kind):
    rng = np.random.default_rng(0)
    X = {
        "measurements": rng.normal(size=(100, 5)).round(2),
        "one fine column": rng.normal(size=(100, 1)),
        "wide and binary": rng.integers(2, size=(100, 40)),
        "sparse": sparse.random_array((100, 500), density=0.03, format="csr", rng=rng),
        "text": EXAMPLES["helpdesk"].load().X[:100],
    }[kind]
    rows = np.append(np.arange(100), [3, 3, 50, 99])
    copies = find_copies(X.iloc[rows] if kind == "text" else X[rows], rows % 4)
    assert list(copies) == list(rows)


@pytest.mark.parametrize(
    "kind", ["coarse numbers", "one category", "columns that follow from a site", "no features set"]
)
def test_equal_rows_that_chance_explains_are_no_copies(kind):
    rng, n = np.random.default_rng(0), 2_000
    site = rng.integers(20, size=n)
    X, y = {
        "coarse numbers": (coarse := rng.integers(5, size=(n, 4)), coarse.sum(axis=1) % 3),
        "one category": (pd.DataFrame({"site": pd.Categorical(site)}), site % 4),
        "columns that follow from a site": (rng.normal(size=(20, 6))[site], rng.integers(4, size=n)),
        "no features set": (rng.normal(size=(n, 6)) * (site > 5)[:, None], site > 5),
    }[kind]
    assert find_copies(X, y) is None


def test_groups_that_share_a_copy_are_one_unit_and_no_split_or_fold_divides_one():
    data = blobs(n=200).take(np.append(np.arange(200), 0))
    data = replace(data, groups=np.append(np.arange(200) // 5, 39))
    units, rng = find_units(data.X, data.y, data.groups), np.random.default_rng(0)
    assert units[0] == units[-2] and len(set(units)) == 39
    for first, second in [*folds(data.strata, units, 4, rng), *(hold_out(data, 0.25, seed) for seed in range(10))]:
        assert len(first) + len(second) == 201 and not set(units[first]) & set(units[second])


def test_a_small_training_set_of_copied_rows_has_its_size():
    data = blobs(n=200).take(np.arange(600) % 200)
    train, test = random_split(data, 50, np.random.default_rng(0))
    assert 48 <= len(train) <= 50 and len(test) >= 540 and not set(train % 200) & set(test % 200)


def test_a_fits_own_folds_keep_groups_together():
    data = replace(blobs(), groups=np.arange(120) // 6)
    run = read_run(run_bytes(finished(data=data, sampler="quick"), with_rows=True))
    train = data.take(run.split.train)
    assert len(set(run.plan.training_set(train.X, train.y, None).units)) == 15
    assert begun(MNL(FIGURE_2, sampler="quick"), train.X, train.y).rows.units is None
    with pytest.raises(InputError, match="a group for each of the 120 rows"):
        MNL(FIGURE_2).fit(data.X, data.y, groups=[1, 2])


def test_a_column_that_gives_the_label_away_but_for_a_slip_is_named_wherever_the_run_goes():
    run = read_run(run_bytes(finished(data=read("leak_with_a_slip.csv"), sampler="quick")))
    assert any("“billing_code” may give the label away" in notice for notice in cautions(run))


def test_a_column_that_is_merely_useful_gives_nothing_away():
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=400)
    useful, rare = np.where(rng.random(400) < 0.8, labels, rng.integers(4, size=400)), rng.random(400) < 0.02
    assert not gives_label_away(pd.Series(useful), labels) and not gives_label_away(pd.Series(rare), labels)


@pytest.mark.parametrize(("use", "sizes"), [("unused", (100, 40)), ("train", (140, 40)), ("test", (100, 80))])
def test_validation_rows_are_scored_only_if_the_user_says_so(use, sizes):
    data = read("validation_rows.csv", "Species", split="split", **({} if use == "unused" else {"validation": use}))
    assert tuple(map(len, hold_out(data, 0.25, 0))) == sizes
    assert any(Remedy.VALIDATION in notice.remedies and "40 rows" in notice for notice in data.notices)


def test_groups_on_both_sides_of_a_given_split_are_named_wherever_the_run_goes():
    data = read("group_and_split.csv", "Species", group="Site", split="Set", features=["Length", "Mass"])
    run = read_run(run_bytes(finished(data=data, sampler="quick")))
    for found in (data.notices, cautions(run)):
        assert any(notice.kind == "warning" and "lie on both sides" in notice for notice in found)
