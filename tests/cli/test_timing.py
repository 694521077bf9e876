"""`run`'s figures with real workers. tests/unit/run_test.cpp has its schedule on exact times."""

import csv
import os
import time
from collections import Counter

import numpy as np
import pytest

from support import QUICK, cli, notice_codes, result

T_95_OF_FOUR = 3.182446305


def run_with_samples(folder, *args):
    record = result("run", *args, "--samples", folder / "runs.csv")
    with (folder / "runs.csv").open(newline="") as file:
        return record, list(csv.DictReader(file))


def timed_ms(rows, column="total_ns", **match):
    chosen = [row for row in rows if row.items() >= {"phase": "timed", **match}.items()]
    return np.array([int(row[column]) for row in chosen]) / 1e6


def test_a_run_lasts_until_the_device_has_finished_and_no_time_counts_twice(script):
    operand, start = script(load_ms=50, device_ms=50, sleep=1), time.monotonic()
    record = result("run", operand, "--runs", 5, "--warmup", 0)
    elapsed_ms, latency, load = (time.monotonic() - start) * 1000, record["latency"], record["load"]
    assert min(latency["min_ms"], load["first_run_ms"], load["phases_ms"]["compile"]) >= 50
    assert load["total_ms"] + load["first_run_ms"] + 5 * latency["mean_ms"] <= record["span_ms"] <= elapsed_ms
    assert latency["median_launch_ms"] < latency["min_ms"] / 2
    assert latency["mean_cpu_ms"] < 25


def test_the_figures_are_numpys_on_the_samples(script, tmp_path):
    operand = script(launch_ms=0.2, device_ms=0.1, slow_every=7, slow_ms=1)
    record, rows = run_with_samples(tmp_path, operand, "--runs", 50, "--processes", 4)
    latency, times = record["latency"], timed_ms(rows)
    expected = {
        "runs": 200,
        "median_ms": np.median(times),
        "mean_ms": times.mean(),
        "stddev_ms": times.std(ddof=1),
        "min_ms": times.min(),
        "max_ms": times.max(),
        "median_launch_ms": np.median(timed_ms(rows, "launch_ns")),
    }
    assert {name: latency[name] for name in expected} == pytest.approx(expected)
    percents = ("10", "50", "90", "95", "99", "99.9")
    assert latency["percentiles_ms"] == pytest.approx({p: np.percentile(times, float(p)) for p in percents})
    assert latency["rough_percentiles"] == ["99", "99.9"]
    assert sum(latency["histogram"]["counts"]) == 200
    assert record["runs_per_s"] == pytest.approx(1000 / times.mean())

    medians = [np.median(timed_ms(rows, process=str(process))) for process in range(4)]
    assert latency["process_medians_ms"] == pytest.approx(medians)
    logs = np.log(medians)
    drift = min(0.4 * np.log(np.percentile(times, 90) / np.percentile(times, 10)), 0.05)
    reach = np.hypot(T_95_OF_FOUR * logs.std(ddof=1) / 2, drift)
    ends = [*np.exp(logs.mean() + np.array([-reach, reach])), np.median(times)]
    assert latency["median_interval_ms"] == pytest.approx([min(ends), max(ends)])
    firsts = timed_ms(rows, phase="first")
    assert record["load"]["first_run_ms"] == pytest.approx(np.median(firsts))


def test_counts_are_exact(script, tmp_path):
    # The runtime counts too: it would fail in any further run.
    record, rows = run_with_samples(tmp_path, script(fail_on=12), "--runs", 7, "--warmup", 3, "--processes", 2)
    counts = {"first": 1, "warmup": 3, "timed": 7}
    assert Counter((row["process"], row["phase"]) for row in rows) == {
        (process, phase): count for process in "01" for phase, count in counts.items()
    }
    assert (record["latency"]["runs"], record["warmup_runs"]) == (14, 6)
    assert (tmp_path / "0.loads").stat().st_size == 2
    cli("run", script(fail_on=11), "--runs", 7, "--warmup", 3, code=3)


def test_a_count_may_exceed_one_block(script):
    record = result("run", script(), "--runs", 100_001)
    assert record["latency"]["runs"] == 100_001
    assert "mostly_overhead" in notice_codes(record)


def test_one_run_has_no_interval_and_no_deviation(script):
    latency = result("run", script(), "--runs", 1)["latency"]
    assert (latency["processes"], latency["median_interval_ms"], latency["stddev_ms"]) == (1, None, None)
    assert not latency["converged"]


def test_the_default_is_five_processes_and_says_what_its_interval_covers(script):
    text = cli("run", script(launch_ms=1, sleep=1)).stdout
    assert "in 5 processes, after warm-up; compute only" in text
    assert "95% interval is for this machine during these" in text
    assert "█" in text


def test_time_caps_the_measuring(script):
    assert result("run", script(launch_ms=1, sleep=1), "--time", "200ms")["latency"]["runs"] <= 220


def test_a_pause_is_taken_but_not_timed(script):
    record = result("run", script(), "--runs", 5, "--pause", "40ms")
    assert record["span_ms"] >= 200
    assert record["latency"]["min_ms"] < 40


def test_copies_are_timed_only_end_to_end(script):
    operand = script(copy_ms=20, sleep=1)
    assert result("run", operand, *QUICK)["latency"]["min_ms"] < 20
    latency = result("run", operand, *QUICK, "--timed", "end-to-end")["latency"]
    assert latency["timed"] == "end-to-end"
    assert latency["min_ms"] >= 20


@pytest.mark.unsanitized
def test_memory_is_net_of_the_harness(script):
    assert result("run", script(), "--runs", 200_000)["memory"]["peak_bytes"] < 4e6


def test_the_worker_runs_on_the_chosen_cpus(script):
    allowed = sorted(os.sched_getaffinity(0))

    def run(*args):
        record = result("run", script(), *QUICK, *args)
        return record["subject"]["settings"], notice_codes(record)

    assert int(run()[0]["cpus"]["effective"]) in allowed
    for cpu in {allowed[0], allowed[-1]}:
        settings, _ = run("--cpus", cpu, "--threads", "all")
        assert settings["cpus"] == {"requested": str(cpu), "effective": str(cpu)}
        assert settings["threads"] == {"requested": 1, "effective": None}
    assert run("--cpus", "any")[0]["cpus"]["effective"].endswith(str(allowed[-1]))
    assert "too_many_threads" in run("--cpus", allowed[0], "--threads", 2)[1]
