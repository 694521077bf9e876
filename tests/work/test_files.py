"""Kinds of model file that need more than a plain load."""

import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from compare.judging import model
from models import network, openvino_ir, tflite_models
from models.onnx_models import node
from support import BUILD, QUICK, infer, notice_codes, refusal, require_runtime, result

X = network.example_input()
FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, [None, 2])
SEQUENCE = helper.make_sequence_type_proto(FLOATS)


@pytest.mark.parametrize("padding", [b"", b"\0\0"])
def test_each_model_of_a_bundle_is_an_entry(tmp_path, padding):
    inner = tflite_models.bundle({"math.tflite": tflite_models.two_entries().pack()})
    members = {"notes.pb": b"", "classifier.tflite": tflite_models.tiny().pack(), "hand.task": inner}
    path = tmp_path / "m.task"
    path.write_bytes(tflite_models.bundle(members, padding))
    names = [entry["name"] for entry in result("inspect", path)["entries"]]
    assert names == ["classifier", "hand/math/serving_default", "hand/math/difference"]

    outputs, record = infer(tmp_path, path, {"x": X})
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=1e-5)
    assert "one_of_bundle" in notice_codes(record)
    ends = {"a": np.float32([5, 6, 7]), "b": np.float32([1, 1, 3])}
    assert infer(tmp_path, path, ends, "--entry", names[2])[0]["y"].tolist() == [4, 5, 4]


def test_a_bundle_whose_offsets_count_its_padding(tmp_path):
    with (tmp_path / "m.task").open("wb") as file:
        file.write(b"\0\0")
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr("tiny.tflite", tflite_models.tiny().pack())
    np.testing.assert_allclose(infer(tmp_path, "m.task", {"x": X})[0]["y"], network.evaluate(X), atol=1e-5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tflite_models.bundle({"notes.txt": b"a"}), "with none"),
        (tflite_models.bundle({"m.tflite": b"other content"}), "m.tflite: expected a TFLite model"),
        (tflite_models.bundle({"m.tflite": b"a" * 99}, compression=zipfile.ZIP_DEFLATED), "Unpack"),
        (tflite_models.bundle({"m.tflite": tflite_models.tiny().pack()})[:500], "cut short"),
    ],
    ids=["no model", "other content", "compressed", "cut"],
)
def test_a_bad_bundle(content, cause):
    Path("m.task").write_bytes(content)
    assert cause in refusal("run", "m.task")


def test_ir_version_10_has_the_types_that_openvino_gives_it(tmp_path):
    require_runtime("openvino")
    graph = openvino_ir.Graph()
    graph.net.set("version", "10")
    half, wide = graph.input("half", (2,), "float16"), graph.input("wide", (2,), "int64")
    ends = [graph.layer("Negative", [each], (2,), name=name) for name, each in (("a", half), ("b", wide))]
    path = graph.save(tmp_path / "m.xml", *ends)
    outputs, record = infer(tmp_path, path, {"half": np.float16([1.5, -2]), "wide": np.int64([3, -4])})
    assert [each["dtype"] for each in record["inputs"] + record["outputs"]] == ["float32", "int64", "float32", "int32"]
    assert (outputs["a"].tolist(), outputs["b"].tolist()) == ([-1.5, 2], [-3, 4])


def write_test_data(inputs, outputs):
    folder = Path("test_data_set_0")
    folder.mkdir(exist_ok=True)
    for role, messages in (("input", inputs), ("output", outputs)):
        for position, message in enumerate(messages):
            (folder / f"{role}_{position}.pb").write_bytes(message.SerializeToString())


@pytest.mark.parametrize("rows", [(3,), (2, 2), (1, 3, 2)])
def test_a_sequence_goes_in_and_comes_out_with_its_test_data(rows):
    nodes = [node("ConcatFromSequence", ["parts"], ["whole"], axis=0), node("SequenceInsert", ["parts", "x"], ["more"])]
    path = model("m.onnx", nodes, {"parts": SEQUENCE, "x": FLOATS}, {"more": SEQUENCE, "whole": FLOATS})
    parts, x = (
        [np.random.default_rng(count).random((count, 2), "f4") + i for i, count in enumerate(rows)],
        np.ones((2, 2), "f4"),
    )
    more, whole = onnxruntime.InferenceSession(path).run(None, {"parts": parts, "x": x})
    inputs = [numpy_helper.from_list(parts, "parts"), numpy_helper.from_array(x, "x")]
    write_test_data(inputs, [numpy_helper.from_list(more, "more"), numpy_helper.from_array(whole, "whole")])
    assert [each["name"] for each in result("check", path)["outputs"]] == ["more", "more.shapes", "whole"]
    write_test_data(inputs, [numpy_helper.from_list(more[::-1], "more")])
    assert not result("check", path, code=1)["passed"]


def test_a_sequence_is_generated_and_saved_so_that_it_loads_back():
    path = model("m.onnx", [node("ConcatFromSequence", ["parts"], ["y"], axis=0)], {"parts": SEQUENCE}, {"y": FLOATS})
    result("run", path, *QUICK, "--save-inputs", "in.npz", "--save-outputs", "out.npz")
    with np.load("in.npz") as inputs, np.load("out.npz") as outputs:
        np.testing.assert_array_equal(outputs["y"], np.concatenate(inputs["parts"]))
    assert result("check", path, "--input", "in.npz", "--expect", "out.npz")["passed"]
    np.savez("bad.npz", **{"parts": np.ones(6, "f4"), "parts.shapes": ["1x2", "1x2"]})
    assert "do not add up" in refusal("run", path, "--input", "bad.npz")


@pytest.mark.parametrize("value", [None, np.ones((1, 2), "f4")], ids=["nothing", "a tensor"])
def test_an_optional_input(value):
    ends = {"maybe": helper.make_optional_type_proto(FLOATS)}
    path = model("m.onnx", [node("OptionalHasElement", ["maybe"], ["y"])], ends, {"y": ("?", [])})
    given = numpy_helper.from_optional(value, "maybe", onnx.OptionalProto.TENSOR)
    write_test_data([given], [numpy_helper.from_array(np.array(value is not None), "y")])
    assert result("check", path)["passed"]


def test_a_library_of_custom_operators(tmp_path):
    four = ("f4", [4])
    path = model("m.onnx", [node("Double", ["x"], ["y"], domain="test")], {"x": four}, {"y": four}, domains=["test"])
    assert "--part operators=" in refusal("run", path, code=3)
    library = f"operators={BUILD / 'lib/libdoubling.so'}"
    outputs, record = infer(tmp_path, path, {"x": np.float32([1, 2, 3, 4])}, "--part", library)
    assert outputs["y"].tolist() == [2, 4, 6, 8]
    assert [file["role"] for file in record["subject"]["model"]["files"]] == ["model", "operators"]


def test_a_tflite_string_model_whose_output_is_its_input(tmp_path):
    echo = tflite_models.Model()
    echo.graph.outputs.append(echo.input("x", "STRING", [2]))
    outputs, _ = infer(tmp_path, echo.save(tmp_path / "m.tflite"), {"x": np.array(["one", "three"])})
    assert outputs["x"].tolist() == ["one", "three"]
