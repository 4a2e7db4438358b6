"""Draws of (x, y) from one RBM: exact where its hidden states can be listed, and otherwise by Gibbs sampling."""

import numpy as np
from scipy.special import expit, log_softmax, logsumexp, softmax

from hierviz.base.arrays import Array
from hierviz.models.random_rows import draw_classes
from hierviz.models.rbm.discriminative import class_probabilities
from hierviz.models.rbm.kernels import Machine, Wiring, label_weights

MOST_LISTED_UNITS = 12
GIBBS_SWEEPS = 1_000


def sample_joint(machine: Machine, wiring: Wiring, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    if len(machine.hidden_bias) > MOST_LISTED_UNITS:
        hidden = gibbs(machine, wiring, n, GIBBS_SWEEPS, rng)
    else:
        states, log_joint = listed_states(machine, wiring)
        hidden = states[rng.choice(len(states), n, p=softmax(logsumexp(log_joint, axis=1)))]
    return _visible_given(machine, wiring, hidden, rng), draw_classes(_class_scores(machine, wiring, hidden), rng)


def listed_states(machine: Machine, wiring: Wiring) -> tuple[Array, Array]:
    """Return every hidden state, and log p(h, y) up to a constant, with x summed out."""
    n_hidden = len(machine.hidden_bias)
    states = (np.arange(2**n_hidden)[:, None] >> np.arange(n_hidden) & 1).astype(float)
    field = states @ machine.weights.T + machine.visible_bias
    visible = (field**2 / 2 if wiring.gaussian else np.logaddexp(0, field)).sum(axis=1)
    return states, (visible + states @ machine.hidden_bias)[:, None] + _class_scores(machine, wiring, states)


def gibbs(machine: Machine, wiring: Wiring, n: int, sweeps: int, rng: np.random.Generator) -> Array:
    """Return the hidden states of n independent chains. y is drawn with h summed out, which mixes far better."""
    U = label_weights(machine, wiring)
    hidden = (rng.random((n, len(machine.hidden_bias))) < 0.5).astype(np.float32)
    for _ in range(sweeps):
        visible = _visible_given(machine, wiring, hidden, rng)
        net_input = (visible @ machine.weights + machine.hidden_bias).astype(np.float32)
        y = draw_classes(np.log(class_probabilities(net_input, U, machine.class_bias)), rng)
        hidden = (rng.random(hidden.shape, dtype=np.float32) < expit(net_input + U[y])).astype(np.float32)
    return hidden


def dream(machine: Machine, wiring: Wiring, label: int, start: Array, sweeps: int, rng: np.random.Generator) -> Array:
    """Run Gibbs chains from the rows `start`, with the class held fixed. Return the mean of x at their end."""
    bias, visible = label_weights(machine, wiring)[label] + machine.hidden_bias, start
    for _ in range(sweeps):
        hidden = (rng.random((len(start), len(bias))) < expit(visible @ machine.weights + bias)).astype(np.float32)
        visible = _visible_given(machine, wiring, hidden, rng)
    field = hidden @ machine.weights.T + machine.visible_bias
    return field if wiring.gaussian else expit(field)


def log_class_shares(machine: Machine, wiring: Wiring, rng: np.random.Generator) -> Array:
    """Return log p(y): exact for a small machine, and otherwise a rough estimate."""
    if len(machine.hidden_bias) <= MOST_LISTED_UNITS:
        return log_softmax(logsumexp(listed_states(machine, wiring)[1], axis=0))
    scores = _class_scores(machine, wiring, gibbs(machine, wiring, 300, 30, rng))
    return log_softmax(logsumexp(log_softmax(scores, axis=1), axis=0))


def _class_scores(machine: Machine, wiring: Wiring, hidden: Array) -> Array:
    return hidden @ label_weights(machine, wiring).T + machine.class_bias


def _visible_given(machine: Machine, wiring: Wiring, hidden: Array, rng: np.random.Generator) -> Array:
    field = hidden @ machine.weights.T + machine.visible_bias
    if wiring.gaussian:
        return field + rng.standard_normal(field.shape, dtype=np.float32)
    return (rng.random(field.shape, dtype=np.float32) < expit(field)).astype(np.float32)
