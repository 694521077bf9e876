from pathlib import Path

import numpy as np
import pytest

from models import network, tflite_models
from support import QUICK, infer, notice_codes, refusal, require_runtime, result

ONERT = ("--runtime", "onert")
CPU = Path("/proc/cpuinfo").read_text()
LACKS_VNNI = "sse2" in CPU and "avx512_vnni" not in CPU  # which the x86-64 wheel's GGML kernels use unasked


@pytest.fixture(autouse=True)
def installed():
    require_runtime("onert")


@pytest.mark.parametrize("name", ["model.tflite", "model.bin", "model"])
def test_runs_tflite_under_any_name(tmp_path, name):
    model, x = tflite_models.tiny().save(tmp_path / name), network.example_input(2)
    (tmp_path / "temporary").mkdir()
    outputs, _ = infer(tmp_path, model, {"x": x}, *ONERT, env={"TMPDIR": tmp_path / "temporary"})
    np.testing.assert_allclose(outputs["y"], network.evaluate(x), atol=1e-5)
    assert not list((tmp_path / "temporary").iterdir())


def test_runs_from_a_path_that_is_too_long_for_onert(tmp_path):
    folder = tmp_path.joinpath(*["a" * 200] * 5)
    folder.mkdir(parents=True)
    x = network.example_input()
    outputs, _ = infer(tmp_path, tflite_models.tiny().save(folder / "model.circle"), {"x": x})
    np.testing.assert_allclose(outputs["y"], network.evaluate(x), atol=1e-5)


@pytest.mark.parametrize("variable", ["TRACING_MODE", "MINMAX_DUMP", "PROFILING_MODE", "USE_SCHEDULER"])
def test_the_environment_does_not_change_the_run(tmp_path, variable):
    model = tflite_models.tiny().save(tmp_path / "model.circle")
    result("run", model, *QUICK, env={variable: "1"}, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == [model]  # a run that is watched leaves its records here


def test_names_follow_the_signature_and_only_the_first_graph_runs(tmp_path):
    model = tflite_models.two_entries().save(tmp_path / "two.tflite")
    a, b = np.float32([5, 6, 7]), np.float32([1, 2, 4])
    outputs, _ = infer(tmp_path, model, {"a": a, "b": b}, *ONERT, "--entry", "difference")
    np.testing.assert_array_equal(outputs["y"], a - b)
    assert "--entry difference" in refusal("run", model, *ONERT, "--entry", "serving_default")


def test_quantisation_comes_from_the_file(tmp_path):
    model = tflite_models.reshape("i1", scale=0.5, zero_point=3).save(tmp_path / "model.circle")
    x = np.arange(8, dtype="f4").reshape(2, 4)
    infer(tmp_path, model, {"x": x}, "--save-inputs", tmp_path / "fed.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "fed.npz")["x"], x / 0.5 + 3)


def test_circles_own_uint4(tmp_path):
    model = tflite_models.reshape(-1).save(tmp_path / "model.circle")
    assert result("inspect", model)["inputs"][0]["dtype"] == "uint4"


@pytest.mark.parametrize(("type_code", "block_bytes"), [(-2, 18), (-4, 34)], ids=["q4_0", "q8_0"])
def test_ggml_weights_run_whole_and_are_refused_cut(tmp_path, type_code, block_bytes):
    def save(size):
        model = tflite_models.Model()
        x, weights = model.input("x", "f4", [1, 64]), model.constant(np.zeros(size), "u1")
        vars(model.graph.tensors[weights]).update(type=type_code, shape=[8, 64])
        y = model.output("y", "f4", [1, 8])
        model.op("FULLY_CONNECTED", [x, weights, -1], y, tflite_models.options("FullyConnected"))
        return model.save(tmp_path / "model.circle")

    if LACKS_VNNI:
        assert "built for a newer CPU" in refusal("run", save(16 * block_bytes), code=3)
    else:
        outputs, _ = infer(tmp_path, save(16 * block_bytes), {"x": np.ones((1, 64), "f4")})
        np.testing.assert_array_equal(outputs["y"], np.zeros((1, 8)))
    assert f"takes {16 * block_bytes} bytes" in refusal("run", save(16 * block_bytes - 1))


def test_output_sized_in_the_run(tmp_path):
    model, x = tflite_models.negated_head().save(tmp_path / "model.circle"), np.arange(100_000, dtype="f4")
    outputs, _ = infer(tmp_path, model, {"x": x, "count": np.int32([90_000])})
    np.testing.assert_array_equal(outputs["y"], -x[:90_000])


@pytest.mark.parametrize("operator", ["Sinh", "FlexSoftplus"])
def test_custom_operator_is_refused_before_it_can_crash_onert(tmp_path, operator):
    assert operator in refusal("run", tflite_models.unary(operator).save(tmp_path / "model.tflite"), *ONERT)


def test_custom_operator_that_onert_has(tmp_path):
    model = tflite_models.unary("Erf").save(tmp_path / "model.circle")
    outputs, _ = infer(tmp_path, model, {"x": np.float32([0, 0.5, 1, -1])})
    np.testing.assert_allclose(outputs["y"], [0, 0.5204999, 0.8427008, -0.8427008], atol=1e-6)


def test_size_that_does_not_fit_the_weights(tmp_path):
    model = tflite_models.tiny().save(tmp_path / "model.circle")
    assert "found f32[1,20]" in refusal("run", model, "--shape", "1x20")


def test_strided_slice_that_onert_cannot_size(tmp_path):
    model = tflite_models.Model()
    inputs = [model.input("x", "f4", [8]), model.constant([0]), model.input("end", "i4", [1]), model.constant([1])]
    model.op("STRIDED_SLICE", inputs, model.output("y", "f4", [None]), tflite_models.options("StridedSlice"))
    assert "STRIDED_SLICE" in refusal("run", model.save(tmp_path / "model.circle"))


def test_unsupported_type_is_named(tmp_path):
    assert "input 'x' is i16[2,4]" in refusal("run", tflite_models.reshape("i2").save(tmp_path / "model.circle"))


def test_onerts_own_words_are_shown(tmp_path):
    model = tflite_models.unary("UNIQUE").save(tmp_path / "model.circle")
    assert "Unsupported operation: UNIQUE" in refusal("run", model, code=3)


def test_float_convolution_is_not_called_single_threaded(tmp_path):
    record = result("run", tflite_models.convolutions(8, 4, 1).save(tmp_path / "model.circle"), *QUICK)
    assert "threads_not_obeyed" in notice_codes(record)
    assert record["subject"]["settings"]["threads"]["effective"] is None
    record = result("run", tflite_models.tiny().save(tmp_path / "dense.circle"), *QUICK)
    assert "threads_not_obeyed" not in notice_codes(record)


def test_nor_is_a_uint8_convolution(tmp_path):
    model = tflite_models.Model()
    weights = [model.constant(np.ones((4, 3, 3, 4)), "u1", scale=0.1), model.constant(np.zeros(4), "i4", scale=0.01)]
    x, y = model.input("x", "u1", [1, 8, 8, 4], scale=0.1), model.output("y", "u1", [1, 8, 8, 4], scale=10.0)
    model.op("CONV_2D", [x, *weights], y, tflite_models.options("Conv2D", strideW=1, strideH=1))
    assert "threads_not_obeyed" in notice_codes(result("run", model.save(tmp_path / "model.circle"), *QUICK))
