"""Finds what a run changes in a module, and puts it back."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch

_ABSENT = object()
_OF_EVERY_MODULE = frozenset(vars(torch.nn.Module()))


def copy_of(value: Any) -> Any:
    """Copies tensors and plain containers. Parameters and all other objects are shared."""
    if isinstance(value, torch.Tensor) and not isinstance(value, torch.nn.Parameter):
        return value.detach().clone()
    if type(value) in (list, tuple):
        return type(value)(map(copy_of, value))
    return {key: copy_of(each) for key, each in value.items()} if type(value) is dict else value


def is_same(first: Any, second: Any) -> bool:
    """Objects that are neither tensors, containers nor plain values count as the same if their types are."""
    if first is second:
        return True
    if isinstance(first, torch.Tensor) and isinstance(second, torch.Tensor):
        if (first.shape, first.dtype, first.layout) != (second.shape, second.dtype, second.layout):
            return False
        first, second = first.to_dense(), second.to_dense()
        return bool(((first == second) | ((first != first) & (second != second))).all())
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return is_same(list(first.items()), list(second.items()))
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(is_same, first, second))
    return type(first) is type(second) and (not isinstance(first, int | float | str) or repr(first) == repr(second))


def _own_names(module: Any) -> list[str]:
    if isinstance(module, torch.jit.ScriptModule):
        attributes = torch._C.ConcreteModuleType.from_jit_type(module._c._type()).get_attributes()
        return [name for name, (_, is_parameter) in attributes.items() if not is_parameter]
    return [*module._buffers, *(name for name in vars(module) if name not in _OF_EVERY_MODULE)]


def _values(root: Any) -> Iterator[tuple[tuple[Any, str], Any]]:
    for module in root.modules():
        for name in _own_names(module):
            yield (module, name), getattr(module, name)


class Snapshot:
    """The buffers and attributes of a module and its children, as they are now."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self._originals = dict(_values(module))
        self._copies = {place: copy_of(value) for place, value in self._originals.items()}

    def changes(self) -> list[tuple[Any, str]]:
        now = dict(_values(self._module))
        places = now.keys() | self._copies.keys()
        return [each for each in places if not is_same(now.get(each, _ABSENT), self._copies.get(each, _ABSENT))]

    def was_changed_in_place(self) -> bool:
        tensors = (place for place, value in self._originals.items() if isinstance(value, torch.Tensor))
        return not all(is_same(self._originals[place], self._copies[place]) for place in tensors)

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def restore(self) -> None:
        for place in self.changes():
            original, first = self._originals.get(place), self._copies.get(place, _ABSENT)
            if first is _ABSENT:
                delattr(*place)
            elif isinstance(original, torch.Tensor) and original.shape == first.shape:
                # Other tensors may be views of its memory.
                setattr(*place, original.copy_(first))
            else:
                setattr(*place, copy_of(first))
