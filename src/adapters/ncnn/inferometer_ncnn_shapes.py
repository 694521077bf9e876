"""Refuses shapes that do not fit the weights. ncnn does not check them, and reads beyond its arrays instead.

Shapes have no batch axis here. A rule checks a layer's inputs, and returns its output's shape if that is easy to tell.
Otherwise ncnn runs that layer alone, on zeros.
"""

import functools
import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any

import ncnn

from inferometer_driver import Refusal, Shape
from inferometer_ncnn_graph import Layer, blobs_leading_to

SAME_PADDING = (-233, -234)
SIZED_BY_VALUES = ("DetectionOutput", "YoloDetectionOutput", "Yolov3DetectionOutput", "Proposal")


class Misfit(Exception):
    """Its text says what the layer takes."""


def require(holds: bool, expected: str) -> None:
    if not holds:
        raise Misfit(expected)


def slide(size: int, window: int, stride: int, padding: int | None) -> int:
    """The positions of a window. A padding of None is whatever makes them cover the size."""
    if padding is None:
        return (size - 1) // stride + 1
    require(size + padding >= window, f"sides of at least {window - padding}")
    return (size + padding - window) // stride + 1


def convolution(layer: Layer, shape: Shape) -> Shape | None:
    of = layer.number
    if of(19):  # The weights are an input.
        return None
    groups = of(7, 1) if layer.type == "ConvolutionDepthWise" else 1
    kernel_width, kernel_height = of(1), of(11, of(1))
    channels = of(6) * groups // (of(0) * kernel_width * kernel_height)
    if shape == (channels,) and kernel_width == kernel_height == 1:
        return None
    require(len(shape) == 3 and shape[0] == channels, f"1x{channels}xHEIGHTxWIDTH")
    left, top = of(4), of(14, of(4))
    is_same = left in SAME_PADDING
    window_height, window_width = of(12, of(2, 1)) * (kernel_height - 1) + 1, of(2, 1) * (kernel_width - 1) + 1
    height = slide(shape[1], window_height, of(13, of(3, 1)), None if is_same else top + of(16, top))
    return of(0), height, slide(shape[2], window_width, of(3, 1), None if is_same else left + of(15, left))


def convolution_1d(layer: Layer, shape: Shape) -> Shape | None:
    of = layer.number
    if of(19):
        return None
    channels = of(6) * (of(7, 1) if layer.type == "ConvolutionDepthWise1D" else 1) // (of(0) * of(1))
    require(shape[-2:-1] == (channels,) and math.prod(shape[:-2]) == 1, f"1x{channels}xLENGTH")
    padding = None if of(4) in SAME_PADDING else of(4) + of(15, of(4))
    return of(0), slide(shape[-1], of(2, 1) * (of(1) - 1) + 1, of(3, 1), padding)


def deconvolution(layer: Layer, shape: Shape) -> None:
    of = layer.number
    if not of(28) and len(shape) == 3:
        groups = of(7, 1) if layer.type == "DeconvolutionDepthWise" else 1
        channels = of(6) * groups // (of(0) * of(1) * of(11, of(1)))
        require(shape[0] == channels, f"1x{channels}xHEIGHTxWIDTH")


def inner_product(layer: Layer, shape: Shape) -> Shape | None:
    outputs = layer.number(0)
    count = layer.number(2) // outputs
    if len(shape) == 2 and shape[1] == count:
        return (shape[0], outputs) if shape[0] > 1 else None
    require(math.prod(shape) == count, f"{count} values")
    return (outputs,)


def gemm(layer: Layer, shape: Shape) -> Shape | None:
    """Only its use as a dense layer is followed."""
    of = layer.number
    if len(shape) != 2 or of(2) or of(4) or not of(5):
        return None
    require(shape[1] == of(9), f"rows of {of(9)} values")
    return None if of(11) or of(14) else (shape[0], of(8))


