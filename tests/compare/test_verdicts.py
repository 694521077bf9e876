"""`compare` with real workers. tests/unit/compare_test.cpp has the verdicts on exact times."""

import csv
import os
import subprocess

import pytest

from processes import children_of, is_running, state_of, wait_until
from scripted.subject import ENV, scripted
from support import PROGRAM, cli, notice_codes, refusal, result


def compare(*args, code=0):
    return result("compare", *args, env=ENV, code=code)


@pytest.mark.parametrize(
    ("times", "speed", "gate", "code"), [((20, 0), "faster", "pass", 0), ((0, 20), "slower", "fail", 1)]
)
def test_time_asleep_counts_and_the_gate_sets_the_exit_code(tmp_path, times, speed, gate, code):
    """The times are a thousandfold apart, which no busy machine can hide."""
    subjects = (scripted(tmp_path, launch_ms=ms, sleep=1) for ms in times)
    record = compare(*subjects, "--gate", "--runs", 1, "--warmup", 0, "--processes", 6, code=code)
    assert [entry["speed"] for entry in record["entries"]] == ["baseline", speed]
    assert record["gate"] == gate
    low, high = record["entries"][1]["ratio_interval"]
    assert low <= record["entries"][1]["ratio"] <= high


def test_outputs_that_go_wrong_in_a_later_process_fail_the_gate(tmp_path):
    subjects = (scripted(tmp_path), scripted(tmp_path, output_offset=1, offset_from_process=4))
    record = compare(*subjects, "--gate", "--runs", 1, "--processes", 3, code=1)
    assert record["entries"][1]["agreement"]["verdict"] == "differ"


def test_the_result_says_how_rare_a_slow_run_it_could_have_missed(tmp_path):
    text = cli("compare", scripted(tmp_path), scripted(tmp_path), "--runs", 299, env=ENV).stdout
    assert "rarer than 1 in 100 could have been missed" in text  # 0.99 ** 299 is just under 5%


def test_one_set_of_processes_leaves_the_gate_undecided(tmp_path):
    record = compare(scripted(tmp_path), scripted(tmp_path), "--gate", "--runs", 10, code=4)
    assert (record["gate"], record["entries"][1]["speed"]) == ("undecided", "inconclusive")
    assert record["entries"][1]["ratio_interval"] is None
    assert "one set of processes" in record["entries"][1]["doubt"]


@pytest.mark.parametrize(("fault", "kind"), [("abort_on", "crash"), ("fail_on", "runtime"), ("hang_on", "timeout")])
def test_a_fault_costs_only_its_own_row(tmp_path, fault, kind):
    subjects = (scripted(tmp_path), scripted(tmp_path, **{fault: 30}), scripted(tmp_path))
    timeout = ("--timeout", "1s") if fault == "hang_on" else ()
    record = compare(*subjects, "--runs", 10, *timeout, code=3)
    _, broken, sound = record["entries"]
    assert broken["error"]["kind"] == kind
    assert "last words in run 30" in broken["error"]["message"]
    assert not {"latency", "ratio"} & broken.keys()
    assert (sound["latency"]["runs"], sound["agreement"]["verdict"]) == (10, "agree")
    assert sound["ratio"] > 0


def test_without_its_baseline_a_subject_has_a_latency_but_no_verdict(tmp_path):
    record = compare(scripted(tmp_path, abort_on=1), scripted(tmp_path, launch_ms=0.2), "--gate", "--runs", 2, code=3)
    entry = record["entries"][1]
    assert (entry["ratio"], entry["speed"], entry["agreement"]["verdict"]) == (None, "inconclusive", "not-comparable")
    assert entry["latency"]["median_ms"] >= 0.2
    assert record["gate"] == "fail"


def test_the_samples_tell_the_sides_of_a_self_comparison_apart(tmp_path):
    subject = scripted(tmp_path)
    label = compare(subject, subject, "--runs", 4, "--samples", "samples.csv")["entries"][0]["subject"]["label"]
    with (tmp_path / "samples.csv").open() as file:
        timed = [row["subject"] for row in csv.DictReader(file) if row["phase"] == "timed"]
    assert sorted(timed) == [label] * 4 + [f"{label} #2"] * 4


def test_exact_counts_are_made_in_fresh_processes_on_the_same_cores(tmp_path):
    subjects = (scripted(tmp_path), scripted(tmp_path, launch_ms=0.1))
    record = compare(*subjects, "--runs", 41, "--processes", 3, "--samples", tmp_path / "samples.csv")
    with (tmp_path / "samples.csv").open() as file:
        timed = [row for row in csv.DictReader(file) if row["phase"] == "timed"]
    for entry in record["entries"]:
        assert entry["latency"]["runs"] == 123
        own = [row["process"] for row in timed if row["subject"] == entry["subject"]["label"]]
        assert own == ["0"] * 41 + ["1"] * 41 + ["2"] * 41
    assert len({entry["subject"]["settings"]["cpus"]["effective"] for entry in record["entries"]}) == 1
    assert [path.stat().st_size for path in tmp_path.glob("*.loads")] == [4, 4]  # one more for the outputs


def test_the_idle_subject_is_stopped_and_dies_with_the_program(tmp_path):
    command = [PROGRAM, "compare", scripted(tmp_path), scripted(tmp_path, hang_on=1), "--verbose"]
    with subprocess.Popen(command, env=os.environ | ENV, stderr=subprocess.PIPE, text=True) as program:
        try:
            assert any("last words" in line for line in program.stderr)
            workers = children_of(program.pid)
            wait_until(lambda: sorted(map(state_of, workers)) == ["S", "T"])
        finally:
            program.kill()
    wait_until(lambda: not any(map(is_running, workers)))


def test_unlike_threads_are_pointed_out(tmp_path):
    record = compare(scripted(tmp_path), "--vary", "threads=1,2", "--runs", 2)
    assert "unlike_threads" in notice_codes(record)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((), "two subjects"),
        (("missing.onnx",), "missing.onnx"),
        (("--vary", "thread=1,2"), "Did you mean 'threads'"),
        (("--vary", "threads=1,"), "a value after each comma"),
        (("--vary", "threads=1,2", "--margin", "2"), "such as 2%"),
        (("--vary", "threads=1,2", "--expect", "y.npy"), "no effect on compare"),
    ],
)
def test_mistakes_are_refused(tmp_path, args, cause):
    assert cause in refusal("compare", scripted(tmp_path), *args, env=ENV)
