"""What a call through Python adds: an empty function's time, beside `timeit`'s for the same function."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import inferometer
from turns import take_turns

TARGET_NS = 500
CALLS = 200_000
FUNCTIONS = "def empty(): pass\ndef takes_one(x): pass\n"
TIMEIT = f"""
import functools, sys, timeit, numpy
sys.path.insert(0, sys.argv[1])
import app
call = app.empty if sys.argv[2] == "empty" else functools.partial(app.takes_one, numpy.zeros(16, "f4"))
print(timeit.timeit(call, number={CALLS}) / {CALLS} * 1e9)
"""


def measure(folder: Path, name: str, *data: str) -> None:
    cpu = str(max(os.sched_getaffinity(0)))

    def ours() -> float:
        run = ("run", f"{folder}/app.py:{name}", *data, "--runs", CALLS, "--processes", 1, "--cpus", cpu)
        return float(inferometer(*run)[0]["latency"]["mean_ms"] * 1e6)

    def theirs() -> float:
        return float(subprocess.check_output(["taskset", "-c", cpu, sys.executable, "-c", TIMEIT, folder, name]))

    pairs = take_turns(ours, theirs, rounds=11)
    added = sorted(mine - other for mine, other in zip(pairs.ours, pairs.theirs, strict=True))
    mine, other = pairs.figures()
    print(
        f"{name}: {mine:.0f} against {other:.0f} ns; we add {statistics.median(added):.0f} "
        f"({added[0]:.0f} to {added[-1]:.0f}); <= {TARGET_NS} {'met' if added[-2] <= TARGET_NS else 'MISSED'}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app.py").write_text(FUNCTIONS)
        measure(Path(folder), "empty")
        measure(Path(folder), "takes_one", "--shape", "16")


if __name__ == "__main__":
    main()
