"""Turns what a function or a driver returned into named arrays."""

import dataclasses
import functools
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from inferometer_driver import Array, Refusal, TensorInfo


@functools.cache
def type_name(dtype: np.dtype[Any]) -> str:
    return "string" if dtype.kind in "OSTU" else dtype.name


def _from_torch(tensor: Any, device: str) -> Array:
    if tensor.device.type not in ("cpu", device):
        raise Refusal(
            "usage",
            f"it returned a tensor on {tensor.device}, whose work may go on after the clock has stopped. "
            "Add --device cuda, or return `tensor.cpu()`",
        )
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    elif tensor.is_floating_point() and str(tensor.dtype) not in ("torch.float16", "torch.float64"):
        tensor = tensor.float()  # NumPy has no bfloat16 or float8.
    array: Array = tensor.detach().cpu().resolve_conj().resolve_neg().numpy()
    return array


def _as_array(value: object, name: str, device: str) -> Array:
    if isinstance(value, np.ndarray | np.generic | bool | int | float | complex | str | bytes):
        array = np.asarray(value)
        if array.dtype.kind != "O" or all(isinstance(each, str | bytes) for each in array.flat):
            return array
    elif "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return _from_torch(value, device)
    # JAX and others return before their arrays are computed, so their time would be that of queueing the work.
    raise Refusal(
        "usage",
        f"output '{name}': expected a NumPy array, a torch tensor or a number; found {type(value).__name__}"
        f"{' of objects' if isinstance(value, np.ndarray) else ''}. Return `numpy.asarray` of its values",
    )


def _members(value: object) -> Mapping[Any, object] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, list) and all(isinstance(each, int | float | str) for each in value):
        return None  # A list of plain values is one array, whose length may vary.
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    return None


def named_leaves(value: object, path: str) -> Iterator[tuple[str, object]]:
    members = None if isinstance(value, np.ndarray) else _members(value)
    if members is not None:
        for key, member in members.items():
            yield from named_leaves(member, f"{path}.{key}" if path else str(key))
    elif value is not None:
        yield path or "output", np.asarray(value) if isinstance(value, list) else value


def name_outputs(returned: object, device: str) -> dict[str, Array]:
    """A lone array is "output". Others go by key, field or position, with a dot for each level of nesting."""
    named = {}
    for name, value in named_leaves(returned, ""):
        if name in named:
            raise Refusal("usage", f"two outputs are named '{name}'. Rename one")
        named[name] = _as_array(value, name, device)
    return named


def goes_by_position(returned: object) -> bool:
    """Whether nothing has a name. The spelling cannot tell, since exporters use numbers as names."""
    if isinstance(returned, tuple | list) and not hasattr(returned, "_fields"):
        return _members(returned) is None or all(map(goes_by_position, returned))
    return isinstance(returned, np.ndarray) or _members(returned) is None


def in_order_of(infos: Sequence[TensorInfo], named: Mapping[str, Array], is_by_position: bool) -> list[Array]:
    if len(named) == len(infos) and all(info.name in named for info in infos) and not is_by_position:
        return [named[info.name] for info in infos]
    if len(named) == len(infos) and is_by_position:
        return list(named.values())
    expected = ", ".join(info.name for info in infos)
    raise Refusal(
        "runtime",
        f"expected the same outputs from every run ({expected or 'none'}); found {', '.join(named) or 'none'}",
    )
