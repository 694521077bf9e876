"""Takes layers from a module's submodules, through forward hooks."""

import collections
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from inferometer_driver import Layer
from inferometer_outputs import named_leaves


def tensors_in(value: object) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple | list | Mapping):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from tensors_in(each)


class Lineage(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Follows which layers each tensor was computed from, through the functions that are called between modules."""

    def __init__(self) -> None:
        super().__init__()
        self.sources = WeakIdKeyDictionary()
        self.is_layer = WeakIdKeyDictionary()

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        sources = frozenset().union(*(self.sources.get(each, ()) for each in tensors_in((args, kwargs))))
        for tensor in tensors_in(args[0] if function is torch.Tensor.__setitem__ else result):
            self.sources[tensor] = sources
            self.is_layer[tensor] = False
        return result


class LayerHooks:
    """With `wanted`, it keeps those layers of each run. Without, it lists all of them."""

    def __init__(self, module: Any, wanted: Sequence[str] | None) -> None:
        self.layers: list[Layer] = []
        self.kept: dict[str, Any] = {}
        self._wanted = set(wanted or ())
        self._lineage = Lineage() if wanted is None else None
        self._calls: collections.Counter[str] = collections.Counter()
        # A hook turns off some fused paths, so only the modules that are asked for get one.
        paths = {name.partition(":")[0] for name in self._wanted}
        for path, each in module.named_modules():
            name = path or "output"
            if not isinstance(each, torch.jit.ScriptModule) and (wanted is None or name in paths):
                each.register_forward_hook(functools.partial(self._take, name))

    def around(self, call: Callable[[], object]) -> object:
        self.layers, self.kept = [], {}
        self._calls.clear()
        if self._lineage is None:
            return call()
        with self._lineage:
            returned = call()
        for name, value in named_leaves(returned, ""):
            for layer in self._lineage.sources.get(value, ()) if isinstance(value, torch.Tensor) else ():
                self.layers[layer].outputs.append(name)
        return returned

    def _take(self, path: str, module: Any, _inputs: object, result: object) -> None:
        for tensor in tensors_in(result):
            # A module may return several tensors, and may be called several times.
            self._calls[path] += 1
            name = path if self._calls[path] == 1 else f"{path}:{self._calls[path]}"
            if name in self._wanted:
                self.kept[name] = tensor.clone()  # A later operator may work in place.
            # A container often returns what its last submodule did.
            if self._lineage and not self._lineage.is_layer.get(tensor):
                sources = sorted(self._lineage.sources.get(tensor, ()))
                self._lineage.sources[tensor] = frozenset([len(self.layers)])
                self._lineage.is_layer[tensor] = True
                self.layers.append(Layer(name, type(module).__name__, sources, tensor.numel(), []))
