"""Measures inferometer in turns with its peers, and prints each figure as a ratio with its target.

    .venv/bin/python bench/peers.py digits.onnx digits.tflite face.onnx minilm.onnx@sequence_length=128

It needs `make test` to have run, the dependency group `bench`, and the runtime openvino. A one-element Add and a model
of 419 MB are generated. All parts take about a quarter of an hour.
"""

import argparse
import functools
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import graphs
from harness import PROGRAM, ROOT, inferometer
from peers_tools import (
    RUNTIMES,
    BareLoop,
    BenchmarkApp,
    LiteRtBenchmark,
    OnnxRuntimeTest,
    Ours,
    PeerError,
    PythonLoop,
    Reading,
    Subject,
    Tool,
    output_of,
)
from turns import (
    Command,
    Pairs,
    interleave,
    megabytes_of,
    print_count,
    print_pairs,
    print_ratio,
    seconds_of,
    take_turns,
)

TIMED_MS = 100  # in each process of the latency part
RUNS_IN_A_TURN = 6
FEWEST_PAIRS = 9
OURS = Ours()


@dataclass
class Bench:
    folder: Path
    models: list[str]
    benchmark_app: BenchmarkApp
    effort: float
    add: Path = field(init=False)
    add_tflite: Path = field(init=False)

    def __post_init__(self) -> None:
        self.add = graphs.add_one(self.folder / "add.onnx")
        self.add_tflite = graphs.add_one_tflite(self.folder / "add.tflite")

    @functools.cached_property
    def large(self) -> Path:
        path = graphs.large(self.folder / "large.onnx")
        os.sync()  # or the kernel would write it out while we measure
        return path

    def time_and_memory(self, name: str, commands: list[Command], targets: list[float | None], seconds: float) -> None:
        ours, theirs = (functools.partial(seconds_of, command) for command in commands)
        print_pairs(f"{name}: time", take_turns(ours, theirs, seconds * self.effort), "s", targets[0])
        print_ratio(f"{name}: memory", megabytes_of(commands[0]), megabytes_of(commands[1]), "MB", targets[1])


def loop(_: Bench) -> None:
    """The loop's own cost, on a runtime that does nothing"""
    ours, clocks, allocations, calls = output_of([ROOT / "build/bin/loop_cost"]).split()
    print_ratio("a sample, over two clock reads plus 20 ns", float(ours), float(clocks) + 20, "ns", 1)
    print_count("allocations in a block, beyond those of one run", int(allocations))
    print_count("system calls in a block, beyond those of one run", int(calls))


def _interleaved(subject: Subject, peer: Tool, end: float) -> Pairs:
    """Medians of pairs of processes that take turns. The one that is slower to start begins earlier."""
    run_ms = OURS.measure(subject, max(5, min(20_000, round(TIMED_MS / subject.median_ms))), 2).ms
    runs = max(RUNS_IN_A_TURN * 5, min(500_000, round(4 * TIMED_MS / run_ms)))
    commands = {tool: tool.command(subject, runs, 2) for tool in (OURS, peer)}
    starts = {tool: min(seconds_of(tool.command(subject, 1, 1)) for _ in range(2)) for tool in commands}
    pairs = Pairs([], [])
    while len(pairs.ours) < FEWEST_PAIRS or time.monotonic() < end:
        order = random.sample(list(commands), 2)
        head_starts = [starts[tool] - min(starts.values()) for tool in order]
        printed = interleave([commands[tool] for tool in order], head_starts, max(10, RUNS_IN_A_TURN * run_ms) / 1000)
        for tool, text in zip(order, printed, strict=True):
            (pairs.ours if tool is OURS else pairs.theirs).append(tool.read(subject, text).ms)
    return pairs


