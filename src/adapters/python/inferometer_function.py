"""The driver for FILE.py:NAME."""

import ctypes
import dataclasses
import inspect
import platform
import sys
from collections.abc import Callable, Sequence

from inferometer_call import Call, describe_parameters, read_parameters
from inferometer_commit import enter_commit
from inferometer_driver import Array, Driver, ReadBack, Refusal, Request, TensorInfo
from inferometer_files import START_FOLDER, find_in_file

NUMPY_LACKS = ("bfloat16", "float8", "float4")


def _wait_for_cuda(index: int) -> Callable[[], None]:
    """PyTorch, CuPy, Numba and JAX all work in the device's primary context, so waiting for that serves each."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Refusal("unavailable", f"--device cuda needs NVIDIA's driver: {error}") from None
    device, context = ctypes.c_int(), ctypes.c_void_p()
    if status := (
        cuda.cuInit(0)
        or cuda.cuDeviceGet(ctypes.byref(device), index)
        or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    ):
        raise Refusal("unavailable", f"NVIDIA's driver cannot open cuda:{index}: error {status}")

    def wait() -> None:
        if status := cuda.cuCtxSetCurrent(context) or cuda.cuCtxSynchronize():
            raise Refusal("runtime", f"waiting for cuda:{index} gave error {status}")

    return wait


def _in_numpy(info: TensorInfo) -> TensorInfo:
    return dataclasses.replace(info, dtype="float32") if info.dtype.startswith(NUMPY_LACKS) else info


class Function(Driver):
    """A function of NumPy arrays. Each run gets new copies, so it may change or keep them."""

    version = platform.python_version()
    load_phase = "import"

    def __new__(cls, request: Request) -> Driver:  # type: ignore[misc]
        enter_commit(START_FOLDER / request.model, is_trial=request.inputs is None)
        found = find_in_file(request.model, request.entry)
        owner, method = (found.__self__, found.__name__) if inspect.ismethod(found) else (found, "forward")
        if "torch" in sys.modules and isinstance(owner, sys.modules["torch"].nn.Module):
            from inferometer_torch import UserModule

            return UserModule(request, owner, method)
        return super().__new__(cls)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        function = find_in_file(request.model, request.entry)
        if isinstance(function, type) or not callable(function):
            advice = f". Make one in the file, as `model = {request.entry}()`" if isinstance(function, type) else ""
            raise Refusal(
                "usage",
                f"{request.model}:{request.entry}: expected a function or a torch.nn.Module; "
                f"found {'a class' if advice else type(function).__name__}{advice}",
            )
        parameters = read_parameters(function)
        self.parameters = describe_parameters(parameters)
        self.inputs = [_in_numpy(each) for each in request.inputs or ()]
        self._call = Call(function, parameters, [each.name for each in self.inputs])
        if request.device == "cuda":
            self.wait = _wait_for_cuda(request.device_index)
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(request.threads)

    @classmethod
    def usable_devices(cls) -> Sequence[str]:
        try:
            _wait_for_cuda(0)
        except Refusal:
            return ("cpu",)
        return ("cpu", "cuda")

    def write_input(self, index: int, array: Array) -> None:
        self._call.set(index, array)

    @property
    def run(self) -> Callable[[], object]:
        return self._call.bound()

    def read_back(self) -> ReadBack:
        return ReadBack(threads=sys.modules["torch"].get_num_threads() if "torch" in sys.modules else None)
