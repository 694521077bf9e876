"""Verdicts on known timings. The differences and margins are wide, so that they hold on a busy machine."""

import csv
import itertools
import os
import subprocess
import time
from pathlib import Path

import pytest

from processes import is_running
from scripted.subject import ENV, scripted
from support import PROGRAM, cli, notice_codes, refusal, result

WIDE = ("--margin", "20%")


def compare(*args, code=0):
    return result("compare", *args, env=ENV, code=code)


def test_each_subject_gets_its_ratio_and_verdict(tmp_path):
    record = compare(*(scripted(tmp_path, launch_ms=ms) for ms in (0.4, 0.2, 0.4, 0.8)), *WIDE)
    entries = record["entries"]
    assert [entry["speed"] for entry in entries] == ["baseline", "faster", "equivalent", "slower"]
    assert [entry["ratio"] for entry in entries] == pytest.approx([1, 0.5, 1, 2], rel=0.1)
    assert all(entry["ratio_interval"][0] <= entry["ratio"] <= entry["ratio_interval"][1] for entry in entries)
    assert record["confidence"] == pytest.approx(1 - 0.05 / (3 * 4))
    assert record["gate"] is None
    assert record["statistic"].startswith("total time")
    assert record["conclusion"].startswith(entries[1]["subject"]["label"] + " is the fastest")


@pytest.mark.parametrize(
    ("script", "gate", "code"),
    [
        ({"launch_ms": 0.3}, "pass", 0),
        ({"launch_ms": 0.1}, "pass", 0),
        ({"launch_ms": 0.6}, "fail", 1),
        ({"launch_ms": 0.1, "output_offset": 1}, "fail", 1),
        ({"launch_ms": 0.1, "output_offset": 1, "offset_from_process": 4}, "fail", 1),
    ],
)
def test_the_gate(tmp_path, script, gate, code):
    record = compare(scripted(tmp_path, launch_ms=0.3), scripted(tmp_path, **script), "--gate", *WIDE, code=code)
    assert record["gate"] == gate
    assert (record["entries"][1]["agreement"]["verdict"] == "differ") == ("output_offset" in script)


@pytest.mark.parametrize(
    ("run_ms", "slow_every", "slow_ms"), [(0.6, 2, 0.6), (0.6, 3, 1), (0.3, 40, 6), (12, 2, 12), (12, 4, 30)]
)
def test_a_good_best_case_does_not_carry_slow_runs_through_the_gate(tmp_path, run_ms, slow_every, slow_ms):
    uneven = scripted(tmp_path, launch_ms=run_ms, slow_every=slow_every, slow_ms=slow_ms)
    entry = compare(scripted(tmp_path, launch_ms=run_ms), uneven, "--gate", code=1)["entries"][1]
    assert entry["ratio"] == pytest.approx(1 + slow_ms / slow_every / run_ms, rel=0.25)


def test_rare_slow_runs_count_by_what_they_cost(tmp_path):
    baseline = scripted(tmp_path, launch_ms=0.6)
    compare(baseline, scripted(tmp_path, launch_ms=0.3, slow_every=100, slow_ms=100), "--gate", code=1)
    record = compare(baseline, scripted(tmp_path, launch_ms=0.1, slow_every=31, slow_ms=6), "--gate")
    entry = record["entries"][1]
    assert (entry["speed"], entry["slow_runs"]["worse"]) == ("faster", True)
    assert "The slowest runs of" in record["conclusion"]


def test_time_asleep_counts(tmp_path):
    compare(scripted(tmp_path, launch_ms=0.3), scripted(tmp_path, launch_ms=1, sleep=1), "--gate", code=1)


def test_the_result_says_how_rare_a_slow_run_it_could_have_missed(tmp_path):
    text = cli("compare", scripted(tmp_path), scripted(tmp_path), "--runs", 299, env=ENV).stdout
    assert "rarer than 1 in 100 could have been missed" in text  # 0.99 ** 299 is just under 5%


def test_nothing_agrees_with_a_baseline_whose_outputs_change(tmp_path):
    subjects = (scripted(tmp_path, output_offset=1, offset_from_process=3), scripted(tmp_path))
    record = compare(*subjects, "--gate", "--processes", 3, "--margin", "99%", "--runs", 200, code=4)
    assert record["entries"][1]["agreement"]["verdict"] == "not-comparable"
    fickle = scripted(tmp_path, launch_ms=0.4, output_offset=1, offset_from_process=5)
    assert "cannot be tuned" in refusal("tune", fickle, scripted(tmp_path, launch_ms=0.1), "--threads", 1, env=ENV)


def test_a_pause_counts_towards_the_time(tmp_path):
    record = compare(scripted(tmp_path), scripted(tmp_path), "--pause", "20ms", "--time", "400ms")
    assert 5 <= record["entries"][1]["latency"]["runs"] <= 25


