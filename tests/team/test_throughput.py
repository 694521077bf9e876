"""Items a second, instances side by side, and the search for throughput. tests/unit has those with known times."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pytest

from models import onnx_models
from support import QUICK, cli, refusal, result

FIXED = ("--runtime", "onnxruntime", "--time", "4s")


def identity(path, shape, output_shape=None):
    x, y = onnx_models.tensor("x", "f4", shape), onnx_models.tensor("y", "f4", output_shape or shape)
    return onnx_models.build(path, [onnx_models.node("Neg", ["x"], ["y"])], [x], [y])


@pytest.fixture
def model(tmp_path):
    return onnx_models.tiny(tmp_path / "bert.onnx", batch="batch_size")


@pytest.mark.parametrize(
    ("shape", "options", "items"),
    [
        (["batch_size", 4], ("--dim", "batch_size=6"), 6),
        (["N", 4], ("--dim", "batch=6"), 6),
        ([None, 4], ("--dim", "batch=6"), 6),
        ([None, 4], ("--shape", "6x4"), 6),
        (["sequence", "batch", 4], ("--shape", "9x6x4"), 6),
        ([8, 3, 5, 5], (), 8),
        ([4, 32, 256], (), 4),
        ([3, 20, 20], (), 1),
        ([20, 1, 8], (), 1),
        ([1, "sequence"], ("--dim", "sequence=6"), 1),
        (["num_nodes", 4], ("--dim", "num_nodes=6"), 1),
        ([7], (), 1),
    ],
)
def test_the_items_of_a_run(tmp_path, shape, options, items):
    record = result("run", identity(tmp_path / "m.onnx", shape), *QUICK, *options)
    assert record["items_per_run"] == items
    assert record["items_per_s"] == pytest.approx(items * 1000 / record["latency"]["mean_ms"])


def test_a_model_that_works_on_one_item_of_its_batch(tmp_path):
    x, y = onnx_models.tensor("x", "f4", ["batch", 4]), onnx_models.tensor("y", "f4", [1, 4])
    first = onnx_models.build(
        tmp_path / "m.onnx", [onnx_models.node("Gather", ["x", "row"], ["y"])], [x], [y], {"row": [0]}
    )
    assert result("run", first, "--dim", "batch=8", *QUICK)["items_per_run"] == 1


def test_the_items_of_a_function():
    Path("app.py").write_text("def model(x): return -x")
    assert result("run", "app.py:model", "--shape", "8x256", *QUICK)["items_per_run"] == 8


def test_an_open_batch_against_a_default_that_fixes_it(tmp_path, model):
    record = result(
        "tune",
        onnx_models.tiny(tmp_path / "fixed.onnx", batch=1),
        model,
        "--for",
        "throughput",
        "--threads",
        1,
        "--instances",
        1,
        *FIXED,
    )
    best = record["entries"][record["best"]]
    assert (best["items_per_run"] > 1, best["agreement"]["verdict"]) == (True, "agree")


@pytest.mark.parametrize(("options", "is_batched"), [((), False), (("--require", "cosine>=0.99"), True)])
def test_a_batch_that_changes_an_items_outputs_is_not_recommended(tmp_path, options, is_batched):
    """The model scales all items by their largest value, as dynamic quantisation does."""
    ends = [onnx_models.tensor(name, "f4", ["batch", 4]) for name in "xy"]
    steps = [("Abs", ["x"], ["size"]), ("ReduceMax", ["size"], ["most"]), ("Div", ["x", "most"], ["y"])]
    model = onnx_models.build(tmp_path / "m.onnx", [onnx_models.node(*each) for each in steps], ends[:1], ends[1:])
    fixed = ("--threads", 1, "--instances", 1, "--vary", "batch=1,512", *FIXED)
    record = result("tune", model, "--for", "throughput", *fixed, *options)
    assert (record["entries"][record["best"]]["items_per_run"] > 1) == is_batched
    assert ("depend on the others in its batch" in record["conclusion"]) != is_batched


def test_a_rival_that_cannot_be_checked_is_named(tmp_path):
    models = [onnx_models.tiny(tmp_path / f"of{batch}.onnx", batch=batch) for batch in (1, 64)]
    conclusion = result("tune", *models, "--for", "throughput", "--threads", 1, "--instances", 1, *FIXED)["conclusion"]
    assert conclusion.startswith("Keep of1.onnx")
    assert "of64.onnx did " in conclusion


def test_cases_of_several_batches_count_by_their_mean_and_show_their_shapes(model, tmp_path):
    (tmp_path / "cases").mkdir()
    for size in (1, 2, 9):
        np.save(f"cases/of{size}.npy", np.ones((size, 16), "f4"))
    done = cli("run", model, "--cases", "cases", *QUICK, "--json", "r.json")
    assert ["of9.npy", "9x16"] in [line.split()[:2] for line in done.stdout.splitlines()]
    assert result("run", model, "--cases", "cases", *QUICK)["items_per_run"] == 4
    entry = result("compare", model, "--vary", "instances=1,2", "--cases", "cases", *QUICK)["entries"][1]
    assert (entry["items_per_run"], entry["latency"]["runs"]) == (4, 12)
    assert [case["shapes"] for case in entry["cases"]] == ["1x16", "2x16", "9x16"]


def test_a_batch_that_cannot_be_set(tmp_path, model):
    assert "no open batch: x f32[1,4]" in refusal("run", identity(tmp_path / "m.onnx", [1, 4]), "--dim", "batch=2")
    assert "contradicts" in refusal("run", model, "--dim", "batch=2", "--dim", "batch_size=3")


def test_compare_varies_instances(script):
    """Runs that sleep do not need a CPU each, so four at once get four times as much done on any machine."""
    options = ("--vary", "instances=1,4", "--runs", 4, "--processes", 2, "--samples", "runs.csv")
    one, four = result("compare", script(launch_ms=20, sleep=1), *options)["entries"]
    assert (one["subject"]["instances"], four["subject"]["instances"]) == (1, 4)
    assert 0.2 < four["ratio"] < 0.75
    assert four["items_per_s"] / one["items_per_s"] == pytest.approx(1 / four["ratio"], rel=0.02)
    with Path("runs.csv").open() as file:
        timed = [
            row["instance"] for row in csv.DictReader(file) if row["phase"] == "timed" and row["subject"].endswith("4")
        ]
    assert sorted(timed) == sorted("0123" * 8)


def test_a_search_under_a_bound(model):
    record = result("tune", "bert.onnx", "--for", "throughput", "--vary", "batch=1,8,32", "--bound", "p99=100ms")
    best = record["entries"][record["best"]]
    assert {entry["items_per_run"] for entry in record["entries"]} == {1, 8, 32}
    # This model's time is nearly all the cost of a call.
    assert best["items_per_run"] > 1
    assert [(check["budget"], check["verdict"]) for check in best["budgets"]] == [("p99<=100ms", "met")]
    again = result(*shlex.split(record["command"])[1:], *QUICK)
    assert (again["items_per_run"], again["subject"]["instances"]) == (
        best["items_per_run"],
        best["subject"]["instances"],
    )


def test_what_the_user_names_stays(model):
    record = result("tune", model, "--for", "throughput", "--instances", 3, "--dim", "batch_size=5", *FIXED)
    assert {(entry["subject"]["instances"], entry["items_per_run"]) for entry in record["entries"]} == {(3, 5)}
    assert "--instances 3" in record["command"]


def test_a_bound_that_nothing_meets(model):
    record = result("tune", model, "--for", "throughput", "--bound", "p50=0.01us", *FIXED, code=1)
    assert record["conclusion"].startswith("No candidate is shown to meet the budget.")


def test_slips(tmp_path, model):
    assert "Add --for throughput" in refusal("tune", model, "--instances", 2)
    assert "add --for throughput" in refusal("tune", model, "--vary", "batch=1,2")
    sequences = identity(tmp_path / "m.onnx", ["batch", "length"])
    assert "not the batch" in refusal("tune", sequences, "--for", "throughput", "--vary", "length=2,4")
    assert "no effect on check" in refusal("check", f"{model}@instances=2")
