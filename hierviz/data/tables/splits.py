"""Training and test rows: stratified as far as class sizes allow, and with no group or set of copies divided."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count, listing
from hierviz.base.notices import Notice
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.versions import KEPT_HELD_OUT

TEST_SHARE = 0.25
HARMLESS_COPIES = 0.005
"""The share of the held-out rows that may be copies of training rows without a warning."""


class Split(NamedTuple):
    train: Array
    test: Array


def hold_out(data: Dataset, share: float, seed: int) -> Split:
    """Return the split that came with the data, or else a random one."""
    if data.is_test is not None:
        return Split(np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test))
    if not 0 <= share < 1:
        raise InputError(f"The test share must be at least 0 and below 1, not {share}.")
    n_train = max(len(data) - round(share * len(data)), 1)
    return random_split(data, n_train, np.random.default_rng(seed), whole_units=share <= 0.5 or data.groups is None)


def random_split(data: Dataset, n_train: int, rng: np.random.Generator, *, whole_units: bool = False) -> Split:
    """Split at random. Given groups, at least half go to training, so that a small training set still meets many.

    The rows of the training units are then cut to `n_train`, unless `whole_units`. Those cut are on neither side.
    """
    classes, units = data.strata, data.units
    if units is None or n_train >= len(data):
        train = stratified_sample(classes, n_train, rng)
        return Split(train, np.setdiff1d(np.arange(len(data)), train))
    if units.max() == 0:
        whole = "copies of one row" if data.groups is None else "a single group, or groups that share copies of a row"
        raise InputError(f"The rows are {whole}, so they cannot be split.")

    share = max(n_train / len(data), 0.0 if data.groups is None else 0.5)
    is_training = in_sample_of_units(classes, units, share, rng)
    train = np.flatnonzero(is_training)
    if not whole_units:
        train = train[stratified_sample(classes[train], min(n_train, len(train)), rng)]
    return Split(train, np.flatnonzero(~is_training))


def how_split(data: Dataset) -> str:
    if (data.reading or {}).get(KEPT_HELD_OUT):
        return "as in the table's earlier version"
    if data.is_test is not None:
        return "as the data mark them"
    if data.groups is not None:
        return "by group"
    return "at random within classes" + ("" if data.units is None else ", with the copies of a row kept together")


def describe_split(data: Dataset, split: Split) -> str:
    """Say what a fit receives, in a sentence."""
    if data.has_no_labels:
        return f"{data.name}: {count(len(data), 'row')} without labels."
    words = (
        f"{data.name}: {count(data.X.shape[1], 'feature')}, {count(len(split.train), 'training row')} and "
        f"{len(split.test):,} held out, {how_split(data)}."
    )
    if unused := len(data) - len(split.train) - len(split.test):
        words += f" Unused, because their groups are in training: {count(unused, 'row')}."
    return words


def split_cautions(data: Dataset, split: Split) -> list[Notice]:
    """Warn of a split that divides what belongs together, as one that came with the data may."""
    cautions, held_out = [], f"of the {len(split.test):,} held-out rows"
    if len(seen := _seen_in_training(data.groups, split)):
        groups = listing(pd.unique(seen), 3)
        words = f"The groups {groups} lie on both sides of the split, with {len(seen):,} {held_out}."
        cautions.append(Notice(f"{words} The scores may flatter the model on new groups.", "warning"))
    if len(seen := _seen_in_training(data.copies, split)) > HARMLESS_COPIES * len(split.test):
        words = f"Copies of training rows make up {len(seen):,} {held_out}, so the scores may flatter the model."
        cautions.append(Notice(words, "warning"))
    return cautions


def _seen_in_training(units: Array | None, split: Split) -> Array:
    """Return the unit of each held-out row whose unit has training rows too."""
    if units is None:
        return np.zeros(0)
    return units[split.test][pd.Series(units[split.test]).isin(units[split.train])]


def in_sample_of_units(classes: Array, units: Array, share: float, rng: np.random.Generator) -> Array:
    """Mark the rows of a stratified sample of the units. It has at least one, and not all if there are several."""
    _, first_rows, unit_of = np.unique(units, return_index=True, return_inverse=True)
    n_chosen = max(min(round(share * len(first_rows)), len(first_rows) - 1), 1)
    return np.isin(unit_of, stratified_sample(classes[first_rows], n_chosen, rng))


def set_aside(classes: Array, units: Array | None, n: int, rng: np.random.Generator) -> Array:
    """Return which training rows to validate on: about n, of whole units if there are several."""
    if units is None or np.ptp(units) == 0 or n == 0:
        return np.isin(np.arange(len(classes)), stratified_sample(classes, n, rng))
    return in_sample_of_units(classes, units, n / len(classes), rng)


def stratified_sample(classes: Array, n: int, rng: np.random.Generator) -> Array:
    """Take evenly spaced picks from the rows, lined up by class in random order.

    Every class gets its share to within one row. Unlike scikit-learn's splitters, this takes classes of one row.
    """
    order = np.lexsort((rng.random(len(classes)), rng.permutation(classes.max() + 1)[classes]))
    return np.sort(order[((np.arange(n) + rng.random()) * len(classes) / max(n, 1)).astype(int)])
