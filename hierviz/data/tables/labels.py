"""Labels as the estimators take them: exact node names, or integers or booleans that name leaves."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.suggestions import Suggester
from hierviz.data.trees.tree import Hierarchy

LabelType = Literal["text", "integer", "boolean"]
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def locate(y: Any, hierarchy: Hierarchy) -> Array:
    """Find the node that each label names."""
    codes, labels = pd.factorize(as_series(y))
    if (codes < 0).any():
        raise InputError(f"Row {np.argmax(codes < 0) + 1} has no label.")
    kind = _type_of(labels)
    index: dict[Any, int] = hierarchy.index
    keys: list[Any] = [str(label) for label in labels]
    if kind != "text":
        _refuse_recoded(labels, hierarchy)
        index = dict(zip(leaf_classes(kind, hierarchy).tolist(), hierarchy.leaf_nodes, strict=True))
        keys = [int(label) for label in labels]
    if missing := [str(key) for key in keys if key not in index]:
        is_continuous = kind == "text" and labels.dtype.kind == "f" and len(missing) > len(keys) / 2
        doubt = "The labels look continuous, but a classifier needs classes. " if is_continuous else ""
        raise InputError(doubt + describe_missing(missing, hierarchy))
    return np.array([index[key] for key in keys], dtype=np.int64)[codes]


def locate_rows(X: Any, y: Any, hierarchy: Hierarchy) -> Array:
    """Find the node that each label names, and refuse labels that do not match the rows of `X` in number."""
    nodes, n_rows = locate(y, hierarchy), X.shape[0] if hasattr(X, "shape") else len(X)
    if n_rows != len(nodes):
        raise InputError(f"There are {n_rows:,} rows of features but {len(nodes):,} labels.")
    return nodes


def label_type(y: Any) -> LabelType:
    return _type_of(as_series(y).dropna().unique())


def leaf_classes(kind: LabelType, hierarchy: Hierarchy) -> Array:
    """List every leaf, in the tree's order, as a label of this type."""
    if kind == "text":
        return np.array(hierarchy.leaves, dtype=object)
    return np.array(_integer_leaves(hierarchy) if kind == "integer" else _boolean_leaves(hierarchy))


def leaf_positions(nodes: Array, hierarchy: Hierarchy) -> Array:
    """Give each node's position among the leaves, or -1 for a group of several classes."""
    spans = hierarchy.spans[nodes]
    return np.where(spans[:, 1] - spans[:, 0] == 1, spans[:, 0], -1)


def describe_missing(missing: Sequence[str], hierarchy: Hierarchy) -> str:
    subject = f"The label {listing(missing)} is" if len(missing) == 1 else f"The labels {listing(missing)} are"
    near = Suggester(hierarchy).suggest(missing[0])
    which = "" if len(missing) == 1 else f" for {listing(missing[:1])}"
    if near is None:
        return f"{subject} not in the hierarchy. Its classes are {hierarchy.mention(hierarchy.leaves)}."
    return f"{subject} not in the hierarchy. Did you mean {hierarchy.mention([near.name])}{which}?"


def as_series(y: Any) -> pd.Series:
    values = np.asarray(y, dtype=object if isinstance(y, list) else None)
    if values.ndim != 1 and values.shape[1:] != (1,):
        found = "it is None" if y is None else f"its shape is {values.shape}"
        raise InputError(f"y should be a 1d array, with one label a row, but {found}.")
    return pd.Series(values.ravel()).infer_objects()


def _type_of(labels: Any) -> LabelType:
    kind = np.asarray(labels).dtype.kind
    if kind == "b":
        return "boolean"
    return "integer" if kind in "iu" or (kind == "f" and all(float(label).is_integer() for label in labels)) else "text"


def _refuse_recoded(labels: Any, hierarchy: Hierarchy) -> None:
    """Refuse labels 0, 1, 2 … that the tree lacks, which have most likely been through a `LabelEncoder`."""
    if np.asarray(labels).dtype.kind == "b" or labels.min() < 0 or labels.max() >= len(hierarchy.leaves):
        return
    leaves = [hierarchy.labels[node] for node in hierarchy.leaf_nodes]
    if not set(labels) <= {int(leaf) for leaf in leaves if leaf.isdecimal()}:
        raise InputError(
            f"The labels are integers from {labels.min():g} to {labels.max():g}, but the hierarchy's classes are "
            f"{listing(hierarchy.leaves)}. Some scikit-learn wrappers recode labels in this way, such as "
            'BaggingClassifier, VotingClassifier and cross_val_predict with method="predict_proba". The model needs '
            "them as the tree spells them."
        )


def _boolean_leaves(hierarchy: Hierarchy) -> list[bool]:
    truths = [_TRUTHS.get(hierarchy.labels[node].casefold()) for node in hierarchy.leaf_nodes]
    if truths not in ([False, True], [True, False]):
        raise InputError(f"The labels are True and False, but the hierarchy's classes are {listing(hierarchy.leaves)}.")
    return [bool(truth) for truth in truths]


def _integer_leaves(hierarchy: Hierarchy) -> list[int]:
    labels = [hierarchy.labels[node] for node in hierarchy.leaf_nodes]
    if worded := [label for label in labels if not label.removeprefix("-").isdecimal()]:
        raise InputError(f"The labels are integers, but the hierarchy has the class {listing(worded)}.")
    numbers = [int(label) for label in labels]
    if len(set(numbers)) < len(numbers):
        raise InputError("The labels are integers, but two classes spell the same number. Give the labels as text.")
    return numbers
