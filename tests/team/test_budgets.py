"""Budgets of --require, on real processes. tests/unit/budget_test.cpp has the verdicts for known times."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from models import network, onnx_models
from models.language_graphs import onnx_export
from support import QUICK, cli, refusal, result

BRIEF = ("--runs", 30, "--processes", 5)


def verdicts(record):
    return [check["verdict"] for check in record["budgets"]]


@pytest.fixture
def model(tmp_path):
    return onnx_models.tiny(tmp_path / "face.onnx", batch=1)


def test_a_tagged_run_with_a_budget(model, tmp_path):
    (tmp_path / "history").mkdir()
    done = cli("run", "face.onnx", "--require", "p99<=20ms", "--tag", "commit=1a2b", "--json", "history/1a2b.json")
    record = json.loads((tmp_path / "history/1a2b.json").read_text())
    assert (verdicts(record), record["tags"]) == (["met"], {"commit": "1a2b"})
    assert record["budgets"][0]["value"] == record["latency"]["percentiles_ms"]["99"]
    assert done.stdout.endswith("Budget: met.\n")


def test_the_figures_are_those_of_the_samples(model):
    budgets = [word for name in ("p97.5", "median", "mean") for word in ("--require", f"{name}<=1h")]
    record = result("run", model, "--runs", 200, "--processes", 3, "--samples", "runs.csv", *budgets)
    with Path("runs.csv").open() as file:
        times = np.array([int(row["total_ns"]) for row in csv.DictReader(file) if row["phase"] == "timed"]) / 1e6
    expected = [np.percentile(times, 97.5), np.median(times), times.mean()]
    assert [check["value"] for check in record["budgets"]] == pytest.approx(expected)
    assert all(check["low"] <= check["value"] <= check["high"] for check in record["budgets"])


def test_exit_codes(model):
    assert verdicts(result("run", model, *BRIEF, "--require", "load<=1h", "--require", "load<0.01us", code=1)) == [
        "met",
        "missed",
    ]
    record = result("run", model, *BRIEF, "--require", "p99<=1h", code=4)
    assert record["budgets"][0]["doubt"].startswith("p99 needs 1000 runs, and there were 150")
    assert record["budgets"][0]["high"] is None


@pytest.mark.parametrize(
    ("text", "unit", "limit"),
    [
        (" P99.9 <= 1.5 S ", "ms", 1500),
        ("median<250us", "ms", 0.25),
        ("peak_memory<=200MB", "bytes", 200e6),
        ("Peak-Memory <= 1.5 GiB", "bytes", 1.5 * 2**30),
    ],
)
def test_spellings(model, text, unit, limit):
    check = result("run", model, *QUICK, "--require", text, code=None)["budgets"][0]
    assert (check["unit"], check["limit"]) == (unit, limit)


@pytest.mark.parametrize(
    ("command", "text", "words"),
    [
        ("run", "p99<=20", "expected a limit with its unit, as in 'p99<=20ms'"),
        ("run", "p99>=20ms", "expected a limit"),
        ("run", "p99", "in quotes so that the shell leaves it alone"),
        ("run", "p99<=0ms", "expected a limit"),
        ("run", "peak_memory<=20ms", "'peak_memory<=200MB'"),
        ("run", "p100<=20ms", "a percentile up to p99.999"),
        ("run", "peak_memmory<=2MB", "Did you mean 'peak_memory'?"),
        ("run", "p99<=1.1x", "is against a baseline, which run does not have"),
        ("tune", "p99<=1.1x", "is against a baseline"),
        ("run", "first_token<=1s", "needs a language model"),
        ("check", "p99<=20ms", "check measures no time or memory"),
    ],
)
def test_slips(model, command, text, words):
    assert words in refusal(command, model, "--require", text)


def test_a_budget_does_not_lift_the_check_of_outputs(model, script):
    np.save("x.npy", network.example_input())
    np.save("y.npy", network.evaluate(network.example_input()) + 1)
    data = ("--input", "x.npy", "--expect", "y.npy", "--require", "load<=1h", *BRIEF)
    assert "latency" not in result("run", model, *data, code=1)
    assert verdicts(result("run", model, *data, "--atol", 2)) == ["met"]
    record = result("compare", script(), script(output_offset=1), "--require", "load<=1h", "--gate", *BRIEF, code=1)
    assert (record["entries"][1]["agreement"]["verdict"], verdicts(record["entries"][1])) == ("differ", ["met"])


@pytest.mark.unsanitized
def test_memory(script):
    small, large, passing = script(keep_mb=40), script(keep_mb=60), script(keep_mb=40, touch_mb=60)
    assert verdicts(result("run", small, *QUICK, "--require", "peak_memory<=50MB")) == ["met"]
    assert verdicts(result("run", passing, *QUICK, "--require", "peak_memory<=50MB", code=1)) == ["missed"]
    record = result("compare", small, small, large, *QUICK, "--require", "peak_memory<=1.1x", code=1)
    assert [verdicts(entry) for entry in record["entries"]] == [[], ["met"], ["missed"]]
    assert record["entries"][2]["budgets"][0]["value"] == pytest.approx(1.5, abs=0.03)
    assert "misses peak_memory<=1.1x, at 1." in record["conclusion"]


@pytest.mark.unsanitized
def test_a_leak_misses_a_budget_of_memory(script):
    sound, leaking = script(keep_mb=40), script(keep_mb=40, leak_kb=500)
    assert verdicts(result("run", leaking, "--runs", 100, "--require", "peak_memory<=50MB", code=1)) == ["missed"]
    record = result("compare", sound, leaking, "--runs", 100, "--warmup", 0, "--require", "peak_memory<=1.1x", code=1)
    assert "needs far more memory" in record["conclusion"]


def test_each_size_of_a_sweep_is_judged_but_has_no_baseline(tmp_path):
    sweep = ("compare", onnx_models.tiny(tmp_path / "open.onnx"), "--vary", "batch=1,2")
    assert [verdicts(each) for each in result(*sweep, *BRIEF, "--require", "load<=1h")["entries"]] == [["met"]] * 2
    assert "no other subject has its input size" in refusal(*sweep, "--require", "load<=2x")


def test_the_phases_of_a_language_model(tmp_path):
    request = ("run", onnx_export(tmp_path / "export"), "--prompt-tokens", 4, *BRIEF, "--require", "per_token<=0.01us")
    record = result(*request, "--new-tokens", 3, "--require", "first_token<=1h", code=1)
    assert verdicts(record) == ["missed", "met"]
    phases = [record["generation"][phase]["median_ms"] for phase in ("per_token", "first_token")]
    assert [check["value"] for check in record["budgets"]] == phases
    assert "makes 2 tokens or more" in refusal(*request, "--new-tokens", 1)


def test_generated_values_that_decide_the_work_meet_no_budget(tmp_path):
    record = result("run", onnx_models.non_zero(tmp_path / "m.onnx"), *BRIEF, "--require", "load<=1h", code=4)
    assert "give real data" in record["budgets"][0]["doubt"]
