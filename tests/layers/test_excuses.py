"""Differences that are no fault, and faults that look like those."""

import numpy as np
import pytest

from layers.chains import compare_layers, dense_onnx, spoilt, unary_chain
from models import network, tflite_models
from models.onnx_models import build, node, tensor


def row(name, size=8, dtype="f4"):
    return tensor(name, dtype, [1, size])


@pytest.mark.parametrize("shift", [0, 1])
def test_a_scale_that_has_moved_is_not_the_fault(tmp_path, shift):
    def scaled(name, factor, shift):
        steps = [("Mul", "up", factor), ("Relu", "cut", None), ("Div", "down", factor), ("Add", "y", shift)]
        return unary_chain(tmp_path / name, steps)

    entry = compare_layers(scaled("a.onnx", 2, 0), scaled("b.onnx", 4, shift))
    assert [layer["excuse"] for layer in entry["layers"]] == ["vanishes", "vanishes", None, None]
    assert entry["first_divergent"] == ("y" if shift else None)
    assert ("Layers differ from Mul 'up' on, but later ones agree again" in entry["conclusion"]) is not bool(shift)


def test_another_constant_in_a_mask_does_not_hide_a_later_fault(tmp_path):
    def masked(name, low, factor):
        nodes = [node("Less", ["x", "zero"], ["hidden"]), node("Where", ["hidden", "low", "zero"], ["mask"])]
        nodes += [node("Add", ["x", "mask"], ["masked0"]), node("Softmax", ["masked0"], ["shares"])]
        nodes += [node("Mul", ["shares", "factor"], ["scores"]), node("Add", ["scores", "mask"], ["masked1"])]
        nodes += [node("Softmax", ["masked1"], ["y"])]
        weights = {"zero": np.float32(0), "low": np.float32(low), "factor": np.float32(factor)}
        return build(tmp_path / name, nodes, [row("x", 32)], [row("y", 32)], weights)

    entry = compare_layers(masked("a.onnx", -1e9, 2), masked("b.onnx", -1e4, 3))
    assert entry["named"]["mask"]["excuse"] == "vanishes"
    assert entry["first_divergent"] == entry["largest_jump"] == "scores"


@pytest.mark.parametrize("other", [1.01, 1.2])
def test_a_fault_that_reaches_the_output_is_not_excused_by_a_second_one(tmp_path, other):
    def branches(name, left, right):
        nodes = [node("Mul", ["x", "a"], ["left"]), node("Greater", ["left", "limit"], ["too_large"])]
        nodes += [node("Mul", ["x", "b"], ["right"]), node("Add", ["left", "right"], ["sum"])]
        nodes += [node("Where", ["too_large", "limit", "sum"], ["y"])]
        weights = {"a": np.float32(left), "b": np.float32(right), "limit": np.float32(100)}
        return build(tmp_path / name, nodes, [row("x")], [row("y")], weights)

    entry = compare_layers(branches("a.onnx", 1, 1), branches("b.onnx", 2, other))
    assert entry["first_divergent"] == entry["largest_jump"] == "left"


def test_an_output_that_differs_does_not_vanish_in_a_later_one(tmp_path):
    def classifier(name, factor):
        nodes = [node("Mul", ["x", "factor"], ["logits"]), node("ArgMax", ["logits"], ["best"], axis=1)]
        outputs = [row("logits"), row("best", 1, "i8")]
        return build(tmp_path / name, nodes, [row("x")], outputs, {"factor": np.float32(factor)})

    assert compare_layers(classifier("a.onnx", 1), classifier("b.onnx", 1.3))["first_divergent"] == "logits"


