"""State is reset, kept or carried. The conformance suite has what each runtime must do for that."""

import csv
from pathlib import Path

import numpy as np
import pytest

from compare.judging import agreement, entry_of, gate, model
from models import openvino_ir, tflite_models
from models.onnx_models import node
from support import QUICK, ROOT, notice_codes, refusal, require_runtime, result

ROWS = np.arange(24, dtype="f4").reshape(6, 1, 4)
CARRY = ("--carry", "next=state")


@pytest.fixture(autouse=True)
def rows(tmp_path):
    np.savez(tmp_path / "d.npz", x=ROWS)


def outputs(*args, name="y"):
    result("run", *args, *QUICK, "--save-outputs", "y.npz")
    with np.load("y.npz") as arrays:
        return [array for key, array in arrays.items() if key.endswith(name)]


def adder(name="m.onnx", decay=1.0):
    four = ("f4", [1, 4])
    nodes = [node("Mul", ["state", "decay"], ["kept"]), node("Add", ["x", "kept"], ["next"])]
    nodes += [node("Add", ["next", "next"], ["y"])]
    return model(name, nodes, {"x": four, "state": four}, {"y": four, "next": four}, {"decay": np.float32(decay)})


def strict_counter():
    """Fails unless `step` is the number of runs since its cache was empty."""
    nodes = [node("Concat", ["past", "step"], ["present"], axis=1), node("Cast", ["step"], ["count"], to=7)]
    nodes += [node("Reshape", ["count", "flat"], ["shape"]), node("Reshape", ["past", "shape"], ["y"], allowzero=1)]
    ends = {"step": ("f4", [1, 1]), "past": ("f4", [1, "past_length"])}
    return model("m.onnx", nodes, ends, {"present": ("f4", None), "y": ("f4", None)}, {"flat": [1]})


def test_carried_state_starts_from_zeros_or_from_given_data():
    np.testing.assert_array_equal(outputs(adder(), "--cases", "d.npz", *CARRY), 2 * ROWS.cumsum(0))
    np.save("first.npy", np.full((1, 4), 10, "f4"))
    found = outputs(adder(), "--cases", "d.npz", *CARRY, "--input", "state=first.npy", "--save-inputs", "in.npz")
    np.testing.assert_array_equal(found, 2 * (10 + ROWS.cumsum(0)))
    with np.load("in.npz") as saved:
        np.testing.assert_array_equal(saved["2/state"], 10 + ROWS[0] + ROWS[1])


@pytest.mark.parametrize(
    "command",
    [
        ("run", "--time", "200ms"),
        ("run", "--runs", 3, "--instances", 2, "--timed", "end-to-end"),
        ("run", "--rate", 500, "--time", "300ms"),
        ("compare", "m.onnx", "--time", "100ms", "--processes", 3),
        ("compare", "m.onnx", "--runs", 2, "--processes", 2),
        ("tune", "--threads", 1, "--runtime", "onnxruntime", "--time", "200ms", "--margin", "99%"),
        ("profile", "--time", "200ms"),
        ("capacity", "--bound", "p50=1s", "--time", "500ms"),
    ],
    ids=lambda command: " ".join(map(str, command)),
)
def test_every_command_keeps_a_stream_whole_and_in_order(command):
    """The model refuses any step out of order, and its cache grows."""
    np.savez("steps.npz", step=np.arange(7, dtype="f4").reshape(7, 1, 1))
    record = result(command[0], strict_counter(), *command[1:], "--cases", "steps.npz", "--carry", "present=past")
    assert not any(entry.get("error") for entry in record.get("entries", []))
    if command[0] == "run":
        assert len(record["cases"]) == 7
        assert len({case["latency"]["runs"] for case in record["cases"]}) == 1


def test_one_step_of_a_stream_cannot_show_that_outputs_agree():
    np.save("step.npy", ROWS[1])
    pair = (adder(), adder("leaky.onnx", decay=0.9), *CARRY)
    record = gate("undecided", *pair, "--input", "x=step.npy")
    assert record["entries"][1]["agreement"]["verdict"] == "not-comparable"


def test_the_model_that_tests_the_order_does_refuse():
    np.savez("steps.npz", step=np.float32([0, 2, 1]).reshape(3, 1, 1))
    assert "Reshape" in refusal("run", strict_counter(), "--cases", "steps.npz", "--carry", "present=past", code=3)


def test_a_difference_that_shows_only_in_a_stream():
    np.savez("zeros.npz", x=ROWS, state=np.zeros_like(ROWS))
    pair = (adder("a.onnx"), adder("b.onnx", decay=0.5))
    assert agreement(*pair, "--cases", "zeros.npz")["verdict"] == "agree"
    assert agreement(*pair, "--cases", "d.npz", *CARRY)["verdict"] == "differ"
    assert agreement(pair[0], pair[0], "--cases", "d.npz", *CARRY)["verdict"] == "agree"


