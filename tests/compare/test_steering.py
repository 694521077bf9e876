"""The gate cannot pass while generated values decide how much work a model does."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

from compare.judging import gate, model, subgraph
from models import onnx_models, openvino_ir, tflite_models, tvm_models
from models.onnx_models import node
from support import QUICK, notice_codes, require_runtime, result

X = ("f4", [4])
WEIGHTS = {"zero": np.float32(0), "none": np.array(0), "three": np.array(3), "yes": np.array(True)}


def choice(condition="c", sign="Neg"):
    branches = {
        f"{name}_branch": subgraph([node(op, ["x"], [name])], [], [(name, *X)])
        for name, op in (("then", sign), ("else", "Abs"))
    }
    return node("If", [condition], ["y"], **branches)


def loop(goes_on):
    """Three turns at most. The nodes of `goes_on` make `next`."""
    inputs = [("turn", "i8", []), ("still", "?", []), ("value", *X)]
    body = subgraph([node("Tanh", ["value"], ["new"]), *goes_on], inputs, [("next", "?", []), ("new", *X)])
    return node("Loop", ["three", "yes", "x"], ["y"], body=body)


POSITIVE = [node("ReduceSum", ["x"], ["sum"], keepdims=0), node("Greater", ["sum", "zero"], ["c"])]
GRAPHS = {
    "values": [*POSITIVE, choice()],
    "shape": [node("Size", ["x"], ["n"]), node("Greater", ["n", "none"], ["c"]), choice()],
    "count": [
        node("NonZero", ["x"], ["at"]),
        node("Size", ["at"], ["n"]),
        node("Greater", ["n", "none"], ["c"]),
        choice(),
    ],
    "fixed loop": [loop([node("Identity", ["still"], ["next"])])],
    "loop until": [loop([node("ReduceSum", ["new"], ["s"], keepdims=0), node("Greater", ["s", "zero"], ["next"])])],
}


def graph(kind):
    return model("m.onnx", GRAPHS[kind], {"x": X}, {"y": X}, WEIGHTS)


def steering(path, *options):
    notices = result("compare", path, path, *options, *QUICK)["notices"]
    return next((notice["message"] for notice in notices if notice["code"] == "generated_values_steer"), "")


@pytest.mark.parametrize("in_ort_format", [False, True])
@pytest.mark.parametrize(
    ("kind", "operator"),
    [("values", "an If"), ("count", "an If"), ("loop until", "a Loop"), ("shape", None), ("fixed loop", None)],
)
def test_only_values_steer(kind, operator, in_ort_format):
    path = onnx_models.to_ort(graph(kind), Path("m.ort")) if in_ort_format else graph(kind)
    assert f"'x' steer {operator}" in steering(path) if operator else steering(path) == ""


def test_a_steered_model_agrees_and_may_fail_but_passes_only_on_given_data():
    path = graph("values")
    record = gate("undecided", path, path)
    assert record["entries"][1]["agreement"]["verdict"] == "agree"
    assert "--cases" in record["conclusion"]
    gate("undecided", path, path, "--ignore-output", "all")
    gate(
        "fail",
        path,
        model("wrong.onnx", [*POSITIVE, choice(sign="Exp")], {"x": X}, {"y": X}, WEIGHTS),
        "--range",
        "0:1",
    )
    np.save("x.npy", np.ones(4, "f4"))
    assert notice_codes(gate("pass", path, path, "--input", "x.npy")) == set()


def test_a_value_that_the_graph_calls_for_does_not_count():
    nodes = [node("CumSum", ["x", "axis"], ["sums"]), node("Equal", ["axis", "none"], ["c"]), choice()]
    assert steering(model("m.onnx", nodes, {"x": X, "axis": ("i8", [])}, {"y": X, "sums": X}, WEIGHTS)) == ""


def test_values_are_followed_into_a_function():
    inside = [node("Constant", [], ["zero"], value_float=0.0), *POSITIVE, choice()]
    path = model("m.onnx", [node("Choose", ["data"], ["out"], domain="own")], {"data": X}, {"out": X}, domains=["own"])
    whole = onnx.load(path)
    whole.functions.append(helper.make_function("own", "Choose", ["x"], ["y"], inside, whole.opset_import[:1]))
    onnx.save(whole, path)
    assert "'data' steer an If" in steering(path)


def test_a_function_that_is_called_on_data_and_on_a_size_does_not_mix_them():
    nodes = [node("Same", ["data"], ["x"], domain="own"), node("Size", ["data"], ["size"])]
    nodes += [node("Same", ["size"], ["n"], domain="own"), node("Greater", ["n", "none"], ["c"]), choice()]
    whole = onnx.load(path := model("m.onnx", nodes, {"data": X}, {"y": X}, WEIGHTS, domains=["own"]))
    inside = [node("Identity", ["a"], ["b"])]
    whole.functions.append(helper.make_function("own", "Same", ["a"], ["b"], inside, whole.opset_import[:1]))
    onnx.save(whole, path)
    assert steering(path) == ""


def test_a_suppression_in_onnx():
    nodes = [node("NonMaxSuppression", ["boxes", "scores", "most"], ["kept"])]
    ends = {"boxes": ("f4", [1, 9, 4]), "scores": ("f4", [1, 1, 9])}
    path = model("m.onnx", nodes, ends, {"kept": ("i8", ["n", 3])}, {"most": np.array([4])})
    assert "steer a non-maximum suppression" in steering(path)


@pytest.mark.parametrize("steered", [False, True])
def test_a_tflite_loop_is_steered_only_by_what_its_condition_reads(steered):
    """It carries a counter and x, and ends when the one or the other has reached 3."""
    lite = tflite_models.Model()
    carried = [lite.constant([0], "f4"), lite.input("x", "f4", [1])]
    ends = [lite.tensor("count", "f4", [1]), lite.output("y", "f4", [1])]
    lite.op("WHILE", carried, ends, tflite_models.options("While", condSubgraphIndex=1, bodySubgraphIndex=2))
    lite.new_graph()
    carried = [lite.input(name, "f4", [1]) for name in ("count", "x")]
    lite.op("LESS", [carried[steered], lite.constant([3], "f4")], lite.output("more", "?", [1]))
    lite.new_graph()
    for name in ("count", "x"):
        operands = [lite.input(name, "f4", [1]), lite.constant([1], "f4")]
        lite.op("ADD", operands, lite.output(f"next_{name}", "f4", [1]), tflite_models.options("Add"))
    assert ("'x' steer a Loop" in steering(lite.save(Path("m.tflite")))) == steered


def test_a_suppression_in_openvino_ir():
    require_runtime("openvino")
    ir = openvino_ir.Graph()
    inputs = [ir.input("boxes", (1, 9, 4)), ir.input("scores", (1, 1, 9)), ir.constant(np.array(4))]
    attributes = {"box_encoding": "corner", "sort_result_descending": "true", "output_type": "i64"}
    kept = ir.layer("NonMaxSuppression", inputs, (4, 3), "int64", "kept", opset=3, **attributes)
    assert "steer a non-maximum suppression" in steering(ir.save(Path("m.xml"), kept))


def test_a_branch_in_a_format_that_is_not_traced_may_be_steered(tmp_path):
    assert "may steer an If" in steering(tvm_models.copy_models("relax", tmp_path) / "branch.so")
