"""Writes OpenVINO IR files directly, with no converter."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass

import numpy as np

from models import network

TYPES = {
    "float32": ("f32", "FP32"),
    "float16": ("f16", "FP16"),
    "int64": ("i64", "I64"),
    "int32": ("i32", "I32"),
    "int8": ("i8", "I8"),
    "uint8": ("u8", "U8"),
    "bool": ("boolean", "BOOL"),
}


@dataclass
class Value:
    """A layer's output. An open size is None."""

    layer: int
    port: int
    dtype: str
    shape: tuple


class Graph:
    def __init__(self):
        self.net = ET.Element("net", name="test", version="11")
        self.layers = ET.SubElement(self.net, "layers")
        self.edges = ET.SubElement(self.net, "edges")
        self.weights = b""

    def layer(self, kind, inputs, shape, dtype=None, name=None, opset=1, **data):
        """Adds a layer with one output of this shape, or with none if that is None."""
        number = len(self.layers)
        label = name or f"{kind}{number}"
        layer = ET.SubElement(self.layers, "layer", id=str(number), name=label, type=kind, version=f"opset{opset}")
        ET.SubElement(layer, "data", {key.rstrip("_"): str(value) for key, value in data.items()})
        ports = ET.SubElement(layer, "input")
        for port, source in enumerate(inputs):
            _add_port(ports, port, source)
            ends = {"from-layer": source.layer, "from-port": source.port, "to-layer": number, "to-port": port}
            ET.SubElement(self.edges, "edge", {key: str(value) for key, value in ends.items()})
        if shape is None:
            return None
        output = Value(number, len(inputs), dtype or inputs[0].dtype, tuple(shape))
        port = _add_port(ET.SubElement(layer, "output"), output.port, output)
        if name:
            port.set("names", name.replace(",", "\\,"))
        return output

    def input(self, name, shape, dtype="float32"):
        return self.layer("Parameter", [], shape, dtype, name, **_type_and_shape(dtype, shape))

    def constant(self, array):
        place = {"offset": len(self.weights), "size": array.nbytes}
        self.weights += array.tobytes()
        return self.layer(
            "Const", [], array.shape, array.dtype.name, **_type_and_shape(array.dtype.name, array.shape), **place
        )

    def save(self, path, *outputs):
        for output in outputs:
            self.layer("Result", [output], None)
        ET.indent(self.net)
        ET.ElementTree(self.net).write(path, xml_declaration=True)
        if self.weights:
            path.with_suffix(".bin").write_bytes(self.weights)
        return path


def _type_and_shape(dtype, shape):
    return {"element_type": TYPES[dtype][0], "shape_": ",".join("?" if size is None else str(size) for size in shape)}


def _add_port(parent, number, value):
    port = ET.SubElement(parent, "port", id=str(number), precision=TYPES[value.dtype][1])
    for size in value.shape:
        ET.SubElement(port, "dim").text = str(-1 if size is None else size)
    return port


def tiny_ir(folder, batch=None):
    """The network of network.py."""
    graph = Graph()
    value = graph.input("x", (batch, network.SIZES[0]))
    for index, (weights, bias) in enumerate(network.LAYERS):
        shape, last = (batch, len(bias)), index == len(network.LAYERS) - 1
        value = graph.layer("MatMul", [value, graph.constant(weights)], shape, transpose_a="false", transpose_b="false")
        value = graph.layer("Add", [value, graph.constant(bias)], shape, name="y" if last else None)
        if not last:
            value = graph.layer("ReLU", [value], shape)
    return graph.save(folder / "tiny.xml", value)


def scaling_ir(folder, factor):
    """y = x * factor, for four numbers."""
    graph = Graph()
    operands = [graph.input("x", (4,)), graph.constant(np.full(4, factor, np.float32))]
    return graph.save(folder / "scaling.xml", graph.layer("Multiply", operands, (4,), name="y"))


def running_sum_ir(folder):
    """y f32[1,4] is twice the sum of all inputs so far, which a variable holds."""
    graph, shape = Graph(), (1, 4)
    variable = {"opset": 6, "variable_id": "sum"}
    before = graph.layer("ReadValue", [graph.constant(np.zeros(shape, "f4"))], shape, **variable)
    after = graph.layer("Add", [before, graph.input("x", shape)], shape)
    graph.layer("Assign", [after], shape, **variable)
    return graph.save(folder / "sum.xml", graph.layer("Add", [after, after], shape, name="y"))


def growing_cache_ir(folder):
    """y f32[?,?] is all inputs so far, side by side."""
    graph, shape = Graph(), (None, None)
    variable = {"opset": 6, "variable_id": "cache", "variable_type": "f32", "variable_shape": "?,?"}
    before = graph.layer("ReadValue", [graph.constant(np.zeros((1, 0), "f4"))], shape, **variable)
    after = graph.layer("Concat", [before, graph.input("x", shape)], shape, axis=1)
    graph.layer("Assign", [after], shape, **variable)
    # OpenVINO refuses a constant, even an empty one, without a file of weights.
    return graph.save(
        folder / "cache.xml", graph.layer("Add", [after, graph.constant(np.zeros(1, "f4"))], shape, name="y")
    )
