"""Random RBMs whose classes differ visibly, for simulations."""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.rbm.kernels import Machine
from hierviz.models.rbm.network import Network, Site, net_input
from hierviz.models.rbm.sampling import log_class_shares

SIMULATED_HIDDEN_UNITS = 8
JOINT_SCALE, TOP_DOWN_SCALE = 9.0, 3.0
"""The scales of branch vectors at the root, with `SIMULATED_HIDDEN_UNITS`, that make the classes differ visibly."""


def random_machines(
    network: Network, fixed: Array, probe: Array, rng: np.random.Generator, contrast: float = 1.0
) -> list[Machine]:
    """Draw normal weights. Biases centre the units and even out the classes, or one would take nearly every row.

    `fixed` gives each group's scale, or NaN. `probe` holds some rows of features. `contrast` multiplies the
    weights between those and the hidden units.
    """
    structure, is_top_down = network.structure, network.routing is not None
    depths = np.array([family.depth for family in structure.families])
    scales = np.where(np.isnan(fixed), TOP_DOWN_SCALE if is_top_down else JOINT_SCALE * 0.8**depths, fixed)
    machines = [site.blank() for site in network.sites]
    for number, (site, machine) in enumerate(zip(network.sites, machines, strict=True)):
        own = scales[number] if is_top_down else scales[structure.tau_index, None]
        deviation = own * np.sqrt(SIMULATED_HIDDEN_UNITS / site.n_hidden)
        machine.branch_weights[:] = rng.normal(0, deviation, machine.branch_weights.shape)
        machine.weights[:] = rng.normal(0, contrast * _weight_scale(site, joint=not is_top_down), machine.weights.shape)
        if is_top_down:
            inputs = network.inputs(number, machines, probe)
            machine.hidden_bias[:] = -inputs.mean(axis=0) @ machine.weights
        else:
            machine.visible_bias[:] = -machine.weights.sum(axis=1) / 2
            machine.hidden_bias[:] = 0 if site.wiring.gaussian else -machine.weights.sum(axis=0) / 2
        for _ in range(20):
            if is_top_down:
                machine.class_bias[:] -= np.log(site.probabilities(machine, net_input(machine, inputs)).mean(axis=0))
            else:
                machine.class_bias[:] -= log_class_shares(machine, site.wiring, rng)
            machine.class_bias[:] -= machine.class_bias.mean()
    return machines


def _weight_scale(site: Site, *, joint: bool) -> float:
    """Return a scale at which x tells the hidden units apart. Any more would collapse a joint model onto two modes."""
    binary_boost = 1.0 if site.wiring.gaussian else 2.0
    if not joint:
        return binary_boost * 1.5 / np.sqrt(site.n_visible)
    return binary_boost * 9 / np.sqrt(site.n_hidden) / (np.sqrt(site.n_hidden) + np.sqrt(site.n_visible))
