"""Spoils one thing in an ONNX model. Each function leaves its argument alone."""

import copy
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

SIDE = 64  # of the matrices whose products make up extra work


def _constant(model: ModelProto, name: str, value: object, dtype: str = "f4") -> str:
    model.graph.node.insert(
        0, helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(value, dtype)))
    )
    return name


def _layers(model: ModelProto) -> list[TensorProto]:
    """The weights of the products and convolutions, in the order of their use."""
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    stored |= {node.output[0]: node.attribute[0].t for node in model.graph.node if node.op_type == "Constant"}
    users = (node for node in model.graph.node if node.op_type in ("Conv", "Gemm", "MatMul"))
    return [stored[node.input[1]] for node in users if node.input[1] in stored]


def _store(tensor: TensorProto, values: NDArray[Any]) -> None:
    tensor.CopyFrom(numpy_helper.from_array(values.astype("f4"), tensor.name))


def _reroute(model: ModelProto, output: str) -> str:
    """Renames the value that was the output, so that a new node can stand between them."""
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = [f"{name}_unspoilt" if name == output else name for name in names]
    return f"{output}_unspoilt"


def noisy_layer(model: ModelProto, place: float) -> ModelProto:
    """Changes each weight of one layer by about a tenth. `place` goes from 0, the first layer, to 1."""
    model = copy.deepcopy(model)
    layers = _layers(model)
    layer = layers[round(place * (len(layers) - 1))]
    values = numpy_helper.to_array(layer)
    _store(layer, values * np.random.default_rng(0).normal(1, 0.1, values.shape))
    return model


def scaled_output(model: ModelProto, position: int, factor: float) -> ModelProto:
    model = copy.deepcopy(model)
    name = model.graph.output[position].name
    inputs = [_reroute(model, name), _constant(model, "factor", factor)]
    model.graph.node.append(helper.make_node("Mul", inputs, [name]))
    return model


def dead_attention_head(model: ModelProto, heads: int) -> ModelProto:
    """Zeroes one head's part of the first square matrix, which in a BERT projects for the attention."""
    model = copy.deepcopy(model)
    layer = next(each for each in _layers(model) if len(each.dims) == 2 and each.dims[0] == each.dims[1])
    values = numpy_helper.to_array(layer).copy()
    values[:, : len(values) // heads] = 0
    _store(layer, values)
    return model


def ignored_mask(model: ModelProto, mask: str) -> ModelProto:
    model = copy.deepcopy(model)
    for node in model.graph.node:
        node.input[:] = ["all_ones" if name == mask else name for name in node.input]
    one = numpy_helper.from_array(np.ones(1, "i8"))
    model.graph.node.insert(0, helper.make_node("ConstantOfShape", ["mask_shape"], ["all_ones"], value=one))
    model.graph.node.insert(0, helper.make_node("Shape", [mask], ["mask_shape"]))
    return model


def _with_extra_work(model: ModelProto, condition: list[onnx.NodeProto], products: int) -> ModelProto:
    """Where the nodes of `condition` make `chosen` true, there are so many matrix products more. No value changes."""
    make = helper.make_node
    eye = _constant(model, "eye", np.eye(SIDE))
    scalar = helper.make_tensor_value_info
    # The products start from the input, or they would be folded into a constant.
    inside = [make("MatMul", ["before", eye], ["after"]), make("Identity", ["goes_on"], ["still_goes_on"])]
    ends = [scalar(*each) for each in [("turn", 7, []), ("goes_on", 9, []), ("before", 1, [SIDE, SIDE])]]
    body = helper.make_graph(inside, "body", ends, [scalar("still_goes_on", 9, []), scalar("after", 1, [SIDE, SIDE])])
    work = [
        make("Mul", [eye, "mark"], ["start"]),
        make(
            "Loop",
            [_constant(model, "products", products, "i8"), _constant(model, "yes", True, "?"), "start"],
            ["end"],
            body=body,
        ),
        make("ReduceMin", ["end"], ["least"], keepdims=0),
        make("Mul", ["least", _constant(model, "zero", 0)], ["after_work"]),
    ]
    branches = {
        "then_branch": helper.make_graph(work, "work", [], [scalar("after_work", 1, [])]),
        "else_branch": helper.make_graph(
            [make("Identity", ["zero"], ["no_work"])], "rest", [], [scalar("no_work", 1, [])]
        ),
    }
    weights = {tensor.name for tensor in model.graph.initializer}
    first_input = next(value.name for value in model.graph.input if value.name not in weights)
    output = model.graph.output[0].name
    unspoilt = _reroute(model, output)
    model.graph.node.extend(
        [
            make("Cast", [first_input], ["as_floats"], to=TensorProto.FLOAT),
            make("ReduceMean", ["as_floats"], ["mark"], keepdims=0),
            *condition,
            make("If", ["chosen"], ["nothing"], **branches),
            make("Add", [unspoilt, "nothing"], [output]),
        ]
    )
    return model


def slow_above(model: ModelProto, mean: float, products: int) -> ModelProto:
    """Does more work on a case whose first input has a higher mean than this."""
    model = copy.deepcopy(model)
    test = helper.make_node("Greater", ["mark", _constant(model, "limit", mean)], ["chosen"])
    return _with_extra_work(model, [test], products)


def slow_at_random(model: ModelProto, share: float, products: int) -> ModelProto:
    model = copy.deepcopy(model)
    draw = helper.make_node("RandomUniform", [], ["draw"], shape=[1])
    test = helper.make_node("Less", ["draw", _constant(model, "share", share)], ["chosen"])
    return _with_extra_work(model, [draw, test], products)
