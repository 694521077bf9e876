"""Runs ncnn's .param and .bin files."""

import ctypes
import dataclasses
import io
import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ncnn
import numpy as np

from inferometer_driver import Accelerator, Array, Driver, ReadBack, Refusal, Request, Shape, TensorInfo
from inferometer_ncnn_graph import index_blobs, parse_layers, read_text
from inferometer_ncnn_shapes import check_shapes, convolved_ranks, shape_of, zeros

HALF_OPTIONS = {
    "f16": ("use_fp16_storage", "use_fp16_packed", "use_fp16_arithmetic"),
    "bf16": ("use_bf16_storage", "use_bf16_packed"),
}
# These compute nothing, and claim to support every device and precision.
PASSIVE_LAYERS = ("Input", "Split", "Noop")
EMULATED_GPU = 3
NVIDIA = 0x10DE

_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_instances: weakref.WeakSet["Ncnn"] = weakref.WeakSet()


class WeightsReader(ncnn.DataReader):  # type: ignore[misc]
    """ncnn reads through our file, whose position then shows how much the layers took."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        super().__init__()
        self._file = file

    def read(self, capsule: object, size: int) -> int:
        return self._file.readinto((ctypes.c_char * size).from_address(_address_in(capsule, None))) if size else 0


def gpu_count() -> int:
    return int(ncnn.get_gpu_count()) if hasattr(ncnn, "get_gpu_count") else 0


def driver_of(gpu: Any) -> str:
    """NVIDIA packs its version in its own way."""
    bits = gpu.driver_version()
    if gpu.vendor_id() == NVIDIA:
        return f"{bits >> 22}.{bits >> 14 & 0xFF}.{bits >> 6 & 0xFF:02}"
    return f"{bits >> 22}.{bits >> 12 & 0x3FF}.{bits & 0xFFF}"


def choose_gpu(net: Any, request: Request) -> None:
    if request.device_index >= gpu_count():
        raise Refusal(
            "unavailable",
            f"ncnn cannot use gpu:{request.device_index}: it finds {gpu_count()} Vulkan devices. Install "
            "libvulkan.so.1 and the GPU's Vulkan driver, or use --device cpu",
        )
    net.opt.use_vulkan_compute = True
    net.set_vulkan_device(request.device_index)
    if (info := ncnn.get_gpu_info(request.device_index)).type() == EMULATED_GPU:
        doubt = f"{info.device_name()} is an emulator on the CPU, so the times say nothing of a real GPU."
        request.notices.append(("emulated_gpu", f"{doubt} Install the GPU's Vulkan driver."))
    # The module has no VkMat, so nothing can stay on the device from run to run.
    doubt = "ncnn's Python module copies inputs to the GPU and outputs back in each run, so every time includes both."
    request.notices.append(("copies_timed", doubt))


def load_weights(net: Any, request: Request) -> None:
    path = request.parts.get("weights")
    with Path(path or os.devnull).open("rb") as file:
        failed = net.load_model(WeightsReader(file))
        used, size = file.tell(), os.fstat(file.fileno()).st_size
    advice = "Use the .bin file that was made with this .param file"
    if failed and path is None:
        raise Refusal("file", f"{request.model}: it has no .bin file beside it. Give one with --part weights=PATH")
    if failed and used == size:
        raise Refusal("file", f"{path}: the weights are too short: the layers need more than {size} bytes. {advice}")
    if failed:
        raise Refusal("runtime", f"ncnn could not set up a layer with the weights in {path}")
    if used < size:
        raise Refusal("file", f"{path}: the weights are too long: expected {used} bytes; found {size}. {advice}")


def mat_shape(info: TensorInfo, shape: Shape, convolved_rank: int | None) -> Shape:
    """Drops the batch. Data for a convolution may lack the axis of its one channel, and the 1 then serves as that."""
    if not 2 <= len(shape) <= 5 or shape[0] != 1 or 0 in shape:
        raise Refusal(
            "usage",
            f"input '{info.name}': for ncnn, expected a batch of 1 and then one to four sizes, as in 1x3x224x224; "
            f"found {'x'.join(map(str, shape)) or 'a scalar'}",
        )
    return shape if len(shape) == convolved_rank else shape[1:]


def with_batch(mat: Any) -> Array:
    if mat.empty():  # A detector has found nothing.
        return np.zeros((1, 0), np.float32)
    # In recent releases, a Reshape can make a batch.
    array: Array = mat.numpy(batch_index=0) if getattr(mat, "n", 1) > 1 else mat.numpy()[np.newaxis]
    return array


class Ncnn(Driver):
    version = str(ncnn.__version__)
    copies_inputs = True
    channels_first = True
    # A layer that works in place first copies a Mat that has another owner, and this driver is one.
    overwrites_inputs = False
    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]

    def __init__(self, request: Request) -> None:
        text = read_text(request.model)
        self._layers = parse_layers(text)
        indices = index_blobs(self._layers)
        self.inputs = [
            dataclasses.replace(each, dtype="int32" if each.name in indices else "float32")
            for each in request.inputs or ()
        ]
        self.outputs = request.outputs or ()
        self._output_names = [each.name for each in self.outputs]
        if indices and (request.precision != "f32" or request.device != "cpu"):
            raise Refusal("unavailable", "ncnn may round the indices of an Embed layer, except in f32 on the CPU")
        self._on_gpu = request.device == "gpu"
        self._net = self._configured_net(request)
        self._load_graph(text, request)
        load_weights(self._net, request)
        self._accelerator = self._check_device(request) if self._on_gpu else Accelerator()
        if self._precision() != request.precision:
            where = "on this GPU" if self._on_gpu else "for these layers on this CPU"
            raise Refusal("unavailable", f"ncnn has no {request.precision} {where}. Use --precision f32")
        self._in_place = {each.type for each in self._net.layers() if each.one_blob_only and each.support_inplace}
        self._ranks = convolved_ranks(self._layers, self._in_place)
        self._fitting: set[tuple[Shape, ...]] = set()
        self._feed: list[tuple[str, Any]] = []
        if _instances:
            doubt = "ncnn's Python module holds the interpreter's lock while it runs, so instances take turns."
            request.notices.append(("instances_take_turns", f"{doubt} Use --threads to work on several cores."))
        _instances.add(self)

    @classmethod
    def usable_devices(cls) -> Sequence[str]:
        return ("cpu", "gpu") if gpu_count() else ("cpu",)

    @staticmethod
    def _configured_net(request: Request) -> Any:
        net = ncnn.Net()
        net.opt.num_threads = request.threads
        net.opt.use_winograd_convolution = request.options["winograd"] == "on"
        for precision, options in HALF_OPTIONS.items():
            for option in options:
                if hasattr(net.opt, option):  # Older releases have no packed bf16.
                    setattr(net.opt, option, precision == request.precision)
        if request.device == "gpu":
            choose_gpu(net, request)
        elif request.options["cpu_fallback"] == "on":
            raise Refusal("usage", "the option cpu_fallback needs --device gpu")
        return net

    def _load_graph(self, text: str, request: Request) -> None:
        if unknown := sorted({each.type for each in self._layers if ncnn.layer_to_index(each.type) < 0}):
            raise Refusal(
                "file",
                f"{request.model}: ncnn has no layer {', '.join(unknown)}. Convert without custom layers",
            )
        if self._net.load_param_mem(text):
            raise Refusal("file", f"{request.model}: ncnn could not read the settings of a layer")

    def _active_layers(self) -> list[Any]:
        return [each for each in self._net.layers() if each.type not in PASSIVE_LAYERS]

    def _check_device(self, request: Request) -> Accelerator:
        layers = self._active_layers()
        left = [each.type for each in layers if not each.support_vulkan]
        if not self._net.opt.use_vulkan_compute or len(left) == len(layers):
            raise Refusal("unavailable", "ncnn can run none of this model on the GPU. Use --device cpu")
        if left and request.options["cpu_fallback"] == "off":
            raise Refusal(
                "unavailable",
                f"ncnn would run these layers on the CPU: {', '.join(sorted(set(left)))}. "
                "Allow that with --option cpu_fallback=on",
            )
        if left:
            doubt = f"These layers run on the CPU, and the time includes them: {', '.join(sorted(set(left)))}."
            request.notices.append(("cpu_fallback", f"{doubt} Compare with --device cpu."))
        gpu = ncnn.get_gpu_info(request.device_index)
        driver = driver_of(gpu) if hasattr(gpu, "driver_version") else None  # Older releases do not tell.
        return Accelerator(gpu.device_name(), driver, len(layers) - len(left), len(left))

    def _precision(self) -> str:
        """Loading turns off what a GPU lacks. On a CPU the options stay on, and each layer says what it can do."""
        options, layers = self._net.opt, self._active_layers()
        if self._on_gpu:
            is_on = {name: any(getattr(options, each, 0) for each in own) for name, own in HALF_OPTIONS.items()}
        else:
            has_f16 = ncnn.cpu_support_arm_asimdhp() and any(each.support_fp16_storage for each in layers)
            has_bf16 = any(each.support_bf16_storage for each in layers)
            is_on = {"f16": options.use_fp16_storage and has_f16, "bf16": options.use_bf16_storage and has_bf16}
        return next((name for name in is_on if is_on[name]), "f32")

    def prepare(self, shapes: Sequence[Shape]) -> None:
        own = {
            info.name: mat_shape(info, shape, self._ranks.get(info.name))
            for info, shape in zip(self.inputs, shapes, strict=True)
        }
        # When cases differ in shape, this call is timed.
        if tuple(shapes) not in self._fitting:
            self._check_hints(own)
            check_shapes(self._layers, own, self._in_place)
            self._fitting.add(tuple(shapes))
        self._feed = [(name, zeros(shape)) for name, shape in own.items()]

    def _check_hints(self, shapes: dict[str, Shape]) -> None:
        """ncnn compiles a GPU's kernels for the shapes that ncnnoptimize has noted in the file."""
        for blob in self._net.blobs() if self._on_gpu else ():
            if blob.name in shapes and shape_of(blob.shape) not in ((), shapes[blob.name]):
                expected = "x".join(map(str, (1, *shape_of(blob.shape))))
                raise Refusal("usage", f"input '{blob.name}': on a GPU, this file takes only {expected}")

    def write_input(self, index: int, array: Array) -> None:
        # The view skips the padding at the end of each channel.
        self._feed[index][1].numpy().view(array.dtype)[...] = array[0]

    def run(self) -> list[Any]:
        """An extractor computes each blob once, so a run needs a new one."""
        extractor = self._net.create_extractor()
        for name, mat in self._feed:
            extractor.input(name, mat)
        mats = []
        for name in self._output_names:
            code, mat = extractor.extract(name)
            if code:
                raise Refusal("runtime", f"ncnn could not compute '{name}' (code {code}). An input's shape may not fit")
            mats.append(mat)
        return mats

    def read_outputs(self, returned: Any) -> dict[str, Array]:
        return {name: with_batch(mat) for name, mat in zip(self._output_names, returned, strict=True)}

    def read_back(self) -> ReadBack:
        options = {"cpu_fallback": "on" if self._accelerator.cpu_operators else "off"} if self._on_gpu else {}
        return ReadBack(precision=self._precision(), options=options, accelerator=self._accelerator)