def _against_best_peer(subject: Subject, peers: list[Tool], end: float) -> None:
    """The best peer is chosen first and then measured afresh, so that its luck does not count."""
    runs = max(5, min(20_000, round(TIMED_MS / subject.median_ms)))
    warmup = max(2, runs // 5)
    readings: dict[Tool, Reading] = {}
    notes = []
    for peer in peers:
        try:
            readings[peer] = peer.measure(subject, runs, warmup)
        except PeerError as error:
            notes.append(f"{peer.name} failed ({error})")
    alike = [peer for peer, reading in readings.items() if not reading.unlike]
    for peer in alike * 3 if len(alike) > 1 else []:
        readings[peer].ms = min(readings[peer].ms, peer.measure(subject, runs, warmup).ms)
    if alike:
        best = min(alike, key=lambda peer: readings[peer].ms)
        del readings[best]
        print_pairs(str(subject), _interleaved(subject, best, end), "ms", 1.01, f"with {best.name}")
    else:
        print(f"  {subject}: {subject.median_ms:.4g} ms; no peer has a figure for the same version and settings")
    notes += [f"{peer.name} {each.ms:.4g} ms{each.unlike and f' ({each.unlike})'}" for peer, each in readings.items()]
    if notes:
        print(f"      also: {'; '.join(notes)}")


def latency(bench: Bench) -> None:
    """The latency that we report, over the best peer's: one thread, f32, the same core"""
    end = time.monotonic() + 600 * bench.effort
    peers = [BareLoop(), PythonLoop(), OnnxRuntimeTest(), LiteRtBenchmark(), bench.benchmark_app]
    # The slowest come first: what they take beyond their share comes out of the others'.
    models = [bench.large, *reversed(bench.models), bench.add_tflite, bench.add]
    formats = {model: inferometer("inspect", str(model).split("@")[0])[0]["format"] for model in models}
    rows = [(model, runtime) for model in models for runtime in RUNTIMES[formats[model]]]
    for done, (model, runtime) in enumerate(rows):
        share = (end - time.monotonic()) / (len(rows) - done)
        its_peers = [peer for peer in peers if runtime in peer.runtimes]
        _against_best_peer(Subject.tried(model, runtime), its_peers, time.monotonic() + share)


def process(bench: Bench) -> None:
    """The whole process for 100 runs of the Add, over each tool's on its runtime; the target is for the quickest"""
    tools = {OnnxRuntimeTest(): bench.add, LiteRtBenchmark(): bench.add_tflite, bench.benchmark_app: bench.add}
    subjects = {tool: Subject.tried(model, tool.runtimes[0]) for tool, model in tools.items()}
    commands = {tool: tool.command(subject, 100, 1) for tool, subject in subjects.items()}
    quickest = min(tools, key=lambda tool: min(seconds_of(commands[tool]) for _ in range(3)))
    for tool, subject in subjects.items():
        ours = [PROGRAM, "run", subject.path, "--runtime", subject.runtime, "--runs", 100]
        bench.time_and_memory(tool.name, [ours, commands[tool]], [0.2, 0.6] if tool is quickest else [None, None], 4)


def start(bench: Bench) -> None:
    """Commands that load no runtime, over their limits"""
    inspect = [PROGRAM, "inspect", bench.large]
    for name, command, limit in [("--help", [PROGRAM, "--help"], 10), ("inspect of the large model", inspect, 100)]:
        print_ratio(f"{name}: time", statistics.median(seconds_of(command) for _ in range(21)) * 1000, limit, "ms", 1)
    print_ratio("inspect of the large model: memory", megabytes_of(inspect), 50, "MB", 1)


def large(bench: Bench) -> None:
    """The large model's first result, over the bare C program's"""
    subject = Subject.tried(bench.large, "onnxruntime")
    # How much the allocator wastes on loading, for either side, depends on trifles such as the file's name.
    names = [bench.folder / f"{'m' * length}.onnx" for length in range(1, 200, 13)]
    for name in names:
        name.hardlink_to(bench.large)
    ours: list[Command] = [[PROGRAM, "run", name, "--runs", 1, "--warmup", 0] for name in names]
    bare = [BareLoop().command(replace(subject, path=str(name)), 1, 1) for name in names]  # our first run is apart

    def each_name(measure: Callable[[Command], float]) -> Pairs:
        our_turn, its_turn = iter(ours), iter(bare)
        return take_turns(lambda: measure(next(our_turn)), lambda: measure(next(its_turn)), rounds=len(names))

    print_pairs("the whole process: time", each_name(seconds_of), "s", 1.15)
    print_pairs("the whole process: memory", each_name(megabytes_of), "MB", 1.15)


def default(bench: Bench) -> None:
    """A default `run` on OpenVINO, over a default benchmark_app"""
    models = [model for model in bench.models if ".onnx" in model] or [f"{ROOT}/examples/models/convnet.onnx"]
    subject = min((Subject.tried(model, "openvino") for model in models), key=lambda each: abs(each.median_ms - 5))
    seconds = []

    def ours() -> float:
        result, took = inferometer("run", subject.operand, "--runtime", "openvino")
        seconds.append(took)
        return float(result["latency"]["median_ms"])

    app, runs = bench.benchmark_app, max(5, round(1500 / subject.median_ms))
    alike = take_turns(ours, lambda: app.measure(subject, runs, 1).ms, 15 * bench.effort)
    began = time.perf_counter()
    reading = app.read(subject, output_of(app.default_command(subject)))
    took = time.perf_counter() - began
    print_ratio(f"{subject}: time", statistics.median(seconds), took, "s", 0.1, reading.unlike)
    print_pairs("median, over its own with our settings", alike, "ms", None)
    ours_ms = statistics.median(alike.ours)
    print_ratio("median, over its default's", ours_ms, reading.ms, "ms", None, "(it fills every core with requests)")


def scaling(bench: Bench) -> None:
    """Ten times the job, over the job"""

    def runs(scale: int) -> Command:
        return [PROGRAM, "run", bench.add, "--runs", 100_000 * scale]

    def cases(scale: int) -> Command:
        files = [bench.folder / f"{name}{scale}.npy" for name in ("cases", "answers")]
        for added, file in enumerate(files):
            np.save(file, np.arange(2000 * scale, dtype=np.float32).reshape(-1, 1) + added)
        return [PROGRAM, "check", bench.add, "--cases", files[0], "--expect", files[1]]

    def subjects(scale: int) -> Command:
        return [PROGRAM, "compare", *[bench.add] * 2 * scale, "--runs", 100]

    def input_size(scale: int) -> Command:
        model, file = bench.folder / f"add{scale}.onnx", bench.folder / f"input{scale}.npy"
        np.save(file, np.ones(2_500_000 * scale, np.float32))
        return [PROGRAM, "run", graphs.add_one(model, 2_500_000 * scale), "--input", file, "--runs", 5, "--warmup", 0]

    jobs = {"100,000 runs": runs, "2,000 cases": cases, "2 subjects": subjects, "an input of 10 MB": input_size}
    for name, job in jobs.items():
        bench.time_and_memory(name, [job(10), job(1)], [11, None], 12)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (loop, latency, process, start, large, default, scaling)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL[@DIM=N...]", help="ONNX, TFLite or OpenVINO IR")
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; it may be repeated")
    parser.add_argument("--effort", type=float, default=1, help="scales the time spent taking turns")
    parser.add_argument("--openvino-python", type=Path, default=sys.executable, help="a Python that has openvino")
    options = parser.parse_args()
    print("Each row: ours over theirs (95% interval; with under six pairs, their range), the target, and the figures.")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.models, BenchmarkApp(options.openvino_python), options.effort)
        for name in options.part or PARTS:
            began = time.monotonic()
            print(f"\n{PARTS[name].__doc__}", flush=True)
            PARTS[name](bench)
            print(f"  ({time.monotonic() - began:.0f} s)")


if __name__ == "__main__":
    main()
