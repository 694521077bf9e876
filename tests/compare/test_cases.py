"""Every case is timed, and counts by what it costs. The scripted runtime is slow on inputs above 1."""

import csv
from collections import Counter

import numpy as np
import pytest

from scripted.subject import ENV, scripted
from support import cli, result


def compare(slow_cases, total, *args, code=0):
    """The last `slow_cases` of the cases are above 1."""
    np.save("x.npy", np.float32([0] * (total - slow_cases) + [2] * slow_cases)[:, None])
    return result("compare", *args, "--cases", "x.npy", "--samples", "runs.csv", env=ENV, code=code)


def timed_runs(entry):
    with open("runs.csv") as file:  # noqa: PTH123
        rows = [row for row in csv.DictReader(file) if row["subject"] == entry["subject"]["label"]]
    return Counter(row["case"] for row in rows if row["phase"] == "timed")


@pytest.mark.parametrize(
    ("total", "timing"), [(6, ()), (6, ("--runs", 5)), (61, ("--time", "3s")), (61, ("--processes", 20))]
)
def test_cases_are_timed_equally_often_on_both_sides(tmp_path, total, timing):
    subjects = (scripted(tmp_path, launch_ms=2), scripted(tmp_path, launch_ms=2))
    baseline, other = compare(0, total, *subjects, *timing, "--margin", "50%")["entries"]
    assert timed_runs(baseline) == timed_runs(other)
    assert len(timed_runs(other)) == len(other["cases"]) == total
    assert len(set(timed_runs(other).values())) == 1


def test_the_ratio_is_of_all_cases_and_the_worse_one_is_named(tmp_path):
    subjects = (scripted(tmp_path, launch_ms=0.2), scripted(tmp_path, launch_ms=0.2, large_input_ms=2))
    record = compare(1, 10, *subjects, "--gate", code=1)
    entry = record["entries"][1]
    assert entry["ratio"] == pytest.approx(2, rel=0.25)
    assert [case["ratio"] for case in entry["cases"]] == pytest.approx([1] * 9 + [11], rel=0.5)
    assert [case["name"] for case in entry["cases"] if case["worse"]] == ["9"]
    assert "On case 9," in record["conclusion"]


def test_one_slow_case_among_thousands_counts_though_few_are_timed(tmp_path):
    subjects = (scripted(tmp_path, launch_ms=0.05), scripted(tmp_path, launch_ms=0.05, large_input_ms=100))
    record = compare(1, 2000, *subjects, "--gate", "--time", "300ms", "--processes", 5, "--html", "page.html", code=1)
    entry = record["entries"][1]
    assert entry["ratio"] == pytest.approx(2, rel=0.25)
    assert len(timed_runs(entry)) < 1000
    assert entry["cases"][-1]["rounds"] >= 5 and "On case 1999," in record["conclusion"]
    assert "of 2000 cases were timed" in (tmp_path / "page.html").read_text()


def test_tune_weighs_every_case(tmp_path):
    np.save("x.npy", np.float32([[0], [0], [2]]))
    scripts = ({"launch_ms": 1}, {"launch_ms": 0.1, "large_input_ms": 6}, {"launch_ms": 0.4})
    subjects = [scripted(tmp_path, **script) for script in scripts]
    assert result("tune", *subjects, "--cases", "x.npy", "--threads", 1, "--time", "3s", env=ENV)["best"] == 2


@pytest.mark.unsanitized
def test_far_more_memory_and_a_far_longer_load_are_named(tmp_path):
    subjects = (scripted(tmp_path), scripted(tmp_path, touch_mb=200, load_ms=400))
    text = cli("compare", *subjects, "--runs", 2, "--json", "r.json", env=ENV).stdout
    assert "peak memory" in text.splitlines()[0] and "load" in text.splitlines()[0]
    assert "needs far more memory: a peak of 20" in text and "takes far longer to load" in text
    assert "far" not in result("compare", *reversed(subjects), "--runs", 2, env=ENV)["conclusion"].replace(
        str(tmp_path), ""
    )
