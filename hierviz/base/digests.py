"""Short names for content, which stay the same from one process to the next."""

import hashlib

import numpy as np


def digest(*parts: object) -> str:
    """Hash bytes, numeric arrays, and plain values that `repr` spells out whole."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = np.ascontiguousarray(part).reshape(-1).view(np.uint8).data
        hasher.update(hashlib.sha256(part if isinstance(part, bytes | memoryview) else ascii(part).encode()).digest())
    return hasher.hexdigest()[:16]
