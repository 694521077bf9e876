"""The types of the values that keywords take."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Protocol, TypeAlias, runtime_checkable


@runtime_checkable
class Array(Protocol):
    """A NumPy array, or anything that offers itself as one."""

    def __array__(self) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = FilePath | Callable[..., object]
"""A function must be at the top level of a module."""
Duration: TypeAlias = str | timedelta
"""Text has its unit, as in "500ms"."""
Tensors: TypeAlias = Mapping[str, Array | FilePath] | Mapping[int, Array | FilePath]
"""By name or by position."""
Data: TypeAlias = Array | FilePath | Tensors | Sequence[FilePath]
Cases: TypeAlias = Data | Sequence[Mapping[str, Array]] | Sequence[Mapping[int, Array]]
"""Arrays have the cases along their first axis. A list of dicts has one case in each."""
_Shape: TypeAlias = str | Sequence[int]
_Range: TypeAlias = str | tuple[float, float]
Shapes: TypeAlias = _Shape | Mapping[str, _Shape] | Mapping[int, _Shape]
Ranges: TypeAlias = _Range | Mapping[str, _Range] | Mapping[int, _Range]
