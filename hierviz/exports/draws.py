"""A logit model's draws, in the JSON layout that `arviz.from_json` and `arviz.from_dict` read."""

import json
from collections.abc import Sequence

import numpy as np

from hierviz.models.logit.estimators import LogitModel


def arviz_json(model: LogitModel, cautions: Sequence[str] = ()) -> str:
    """The run's `cautions` become the attribute `warning`."""
    warmup = int(model._results["warmup"])
    posterior = {"tau": np.stack(list(model.tau_.values()), axis=-1), "tau0": model.tau0_}
    coords, dims = {"node": list(model.tau_)}, {"tau": ["node"]}
    if (sigma := model.sigma_) is not None:
        posterior["sigma"], coords["feature"], dims["sigma"] = sigma, model._preprocessor.features, ["feature"]
    stats = {"diverging": model._results["diverged"], "training_log_likelihood": model._results["log_likelihood"]}
    groups = {
        "posterior": {name: draws.tolist() for name, draws in posterior.items()},
        "sample_stats": {name: values[:, warmup:].tolist() for name, values in stats.items()},
    }
    attrs = {"attrs": {"warning": " ".join(cautions)}} if cautions else {}
    return json.dumps(attrs | groups | {"coords": coords, "dims": dims})
