"""Spoils one layer of an ONNX or TFLite model, and tells which tensor that layer makes."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from onnx import numpy_helper

Weights = NDArray[Any]
Fault = Callable[[Weights], Weights]
Spoilt = Iterator[tuple[str, Path]]


def noisy(weights: Weights) -> Weights:
    """Changes each weight by about a tenth."""
    return weights * np.random.default_rng(0).normal(1, 0.1, weights.shape)


def partly_negated(weights: Weights) -> Weights:
    """Negates the first eighth of the weights, as a wrong stride or offset might spoil them."""
    flat = weights.astype("f4").flatten()
    flat[: flat.size // 8] *= -1
    return flat.reshape(weights.shape)


def plan(layers: int, count: int) -> Iterator[tuple[int, Fault]]:
    """Spreads the faults evenly over the layers, with the two kinds in turn."""
    for i in range(count):
        yield i * layers // count, (noisy, partly_negated)[i % 2]


def spoil_onnx(source: Path, target: Path, count: int) -> Spoilt:
    model = onnx.load(source)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = [node for node in model.graph.node if node.op_type in ("Conv", "MatMul") and node.input[1] in stored]
    for index, fault in plan(len(nodes), count):
        tensor = stored[nodes[index].input[1]]
        weights = numpy_helper.to_array(tensor)
        tensor.CopyFrom(numpy_helper.from_array(fault(weights).astype("f4"), tensor.name))
        onnx.save(model, target)
        yield nodes[index].output[0], target
        tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))


def weighted_operators(model: Any) -> list[Any]:
    kinds = schema.BuiltinOperator
    codes = [max(each.builtinCode, each.deprecatedBuiltinCode) for each in model.operatorCodes]
    weighted = (kinds.CONV_2D, kinds.DEPTHWISE_CONV_2D, kinds.FULLY_CONNECTED)
    return [each for each in model.subgraphs[0].operators if codes[each.opcodeIndex] in weighted]


def read_tflite(path: Path) -> Any:
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def spoil_tflite(source: Path, target: Path, count: int) -> Spoilt:
    model = read_tflite(source)
    tensors, operators = model.subgraphs[0].tensors, weighted_operators(model)
    for index, fault in plan(len(operators), count):
        tensor = tensors[operators[index].inputs[1]]
        buffer = model.buffers[tensor.buffer]
        stored = buffer.data
        if tensor.type == schema.TensorType.INT8:
            buffer.data = fault(stored.view("i1")).round().clip(-127, 127).astype("i1").view("u1")
        else:
            buffer.data = fault(stored.view("f4")).astype("f4").view("u1")
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        target.write_bytes(builder.Output())
        yield tensors[operators[index].outputs[0]].name.decode(), target
        buffer.data = stored


def coarsen_onnx(source: Path, target: Path) -> Iterator[tuple[str, Path]]:
    """Cuts the int8 weights of each product in turn to three bits. The layer has its name in the float model."""
    model = onnx.load(source)
    stored = {each.name: each for each in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type != "MatMulInteger" or node.input[1] not in stored:
            continue
        tensor = stored[node.input[1]]
        weights = numpy_helper.to_array(tensor)
        coarse = (np.round(weights / 32) * 32).clip(-127, 127).astype(weights.dtype)
        tensor.CopyFrom(numpy_helper.from_array(coarse, tensor.name))
        onnx.save(model, target)
        tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))
        yield node.output[0].removesuffix("_output_quantized"), target
