"""One RBM, or one for each inner node, and how their outputs make up the classes' probabilities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from hierviz.base.arrays import Array, Arrays
from hierviz.models.rbm.discriminative import class_probabilities
from hierviz.models.rbm.kernels import Machine, Wiring, label_weights
from hierviz.models.structure import NO_LINKS, Structure


@dataclass(frozen=True)
class Site:
    """The place of one RBM in a network."""

    wiring: Wiring
    n_visible: int
    n_hidden: int
    source: int = -1
    """The site whose hidden activations are its input, or -1 for the features."""

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Return the shape of each field of its `Machine`."""
        visible, hidden, wiring = self.n_visible, self.n_hidden, self.wiring
        return [(visible, hidden), (visible,), (hidden,), (len(wiring.leaves),), (len(wiring.above), hidden)]

    def blank(self) -> Machine:
        return Machine(*(np.zeros(shape, dtype=np.float32) for shape in self.shapes))

    def probabilities(self, machine: Machine, net_input: Array) -> Array:
        U = label_weights(machine, self.wiring)
        return class_probabilities(net_input.astype(np.float32), U, machine.class_bias)


@dataclass(frozen=True)
class Network:
    structure: Structure
    sites: list[Site]
    routing: str | None = None
    """How rows pass down the tree, or None for one RBM over all the classes."""

    @classmethod
    def single(cls, structure: Structure, n_features: int, n_hidden: int, *, gaussian: bool) -> Self:
        wiring = Wiring(structure.above, structure.links, structure.leaves, gaussian)
        return cls(structure, [Site(wiring, n_features, n_hidden)])

    @classmethod
    def top_down(cls, structure: Structure, n_features: int, sizes: list[int], routing: str, *, gaussian: bool) -> Self:
        """Build an RBM for each group. `sizes` gives the hidden units by depth, and its last entry repeats."""
        sites: list[Site] = []
        for family, node in enumerate(structure.tree.inner_nodes):
            n_children, above = len(structure.tree.children[node]), structure.above[structure.starts[family]]
            source = int(structure.tau_index[above]) if routing == "hidden" and above >= 0 else -1
            wiring = Wiring(np.full(n_children, -1), NO_LINKS, np.arange(n_children), gaussian and source < 0)
            n_visible = n_features if source < 0 else sites[source].n_hidden
            sites.append(Site(wiring, n_visible, sizes[min(structure.tree.depths[node], len(sizes) - 1)], source))
        return cls(structure, sites, routing)

    def targets(self, site: int, spans: Array) -> Array:
        """Return each row's class at a site, or -1 if it has none. Rows labelled with a group have none anywhere."""
        own = spans[:, 0] if self.routing is None else self.structure.route(site, spans)
        return np.where(spans[:, 1] - spans[:, 0] == 1, own, -1)

    def inputs(self, site: int, machines: list[Machine], features: Any) -> Any:
        """Return a site's input. Hidden activations are computed without the label, in training and prediction."""
        source = self.sites[site].source
        return features if source < 0 else expit(net_input(machines[source], self.inputs(source, machines, features)))

    def probabilities(self, machines: list[Machine], features: Any) -> Array:
        if self.routing is None:
            return self.sites[0].probabilities(machines[0], net_input(machines[0], features))
        structure = self.structure
        of_paths = np.empty((features.shape[0], len(structure)))
        for family, (site, machine) in enumerate(zip(self.sites, machines, strict=True)):
            own = structure.leaving(family)
            probabilities = site.probabilities(machine, net_input(machine, self.inputs(family, machines, features)))
            if self.routing == "hard":
                probabilities = np.eye(probabilities.shape[1])[probabilities.argmax(axis=1)]
            of_paths[:, own] = probabilities * (of_paths[:, [structure.above[own.start]]] if family else 1.0)
        return of_paths[:, structure.leaves]

    def machines(self, results: Arrays) -> list[Machine]:
        return [Machine(*(results[f"{name}/{site}"] for name in Machine._fields)) for site in range(len(self.sites))]


def net_input(machine: Machine, inputs: Any) -> Array:
    """Return xᵀW + c, in float64 for dense rows, so that a row's result does not depend on the rows beside it."""
    return np.asarray(inputs @ machine.weights) + machine.hidden_bias


def stored(machines: list[Machine]) -> Arrays:
    return {
        f"{name}/{site}": array for site, machine in enumerate(machines) for name, array in machine._asdict().items()
    }
