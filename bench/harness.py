"""Starts the programs that the benchmarks measure."""

import functools
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(sys.prefix) / "bin" / "inferometer"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def inferometer(*args: object, program: Path = PROGRAM) -> tuple[dict[str, Any], float]:
    """The command's result, and the seconds that it took."""
    start = time.perf_counter()
    done = subprocess.run([program, *map(str, args), "--quiet", "--json", "-"], stdout=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    if done.returncode not in (0, 1, 4):
        sys.exit(f"inferometer exited with {done.returncode}")
    return json.loads(done.stdout), seconds


@functools.cache
def onnxruntime_library() -> str:
    return str(inferometer("runtimes", "onnxruntime")[0]["runtimes"][0]["library"])


def bare_loop(model: Path, runs: int, cpu: int | None = None) -> tuple[float, float]:
    """The median and the mean of bare_loop.c, in milliseconds."""
    pin = [] if cpu is None else ["taskset", "--cpu-list", str(cpu)]
    command = [*pin, str(ROOT / "build/bin/bare_loop"), onnxruntime_library(), str(model), str(runs)]
    median, mean = subprocess.check_output(command).split()
    return float(median) / 1e6, float(mean) / 1e6


def _resident_bytes(pid: int) -> int:
    """Of the process and its descendants."""
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(_resident_bytes(int(child)) for child in children)
    return 0


def time_and_peak(command: Sequence[object]) -> tuple[float, int]:
    """Seconds, and the most bytes that all of the command's processes held at once, sampled every 2 ms."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _resident_bytes(process.pid))
            time.sleep(0.002)
    if process.returncode != 0:
        sys.exit(f"{command[0]} exited with {process.returncode}")
    return time.perf_counter() - start, peak
