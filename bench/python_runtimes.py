"""Measures the latency that we report on ncnn and MNN, in turns with the loop that their own users would write.

    .venv/bin/python bench/python_runtimes.py slim_320.param slim-320.mnn --shape 1x3x240x320

Both sides use the same package, one thread, f32 and the same core.
"""

import argparse
import json
import sys
from pathlib import Path

from harness import inferometer
from peers_tools import PINNED, Ours, Reading, Subject, Tool
from turns import QuietPairs, print_pairs, take_turns

TIMED_MS = 200  # in each process
TARGET = 1.02


class OursWithShape(Ours):
    def __init__(self, shapes: list[str]) -> None:
        self._arguments = [word for shape in shapes for word in ("--shape", shape)]

    def tried(self, model: str) -> Subject:
        result, _ = inferometer("run", model, *self._arguments, "--runs", 3, "--warmup", 1, "--seed", 1)
        runtime, median_ms = result["subject"]["runtime"], result["latency"]["median_ms"]
        return Subject(model, runtime["name"], model, runtime["version"], result["inputs"], median_ms)

    def command(self, subject: Subject, runs: int, warmup: int) -> list[object]:
        return [*super().command(subject, runs, warmup), *self._arguments]


class VendorLoop(Tool):
    name, runtimes = "Python loop", ("ncnn", "mnn")

    def __init__(self, runtime: str) -> None:
        self._packages = inferometer("runtimes", runtime)[0]["runtimes"][0]["library"]

    def command(self, subject: Subject, runs: int, warmup: int) -> list[object]:
        script = Path(__file__).with_name("python_runtimes_loop.py")
        arguments = [subject.runtime, subject.path, runs, warmup, json.dumps(subject.inputs)]
        return [*PINNED, "env", f"PYTHONPATH={self._packages}", sys.executable, script, *arguments]

    def read(self, subject: Subject, printed: str) -> Reading:
        """MNN prints lines of its own."""
        found = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
        unlike = "" if found["version"] == subject.version else f"version {found['version']}"
        return Reading(found["median_ns"] / 1e6, unlike)


def measure(model: str, ours: OursWithShape, seconds: float) -> None:
    subject = ours.tried(model)
    if subject.runtime not in VendorLoop.runtimes:
        sys.exit(f"{model}: expected a model for ncnn or MNN; found one for {subject.runtime}")
    theirs = VendorLoop(subject.runtime)
    runs = max(5, min(20_000, round(TIMED_MS / subject.median_ms)))
    warmup = max(2, runs // 5)
    if unlike := theirs.measure(subject, 1, 0).unlike:
        sys.exit(f"{subject}: the loop found {unlike}")
    pairs = take_turns(
        lambda: ours.measure(subject, runs, warmup).ms, lambda: theirs.measure(subject, runs, warmup).ms, seconds
    )
    print_pairs(str(subject), QuietPairs(pairs.ours, pairs.theirs), "ms", TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", help="a .param or .mnn file")
    parser.add_argument("--shape", action="append", default=[], help="of an input; most .param files give none")
    parser.add_argument("--seconds", type=float, default=120, help="for each model")
    arguments = parser.parse_args()
    print("The latency that we report, over that of the vendor's Python loop")
    for model in arguments.models:
        measure(model, OursWithShape(arguments.shape), arguments.seconds)


if __name__ == "__main__":
    main()
