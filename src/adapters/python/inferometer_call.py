"""Calls a Python callable with arguments that were made outside the clock."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from inferometer_driver import Parameters

_Parameter = inspect.Parameter


def read_parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Compiled code may have no signature.
        return [_Parameter("args", _Parameter.VAR_POSITIONAL)]


def describe_parameters(parameters: Sequence[inspect.Parameter]) -> Parameters:
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return Parameters(
        required=[each.name for each in named if each.default is each.empty],
        optional=[each.name for each in named if each.default is not each.empty],
        more_by_position=any(each.kind == each.VAR_POSITIONAL for each in parameters),
        more_by_name=any(each.kind == each.VAR_KEYWORD for each in parameters),
    )


class Call:
    """Passes inputs by position for as long as they follow the parameters, and by name from there on."""

    def __init__(self, function: Callable[..., object], parameters: Sequence[inspect.Parameter], names: Sequence[str]):
        self._function = function
        self._arguments: list[Any] = [None] * len(names)
        self._by_position: list[int] = []
        for each in parameters:
            if each.kind == each.VAR_POSITIONAL:
                self._by_position += [index for index, name in enumerate(names) if name.isdecimal()]
            if each.name not in names or each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
                break
            self._by_position.append(names.index(each.name))
        self._by_name = {name: index for index, name in enumerate(names) if index not in self._by_position}

    def set(self, index: int, value: object) -> None:
        self._arguments[index] = value

    def bound(self) -> Callable[[], object]:
        """A partial is called from C, so it adds no frame to the time."""
        return functools.partial(
            self._function,
            *(self._arguments[index] for index in self._by_position),
            **{name: self._arguments[index] for name, index in self._by_name.items()},
        )