def test_a_faster_subject_with_other_outputs_is_never_recommended(tmp_path):
    subjects = [scripted(tmp_path, launch_ms=0.8), scripted(tmp_path, launch_ms=0.1, output_offset=1)]
    pair = compare(*subjects)
    assert pair["entries"][1]["speed"] == "faster"
    assert "cannot replace" in pair["conclusion"]
    three = compare(*subjects, scripted(tmp_path, launch_ms=0.4))
    assert three["conclusion"].startswith(
        three["entries"][2]["subject"]["label"] + " is the fastest whose outputs agree"
    )
    both_differ = compare(*subjects, scripted(tmp_path, launch_ms=0.2, output_offset=3))["conclusion"]
    assert both_differ.count("is faster than") == 2 and "Nothing" not in both_differ
    assert "outputs differ by up to 1;" in both_differ and "outputs differ by up to 3." in both_differ


def test_an_inconclusive_result_says_why(tmp_path):
    same = scripted(tmp_path, launch_ms=0.2)
    record = compare(same, same, "--gate", "--runs", 10, code=4)
    assert (record["gate"], record["entries"][1]["speed"]) == ("undecided", "inconclusive")
    assert record["entries"][1]["ratio_interval"] is None
    assert "one set of processes" in record["entries"][1]["doubt"]

    entry = compare(same, same, "--margin", "0%", "--processes", 2)["entries"][1]
    if entry["speed"] == "inconclusive":  # at no margin, one comparison in twenty gets a verdict by chance
        assert "crosses the 0% margin" in entry["doubt"]
        assert entry["more_time_s"] or "unlikely to help" in entry["doubt"]


@pytest.mark.parametrize(("fault", "kind"), [("abort_on", "crash"), ("fail_on", "runtime"), ("hang_on", "timeout")])
def test_a_fault_costs_only_its_own_row(tmp_path, fault, kind):
    scripts = ({"launch_ms": 0.4}, {"launch_ms": 0.4, fault: 30}, {"launch_ms": 0.1})
    record = compare(*(scripted(tmp_path, **script) for script in scripts), "--timeout", "1s", code=3)
    _, broken, sound = record["entries"]
    assert broken["error"]["kind"] == kind
    assert "last words in run 30" in broken["error"]["message"]
    assert not {"latency", "ratio"} & broken.keys()
    assert sound["speed"] == "faster"


def test_without_its_baseline_a_subject_has_a_latency_but_no_verdict(tmp_path):
    record = compare(scripted(tmp_path, abort_on=1), scripted(tmp_path, launch_ms=0.2), "--gate", code=3)
    entry = record["entries"][1]
    assert (entry["ratio"], entry["speed"], entry["agreement"]["verdict"]) == (None, "inconclusive", "not-comparable")
    assert entry["latency"]["median_ms"] >= 0.2
    assert record["gate"] == "fail"


def test_exact_counts_are_interleaved_in_fresh_processes_on_the_same_cores(tmp_path):
    subjects = (scripted(tmp_path, launch_ms=0.3), scripted(tmp_path, launch_ms=0.6))
    record = compare(*subjects, "--runs", 41, "--processes", 3, "--samples", tmp_path / "samples.csv")
    with (tmp_path / "samples.csv").open() as file:
        timed = [row for row in csv.DictReader(file) if row["phase"] == "timed"]
    for entry in record["entries"]:
        assert entry["latency"]["runs"] == 123
        own = [row["process"] for row in timed if row["subject"] == entry["subject"]["label"]]
        assert own == ["0"] * 41 + ["1"] * 41 + ["2"] * 41
    assert len(list(itertools.groupby(row["subject"] for row in timed))) > 30
    assert len({entry["subject"]["settings"]["cpus"]["effective"] for entry in record["entries"]}) == 1
    assert [path.stat().st_size for path in tmp_path.glob("*.loads")] == [4, 4]  # one more for the outputs


def test_the_idle_subject_is_stopped_and_dies_with_the_program(tmp_path):
    def states(workers):
        return sorted(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] for pid in workers)

    subjects = (scripted(tmp_path), scripted(tmp_path, hang_on=1))
    command = [PROGRAM, "compare", *subjects, "--verbose"]
    with subprocess.Popen(command, env=os.environ | ENV, stderr=subprocess.PIPE, text=True) as program:
        assert any("last words" in line for line in program.stderr)
        deadline = time.monotonic() + 30
        children = Path(f"/proc/{program.pid}/task/{program.pid}/children")
        while states(workers := children.read_text().split()) != ["S", "T"] and time.monotonic() < deadline:
            time.sleep(0.01)
        program.kill()
    assert time.monotonic() < deadline
    while any(is_running(pid) for pid in workers):
        assert time.monotonic() < deadline
        time.sleep(0.01)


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
