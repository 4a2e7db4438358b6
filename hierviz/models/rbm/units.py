"""Logistic units in float32, in forms that vectorise."""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.jit import fast_exp, kernel

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)


@kernel
def sigmoid(x: np.float32) -> np.float32:
    small = fast_exp(-abs(x))
    return (ONE if x > 0 else small) / (ONE + small)


@kernel
def softplus(x: np.float32) -> np.float32:
    """Return log(1 + eˣ), through the series for log((1 + z) / (1 − z))."""
    small = fast_exp(-abs(x))
    z = small / (TWO + small)
    square = z * z
    series = np.float32(1 / 7) + square * (np.float32(1 / 9) + square * np.float32(1 / 11))
    series = ONE + square * (np.float32(1 / 3) + square * (np.float32(1 / 5) + square * series))
    return max(x, ZERO) + TWO * z * series


@kernel
def activate(values: Array) -> None:
    flat = values.ravel()
    for i in range(len(flat)):
        flat[i] = sigmoid(flat[i])


@kernel
def sample_bits(probabilities: Array, bits: Array, rng: np.random.Generator) -> None:
    """Draw Bernoulli bits. Each uniform hashes its position and two fresh keys, since drawing each is too slow."""
    first_key, second_key = np.uint32(rng.random() * 2**32), np.uint32(rng.random() * 2**32)
    source, target = probabilities.ravel(), bits.ravel()
    for i in range(len(source)):
        word = _mix(np.uint32(_mix(np.uint32(np.uint32(i) + first_key)) ^ second_key))
        uniform = (np.float32(np.int32(word >> np.uint32(9))) + np.float32(0.5)) * np.float32(2.0**-23)
        target[i] = ONE if uniform < source[i] else ZERO


@kernel
def _mix(word: np.uint32) -> np.uint32:
    """Scramble a word by MurmurHash3's finaliser."""
    word = np.uint32(np.uint32(word ^ (word >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    word = np.uint32(np.uint32(word ^ (word >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(word ^ (word >> np.uint32(16)))


@kernel
def normalise(scores: Array) -> None:
    """Turn one row of log odds into probabilities."""
    peak, total = scores[0], 0.0
    for score in scores:
        peak = max(peak, score)
    for k in range(len(scores)):
        scores[k] = np.exp(max(scores[k] - peak, -60.0))
        total += scores[k]
    for k in range(len(scores)):
        scores[k] /= total
