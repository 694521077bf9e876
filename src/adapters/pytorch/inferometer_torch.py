"""Runs anything that is called on torch tensors: a user's module, or what the pytorch runtime has loaded."""

import copy
import dataclasses
import functools
import inspect
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from inferometer_call import Call, describe_parameters, read_parameters
from inferometer_driver import Array, Driver, ReadBack, Refusal, Request

PRECISIONS = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16"}


def open_device(request: Request) -> Any:
    if request.device == "cpu":
        return torch.device("cpu")
    if request.device_index >= torch.cuda.device_count():
        reason = f"it finds {torch.cuda.device_count()} GPUs" if torch.version.cuda else "this build has no CUDA"
        raise Refusal(
            "unavailable",
            f"PyTorch {torch.__version__} cannot use cuda:{request.device_index}: {reason}. "
            "Name another Python with --library",
        )
    # cuDNN would otherwise round f32 convolutions to TF32, which has ten bits of mantissa.
    torch.backends.cudnn.allow_tf32 = False
    torch.cuda.set_device(request.device_index)
    return torch.device("cuda", request.device_index)


def float_type_of(tensors: Iterable[Any]) -> Any:
    """The type that most of the floating-point values have; None if there are none."""
    counts: dict[Any, int] = {}
    for tensor in tensors:
        if tensor.is_floating_point():
            counts[tensor.dtype] = counts.get(tensor.dtype, 0) + tensor.numel()
    return max(counts, key=counts.__getitem__, default=None)


def numpy_name(dtype: Any) -> str:
    """NumPy lacks bfloat16, so such an input is given as float32, and converted outside the clock."""
    return "float32" if dtype == torch.bfloat16 else str(dtype).removeprefix("torch.")


def _same(first: Any, second: Any) -> bool:
    alike = first.shape == second.shape and first.dtype == second.dtype
    return alike and bool(((first == second) | ((first != first) & (second != second))).all())


class TorchDriver(Driver):
    """A subclass loads the model, and then sets `call`, `input_types` and, if it has one, `module`."""

    version = str(torch.__version__)
    channels_first = True
    call: Call
    input_types: Sequence[Any]
    """For each input, the type to convert it to, or None."""
    module: Any = None
    float_type: Any = None

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        torch.set_num_threads(request.threads)
        self.device = open_device(request)
        self._first_buffers: dict[str, Any] = {}
        if request.device == "cuda":
            self.wait = functools.partial(torch.cuda.synchronize, self.device)
        self._mode: Any = None

    @classmethod
    def usable_devices(cls) -> Sequence[str]:
        return ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",)

    def adopt(self, request: Request, module: Any, parameters: Sequence[inspect.Parameter]) -> None:
        """Sets everything up for a module that cannot describe its inputs."""
        self.module = module.eval().to(self.device)
        self.float_type = float_type_of(module.parameters())
        self.parameters = describe_parameters(parameters)
        self.inputs, self.input_types = [], []
        for each in request.inputs or ():
            dtype = (self.float_type or torch.float32) if "float" in each.dtype else None
            self.inputs.append(dataclasses.replace(each, dtype=numpy_name(dtype)) if dtype else each)
            self.input_types.append(dtype)
        self.call = Call(module, parameters, [each.name for each in self.inputs])
        # Only a trial, which has no outputs described, looks for state; other processes are told.
        if request.keeps_state or request.outputs is None:
            self.remember_state()

    def remember_state(self) -> None:
        self._first_buffers = {name: each.detach().clone() for name, each in self.module.named_buffers()}

    def write_input(self, index: int, array: Array) -> None:
        # The mode belongs to a thread, and stays on, so that entering it is not timed.
        if self._mode is None:
            self._mode = torch.inference_mode()
            self._mode.__enter__()
        if array.dtype == object:
            self.call.set(index, array.tolist())
        else:
            self.call.set(index, torch.from_numpy(array).to(self.device, self.input_types[index]))
        if self.wait:
            self.wait()

    @property
    def run(self) -> Callable[[], object]:
        return self.call.bound()

    def keeps_state(self) -> bool:
        now = dict(self.module.named_buffers()) if self._first_buffers else {}
        return any(name not in now or not _same(now[name], first) for name, first in self._first_buffers.items())

    def reset_state(self) -> bool:
        for name, first in self._first_buffers.items():
            owner, _, own_name = name.rpartition(".")
            setattr(functools.reduce(getattr, owner.split(".") if owner else [], self.module), own_name, first.clone())
        return bool(self._first_buffers)

    def read_back(self) -> ReadBack:
        return ReadBack(threads=torch.get_num_threads(), precision=PRECISIONS.get(self.float_type))


_in_use: weakref.WeakSet[Any] = weakref.WeakSet()


class UserModule(TorchDriver):
    version = f"torch {torch.__version__}"

    def __init__(self, request: Request, module: Any) -> None:
        super().__init__(request)
        # Instances share a module, as a server's threads do, unless it keeps state.
        if request.keeps_state and module in _in_use:
            module = copy.deepcopy(module)
        _in_use.add(module)
        self.adopt(request, module, forward_parameters(module))


def forward_parameters(module: Any) -> list[inspect.Parameter]:
    if not isinstance(module, torch.jit.ScriptModule):
        # What torch.compile returns takes any arguments, and passes them on.
        return read_parameters(getattr(module, "_orig_mod", module).forward)
    return script_parameters(module.forward)


def script_parameters(method: Any) -> list[inspect.Parameter]:
    kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return [
        inspect.Parameter(each.name.replace(".", "_"), kind, default=None if each.has_default_value() else empty)
        for each in method.schema.arguments[1:]
    ]
