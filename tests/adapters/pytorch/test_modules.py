"""A user's torch.nn.Module, on the python runtime. The modules are in modules.py."""

from pathlib import Path

import numpy as np
import pytest

from models import network, onnx_models
from support import QUICK, infer, notice_codes, require_runtime, result, runtimes

FILE = Path(__file__).with_name("modules.py")
X, RAMP = network.example_input(), np.arange(16, dtype="f4")
SCALE = np.array([2], "f4")


@pytest.fixture
def library():
    require_runtime("pytorch")
    return ("--library", runtimes()["pytorch"]["library"])


def test_a_module_runs_for_inference_on_fresh_inputs_with_its_threads(tmp_path, library):
    outputs, record = infer(tmp_path, f"{FILE}:witness", {"scale": SCALE, "x": X}, "--threads", "2", *library)
    np.testing.assert_allclose(outputs["y"], 2 * (X + RAMP), atol=1e-5)
    assert outputs["threads"] == record["subject"]["settings"]["threads"]["effective"] == 2
    assert record["subject"]["state"] is None, "a cache is not state"
    assert "hidden_state" not in notice_codes(record)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), [("compiled", ()), ("witness", ("--instances", "2"))])
def test_optional_parameters_are_passed_if_given(tmp_path, name, options):
    inputs = {"x": X, "times": np.array(3), "scale": SCALE}
    outputs, _ = infer(tmp_path, f"{FILE}:{name}", inputs, *options)
    np.testing.assert_allclose(outputs["y"], 6 * (X + RAMP), atol=1e-4)
    assert outputs["threads"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dtype", "error"), [("f16", "f2", 5e-3), ("bf16", "f4", 3e-2), ("f64", "f8", 1e-6)])
def test_inputs_take_the_type_of_the_weights(tmp_path, library, name, dtype, error):
    outputs, record = infer(tmp_path, f"{FILE}:{name}", {"input": X}, *library)
    assert outputs["output"].dtype == dtype
    np.testing.assert_allclose(outputs["output"], network.evaluate(X), atol=error)
    assert record["subject"]["settings"]["precision"]["effective"] == (None if name == "f64" else name)


@pytest.mark.slow
@pytest.mark.parametrize("instances", [1, 2])
@pytest.mark.parametrize("state", ["reset", "keep"])
def test_buffers_and_attributes_are_state(tmp_path, library, state, instances):
    rows = np.arange(12, dtype="f4").reshape(3, 1, 4)
    np.save(tmp_path / "x.npy", rows)
    np.save(tmp_path / "y.npy", 2 * (rows if state == "reset" else rows.cumsum(0)))
    data = ("--cases", tmp_path / "x.npy", "--expect", tmp_path / "y.npy", "--shape", "1x4", "--instances", instances)
    options = ("--state", "keep") if state == "keep" else ()
    assert result("run", f"{FILE}:running_sum", *QUICK, *data, *options, *library)["subject"]["state"] == state


@pytest.mark.parametrize(
    ("name", "verdict"), [("model", "agree"), pytest.param("changed", "differ", marks=pytest.mark.slow)]
)
def test_a_module_agrees_with_its_onnx_file_unless_a_weight_differs(tmp_path, library, name, verdict):
    onnx = onnx_models.tiny(tmp_path / "tiny.onnx")
    record = result("compare", f"{FILE}:{name}@library={library[1]}", onnx, "--runs", "2")
    assert record["entries"][1]["agreement"]["verdict"] == verdict
