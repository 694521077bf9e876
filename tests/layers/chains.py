"""Small networks with one layer spoilt, and their layers by NumPy."""

import numpy as np

from models import network
from models.onnx_models import build, node, tensor
from support import result

UNTIMED = ("--runs", 1, "--warmup", 0)


def spoilt(index, by=0.25):
    """The weights of network.py, with one matrix scaled."""
    return [(matrix * (1 + by * (i == index)), bias) for i, (matrix, bias) in enumerate(network.LAYERS)]


def dense_onnx(path, layers=network.LAYERS, prefix="", **options):
    """Its layers are product0, sum0, relu0, product1 and so on, up to y."""
    nodes, weights, value = [], {}, "x"
    for i, (matrix, bias) in enumerate(layers):
        weights |= {f"w{i}": matrix.astype("f4"), f"b{i}": bias}
        is_last = i == len(layers) - 1
        nodes.append(node("MatMul", [value, f"w{i}"], [value := f"{prefix}product{i}"]))
        nodes.append(node("Add", [value, f"b{i}"], [value := "y" if is_last else f"{prefix}sum{i}"]))
        if not is_last:
            nodes.append(node("Relu", [value], [value := f"{prefix}relu{i}"]))
    x, y = tensor("x", "f4", [1, len(layers[0][0])]), tensor("y", "f4", [1, len(layers[-1][1])])
    return build(path, nodes, [x], [y], weights, **options)


def dense_values(x, layers=network.LAYERS):
    values, value = {}, x.astype("f8")
    for i, (matrix, bias) in enumerate(layers):
        values[f"product{i}"] = value @ matrix
        values[f"sum{i}"] = values[f"product{i}"] + bias
        values[f"relu{i}"] = value = np.maximum(values[f"sum{i}"], 0)
    del values[f"relu{i}"]
    values["y"] = values.pop(f"sum{i}")
    return values


def unary_chain(path, steps, shape=(1, 8)):
    """Each step is (operator, output, constant operand or None)."""
    nodes, weights, value = [], {}, "x"
    for operator, name, constant in steps:
        if constant is not None:
            weights[f"{name}.operand"] = np.asarray(constant, "f4")
        nodes.append(node(operator, [value] if constant is None else [value, f"{name}.operand"], [value := name]))
    return build(path, nodes, [tensor("x", "f4", shape)], [tensor(value, "f4", shape)], weights)


def cosine(one, other):
    one, other = np.ravel(one).astype("f8"), np.ravel(other).astype("f8")
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def compare_layers(baseline, subject, *args, **options):
    """The subject's entry, with the result's conclusion, and its layers by name."""
    record = result("compare", baseline, subject, "--layers", *UNTIMED, *args, **options)
    entry = record["entries"][1]
    return entry | {"conclusion": record["conclusion"], "named": {each["name"]: each for each in entry["layers"]}}
