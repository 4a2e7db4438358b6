"""Remembering derived values."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from hierviz.base.errors import InputError

Value = TypeVar("Value")


class Memo:
    """A cache that holds one result a name, for as long as its inputs stay the same. A refusal is remembered too.

    Threads that ask for the same result at once wait for one of them to work it out.
    """

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[object, Any]] = {}
        self._locks: dict[Hashable, threading.RLock] = {}

    def call(self, function: Callable[..., Value], *inputs: object) -> Value:
        """Cache a call of a pure function, which can read nothing but what it is cached on."""
        return self(function, inputs, lambda: function(*inputs))

    def __call__(self, name: Hashable, inputs: object, compute: Callable[[], Value]) -> Value:
        known = self._known.get(name)
        if known is None or known[0] != inputs:
            with self._locks.setdefault(name, threading.RLock()):
                known = self._known.get(name)
                if known is None or known[0] != inputs:
                    known = self._known[name] = (inputs, _outcome(compute))
        if isinstance(known[1], InputError):
            raise type(known[1])(str(known[1]))
        return known[1]


def _outcome(compute: Callable[[], Value]) -> Value | InputError:
    try:
        return compute()
    except InputError as error:
        return type(error)(str(error))  # without the traceback, which would hold on to the input
