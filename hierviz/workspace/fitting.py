"""From the Fit page's settings to an estimator. The page draws its controls from the same fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.catalogue.entry import Entry, Setting
from hierviz.models.estimator import TreeClassifier
from hierviz.models.logit.presets import comes_with_ard, with_ard
from hierviz.models.logit.priors import GammaPrior, Pair, Prior
from hierviz.models.structure import Structure
from hierviz.workspace.setup import FitSettings

OWN = "own"
FIRST_PAIR = (2.0, 1.0)
MOST_DEPTHS = 6


@dataclass(frozen=True)
class Field:
    setting: Setting
    key: str
    """The field's key in `FitSettings.values`."""
    value: Any
    default: Any


@dataclass(frozen=True)
class PriorRow:
    key: str
    """The row's key in `OwnPrior.pairs`."""
    title: str
    pair: Pair


def estimator(fit: FitSettings, tree: Hierarchy, also: Sequence[Hierarchy] = ()) -> TreeClassifier:
    entry = CATALOGUE[fit.model]
    values = {**entry.presets.get(preset(fit), {}), **{field.setting.name: field.value for field in fields(fit)}}
    if entry.priors:
        values["prior"] = prior(fit, tree)
    return entry.build(tree, **values, **entry.with_trees(also), random_state=fit.seed)


def preset(fit: FitSettings) -> str:
    entry = CATALOGUE[fit.model]
    return fit.presets.get(entry.family, _first_preset(entry))


def fields(fit: FitSettings) -> list[Field]:
    """Return the settings that matter for the chosen model, as the others are set."""
    entry, found = CATALOGUE[fit.model], list[Field]()
    values = entry.defaults | {**entry.presets.get(preset(fit), {}), **entry.fixed}
    for setting in entry.settings:
        if setting.name not in entry.fixed and setting.matters(values):
            key = f"{entry.family}.{preset(fit)}.{setting.name}" + ("s" if setting.per_level else "")
            found.append(Field(setting, key, fit.values.get(key, values[setting.name]), values[setting.name]))
            values[setting.name] = found[-1].value
    return found


def departures(fit: FitSettings) -> list[str]:
    """Return the settings that are not at their defaults, in words."""
    found = [f"{field.setting.label}: {_in_words(field)}" for field in fields(fit) if field.value != field.default]
    if preset(fit) != _first_preset(CATALOGUE[fit.model]):
        found.insert(0, f"Start from: {preset(fit)}")
    return [*found, f"Seed: {fit.seed}"] if fit.seed else found


def with_defaults(fit: FitSettings) -> FitSettings:
    """Reset the settings of the chosen model's family alone. The model and the prior stay."""
    family = CATALOGUE[fit.model].family
    values = {key: value for key, value in fit.values.items() if key.partition(".")[0] != family}
    presets = {other: name for other, name in fit.presets.items() if other != family}
    return replace(fit, seed=0, values=values, presets=presets)


def has_ard(fit: FitSettings) -> bool:
    return comes_with_ard(fit.prior) if fit.ard is None else fit.ard


def prior(fit: FitSettings, tree: Hierarchy) -> Prior:
    if fit.prior != OWN:
        return with_ard(CATALOGUE[fit.model].named_prior(fit.prior)["prior"], has_ard(fit))
    pairs = {row.key: row.pair for row in prior_rows(fit, tree)}
    nodes = {name: pairs.pop(f"node.{name}") for name in own_nodes(fit, tree)}
    intercept = pairs.pop("intercept")
    return with_ard(GammaPrior(intercept=intercept, tau=list(pairs.values()), nodes=nodes), has_ard(fit))


def prior_groups(fit: FitSettings, tree: Hierarchy) -> list[str]:
    """Return the nodes that have a τ in the chosen model."""
    return list(_structure(fit, tree).tau_names)


def own_nodes(fit: FitSettings, tree: Hierarchy) -> list[str]:
    own, groups = fit.own_prior, prior_groups(fit, tree)
    if own.scope != "node":
        return []
    return groups[:1] if own.nodes is None else [name for name in own.nodes if name in groups]


def prior_rows(fit: FitSettings, tree: Hierarchy) -> list[PriorRow]:
    """Return each pair of the user's own prior."""
    own = fit.own_prior

    def row(key: str, title: str, default: Pair = FIRST_PAIR) -> PriorRow:
        return PriorRow(key, title, own.pairs.get(key, default))

    if own.scope == "depth":
        titles = [f"Depth {depth}" for depth in range(min(_structure(fit, tree).tree.height, MOST_DEPTHS))]
        titles[0] += " (the root)"
        titles[-1] += " and below"
        rows = [row(f"depth.{depth}", title) for depth, title in enumerate(titles)]
    else:
        rows = [row("all", "Every node" if own.scope == "tree" else "Other nodes")]
        rows += [row(f"node.{name}", name, rows[0].pair) for name in own_nodes(fit, tree)]
    return [*rows, row("intercept", "Intercepts (τ₀)")]


def _structure(fit: FitSettings, tree: Hierarchy) -> Structure:
    return CATALOGUE[fit.model].build(tree).structure


def _first_preset(entry: Entry) -> str:
    return next(iter(entry.presets), "")


def _in_words(field: Field) -> str:
    value = field.value
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "automatic" if value is None else field.setting.options.get(value, str(value))
