"""Writes .mnn files. The numbers of fields, operators and parameters are those of MNN's schema/default."""

import flatbuffers
import numpy as np

from models import network

NCHW, NHWC, NC4HW4 = range(3)
TYPES = {"float32": 1, "int32": 3, "uint8": 4, "int8": 6, "int64": 9}


def _write(builder, value):
    """A dict is a table by field number, in which a number is an i32, unless it is one of NumPy's bytes."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value.ravel())
    if isinstance(value, list):
        items = [_write(builder, each) for each in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    offsets = {field: _write(builder, each) for field, each in value.items() if not isinstance(each, int | np.uint8)}
    builder.StartObject(max(value, default=-1) + 1)
    for field, each in value.items():
        if field in offsets:
            builder.PrependUOffsetTRelativeSlot(field, offsets[field], 0)
        else:
            (builder.PrependInt32Slot if isinstance(each, int) else builder.PrependUint8Slot)(field, int(each), None)
    return builder.EndObject()


def _ints(values):
    return np.array(values, "i4")


class Net:
    """Each method adds an operator, and returns the name of its output."""

    def __init__(self):
        self.operators, self.names, self.fields, self.external = [], [], {}, b""

    def op(self, code, inputs, name, parameter_code=0, parameter=None):
        indices = _ints([self.names.index(each) for each in inputs])
        self.operators.append({0: indices, 3: name, 4: _ints([len(self.names)]), 5: code})
        if parameter is not None:
            self.operators[-1] |= {1: np.uint8(parameter_code), 2: parameter}
        self.names.append(name)
        return name

    def input(self, name, shape, layout=NCHW, dtype="float32"):
        return self.op(34, [], name, 21, {0: _ints(shape), 1: TYPES[dtype], 2: np.uint8(layout)})

    def constant(self, name, array, external=False):
        content = {7 if array.dtype == "f4" else 5: array}
        if external:
            content = {9: np.array([len(self.external), array.nbytes], "i8")}
            self.external += array.tobytes()
        return self.op(
            11, [], name, 7, {0: _ints(array.shape), 1: np.uint8(NCHW), 2: TYPES[array.dtype.name], **content}
        )

    def add(self, first, second, name):
        return self.op(7, [first, second], name, 6, {0: 0})

    def convert(self, source, name, old_layout, new_layout):
        return self.op(129, [source], name, 66, {0: np.uint8(old_layout), 1: np.uint8(new_layout)})

    def convolution(self, source, name, kernel, half=False):
        """It gives no count of input channels, as older converters did not."""
        outputs, _, height, width = kernel.shape
        weights = {3: {0: kernel.astype("f2").view("i1"), 2: 3}} if half else {1: kernel}
        return self.op(
            12, [source], name, 9, {0: {2: width, 3: height, 10: outputs}, 2: np.zeros(outputs, "f4"), **weights}
        )

    def save(self, path):
        builder = flatbuffers.Builder()
        builder.Finish(_write(builder, {0: "test", 3: self.operators, 7: self.names, **self.fields}))
        path.write_bytes(builder.Output())
        if self.external:
            path.with_name(f"{path.name}.weight").write_bytes(self.external)
        return path


def tiny(shape=(-1, 16), external=False):
    net = Net()
    last = net.input("x", shape)
    for name, (weights, bias) in zip(("first", "second", "y"), network.LAYERS, strict=True):
        last = net.op(39, [last, net.constant(f"{name}/w", weights, external)], f"{name}/product", 25, {})
        last = net.add(last, net.constant(f"{name}/b", bias, external), name)
        if name != "y":
            last = net.op(69, [last], f"{name}/relu", 51, {})
    return net


def convolution(kernel, side, layout=NC4HW4, half=False):
    """From x to y, which both have this layout."""
    net, channels = Net(), kernel.shape[1]
    net.input("x", (1, side, side, channels) if layout == NHWC else (1, channels, side, side), layout)
    if layout == NC4HW4:
        net.convolution("x", "y", kernel, half)
    else:
        net.convolution(net.convert("x", "packed", layout, NC4HW4), "result", kernel, half)
        net.convert("result", "y", NC4HW4, layout)
    return net
