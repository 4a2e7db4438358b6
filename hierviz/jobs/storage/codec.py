"""Models and data sets as JSON values and arrays, and back. This package's docstring describes the result."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.base.notices import Notice, as_notices
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.marks import as_marked_text
from hierviz.data.trees.lists import from_lists, to_lists
from hierviz.features.table import TableEncoder
from hierviz.models.catalogue import CATALOGUE, key_of
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.logit.priors import GammaPrior, LevelPrior, Prior, SharedPrior
from hierviz.models.plan import Plan

Json = dict[str, Any]
_PRIORS = {kind.__name__: kind for kind in (GammaPrior, LevelPrior, SharedPrior)}


def encode_settings(settings: Json) -> Json:
    encoded = dict(settings)
    if isinstance(prior := settings.get("prior"), Prior):
        encoded["prior"] = {"type": type(prior).__name__, **asdict(prior)}
    if "also" in settings:
        encoded["also"] = [to_lists(tree) for tree in settings["also"]]
    return encoded


def decode_settings(encoded: Json) -> Json:
    settings = dict(encoded)
    if fields := dict(encoded.get("prior") or {}):
        settings["prior"] = _PRIORS[fields.pop("type")](**fields)
    if "also" in encoded:
        settings["also"] = [from_lists(tree) for tree in encoded["also"]]
    return settings


def encode_plan(plan: Plan) -> Json:
    return {
        "model": key_of(plan.estimator),
        "tree": to_lists(plan.hierarchy),
        "settings": encode_settings(plan.settings),
        "integer_classes": plan.label_type == "integer",
        "preprocessing": plan.encoder.stored(),
        "learnt": plan.learnt,
        "results": None,
    }


def decode_plan(content: Json) -> Plan:
    estimator = CATALOGUE[content["model"]].build(from_lists(content["tree"]), **decode_settings(content["settings"]))
    encoder = TableEncoder.from_stored(content["preprocessing"])
    plan = estimator.plan_type(estimator, encoder, "integer" if content["integer_classes"] else "text")
    return plan.with_learnt(content.get("learnt", {}))


def encode_fitted(fitted: AnyFitted) -> Json:
    return encode_plan(fitted.plan) | {"settings": encode_settings(fitted.settings), "results": fitted.arrays}


def decode_fitted(content: Json) -> AnyFitted:
    fitted = Fitted.of(decode_plan(content), content["results"])
    fitted.check_shapes()
    fitted.thinned(0).probabilities(np.zeros((1, fitted.plan.n_features)))  # raises if anything else is amiss
    _ = fitted.plan.classes
    return fitted


def encode_rows(data: Dataset) -> Json:
    """Encode the bulk of a data set: its features, labels, groups and line numbers."""
    if sparse.issparse(data.X):
        X = sparse.csr_array(data.X)
        features: Json = {"sparse": [X.data, X.indices, X.indptr], "shape": X.shape}
    else:
        numbers = data.X.select_dtypes("number")
        text = [[name, _encode_text(data.X[name])] for name in data.X.columns.difference(numbers.columns)]
        features = {"columns": list(data.X.columns), "numbers": numbers.to_numpy(dtype=float), "text": text}
        features["prose"] = data.text_columns
    groups = None if data.groups is None else _encode_text(data.groups)
    return {"features": features, "labels": _encode_text(data.y), "groups": groups, "lines": data.lines}


def encode_dataset(data: Dataset, *, rows_apart: bool = False) -> Json:
    """Encode a data set, or with `rows_apart` all but what `encode_rows` gives."""
    rows = {} if rows_apart else encode_rows(data)
    return rows | {
        "name": data.name,
        "tree": to_lists(data.hierarchy),
        "also": [to_lists(tree) for tree in data.also],
        "is_test": data.is_test,
        "truth": None if data.truth is None else encode_fitted(data.truth.fitted_),
        "notices": data.notices,
        "cautions": data.cautions,
        "ignores_copies": data.ignores_copies,
        "text_features": data.text_features,
        "image_shape": data.image_shape,
        "given": None if data.given is None else _encode_text(data.given),
        "first_names": list(data.first_names.items()),
    }


def decode_dataset(content: Json) -> Dataset:
    features, y = content["features"], as_labels(_decode_objects(content["labels"]))
    X: Any
    if "sparse" in features:
        X = sparse.csr_array(tuple(features["sparse"]), shape=tuple(features["shape"]))
        X.check_format()
    else:
        text = pd.DataFrame({name: _decode_text(column) for name, column in features["text"]})
        numbers = pd.DataFrame(features["numbers"], columns=[name for name in features["columns"] if name not in text])
        X = pd.concat([numbers, text], axis=1)[features["columns"]]
        if prose := features.get("prose"):
            X = as_marked_text(X, prose)
    if X.shape[0] != len(y):
        raise ValueError("the features and labels differ in length")
    return Dataset(
        X,
        y,
        from_lists(content["tree"]),
        None if content["groups"] is None else _decode_objects(content["groups"]),
        content["is_test"],
        None if content["truth"] is None else decode_fitted(content["truth"]).as_estimator(),
        as_notices(content["notices"]),
        also=tuple(map(from_lists, content.get("also", ()))),
        name=content["name"],
        image_shape=content["image_shape"] and tuple(content["image_shape"]),
        first_names=dict(content.get("first_names", ())),
        text_features=content.get("text_features", "words"),
        lines=content.get("lines"),
        given=_decode_objects(content["given"]) if content.get("given") else None,
        cautions=tuple(Notice(words, "warning") for words in content.get("cautions", ())),
        ignores_copies=bool(content.get("ignores_copies")),
    )


def _encode_text(values: Any) -> Json:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, levels = values.cat.codes.to_numpy(), values.cat.categories
    else:  # `pd.Categorical` would first copy the text of every cell
        codes, levels = pd.factorize(np.asarray(values, dtype=object), sort=True)
        codes = codes.astype(np.min_scalar_type(-len(levels) - 1))
    return {"levels": [str(level) for level in levels], "codes": codes}


def _decode_text(content: Json) -> pd.Categorical:
    return pd.Categorical.from_codes(content["codes"], pd.Index(content["levels"]))


def _decode_objects(content: Json) -> Array:
    """Decode a column of text so that equal cells share one string, however long it is."""
    return np.asarray(pd.Categorical.from_codes(content["codes"], pd.Index(content["levels"], dtype=object)))
