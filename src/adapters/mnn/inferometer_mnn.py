"""Runs .mnn files in a session of MNN's Interpreter."""

import dataclasses
import platform
import struct
import sys
import weakref
from collections.abc import Sequence
from typing import Any

import _mnncengine as engine

from inferometer_driver import OPEN_SIZE, Array, Driver, ReadBack, Refusal, Request, Shape, TensorInfo

# The engine imports the package MNN to find its own classes. That package holds a logger that installs other packages
# and sends usage data, so the engine stands in for it, and nothing in it can be imported.
sys.modules["MNN"] = engine

# These numbers are from MNN's Interpreter.hpp, MNNForwardType.h and ErrorCode.hpp.
WINOGRAD_HINT = 3
WINOGRAD_LEVELS = {"off": 0, "small": 1, "large": 3}
BACKEND_INFO, RESIZE_STATUS_INFO, THREADS_INFO = 2, 3, 4
EXTENDED_CPU = 13
ERRORS = {1: "out of memory", 2: "not supported", 3: "a size could not be computed", 10: "bad input data"}
MOST_POOL_USERS = 2

TYPE_NAMES = (
    (engine.Halide_Type_Float, "float32"),
    (engine.Halide_Type_Int, "int32"),
    (engine.Halide_Type_Uint8, "uint8"),
)

_pool_users: weakref.WeakSet["Mnn"] = weakref.WeakSet()


def type_of(name: str, tensor: Any) -> str:
    for known, type_name in TYPE_NAMES:
        if tensor.getDataType() is known:
            return type_name
    raise Refusal("file", f"'{name}': MNN's Python module passes only float32, int32 and uint8 tensors")


def plain_tensor_like(tensor: Any) -> Any:
    """MNN's own tensors may have their channels packed in fours or more, which their shapes do not show."""
    return engine.Tensor(tensor.getShape(), tensor.getDataType(), tensor.getDimensionType())


def is_channels_last(tensor: Any) -> bool:
    return bool(tensor.getDimensionType() == engine.Tensor_DimensionType_Tensorflow)


def check_resize(info: TensorInfo, shape: Shape, channels_last: bool) -> None:
    """MNN does not always check that a size fits the weights, so only a batch and a picture's sides may change."""
    free = {0, *(((1, 2) if channels_last else (2, 3)) if len(shape) == 4 else ())}
    for axis, size in enumerate(info.shape or ()):
        if size not in (OPEN_SIZE, shape[axis]) and axis not in free:
            raise Refusal("usage", f"input '{info.name}': expected {size} along axis {axis}; found {shape[axis]}")


