"""From the Data page's settings to a simulated data set."""

from collections.abc import Mapping

from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.estimator import TreeClassifier
from hierviz.models.simulation import simulate
from hierviz.workspace.inputs import Inputs
from hierviz.workspace.setup import SimulationSettings
from hierviz.workspace.shelf import Card, Shelf

RARE_SHARE = 0.1
MOST_SLIDERS = 12


def simulated(now: Inputs, runs: Shelf[Run]) -> Dataset:
    settings, model = now.setup.simulation, generating_model(now, runs)
    leaves = model.hierarchy.leaves
    rare = {name: RARE_SHARE for name in settings.rare if name in leaves}
    rare |= {name: 0.0 for name in settings.absent if name in leaves}
    return simulate(
        model,
        settings.rows,
        settings.features,
        settings.seed,
        tau=taus(settings, model.hierarchy),
        distribution=settings.distribution,
        rare=rare,
        n_test=settings.test_rows,
    )


def generating_model(now: Inputs, runs: Shelf[Run]) -> TreeClassifier:
    settings = now.setup.simulation
    if settings.origin == "run":
        return runs.open(chosen_run(settings, runs.cards())).model
    entry = CATALOGUE[settings.model]
    prior = entry.named_prior(None if settings.prior == "default" else settings.prior)
    return entry.build(now.tree, **prior, **entry.taken(visible=settings.visible))


def chosen_run(settings: SimulationSettings, cards: Mapping[str, Card]) -> str:
    if not cards:
        raise InputError("There are no runs yet. Fit a model first.")
    return settings.run if settings.run and settings.run in cards else next(iter(cards))


def groups(settings: SimulationSettings, tree: Hierarchy) -> list[str]:
    """Return the nodes that have a τ in the generating model."""
    return list(CATALOGUE[settings.model].build(tree).structure.tau_names)


def taus(settings: SimulationSettings, tree: Hierarchy) -> dict[str, float]:
    """Return the τs that the user sets. The prior draws the rest."""
    if settings.origin != "tau":
        return {}
    names = groups(settings, tree)
    if len(names) > MOST_SLIDERS:
        names = names[:3] if settings.nodes is None else [name for name in settings.nodes if name in names]
    default = CATALOGUE[settings.model].simulated_tau
    return {name: settings.taus.get(name, default) for name in names}
