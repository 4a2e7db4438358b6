"""Remembering derived values."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from hierviz.errors import InputError

Value = TypeVar("Value")


class Memo:
    """Holds one result a name, for as long as its inputs stay the same. A refusal is remembered too."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[object, Any]] = {}

    def call(self, function: Callable[..., Value], *inputs: object) -> Value:
        """For a pure function, which can read nothing but what it is cached on."""
        return self(function, inputs, lambda: function(*inputs))

    def __call__(self, name: Hashable, inputs: object, compute: Callable[[], Value]) -> Value:
        known = self._known.get(name)
        if known is None or known[0] != inputs:
            try:
                known = (inputs, compute())
            except InputError as error:
                known = (inputs, type(error)(str(error)))  # without the traceback, which would hold on to the input
            self._known[name] = known
        if isinstance(known[1], InputError):
            raise type(known[1])(str(known[1]))
        return known[1]
