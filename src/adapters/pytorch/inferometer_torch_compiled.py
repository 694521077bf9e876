"""Runs a package of AOTInductor, which is native code."""

import functools
import json
import os
import platform
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from inferometer_driver import OPEN_SIZE, Parameters, Refusal, Request, Shape, TensorInfo
from inferometer_torch import PRECISIONS, TorchDriver
from inferometer_torch_archive import COMPILED, Archive
from inferometer_torch_guards import keys_of
from inferometer_torch_source import fixed_thread_counts, read_inputs, stored_bytes, writes_stored_tensor
from inferometer_torch_state import copy_of, is_same

_changing_tmpdir = threading.Lock()


def _leaf_names(tree: Mapping[str, Any], path: str = "") -> Iterator[str]:
    if tree["type"] is None:
        yield path or "output"
    keys = keys_of(tree, {})
    for index, child in enumerate(tree["children_spec"]):
        key = keys[index] if index < len(keys) else index
        yield from _leaf_names(child, f"{path}.{key}" if path else str(key))


def _check_fit(request: Request, metadata: Mapping[str, str], source: str) -> None:
    """Refuses what would crash the loader, or run in another way than was asked for."""
    device, machine = metadata.get("AOTI_DEVICE_KEY", request.device), metadata.get("AOTI_MACHINE", platform.machine())
    if device != request.device:
        raise Refusal(
            "usage", f"{request.model} was compiled for {device}, not {request.device}. Use --device {device}"
        )
    if machine != platform.machine():
        raise Refusal("unavailable", f"{request.model} was compiled for {machine}, but this is {platform.machine()}")
    if counts := fixed_thread_counts(source) - {request.threads}:
        raise Refusal(
            "usage",
            f"{request.model} was compiled for {max(counts)} threads, not {request.threads}. Use --threads "
            f'{max(counts)}, or compile it with inductor_configs={{"cpp.dynamic_threads": True}}',
        )


def _open_package(request: Request, model: str) -> Any:
    """The loader unpacks into TMPDIR, and cleans up only when it is freed, which a worker that is killed never does."""
    load = functools.partial(torch._C._aoti.AOTIModelPackageLoader, str(request.model), model, False, 1)
    if request.device == "cuda":  # Its kernels are read from there when they first run.
        return load(request.device_index)
    with _changing_tmpdir, tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"] = folder
        try:
            return load(-1)
        finally:
            os.environ["TMPDIR"] = tempfile.gettempdir()


class Compiled(TorchDriver):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        with Archive(request.model) as archive:
            self._load(request, archive)

    def _load(self, request: Request, archive: Archive) -> None:
        models = archive.compiled_models()
        model = request.entry or ("model" if "model" in models else models[0])
        if model not in models:
            raise Refusal("usage", f"the model has no entry '{model}'. Its entries are: {', '.join(models)}")
        files = [name for name in archive.names if name.startswith(f"{COMPILED}{model}/")]
        # Without a library, the loader would run a compiler with the package's own flags.
        if not any(name.endswith(".so") for name in files) or any("weights_config" in name for name in files):
            raise Refusal("file", f"{request.model}: expected a library that holds its weights. Compile it as one")
        source = "\n".join(archive.read(name).decode(errors="replace") for name in files if name.endswith(".cpp"))
        metadata = (json.loads(archive.read(name)) for name in files if name.endswith("_metadata.json"))
        _check_fit(request, next(metadata, {}), source)

        # Unchecked, the code reads any tensor as if it had the type and shape that it was compiled for.
        os.environ["AOTI_RUNTIME_CHECK_INPUTS"] = "1"
        try:
            self._loader = _open_package(request, model)
        except RuntimeError as error:
            raise Refusal(
                "file",
                f"{request.model}: PyTorch {self.version} cannot load it: {str(error).splitlines()[0]}. "
                "Name the Python that compiled it with --library",
            ) from None
        in_tree, out_tree = (json.loads(each)[1] for each in self._loader.get_call_spec())
        self._output_names = list(_leaf_names(out_tree))
        self._describe_inputs(
            request, source, [name for each in in_tree["children_spec"] for name in _leaf_names(each)]
        )
        sizes = {getattr(torch, name, None): size for name, size in stored_bytes(source).items()}
        self.float_type = max(sizes.keys() & PRECISIONS.keys(), key=sizes.__getitem__, default=None)
        self._writes_state = writes_stored_tensor(source)
        self._is_trial = request.outputs is None
        self._arguments: list[Any] = [None] * len(self.input_types)

    def _describe_inputs(self, request: Request, source: str, names: list[str]) -> None:
        self._compiled_inputs = compiled = read_inputs(source)
        if compiled is None:
            self.parameters = Parameters(names)
            self.take_inputs(request.inputs or ())
            return
        if len(names) != len(compiled):  # Some arguments were constants, and nothing says which.
            names = [str(index) for index in range(len(compiled))]
        self.take_inputs([TensorInfo(name, each.dtype, each.shape) for name, each in zip(names, compiled, strict=True)])

    def prepare(self, shapes: Sequence[Shape]) -> None:
        for info, compiled, shape in zip(self.inputs or (), self._compiled_inputs or (), shapes, strict=False):
            for axis, size in enumerate(shape):
                least, most = compiled.least.get(axis, 0), compiled.most.get(axis)
                if compiled.shape[axis] == OPEN_SIZE and (size < least or (most is not None and size > most)):
                    expected = f"{least} or more" if most is None else f"{least} to {most}"
                    raise Refusal(
                        "usage",
                        f"axis {axis} of input '{info.name}' was compiled for a size of {expected}; found {size}. "
                        "Give another with --shape",
                    )

    def set_argument(self, index: int, value: Any) -> None:
        """The code reads an input in the order in memory that the export's example had."""
        strides = self._compiled_inputs[index].strides if self._compiled_inputs else {}
        if any(value.stride(axis) != stride for axis, stride in strides.items()):
            if len(strides) == value.dim():
                value = value.new_empty_strided(value.shape, [strides[axis] for axis in sorted(strides)]).copy_(value)
            elif strides.get(1) == 1:
                value = value.movedim(1, -1).contiguous().movedim(-1, 1)
        self._arguments[index] = value

    def bind(self) -> Callable[[], object]:
        return functools.partial(self._loader.run, self._arguments)

    def read_outputs(self, returned: Any) -> object:
        is_named = len(returned) == len(self._output_names)
        return dict(zip(self._output_names, returned, strict=True)) if is_named else tuple(returned)

    def keeps_state(self) -> bool:
        if self._writes_state or not self._is_trial or any(each is None for each in self._arguments):
            return self._writes_state
        first, second = (copy_of(self._loader.run(copy_of(self._arguments))) for _ in range(2))
        return not is_same(first, second)
