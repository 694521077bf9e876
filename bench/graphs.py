"""Models whose amount of work is known."""

from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from onnx import TensorProto, helper, numpy_helper

CHANNELS = 32


def _save(path: Path, nodes: list[onnx.NodeProto], shape: list[int], weights: list[TensorProto]) -> Path:
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name in ("x", nodes[-1].output[0])]
    graph = helper.make_graph(nodes, path.stem, ends[0], ends[1], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def add_one(path: Path, size: int = 1) -> Path:
    one = numpy_helper.from_array(np.ones(1, np.float32), "one")
    return _save(path, [helper.make_node("Add", ["x", "one"], ["y"])], [size], [one])


def _table(kind: str, **fields: object) -> Any:
    table = getattr(tflite, f"{kind}T")()
    vars(table).update(fields)
    return table


def add_one_tflite(path: Path) -> Path:
    tensors = [_table("Tensor", name=name, shape=[1], buffer=int(name == "one")) for name in ("x", "one", "y")]
    add = _table("Operator", inputs=[0, 1], outputs=[2])
    add.builtinOptionsType, add.builtinOptions = tflite.BuiltinOptions.AddOptions, _table("AddOptions")
    x, y = _table("TensorMap", name="x", tensorIndex=0), _table("TensorMap", name="y", tensorIndex=2)
    model = _table(
        "Model",
        version=3,
        operatorCodes=[_table("OperatorCode", builtinCode=tflite.BuiltinOperator.ADD)],
        buffers=[_table("Buffer"), _table("Buffer", data=np.ones(1, np.float32).view(np.uint8))],
        subgraphs=[_table("SubGraph", tensors=tensors, inputs=[0], outputs=[2], operators=[add])],
        signatureDefs=[_table("SignatureDef", signatureKey="serving_default", inputs=[x], outputs=[y])],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def convolutions(path: Path, side: int, extra: bool = False, layers: int = 20) -> Path:
    """Equal convolutions. `extra` adds one that changes no value: of twenty, 5% more work for the same outputs."""
    generator = np.random.default_rng(0)
    kernels = [generator.normal(0, (2 / 9 / CHANNELS) ** 0.5, (CHANNELS, CHANNELS, 3, 3)) for _ in range(layers)]
    if extra:
        kernels.append(np.zeros_like(kernels[0]))
        kernels[-1][:, :, 1, 1] = np.eye(CHANNELS)
    nodes, value = [], "x"
    for i in range(len(kernels)):
        nodes.append(helper.make_node("Conv", [value, f"kernel{i}"], [f"conv{i}"], pads=[1] * 4))
        value = "y" if i == len(kernels) - 1 else f"relu{i}"
        nodes.append(helper.make_node("Relu", [f"conv{i}"], [value]))
    weights = [numpy_helper.from_array(kernel.astype(np.float32), f"kernel{i}") for i, kernel in enumerate(kernels)]
    return _save(path, nodes, [1, CHANNELS, side, side], weights)


def dense(path: Path, width: int) -> Path:
    """One matrix product, whose time goes to reading its weights: it feels the caches more than most models."""
    matrix = np.random.default_rng(0).normal(0, width**-0.5, (width, width)).astype(np.float32)
    product = helper.make_node("MatMul", ["x", "matrix"], ["y"])
    return _save(path, [product], [1, width], [numpy_helper.from_array(matrix, "matrix")])


def large(path: Path) -> Path:
    """419 MB in one file: 25 matrix products in a row."""
    width, layers = 2048, 25
    generator = np.random.default_rng(0)
    values = ["x", *(f"product{i}" for i in range(layers - 1)), "y"]
    nodes = [helper.make_node("MatMul", [values[i], f"matrix{i}"], [values[i + 1]]) for i in range(layers)]
    scale = np.float32((12 / width) ** 0.5)  # keeps the values' size from layer to layer
    matrices = ((generator.random((width, width), np.float32) - np.float32(0.5)) * scale for _ in range(layers))
    weights = [numpy_helper.from_array(matrix, f"matrix{i}") for i, matrix in enumerate(matrices)]
    return _save(path, nodes, [1, width], weights)
