"""Many cases, test data beside the model, and `run`'s check before timing."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from models.onnx_models import build, node, tensor
from support import QUICK, cli, notice_codes, refusal, result

ROWS = np.arange(12, dtype="f4").reshape(3, 4)


def model_with_test_data(folder, wrong_case=None):
    """Two outputs of one shape, in files that hold no names."""
    for case, x in enumerate(ROWS + 1):
        data = folder / f"test_data_set_{case}"
        data.mkdir()
        for stem, array in {"input_0": x, "output_0": -x, "output_1": x + (case == wrong_case)}.items():
            onnx.save_tensor(numpy_helper.from_array(array), data / f"{stem}.pb")
    x, negated, size = (tensor(name, "f4", [4]) for name in ("x", "negated", "size"))
    nodes = [node("Neg", ["x"], ["negated"]), node("Abs", ["x"], ["size"])]
    return build(folder / "model.onnx", nodes, [x], [negated, size])


@pytest.mark.parametrize("wrong_case", [None, 1])
def test_unnamed_test_data_goes_by_position(tmp_path, wrong_case):
    record = result("check", model_with_test_data(tmp_path, wrong_case), code=0 if wrong_case is None else 1)
    passed = {case["name"]: case["passed"] for case in record["cases"]}
    assert passed == {f"test_data_set_{case}": case != wrong_case for case in range(3)}


@pytest.mark.parametrize(("inputs", "constant"), [(-ROWS, True), (ROWS - 8, False), (np.zeros_like(ROWS), False)])
def test_constant_outputs_for_different_inputs_draw_a_notice(tmp_path, inputs, constant):
    x, y = tensor("x", "f4", [4]), tensor("y", "f4", [4])
    model = build(tmp_path / "relu.onnx", [node("Relu", ["x"], ["y"])], [x], [y])
    np.savez(tmp_path / "data.npz", x=inputs - 0.5, labels=[0, 1, 2])
    record = result("check", model, "--cases", tmp_path / "data.npz", "--labels", tmp_path / "data.npz")
    assert ("constant_outputs" in notice_codes(record)) == constant


def test_check_says_why_test_data_was_left_aside(tmp_path):
    model = model_with_test_data(tmp_path)
    onnx.save_tensor(numpy_helper.from_array(ROWS), tmp_path / "test_data_set_1" / "input_0.pb")
    assert "input_0.pb is f32[3,4]" in refusal("check", model)


def test_run_checks_and_then_times_each_case(echo):
    record = echo(y=ROWS, cases=True).check(ROWS, *QUICK, command="run")
    assert record["check"]["passed"] and record["check"]["total_cases"] == 3
    assert [(case["name"], case["latency"]["runs"]) for case in record["cases"]] == [("0", 2), ("1", 2), ("2", 2)]


def test_run_times_nothing_if_the_outputs_are_wrong(echo):
    record = echo(y=ROWS, cases=True).check(ROWS[::-1], *QUICK, command="run", code=1)
    assert "latency" not in record
    assert record["check"]["failed_cases"] == 2
    assert "not_timed" in notice_codes(record)


def test_run_times_a_model_that_fails_test_data_that_nobody_asked_for(tmp_path):
    model = model_with_test_data(tmp_path, wrong_case=2)
    record = result("run", model, *QUICK, code=1)
    assert record["latency"]["runs"] == 2 * record["check"]["total_cases"]
    assert record["check"]["failed_cases"] == 1
    assert "test_data_failed" in notice_codes(record)
    assert "FAILED" in cli("run", model, *QUICK, "--json", tmp_path / "run.json", code=1).stdout
    assert "did not pass" in cli("report", tmp_path / "run.json", "--markdown", "-", code=None).stdout


def test_run_says_how_to_time_a_model_that_fails_a_check_that_was_asked_for(tmp_path):
    model = model_with_test_data(tmp_path, wrong_case=2)
    assert "latency" not in result("run", model, *QUICK, "--atol", 0.001, code=1)
    assert "--input" in cli("run", model, *QUICK, "--cases", tmp_path, code=1).stderr
    assert result("run", model, *QUICK, "--input", tmp_path / "test_data_set_2")["latency"]["runs"] == 2
