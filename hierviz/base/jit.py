"""How kernels are compiled: cached on disk, without the GIL, and with float32 loops that LLVM can vectorise.

No kernel has `parallel=True`, which can abort the process when two threads call it.
"""

import os
import platform
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs

from hierviz.base.digests import digest
from hierviz.base.intrinsics import float_from_bits

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a kernel once more for each literal that it is called with. These are not literals.
YES: Any = np.True_
NO: Any = np.False_

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
_OPTIONS["no_cfunc_wrapper"] = True  # never used, and slow to compile


_PACKAGE = Path(__file__).parent.parent


def _kernel_files() -> list[Path]:
    paths = sorted([*_PACKAGE.glob("base/*.py"), *_PACKAGE.glob("models/**/*.py")])
    return [path for path in paths if re.search(rb"(?m)^@(kernel|_primitive)", path.read_bytes())]


def _cache_folder() -> Path:
    """One folder for each version of the kernels: Numba alone misses a change to a helper in another file."""
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("hierviz")
    return Path(base, "kernels-" + digest(*(path.read_text("utf-8") for path in _kernel_files()))[:12])


CACHE_FOLDER = _cache_folder()


def cache_key() -> str:
    """Names all else that Numba's cache depends on. An upgrade or a reinstall changes it."""
    files = [(str(path), path.stat().st_mtime) for path in _kernel_files()]
    return digest(files, sys.version, numba.__version__, platform.machine())


def kernel(function: Function) -> Function:
    """A product may be fused with a sum, and nothing is reordered.

    A loop is compiled in several forms: vector and scalar, alone and inside each caller. Which one runs depends on the
    arrays' addresses, and on whether it came from the cache. If they could round differently, a seed would not fix the
    draws. Where a sum must vectorise, use `loops.folded_sum`.
    """
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(CACHE_FOLDER)  # read once, when the function is wrapped
    try:
        return cast(Function, numba.njit(fastmath={"contract", "nsz"}, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


@kernel
def fast_exp(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0, to a few parts in a million, in a form that vectorises. Below -40 it stays at exp(-40).

    That floor keeps later products clear of subnormal numbers, which are very slow.
    """
    power = max(x, np.float32(-40.0)) * np.float32(1.4426950408889634)
    whole = np.floor(power + np.float32(0.5))
    r = (power - whole) * np.float32(0.6931471805599453)
    series = np.float32(1 / 120) + r * np.float32(1 / 720)
    series = np.float32(1 / 24) + r * series
    series = np.float32(1 / 6) + r * series
    series = np.float32(0.5) + r * series
    series = np.float32(1.0) + r * (np.float32(1.0) + r * series)
    return series * float_from_bits(np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)))