@pytest.mark.parametrize("extension", ["onnx", "tflite"])
def test_layers_that_lead_only_to_an_ignored_output_are_not_named(tmp_path, extension):
    def heads(name, factors):
        path = tmp_path / f"{name}.{extension}"
        if extension == "onnx":
            nodes = [node("Mul", ["x", f"{head}.factor"], [f"{head}0"]) for head in factors]
            nodes += [node("Neg", [f"{head}0"], [head]) for head in factors]
            weights = {f"{head}.factor": np.float32(factor) for head, factor in factors.items()}
            return build(path, nodes, [row("x")], list(map(row, factors)), weights)
        model, outputs = tflite_models.Model(), {}
        x = model.input("x", "f4", [1, 8])
        for head, factor in factors.items():
            inner = model.op("MUL", [x, model.constant([factor], "f4")], model.tensor(f"{head}0", "f4", [1, 8]))
            outputs[head] = model.op("NEG", [inner], model.output(f"call:{len(outputs)}", "f4", [1, 8]))
        model.signature("serving_default", {"x": x}, outputs)
        return model.save(path)

    models = heads("a", {"aux": 2, "main": 2}), heads("b", {"aux": 5, "main": 2.1})
    assert compare_layers(*models)["first_divergent"] == "aux0"
    entry = compare_layers(*models, "--ignore-output", "aux")
    assert entry["first_divergent"] == entry["largest_jump"] == "main0"
    assert entry["named"]["aux0"]["excuse"] == "ignored"


def test_a_score_near_zero_is_no_jump(tmp_path):
    cases = network.example_input(32)
    np.save(tmp_path / "x.npy", cases)
    matrix, bias = network.LAYERS[-1]
    head = (matrix[:, :1], bias[:1] - network.evaluate(cases)[0, 0] + np.float32(1e-4))
    models = [dense_onnx(tmp_path / f"{by}.onnx", [*spoilt(0, by)[:-1], head]) for by in (0, 0.05)]
    entry = compare_layers(*models, "--cases", tmp_path / "x.npy")
    assert entry["named"]["y"]["relative_error"] > 10
    assert entry["largest_jump"] == "product0"


@pytest.mark.parametrize("beta", [1, 0.3])
def test_a_softmax_magnifies_rounding_but_may_be_wrong_too(tmp_path, beta):
    def classifier(name, zero_point, step, beta):
        model = tflite_models.Model()
        x = model.input("x", "i1", [1, 10], 0.05)
        logits = model.op("ADD", [x, x], model.tensor("logits", "i1", [1, 10], step, zero_point))
        y = model.output("y", "i1", [1, 10], 1 / 256, -128)
        model.op("SOFTMAX", [logits], y, tflite_models.options("Softmax", beta=beta))
        return f"{model.save(tmp_path / name)}@xnnpack=off"

    entry = compare_layers(classifier("a.tflite", 0, 0.5, 1), classifier("b.tflite", 3, 0.45, beta))
    assert not entry["named"]["y"]["passed"]
    assert entry["first_divergent"] == (None if beta == 1 else "y")


@pytest.mark.parametrize(("mask", "culprit"), [("attention_mask", "scaled"), ("kept", "shifted")])
def test_error_at_padded_positions_is_not_the_largest_jump(tmp_path, mask, culprit):
    def encoder(name, scale, shift):
        nodes = [
            node("Mul", ["x", "scale"], ["scaled"]),
            node("Cast", [mask], ["is_real"], to=9),
            node("Where", ["is_real", "zero", "shift"], ["shifted"]),
            node("Add", ["scaled", "shifted"], ["y"]),
        ]
        weights = {"scale": np.float32(scale), "zero": np.float32(0), "shift": np.float32(shift)}
        return build(tmp_path / name, nodes, [row("x"), row(mask, dtype="i8")], [row("y")], weights)

    np.savez(tmp_path / "case.npz", x=np.ones((1, 8), "f4"), **{mask: np.array([[1] * 5 + [0] * 3])})
    entry = compare_layers(encoder("a.onnx", 1, 1), encoder("b.onnx", 1.05, 9), "--input", tmp_path / "case.npz")
    assert (entry["first_divergent"], entry["largest_jump"]) == ("scaled", culprit)
