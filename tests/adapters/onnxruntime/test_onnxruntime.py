"""The adapter, through the library and the program."""

import subprocess

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from conformance.driver import Driver, SessionError
from models import network, onnx_models
from models.onnx_models import build, node, tensor
from support import QUICK, ROOT, refusal, result, runtimes

X = network.example_input()


@pytest.fixture(scope="module")
def driver():
    with Driver() as driver:
        yield driver


def identity(path, dtype, shape):
    return build(path, [node("Identity", ["x"], ["y"])], [tensor("x", dtype, shape)], [tensor("y", dtype, shape)])


def test_saved_outputs_equal_the_python_api_on_saved_inputs(tmp_path):
    model = ROOT / "examples/models/convnet.onnx"
    record = result("run", model, *QUICK, "--save-inputs", tmp_path / "x.npz", "--save-outputs", tmp_path / "y.npz")
    (expected,) = onnxruntime.InferenceSession(model).run(None, dict(np.load(tmp_path / "x.npz")))
    np.testing.assert_allclose(np.load(tmp_path / "y.npz")["probabilities"], expected, rtol=1e-5)
    assert record["subject"]["runtime"]["version"] == runtimes()["onnxruntime"]["version"] != ""


@pytest.mark.parametrize("name", ["tiny.ort", "named_wrongly.onnx"])
def test_an_ort_file_is_known_by_its_content(driver, tmp_path, name):
    model = onnx_models.to_ort(onnx_models.tiny(tmp_path / "tiny.onnx"), tmp_path / name)
    np.testing.assert_allclose(driver.open(model).infer(X), network.evaluate(X), atol=1e-5)
    with pytest.raises(SessionError, match=r"^unavailable: .*optimised when it was made"):
        driver.open(model, options={"optimization": "off"})


def test_an_onnx_file_is_known_by_its_content(driver, tmp_path):
    session = driver.open(onnx_models.tiny(tmp_path / "named_wrongly.ort"))
    np.testing.assert_allclose(session.infer(X), network.evaluate(X), atol=1e-5)


def test_external_weights_are_used(driver, tmp_path):
    model = onnx_models.tiny(tmp_path / "tiny.onnx", save_as_external_data=True, size_threshold=0, location="w.bin")
    np.testing.assert_allclose(driver.open(model).infer(X), network.evaluate(X), atol=1e-5)


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
def test_numpy_types_pass_through(driver, tmp_path, dtype):
    x = np.array([[0, 1, 100], [7, 0, 3]]).astype(dtype)
    y = driver.open(identity(tmp_path / "identity.onnx", dtype, x.shape)).infer(x)
    assert y.dtype == x.dtype
    np.testing.assert_array_equal(y, x)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"])
def test_narrow_floats_go_in_and_come_out(driver, tmp_path, name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    code = helper.np_dtype_to_tensor_dtype(dtype)
    nodes = [node("Cast", ["x"], ["wide"], to=TensorProto.FLOAT), node("Neg", ["wide"], ["negated"])]
    nodes.append(node("Cast", ["negated"], ["y"], to=code))
    inputs, outputs = [tensor("x", code, [3])], [tensor("y", code, [3])]
    y = driver.open(build(tmp_path / "m.onnx", nodes, inputs, outputs, opset=21, ir_version=10)).infer(
        np.array([0.5, -2, 3], dtype)
    )
    assert y.dtype == dtype
    np.testing.assert_array_equal(y.astype("f4"), [-0.5, 2, -3])


@pytest.mark.parametrize(("code", "values"), [(TensorProto.INT4, [1, -1, 7]), (TensorProto.UINT4, [1, 15, 7])])
def test_four_bit_integers_are_packed(driver, tmp_path, code, values):
    nodes = [node("DequantizeLinear", ["x", "one"], ["y"]), node("Neg", ["y"], ["negated"])]
    nodes += [node("Neg", ["negated"], ["again"]), node("QuantizeLinear", ["again", "one"], ["q"], output_dtype=code)]
    outputs = [tensor("y", "f4", [3]), tensor("q", code, [3])]
    model = build(tmp_path / "m.onnx", nodes, [tensor("x", code, [3])], outputs, {"one": np.float32(1)}, 21, 10)
    session = driver.open(model)
    session.set_bytes("x", bytes([0xF1, 0x07]))
    session.run()
    np.testing.assert_array_equal(session.output("y"), values)
    first, last = session.call("output", name="q")["bytes"]
    assert (first, last & 0xF) == (0xF1, 0x07)


def test_strings_keep_every_byte(driver, tmp_path):
    session = driver.open(identity(tmp_path / "identity.onnx", object, ["count"]))
    for x in (["", "naïve", "zero\0inside", "long" * 100], ["short"], []):
        assert session.infer(np.array(x, object)).tolist() == x


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 1, 2)])
def test_an_input_of_unknown_rank_takes_any_shape(driver, tmp_path, shape):
    session = driver.open(identity(tmp_path / "identity.onnx", "f4", None))
    assert session.describe()["inputs"][0]["shape"] is None
    x = np.full(shape, 2, "f4")
    np.testing.assert_array_equal(session.infer(x), x, strict=True)


@pytest.mark.parametrize("declared", ["found", 2], ids=["open", "declared too firmly"])
def test_an_output_whose_size_depends_on_the_data(driver, tmp_path, declared):
    nodes, y = [node("NonZero", ["x"], ["y"])], tensor("y", "i8", [1, declared])
    session = driver.open(build(tmp_path / "non_zero.onnx", nodes, [tensor("x", "f4", [4])], [y]))
    memory = driver.memory(np.zeros(4, "f4"))
    assert session.bind_input("x", memory)
    for x in ([0, 1, 0, 1], [1, 1, 1, 0], [0, 0, 0, 0]):
        memory.write(np.array(x, "f4"))
        session.run()
        np.testing.assert_array_equal(session.output(), np.nonzero(x))