def recurrent(layer: Layer, shape: Shape) -> None:
    of = layer.number
    rows = {"LSTM": 4 * of(3, of(0)), "GRU": 3 * of(0), "RNN": of(0)}[layer.type] * (2 if of(2) == 2 else 1)
    require(shape[-1] == of(1) // rows, f"rows of {of(1) // rows} values")


def reshape(layer: Layer, shape: Shape) -> Shape | None:
    if not set(layer.settings) <= {"0", "1", "2", "-23330"}:  # It has an expression, a depth or a batch.
        return None
    sizes = []
    for key, own in enumerate((*shape[::-1], 1, 1)[:3]):
        if layer.number(key, -233) == -233 or (layer.number(key) == 0 and len(shape) == 4):
            break
        sizes.append(layer.number(key) or own)
    if not sizes or len(sizes) < sum(layer.number(key, -233) != -233 for key in range(3)):
        return None
    total, fixed = math.prod(shape), math.prod(size for size in sizes if size != -1)
    if -1 in sizes:
        require(total % fixed == 0, f"a multiple of {fixed} values")
    else:
        require(total == fixed, f"{fixed} values")
    return tuple(total // fixed if size == -1 else size for size in reversed(sizes))


def per_channel(layer: Layer, shape: Shape) -> Shape:
    channels = layer.number(0)
    require(channels in (shape[0], -233) or (layer.type == "PReLU" and channels == 1), f"{channels} channels")
    return shape


def permute(layer: Layer, shape: Shape) -> Shape | None:
    orders = ((0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0))
    if len(shape) == 2 and layer.number(0) < 2:
        return shape[::-1] if layer.number(0) else shape
    return tuple(shape[axis] for axis in orders[layer.number(0)]) if len(shape) == 3 else None


def constant(layer: Layer) -> Shape:
    return tuple(size for key in (2, 11, 1, 0) if (size := layer.number(key))) or (1,)


def concat(layer: Layer, shapes: Sequence[Shape]) -> Shape | None:
    first, axis = shapes[0], layer.number(0) % len(shapes[0])
    if any(len(shape) != len(first) for shape in shapes):
        return None
    others = {shape[:axis] + shape[axis + 1 :] for shape in shapes}
    require(len(others) == 1, f"inputs that differ only along axis {axis + 1}")
    return *first[:axis], sum(shape[axis] for shape in shapes), *first[axis + 1 :]


def elementwise(layer: Layer, shapes: Sequence[Shape]) -> Shape | None:
    if len({len(shape) for shape in shapes}) > 1:
        return None
    for sizes in zip(*shapes, strict=True):
        require(len(set(sizes) - ({1} if layer.type == "BinaryOp" else set())) <= 1, "inputs of matching shapes")
    return tuple(map(max, zip(*shapes, strict=True)))


OF_ONE_INPUT: Mapping[str, Callable[[Layer, Shape], Shape | None]] = {
    **dict.fromkeys(("Convolution", "ConvolutionDepthWise"), convolution),
    **dict.fromkeys(("Convolution1D", "ConvolutionDepthWise1D"), convolution_1d),
    **dict.fromkeys(("Deconvolution", "DeconvolutionDepthWise"), deconvolution),
    **dict.fromkeys(("LSTM", "GRU", "RNN"), recurrent),
    **dict.fromkeys(("BatchNorm", "Scale", "PReLU"), per_channel),
    "InnerProduct": inner_product,
    "Gemm": gemm,
    "Reshape": reshape,
    "Permute": permute,
    "Flatten": lambda _, shape: (math.prod(shape),),
    "Split": lambda _, shape: shape,
}


def by_rule(layer: Layer, shapes: Sequence[Shape], keeps_shape: bool) -> Shape | None:
    if layer.type == "MemoryData":
        return constant(layer)
    if layer.type in OF_ONE_INPUT:
        return OF_ONE_INPUT[layer.type](layer, shapes[0])
    if layer.type in ("BinaryOp", "Eltwise"):
        return elementwise(layer, shapes)
    if layer.type == "Concat":
        return concat(layer, shapes)
    return shapes[0] if keeps_shape else None


def zeros(shape: Shape) -> Any:
    mat = ncnn.Mat(*reversed(shape))
    mat.fill(0.0)
    return mat


def shape_of(mat: Any) -> Shape:
    return (mat.c, mat.d, mat.h, mat.w) if mat.dims == 4 else (mat.c, mat.h, mat.w)[3 - mat.dims :]


@functools.cache
def by_trial(kind: str, settings: str, shapes: tuple[Shape, ...], output_count: int) -> tuple[Shape, ...]:
    """The shapes of the outputs of one layer, or none if it fails or makes a batch."""
    inputs, outputs = [f"in{i}" for i in range(len(shapes))], [f"out{i}" for i in range(output_count)]
    header = ["7767517", f"{len(inputs) + 1} {len(inputs + outputs)}", *(f"Input {name} 0 1 {name}" for name in inputs)]
    line = " ".join([kind, "trial", str(len(inputs)), str(output_count), *inputs, *outputs, settings])
    net = ncnn.Net()
    net.opt.num_threads = 1
    if net.load_param_mem("\n".join([*header, line, ""])) or net.load_model(ncnn.DataReaderFromEmpty()):
        return ()
    extractor = net.create_extractor()
    for name, shape in zip(inputs, shapes, strict=True):
        extractor.input(name, zeros(shape))
    results = [extractor.extract(name) for name in outputs]
    if any(code or mat.empty() or getattr(mat, "n", 1) > 1 for code, mat in results):
        return ()
    return tuple(shape_of(mat) for _, mat in results)


def output_shapes(layer: Layer, shapes: tuple[Shape, ...], keeps_shape: bool) -> Sequence[Shape]:
    if shape := by_rule(layer, shapes, keeps_shape):
        return [shape] * len(layer.outputs)
    reads_its_bounds = layer.type == "Crop" and len(shapes) > 1 and layer.number(0) == -233
    if layer.type in SIZED_BY_VALUES or reads_its_bounds:
        return []
    found = by_trial(layer.type, layer.settings_text, shapes, len(layer.outputs))
    if found and layer.type == "Reshape":
        require(math.prod(found[0]) == math.prod(shapes[0]), f"{math.prod(found[0])} values")
    return found


def convolved_ranks(layers: Sequence[Layer], in_place: Iterable[str]) -> dict[str, int]:
    """The rank of each blob that goes on to a convolution with its shape unchanged."""
    passing = {"Split", *in_place}
    sounds = blobs_leading_to(layers, ("Convolution1D", "ConvolutionDepthWise1D"), passing)
    pictures = blobs_leading_to(layers, ("Convolution", "ConvolutionDepthWise"), passing)
    return dict.fromkeys(sounds, 2) | dict.fromkeys(pictures, 3)


def check_shapes(layers: Sequence[Layer], inputs: Mapping[str, Shape], in_place: Container[str]) -> None:
    """`in_place` has the types of layer that work in place, and so keep a shape."""
    known = dict(inputs)
    for layer in layers:
        if layer.type == "Input" or not all(name in known for name in layer.inputs):
            continue
        shapes = tuple(known[name] for name in layer.inputs)
        try:
            known.update(zip(layer.outputs, output_shapes(layer, shapes, layer.type in in_place), strict=False))
        except Misfit as expected:
            found = " and ".join("x".join(map(str, (1, *each))) for each in shapes)
            raise Refusal(
                "usage",
                f"the input does not fit the model: for the {layer.type} layer '{layer.name}', expected {expected}; "
                f"found {found}. Give the shape that the model was converted for with --shape",
            ) from None
        except (ArithmeticError, IndexError, ValueError):
            raise Refusal("file", f"the {layer.type} layer '{layer.name}' has impossible settings") from None
