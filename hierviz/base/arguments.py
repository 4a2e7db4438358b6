"""Checks of a function's arguments, whose refusals name the argument."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from hierviz.base.errors import InputError, listing


def resolve_seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return check_whole("random_state", random_state, 0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    from sklearn.utils import check_random_state  # slow to import

    return int(check_random_state(random_state).randint(2**31))


def check_whole(name: str, value: Any, least: int, most: float = np.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        bounds = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise InputError(f"`{name}` must be a whole number {bounds}, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, *, zero: bool = False) -> float:
    if not isinstance(value, numbers.Real) or not (0 < float(value) < np.inf or (zero and value == 0)):
        raise InputError(f"`{name}` must be a number {'of 0 or more' if zero else 'above 0'}, not {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"`{name}` must be one of {listing(choices)}, not {value!r}.")
