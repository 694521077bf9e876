"""How often other ways to compare two models err, and how far taking turns distorts the ratio of unlike models."""

import argparse
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import graphs
from harness import bare_loop, inferometer
from hogs import machine

MARGIN = 1.02
SIDE = 16  # about 1 ms


def peer(name: str, measure: Callable[[Path], float], same: Path, more: Path, trials: int) -> None:
    """A tool that gives one time for each model, used as scripts use it: a difference beyond the margin counts."""
    times = [(measure(same), measure(same), measure(more)) for _ in range(trials)]
    wrong = sum(max(a / b, b / a) > MARGIN for a, b, _ in times)
    failed = sum(b / a > MARGIN for a, b, _ in times)
    missed = sum(c / b <= MARGIN for _, b, c in times)
    print(
        f"  {name}, {trials} trials: itself {wrong} faster or slower, {failed} failing the gate;",
        f"5% more {missed} passing the gate",
        flush=True,
    )


def benchmark_app(program: Path, model: Path) -> float:
    settings = ["-hint", "none", "-nthreads", "1", "-nstreams", "1", "-api", "sync", "-niter", "300"]
    text = subprocess.check_output([program, "-m", model, *settings], text=True)
    value, unit = re.findall(r"Median:\s*([\d.]+) (\w+)", text)[0]
    return float(value) / (1000 if unit == "us" else 1)


def against_solo(baseline: Path, candidate: Path, trials: int) -> None:
    """The paired ratio, over the ratio of `run`s just before and after it: of their medians, and of their p10."""

    def solo() -> dict[str, float]:
        first, second = (inferometer("run", model, "--time", "0.3s")[0]["latency"] for model in (baseline, candidate))
        return {key: second["percentiles_ms"][key] / first["percentiles_ms"][key] for key in ("50", "10")}

    solos, paired = [solo()], []
    for _ in range(trials):
        paired.append(inferometer("compare", baseline, candidate)[0]["entries"][1]["ratio"])
        solos.append(solo())
    print(f"  {candidate.name} over {baseline.name}: paired {statistics.median(paired):.4g}", end="")
    for key in solos[0]:
        around = [statistics.geometric_mean([before[key], after[key]]) for before, after in pairwise(solos)]
        low, middle, high = statistics.quantiles((a / b for a, b in zip(paired, around, strict=True)), n=4)
        print(f"; over solo p{key} {middle:.3f} (quartiles {low:.3f}, {high:.3f})", end="")
    print(flush=True)


def study(options: argparse.Namespace, folder: Path) -> None:
    same = graphs.convolutions(folder / "convolutions.onnx", SIDE)
    more = graphs.convolutions(folder / "more.onnx", SIDE, extra=True)
    if options.part == "plain":
        peer("plain loop", lambda model: bare_loop(model, 300)[1], same, more, options.trials)
    elif options.part == "benchmark_app":
        peer("benchmark_app", lambda model: benchmark_app(options.paths[0], model), same, more, options.trials)
    else:
        heavy = graphs.dense(folder / "dense_16MB.onnx", 2048)
        for other in (same, graphs.dense(folder / "dense_1MB.onnx", 512), *options.paths):
            against_solo(heavy, other, options.trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["plain", "benchmark_app", "unlike"])
    parser.add_argument("paths", nargs="*", type=Path, help="the benchmark_app program, or models")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", choices=["quiet", "busy"])
    options = parser.parse_args()
    for condition in [options.only] if options.only else ["quiet", "busy"]:
        print(f"{options.part}, {condition}:", flush=True)
        with tempfile.TemporaryDirectory() as folder, machine(condition == "busy"):
            study(options, Path(folder))


if __name__ == "__main__":
    main()