def test_an_output_whose_size_changes_on_the_same_input(driver, tmp_path):
    nodes = [node("Bernoulli", ["x"], ["coins"]), node("NonZero", ["coins"], ["y"])]
    outputs = [tensor("y", "i8", None), tensor("coins", "f4", [64])]
    session = driver.open(build(tmp_path / "m.onnx", nodes, [tensor("x", "f4", [64])], outputs))
    session.set("x", np.full(64, 0.5, "f4"))
    for _ in range(20):
        session.run()
        np.testing.assert_array_equal(session.output("y"), np.nonzero(session.output("coins")))


def test_string_outputs_do_not_grow_from_run_to_run(driver, tmp_path):
    x, y = tensor("x", object, [1]), tensor("y", object, [1])
    model = build(tmp_path / "m.onnx", [node("StringConcat", ["x", "x"], ["y"])], [x], [y], opset=20, ir_version=9)
    session = driver.open(model)
    session.set("x", np.array(["ab"]))
    session.run(times=3)
    assert session.output().tolist() == ["abab"]


def test_an_output_with_no_declared_type_is_inferred(driver, tmp_path):
    outputs = [helper.make_empty_tensor_value_info("y")]
    session = driver.open(
        build(tmp_path / "m.onnx", [node("Shape", ["x"], ["y"])], [tensor("x", "f4", [2, 3])], outputs)
    )
    (y,) = session.describe()["outputs"]
    assert (y["dtype"], y["shape"]) == ("int64", [2])
    assert session.infer(np.zeros((2, 3), "f4")).tolist() == [2, 3]


@pytest.mark.parametrize(("name", "expected"), [("x", [1, 2]), ("weight", [5, 6])])
def test_a_bound_output_that_no_operator_writes(driver, tmp_path, name, expected):
    x, y = tensor("x", "f4", [2]), tensor("y", "f4", [2])
    weights = {"weight": np.array([5, 6], "f4")}
    model = build(
        tmp_path / "m.onnx", [node("Add", ["x", "weight"], ["y"])], [x], [y, tensor(name, "f4", [2])], weights
    )
    session, memory = driver.open(model), driver.memory(np.zeros(2, "f4"))
    session.bind_output(name, memory)
    session.infer(np.array([1, 2], "f4"))
    assert memory.read().tolist() == expected


def test_a_sequence_output_is_listed_after_the_tensors(tmp_path):
    nodes = [node("SequenceConstruct", ["x", "x"], ["both"]), node("Neg", ["x"], ["y"])]
    outputs = [helper.make_tensor_sequence_value_info("both", TensorProto.FLOAT, [2]), tensor("y", "f4", [2])]
    record = result("run", build(tmp_path / "m.onnx", nodes, [tensor("x", "f4", [2])], outputs), *QUICK)
    assert [each["name"] for each in record["outputs"]] == ["y", "both", "both.shapes"]
    assert record["outputs"][1]["shape"] == [2, 2]
    assert record["latency"]["runs"] == 2


def test_a_fixed_size_cannot_be_changed(driver, tmp_path):
    session = driver.open(onnx_models.tiny(tmp_path / "tiny.onnx", batch=1))
    with pytest.raises(SessionError, match=r"^usage: input 'x': expected f32\[1,16\], found f32\[3,16\]"):
        session.infer(network.example_input(3))


def test_an_unknown_operator_fails_in_the_runtimes_words(tmp_path):
    x, y = tensor("x", "f4", [1]), tensor("y", "f4", [1])
    model = build(tmp_path / "m.onnx", [node("Levitate", ["x"], ["y"], domain="mine")], [x], [y], domains=["mine"])
    assert "Levitate" in refusal("run", model, *QUICK, code=3)


@pytest.mark.parametrize("order", [("on", "off"), ("off", "on")])
def test_flushing_denormals_is_per_session_and_spares_the_caller(tmp_path, order):
    x, y = tensor("x", "f4", [1]), tensor("y", "f4", [1])
    model = build(tmp_path / "square.onnx", [node("Mul", ["x", "x"], ["y"])], [x], [y])
    with Driver() as driver:
        sessions = {value: driver.open(model, options={"flush_denormals": value}) for value in order}
        for value, session in sessions.items():
            assert not driver.call("flushes_denormals")
            assert (session.infer(np.array([1e-20], "f4"))[0] == 0) == (value == "on")
        assert not driver.call("flushes_denormals")


def test_telemetry_is_off_before_the_library_loads(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    # A library that only reports what it finds, so that nothing can be sent even if this test fails.
    library = stand_in_library(tmp_path, 'getenv("ORT_DISABLE_TELEMETRY") ? "telemetry off" : "telemetry on"')
    assert "telemetry off" in refusal("run", onnx_models.add_one(tmp_path / "m.onnx"), "--library", library)


def stand_in_library(folder, version):
    """A build that offers no API version. `version` is a C expression."""
    source = f"""
        #include <stdlib.h>
        static const void* get_api(unsigned number) {{ return 0; }}
        static const char* get_version(void) {{ return {version}; }}
        static const void* base[] = {{get_api, get_version}};
        const void* OrtGetApiBase(void) {{ return base; }}
    """
    path = folder / "libonnxruntime.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path], input=source, text=True, check=True)
    return path


def test_a_build_that_is_too_old_is_refused(tmp_path):
    library = stand_in_library(tmp_path, '"1.9.0"')
    message = refusal("run", onnx_models.add_one(tmp_path / "m.onnx"), "--library", library)
    assert "expected ONNX Runtime 1.16 or later; found 1.9.0" in message