def test_a_stream_too_long_for_the_time_is_cut_with_a_notice():
    np.savez("long.npz", x=np.ones((300, 1, 4), "f4"))
    options = ("--cases", "long.npz", *CARRY, "--pause", "2ms", "--time", "100ms", "--samples", "s.csv")
    for command in (("run", adder()), ("compare", adder(), "m.onnx")):
        assert "cases_sampled" in notice_codes(result(*command, *options))
        timed = {
            int(row["case"])
            for row in csv.DictReader(Path("s.csv").read_text().splitlines())
            if row["phase"] == "timed"
        }
        assert timed == set(range(len(timed)))
        assert len(timed) < 100


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--carry", "next"), "OUTPUT=INPUT"),
        (("--carry", "nxt=state"), "no output 'nxt'"),
        (("--carry", "next=stat"), "no input 'stat'"),
        ((*CARRY, "--carry", "y=state"), "already feeds"),
        ((*CARRY, "--state", "reset"), "one or the other"),
        (("--state", "hold"), "reset or keep"),
        ((*CARRY, "--cases", "d.npz", "--rate", 100, "--instances", 2), "tear a stream"),
    ],
)
def test_refusals(options, cause):
    assert cause in refusal("run", adder(), *options)


def test_one_case_cannot_be_repeated_on_a_state_that_grows(tmp_path):
    ends = {"x": ("f4", [1, 1]), "past": ("f4", [1, "past_length"])}
    cache = model("m.onnx", [node("Concat", ["past", "x"], ["present"], axis=1)], ends, {"present": ("f4", None)})
    assert "--cases" in refusal("run", cache, "--carry", "present=past")
    assert result("run", adder(), *CARRY, *QUICK)["subject"]["state"] == "keep"
    require_runtime("openvino")
    assert "--cases" in refusal("run", openvino_ir.growing_cache_ir(tmp_path), "--state", "keep")


def test_an_openvino_cache_is_empty_in_every_run_and_survives_a_change_of_shape(tmp_path):
    require_runtime("openvino")
    cache = openvino_ir.growing_cache_ir(tmp_path)
    assert result("run", cache, "--runs", 50)["outputs"][0]["shape"] == [1, 128]
    np.savez("steps.npz", **{"a/x": np.ones((1, 3), "f4"), "b/x": np.full((1, 1), 2, "f4")})
    assert [y.tolist() for y in outputs(cache, "--cases", "steps.npz", "--state", "keep")] == [
        [[1] * 3],
        [[1, 1, 1, 2]],
    ]
    assert "keeps state" in refusal("run", cache, "--option", "reshape=on")


@pytest.mark.parametrize("xnnpack", ["on", "off"])
@pytest.mark.parametrize("form", ["signature", "no signature", "weights after"])
def test_tflite_variables_go_back_to_their_first_values(tmp_path, form, xnnpack):
    summing = tflite_models.running_sum(first=5, signature=form != "no signature")
    path = (summing.save_with_weights_after if form == "weights after" else summing.save)(tmp_path / "m.tflite")
    np.testing.assert_array_equal(outputs(f"{path}@xnnpack={xnnpack}", "--cases", "d.npz"), 2 * (5 + ROWS))


def test_a_reset_is_not_in_the_profile(tmp_path):
    record = result("profile", f"{tflite_models.running_sum().save(tmp_path / 'm.tflite')}@xnnpack=off", "--runs", 5)
    assert [each["calls"] for each in record["types"] if each["type"] == "ASSIGN_VARIABLE"] == [1]


@pytest.mark.parametrize(("file", "first"), [("tiny_state.pte", 0), ("tiny_state_ones.pte", 1)])
def test_executorch_buffers_go_back_to_their_first_values(file, first):
    require_runtime("executorch")
    np.save("x.npy", ROWS)
    found = outputs(ROOT / "tests/models" / file, "--cases", "x.npy", name="output0")
    np.testing.assert_array_equal(found, 2 * (first + ROWS))


def test_stateful_models_agree_across_runtimes(tmp_path):
    require_runtime("openvino")
    pair = (tflite_models.running_sum().save(tmp_path / "m.tflite"), openvino_ir.running_sum_ir(tmp_path))
    for options in ((), ("--state", "keep"), ("--cases", "d.npz", "--state", "keep")):
        assert entry_of(*pair, *options)["agreement"]["verdict"] == "agree"
    assert agreement(pair[0], f"{adder()}", "--cases", "d.npz")["verdict"] == "not-comparable"


@pytest.mark.parametrize("runtime", ["litert", "onert"])
def test_rows_that_a_run_leaves_unwritten_do_not_hold_the_last_cases(tmp_path, runtime):
    require_runtime(runtime)
    detector = tflite_models.detector().save(tmp_path / "m.tflite")
    apart, together = np.zeros((1, 3, 4), "f4"), np.float32([[[0, 0, 0, 0], [0, -20, 0, 0], [0, -40, 0, 0]]])
    scores = np.float32([[[0.9], [0.8], [0.7]]])

    def last_case(*offsets):
        np.savez("c.npz", offsets=np.stack(offsets), scores=np.stack([scores] * len(offsets)))
        return outputs(f"{detector}@runtime={runtime}", "--cases", "c.npz", name="best")[-1].tolist()

    assert np.count_nonzero(last_case(together, apart)) == 3
    assert last_case(apart, together) == last_case(together, together)
