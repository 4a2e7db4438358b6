"""Models and data sets as JSON values and arrays, and back. `docs/run-format.md` describes the result."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.arrays import Array
from hierviz.data.dataset import Dataset, as_labels
from hierviz.data.labels import leaf_classes
from hierviz.data.preprocessing import Preprocessor
from hierviz.hierarchy.edits import from_lists, to_lists
from hierviz.models.base import TreeClassifier
from hierviz.models.catalogue import CATALOGUE, key_of
from hierviz.models.logit.priors import GammaPrior, Prior, SharedPrior
from hierviz.notices import as_notices

Json = dict[str, Any]
_PRIORS = {"GammaPrior": GammaPrior, "SharedPrior": SharedPrior}


def encode_settings(settings: Json) -> Json:
    return {
        name: {"type": type(value).__name__, **asdict(value)} if isinstance(value, Prior) else value
        for name, value in settings.items()
        if name != "hierarchy"
    }


def decode_settings(settings: Json) -> Json:
    if not settings.get("prior"):
        return settings
    fields = dict(settings["prior"])
    return settings | {"prior": _PRIORS[fields.pop("type")](**fields)}


def encode_model(model: TreeClassifier) -> Json:
    """A model that is fitted, or at least prepared."""
    return {
        "model": key_of(model),
        "tree": to_lists(model.hierarchy),
        "settings": encode_settings(model._resolved_params()),
        "integer_classes": model._leaf_classes.dtype.kind == "i",
        "preprocessing": asdict(model._preprocessor),
        "results": getattr(model, "_results", None),
    }


def decode_model(content: Json) -> TreeClassifier:
    model = CATALOGUE[content["model"]].build(from_lists(content["tree"]), **decode_settings(content["settings"]))
    model._seed = int(model.random_state)
    model._leaf_classes = leaf_classes([0] if content["integer_classes"] else [""], model.hierarchy)
    model._preprocessor = encoder = Preprocessor(**content["preprocessing"])
    if not len(encoder.features) == len(encoder.fill) == len(encoder.offset) == len(encoder.scale):
        raise ValueError("the preprocessing is inconsistent")
    if content["results"] is not None:
        model._results = content["results"]
        if not model._results_fit():
            raise ValueError("the results do not fit the tree and the features")
        model._lightened(0)._probabilities(np.zeros((1, len(encoder.fill))))  # raises if anything else is amiss
    return model


def encode_rows(data: Dataset) -> Json:
    """The bulk of a data set."""
    if sparse.issparse(data.X):
        X = sparse.csr_array(data.X)
        features: Json = {"sparse": [X.data, X.indices, X.indptr], "shape": X.shape}
    else:
        numbers = data.X.select_dtypes("number")
        text = [[name, _encode_text(data.X[name])] for name in data.X.columns.difference(numbers.columns)]
        features = {"columns": list(data.X.columns), "numbers": numbers.to_numpy(dtype=float), "text": text}
    groups = None if data.groups is None else _encode_text(data.groups)
    return {"features": features, "labels": _encode_text(data.y), "groups": groups}


def encode_dataset(data: Dataset, *, rows_apart: bool = False) -> Json:
    """With `rows_apart`, all but what `encode_rows` gives."""
    rows = {} if rows_apart else encode_rows(data)
    return rows | {
        "name": data.name,
        "tree": to_lists(data.hierarchy),
        "is_test": data.is_test,
        "truth": None if data.truth is None else encode_model(data.truth),
        "notices": data.notices,
        "image_shape": data.image_shape,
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
    if X.shape[0] != len(y):
        raise ValueError("the features and labels differ in length")
    return Dataset(
        X,
        y,
        from_lists(content["tree"]),
        None if content["groups"] is None else _decode_objects(content["groups"]),
        content["is_test"],
        None if content["truth"] is None else decode_model(content["truth"]),
        as_notices(content["notices"]),
        name=content["name"],
        image_shape=content["image_shape"] and tuple(content["image_shape"]),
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
    """Equal cells share one string, however long it is."""
    return np.asarray(pd.Categorical.from_codes(content["codes"], pd.Index(content["levels"], dtype=object)))