class Mnn(Driver):
    version = str(engine.version())
    copies_inputs = True
    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]

    def __init__(self, request: Request) -> None:
        if request.threads > 1 and len(_pool_users) >= MOST_POOL_USERS:
            raise Refusal(
                "unavailable",
                f"MNN's threads serve {MOST_POOL_USERS} instances at a time, and others would run on one thread. "
                "Use fewer instances, or --threads 1",
            )
        self._open_session(request)
        self._precision = self._check_precision(request.precision)
        inputs = self._interpreter.getSessionInputAll(self._session)
        outputs = self._interpreter.getSessionOutputAll(self._session)
        self._inputs = self._in_order(inputs, request.inputs or (), "input")
        self._outputs = self._in_order(outputs, request.outputs or (), "output")
        self.inputs = self._with_held_types(request.inputs or (), self._inputs)
        # MNN works out the types of outputs along with their shapes.
        self.outputs = request.outputs or ()
        if self._is_sized():
            self.outputs = self._with_held_types(self.outputs, self._outputs)
        self.channels_first = not any(map(is_channels_last, self._inputs))
        if request.threads > 1:
            _pool_users.add(self)

    def _open_session(self, request: Request) -> None:
        try:
            self._interpreter = engine.Interpreter(str(request.model))
        except Exception:
            raise Refusal("file", f"{request.model}: MNN's own check finds the file damaged") from None
        if "weights" in request.parts:
            self._interpreter.setExternalFile(str(request.parts["weights"]))
        self._interpreter.setSessionHint(WINOGRAD_HINT, WINOGRAD_LEVELS[request.options["winograd"]])
        precision = "low" if request.precision == "f16" else "normal"
        try:
            config = {"backend": "CPU", "numThread": request.threads, "precision": precision}
            self._session = self._interpreter.createSession(config)
        except Exception:
            raise Refusal(
                "runtime",
                "MNN could not make a session. If values in the model decide the sizes of its tensors, call MNN's "
                "Module API from a Python function, and name that as FILE.py:NAME",
            ) from None

    def _check_precision(self, asked: str) -> str:
        """On Arm, the extended back end is the one for f16. On x86 it is that for AVX2, which computes in f32."""
        backend = self._interpreter.getSessionInfo(self._session, BACKEND_INFO)
        actual = "f16" if platform.machine() == "aarch64" and backend == EXTENDED_CPU else "f32"
        if actual != asked:
            raise Refusal("unavailable", "MNN computes in f16 only on Arm CPUs that have it. Use --precision f32")
        return actual

    @staticmethod
    def _in_order(tensors: dict[str, Any], infos: Sequence[TensorInfo], role: str) -> list[Any]:
        for info in infos:
            if info.name not in tensors:
                raise Refusal("file", f"MNN finds no {role} '{info.name}'. It finds: {', '.join(tensors) or 'none'}")
        if role == "input" and len(tensors) > len(infos):
            raise Refusal("file", f"the file is damaged: it describes {len(infos)} of the inputs {', '.join(tensors)}")
        return [tensors[info.name] for info in infos]

    @staticmethod
    def _with_held_types(infos: Sequence[TensorInfo], tensors: Sequence[Any]) -> list[TensorInfo]:
        pairs = zip(infos, tensors, strict=True)
        return [dataclasses.replace(info, dtype=type_of(info.name, tensor)) for info, tensor in pairs]

    def _whole_number_info(self, code: int) -> int:
        """MNN writes an integer, whose bits its Python module returns as a float."""
        found = self._interpreter.getSessionInfo(self._session, code)
        return found if isinstance(found, int) else int(struct.unpack("i", struct.pack("f", found))[0])

    def _is_sized(self) -> bool:
        return self._whole_number_info(RESIZE_STATUS_INFO) == 0

    def prepare(self, shapes: Sequence[Shape]) -> None:
        for info, tensor, shape in zip(self.inputs, self._inputs, shapes, strict=True):
            check_resize(info, shape, is_channels_last(tensor))
        for tensor, shape in zip(self._inputs, shapes, strict=True):
            self._interpreter.resizeTensor(tensor, shape)
        self._interpreter.resizeSession(self._session)
        if not self._is_sized():
            sizes = ", ".join("x".join(map(str, shape)) for shape in shapes)
            raise Refusal(
                "usage", f"MNN cannot prepare the model for {sizes}: a size does not fit, or it lacks an operator"
            )
        self._plain_inputs = [plain_tensor_like(tensor) for tensor in self._inputs]

    def write_input(self, index: int, array: Array) -> None:
        plain = self._plain_inputs[index]
        plain.getNumpyData()[...] = array
        if array.size and not self._inputs[index].copyFromHostTensor(plain):
            raise Refusal("runtime", f"MNN could not take input '{self.inputs[index].name}'")

    def run(self) -> None:
        if code := self._interpreter.runSession(self._session):
            raise Refusal("runtime", f"MNN's run failed with code {code} ({ERRORS.get(code, 'see its ErrorCode.hpp')})")

    def read_outputs(self, returned: object) -> dict[str, Array]:
        arrays = {}
        for info, tensor in zip(self.outputs, self._outputs, strict=True):
            type_of(info.name, tensor)
            plain = plain_tensor_like(tensor)
            if 0 not in tensor.getShape() and not tensor.copyToHostTensor(plain):
                raise Refusal("runtime", f"MNN could not give output '{info.name}'")
            # The view does not keep the tensor's memory alive.
            arrays[info.name] = plain.getNumpyData().copy()
        return arrays

    def read_back(self) -> ReadBack:
        return ReadBack(threads=self._whole_number_info(THREADS_INFO), precision=self._precision)
