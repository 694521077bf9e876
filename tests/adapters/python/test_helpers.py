"""Functions that do their work in processes of their own."""

import pytest

from processes import is_running, wait_until
from support import QUICK, notice_codes, result

POOLED = """
    import concurrent.futures, multiprocessing, os
    import numpy as np
    pool = concurrent.futures.ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork"))
    kept = []
    def work(x):
        if not kept:
            kept.append(np.ones(100_000_000, "u1"))
            with open(os.path.dirname(__file__) + "/helpers.txt", "a") as file:
                print(os.getpid(), file=file)
        return -x
    def f(x): return pool.submit(work, x).result()
"""


def test_helpers_end_with_the_command(app, tmp_path):
    assert "helper_processes" in notice_codes(result("run", app(POOLED), "--shape", 2, *QUICK))
    helpers = (tmp_path / "helpers.txt").read_text().split()
    assert helpers
    wait_until(lambda: not any(map(is_running, helpers)), seconds=20)


@pytest.mark.unsanitized
@pytest.mark.parametrize(("limit", "verdict", "code"), [("90MB", "missed", 1), ("2GB", "undecided", 4)])
def test_the_memory_of_helpers_counts_and_their_peak_is_unknown(app, limit, verdict, code):
    record = result("run", app(POOLED), "--shape", 2, "--require", f"peak_memory<={limit}", *QUICK, code=code)
    assert record["budgets"][0]["verdict"] == verdict
    assert 100e6 <= record["memory"]["phases_bytes"]["helper_processes"] < 140e6


@pytest.mark.parametrize(("indent", "code"), [("", 0), ("    ", 4)])
def test_a_program_counts_if_each_run_starts_it_but_not_if_importing_does(app, indent, code):
    function = app(f"import subprocess\ndef f(x):\n    y = -x\n{indent}subprocess.run(['true'])\n")
    result("run", function, "--shape", 2, "--require", "peak_memory<=2GB", *QUICK, code=code)


def test_waiting_for_its_own_helper_is_not_taken_off_a_subjects_time(app):
    function = app(POOLED)
    assert result("compare", function, function, "--shape", 2, "--runs", 2)["statistic"] == "total time"
