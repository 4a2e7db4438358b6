"""A logit model's draws as a netCDF file, which `arviz.from_netcdf` opens in ArviZ 0 and 1 alike."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.posterior import Posterior

MOST_COEFFICIENTS = 20_000_000


def can_hold_coefficients(fitted: Posterior) -> bool:
    return 0 < fitted.draws.n_weight_draws * len(fitted.hierarchy.leaves) * fitted.plan.n_features <= MOST_COEFFICIENTS


def arviz_netcdf(fitted: Posterior, cautions: Sequence[str] = (), *, with_coefficients: bool = False) -> bytes:
    """Write the draws. The run's `cautions` become the attribute `warning`, of the file and of its posterior.

    Weights are kept for only some draws, so `with_coefficients` thins all else to those.
    """
    import h5netcdf  # slow to import

    method = fitted.plan.method
    every = np.arange(fitted.draws.log_scales.tau0.shape[1])
    kept = method.draws_with_weights(fitted.arrays) if with_coefficients and len(every) else every
    scales = fitted.draws.log_scales.map(lambda draws: np.exp(draws[:, kept]))
    by_draw = {"chain": np.arange(len(scales.tau0)), "draw": kept}
    posterior = {"tau": (scales.tau, ["node"]), "tau0": (scales.tau0, [])}
    labels = {"node": np.array(fitted.structure.tau_names, dtype=object)}
    if len(trees := fitted.structure.tree_names) > 1:
        posterior["relevance"] = (fitted.structure.variance_shares(np.log(scales.tau))[..., :-1], ["tree"])
        labels["tree"] = np.array(trees, dtype=object)
    if fitted.model.has_ard:
        scaled = "feature" if fitted.plan.basis is None else "direction"
        posterior["sigma"] = (scales.sigma, [scaled])
        labels[scaled] = np.array(fitted.plan.model_features, dtype=object)
    if with_coefficients and len(kept):
        drawn = fitted.class_coefficients(fitted.draws.weights).astype(np.float32)
        drawn = drawn.reshape(*scales.tau0.shape, *drawn.shape[1:])
        posterior |= {"intercept": (drawn[..., 0], ["class"]), "coefficient": (drawn[..., 1:], ["class", "feature"])}
        labels["class"] = np.array(fitted.hierarchy.leaves, dtype=object)
        labels["feature"] = np.array(fitted.encoder.features, dtype=object)
    stats = {name: (values[:, kept], list[str]()) for name, values in method.statistics(fitted.arrays).items()}

    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        _fill(file.create_group("posterior"), by_draw | labels, posterior)
        _fill(file.create_group("sample_stats"), by_draw, stats)
        if cautions:
            file.attrs["warning"] = file["posterior"].attrs["warning"] = _storable(" ".join(cautions))
    return buffer.getvalue()


def _fill(group: Any, coordinates: Mapping[str, Array], variables: Mapping[str, tuple[Array, list[str]]]) -> None:
    """Fill a group. Each variable comes with the dimensions that it has after chain and draw."""
    from h5py import string_dtype

    group.dimensions = {name: len(values) for name, values in coordinates.items()}
    for name, values in coordinates.items():
        if values.dtype == object:
            values = np.array([_storable(text) for text in values], dtype=string_dtype())
        group.create_variable(name, (name,), values.dtype, data=values)
    for name, (values, more) in variables.items():
        if values.dtype == bool:  # netCDF has none, and this is how xarray stores them
            group.create_variable(name, ("chain", "draw", *more), data=values.astype(np.int8)).attrs["dtype"] = "bool"
        else:
            group.create_variable(name, ("chain", "draw", *more), data=values)


def _storable(text: str) -> str:
    """Replace each NUL, which HDF5 refuses."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")
