"""The rotation that makes some samples uncorrelated."""

import numpy as np

from hierviz.base.arrays import Array


def principal_axes(samples: Array) -> Array:
    """Return a rotation whose rows are the eigenvectors of the samples' second moments."""
    samples = samples / max(samples.max(), -samples.min(), 1e-30)
    return np.ascontiguousarray(np.linalg.eigh((samples.T @ samples).astype(float))[1].T, dtype=np.float32)
