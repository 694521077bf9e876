"""A user's torch.nn.Module, on the python runtime. The modules are in modules.py."""

from pathlib import Path

import numpy as np
import pytest

from models import network, onnx_models
from support import QUICK, infer, notice_codes, refusal, require_runtime, result, runtimes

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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "state"), [("moving_average", "reset"), ("running_sum", "reset"), ("remembers", None)]
)
def test_state_is_what_later_outputs_depend_on_even_after_silence(tmp_path, library, name, state):
    rows = np.arange(3, dtype="f4").repeat(4).reshape(3, 4)
    np.savez(tmp_path / "d.npz", x=rows, output=2 * rows)
    record = result("check", f"{FILE}:{name}", "--cases", "d.npz", "--expect", "output=d.npz", *library, cwd=tmp_path)
    assert (record["passed"], record["subject"]["state"]) == (True, state)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "error"), [("exported", 1e-6), ("model.forward", 1e-6), ("frozen_f16", 5e-3)])
def test_other_forms_of_a_module(tmp_path, library, name, error):
    outputs, _ = infer(tmp_path, f"{FILE}:{name}", {"input": X}, *library)
    np.testing.assert_allclose(outputs["output"], network.evaluate(X), atol=error)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "words"), [("exported_in_training", "in training mode"), ("lazy", "no weights yet")])
def test_a_module_that_is_not_ready_for_inference_is_refused(library, name, words):
    assert words in refusal("run", f"{FILE}:{name}", "--shape", "1x16", *library)


@pytest.mark.parametrize(
    ("first_line", "needs_torch"), [("# Ported from torch", False), ("if 0: import os, torch", True)]
)
def test_only_an_import_chooses_the_python_that_has_torch(tmp_path, library, first_line, needs_torch):
    source = "from importlib.util import find_spec\ndef f(x): return find_spec('torch') is not None"
    (tmp_path / "app.py").write_text(f"{first_line}\n{source}")
    assert infer(tmp_path, f"{tmp_path}/app.py:f", {"x": X})[0]["output"] == needs_torch


@pytest.mark.parametrize(
    ("name", "verdict"), [("model", "agree"), pytest.param("changed", "differ", marks=pytest.mark.slow)]
)
def test_a_module_agrees_with_its_onnx_file_unless_a_weight_differs(tmp_path, library, name, verdict):
    onnx = onnx_models.tiny(tmp_path / "tiny.onnx")
    record = result("compare", f"{FILE}:{name}@library={library[1]}", onnx, "--runs", "2")
    assert record["entries"][1]["agreement"]["verdict"] == verdict
