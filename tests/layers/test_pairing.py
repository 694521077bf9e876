"""Which tensors are set against each other."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization

from layers.chains import compare_layers, cosine, dense_onnx, dense_values, spoilt
from models import network, tflite_models
from models.onnx_models import build, node, tensor

X = network.example_input()


def test_renamed_layers_are_paired_by_their_values(tmp_path):
    entry = compare_layers(dense_onnx(tmp_path / "a.onnx"), dense_onnx(tmp_path / "b.onnx", spoilt(1), "new_"))
    assert entry["first_divergent"] == "product1"
    inner = [layer for layer in entry["layers"] if layer["name"] != "y"]
    assert [layer["counterpart"] for layer in inner] == [f"new_{name}" for name in list(dense_values(X))[:-1]]
    assert all(layer["matched_by"] != "name" for layer in inner)


def test_a_fused_layer_of_another_format_is_paired_with_the_last_of_its_parts(tmp_path):
    entry = compare_layers(dense_onnx(tmp_path / "a.onnx"), tflite_models.tiny(spoilt(1)).save(tmp_path / "b.tflite"))
    pairs = {layer["name"]: layer["counterpart"] for layer in entry["layers"]}
    assert list(pairs) == ["relu0", "relu1", "y"]
    assert (pairs["relu0"], pairs["relu1"]) == ("dense0", "dense1")
    assert (entry["layer_summary"]["unpaired"], entry["layer_summary"]["own_unpaired"]) == (5, 0)
    assert entry["first_divergent"] == "relu1"
    assert entry["named"]["relu1"]["after"] == ["MatMul", "Add"]


@pytest.mark.parametrize("channels", [3, 6], ids=["unlike sizes", "equal sizes"])
def test_channels_may_be_first_on_one_side_and_last_on_the_other(tmp_path, channels):
    kernels = np.random.default_rng(0).normal(0, 0.3, (4, channels, channels, 3, 3)).astype("f4")
    nodes = [node("Conv", [f"t{i}", f"k{i}"], [f"t{i + 1}"], pads=[1] * 4) for i in range(4)]
    nodes.insert(0, node("Transpose", ["x"], ["t0"], perm=[0, 3, 1, 2]))
    nodes.append(node("Transpose", ["t4"], ["y"], perm=[0, 2, 3, 1]))
    shape = [1, 6, 6, channels]
    ends = [tensor("x", "f4", shape)], [tensor("y", "f4", shape)]
    first = build(tmp_path / "first.onnx", nodes, *ends, {f"k{i}": kernel for i, kernel in enumerate(kernels)})

    kernels[2, 0] *= 1.5
    last = tflite_models.Model()
    value = last.input("x", "f4", shape)
    for i, kernel in enumerate(kernels):
        weights = [last.constant(kernel.transpose(0, 2, 3, 1), "f4"), last.constant(np.zeros(channels), "f4")]
        output = last.output("y", "f4", shape) if i == 3 else last.tensor(f"conv{i}", "f4", shape)
        value = last.op("CONV_2D", [value, *weights], output, tflite_models.options("Conv2D", strideW=1, strideH=1))

    entry = compare_layers(first, last.save(tmp_path / "last.tflite"))
    assert entry["first_divergent"] == "t3"
    for i in range(3):
        assert entry["named"][f"t{i + 1}"]["counterpart"] == f"conv{i}"
        assert entry["named"][f"t{i + 1}"]["matched_by"].endswith(", transposed")


def test_numbered_names_that_have_shifted_do_not_mislead(tmp_path):
    def numbered(name, start, layers):
        model = onnx.load(dense_onnx(tmp_path / name, layers))
        numbers = {each.output[0]: str(start + i) for i, each in enumerate(model.graph.node[:-1])}
        for each in model.graph.node:
            each.input[0], each.output[0] = (numbers.get(old, old) for old in (each.input[0], each.output[0]))
        onnx.save(model, tmp_path / name)
        return tmp_path / name

    entry = compare_layers(numbered("a.onnx", 10, network.LAYERS), numbered("b.onnx", 11, spoilt(2)))
    assert entry["first_divergent"] == "16"
    assert [int(layer["counterpart"]) for layer in entry["layers"][:-1]] == list(range(11, 18))


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.rows = iter(network.example_input(32))

    def get_next(self):
        return next(({"x": row[None]} for row in self.rows), None)


def inner_value(path, name):
    model = onnx.load(path)
    model.graph.output.append(onnx.ValueInfoProto(name=name))
    return onnxruntime.InferenceSession(model.SerializeToString()).run([name], {"x": X})[0]


@pytest.mark.parametrize("form", ["dynamic", "QDQ", "QOperator"])
def test_names_are_followed_through_onnx_runtimes_quantiser(tmp_path, form):
    sound, int8 = dense_onnx(tmp_path / "f32.onnx"), tmp_path / "int8.onnx"
    if form == "dynamic":
        quantization.quantize_dynamic(sound, int8, weight_type=quantization.QuantType.QUInt8)
        expected = inner_value(int8, "product1")
    else:
        unsigned = dict.fromkeys(("activation_type", "weight_type"), quantization.QuantType.QUInt8)
        quantization.quantize_static(sound, int8, Calibration(), quantization.QuantFormat[form], **unsigned)
        constants = {each.name: onnx.numpy_helper.to_array(each) for each in onnx.load(int8).graph.initializer}
        steps = inner_value(int8, "product1_QuantizeLinear_Output" if form == "QDQ" else "product1_quantized")
        expected = (steps.astype("f8") - constants["product1_zero_point"]) * constants["product1_scale"]

    np.save(tmp_path / "x.npy", X)
    entry = compare_layers(sound, int8, "--input", tmp_path / "x.npy")
    exact = dense_values(X)["product1"]
    assert {"product0", "relu0", "product1", "relu1", "product2", "y"} <= entry["named"].keys()
    assert entry["named"]["product1"]["matched_by"] == "name"
    assert entry["named"]["product1"]["cosine"] == pytest.approx(cosine(exact, expected), abs=1e-7)
    assert entry["named"]["product1"]["max_abs_error"] == pytest.approx(np.abs(exact - expected).max(), abs=1e-6)
    assert all(layer["relative_error"] < 0.05 for layer in entry["layers"])


def test_a_quantised_tflite_layer_is_compared_in_real_values(tmp_path):
    def chain(name, dtype, scales):
        model = tflite_models.Model()
        value = model.input("x", "f4", [1, 16])
        if scales[0]:
            value = model.op("QUANTIZE", [value], model.tensor("steps", dtype, [1, 16], scales[0], 3))
        value = model.op("ADD", [value, value], model.tensor("twice", dtype, [1, 16], scales[1], -7))
        model.op("ADD", [value, value], model.output("y", dtype, [1, 16], scales[2], 5))
        return model.save(tmp_path / name)

    np.save(tmp_path / "x.npy", np.linspace(-1, 1, 16, dtype="f4")[None])
    # The scale of `twice` is too small for its values, which are cut off at -121 and 134 steps.
    models = chain("f32.tflite", "f4", [None] * 3), chain("int8.tflite", "i1", [0.01, 0.01, 0.04])
    entry = compare_layers(*models, "--input", tmp_path / "x.npy")
    assert entry["first_divergent"] == entry["largest_jump"] == "twice"
    assert entry["named"]["twice"]["max_abs_error"] == pytest.approx(2 - 1.21, abs=1e-6)


@pytest.mark.parametrize("factor", [1, 1.5])
def test_counted_names_that_have_shifted_do_not_mislead(tmp_path, factor):
    def residual(name, has_extra_add, factor):
        matrices = np.random.default_rng(0).normal(0, 0.03, (5, 16, 16)).astype("f4")
        matrices[3] *= factor
        weights = {f"w{i}": matrix for i, matrix in enumerate(matrices)} | {"zero": np.zeros(16, "f4")}
        nodes, value = [], "x"
        if has_extra_add:
            nodes.append(node("Add", [value, "zero"], [value := "add_0"]))
        for i in range(5):
            nodes.append(node("MatMul", [value, f"w{i}"], [f"matmul_{i}"]))
            nodes.append(node("Add", [value, f"matmul_{i}"], [value := f"add_{i + has_extra_add}"]))
        nodes.append(node("Neg", [value], ["y"]))
        return build(tmp_path / name, nodes, [tensor("x", "f4", [1, 16])], [tensor("y", "f4", [1, 16])], weights)

    entry = compare_layers(residual("a.onnx", False, 1), residual("b.onnx", True, factor))
    assert entry["first_divergent"] == (None if factor == 1 else "matmul_3")
    assert entry["named"]["add_0"]["counterpart"] == "add_1"


def test_an_operator_that_only_the_subject_has_is_listed(tmp_path):
    sound = dense_onnx(tmp_path / "a.onnx")
    model = onnx.load(sound)
    model.graph.node[3].input[0] = "extra"
    model.graph.node.insert(3, node("Sqrt", ["relu0"], ["extra"]))
    onnx.save(model, tmp_path / "b.onnx")
    entry = compare_layers(sound, tmp_path / "b.onnx")
    assert entry["first_divergent"] == "product1"
    assert entry["named"]["product1"]["own_after"] == ["Sqrt"]


def test_tflite_tensors_may_share_a_name(tmp_path):
    def nameless(name, layers):
        model = tflite_models.tiny(layers)
        model.table.signatureDefs = []
        for operator in model.graph.operators[:2]:
            model.graph.tensors[operator.outputs[0]].name = "same"
        return model.save(tmp_path / name)

    entry = compare_layers(nameless("a.tflite", network.LAYERS), nameless("b.tflite", spoilt(1)))
    assert entry["first_divergent"] == entry["layers"][1]["name"] == "same:1"
