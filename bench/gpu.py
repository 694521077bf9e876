"""Checks inferometer on a real NVIDIA GPU, and prints a table for a bug report: python bench/gpu.py

Each subject's outputs are compared with the CPU's, and its times with CUDA events. It takes what is installed: PyTorch
in the Python that runs this file, ONNX Runtime's CUDA build, and any models that you name. It needs no network. The
exit code is 1 if a check fails.
"""

import argparse
import importlib.util
import json
import runpy
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/models/convnet.onnx"
RUNS = 200
# Launching and waiting cost the host some tens of microseconds, which events do not see.
SLACK_SHARE, SLACK_MS = 0.1, 0.1
MODULES = """
import torch
from torch import nn

torch.manual_seed(0)
dense = nn.Sequential(*(each for _ in range(4) for each in (nn.Linear(2048, 2048), nn.Tanh())))
convolutions = nn.Sequential(*(each for _ in range(6) for each in (nn.Conv2d(64, 64, 3, padding=1), nn.Tanh())))
"""
SHAPES = {"dense": (1024, 2048), "convolutions": (8, 64, 96, 96)}
HEADER = ("Subject", "Outputs", "Largest error", "Operators: GPU, CPU", "Compute", "Our events", "Its own events")
Record = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    label: str
    model: str
    options: Sequence[str] = ()
    time_by_itself: Callable[[], float] | None = None


class ProgramError(Exception):
    pass


def call(program: str, *arguments: object) -> Record:
    command = [program, *map(str, arguments), "--quiet", "--json", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    record: Record = json.loads(done.stdout or "{}")
    if done.returncode not in (0, 1, 4):
        errors = [each["error"]["message"] for each in record.get("entries", ()) if each.get("error")]
        raise ProgramError("\n".join([shlex.join(command), *(errors or [done.stderr.strip()])]))
    return record


def time_module(source: Path, name: str, data: Path, device: str) -> float:
    """The median between PyTorch's own events. It runs in a process of its own, which then leaves the GPU."""
    return float(subprocess.check_output([sys.executable, __file__, "--device", device, "--loop", source, name, data]))


def loop_over_module(source: str, name: str, data: str, device: str) -> float:
    import numpy
    import torch

    torch.cuda.set_device(device)
    torch.backends.cudnn.allow_tf32 = False
    module, x = runpy.run_path(source)[name].eval().to(device), torch.tensor(numpy.load(data), device=device)
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times = []
    with torch.inference_mode():
        for _ in range(2 * RUNS):
            start.record()
            module(x)
            stop.record()
            torch.cuda.synchronize()
            times.append(start.elapsed_time(stop))
    return float(statistics.median(times[RUNS:]))


def torch_subjects(folder: Path, device: str) -> list[Subject]:
    probe = [sys.executable, "-c", "import sys, torch; sys.exit(not torch.cuda.is_available())"]
    if importlib.util.find_spec("torch") is None or subprocess.run(probe, check=False).returncode != 0:
        return []
    import numpy

    source = folder / "modules.py"
    source.write_text(MODULES)
    subjects = []
    for name, shape in SHAPES.items():
        data = folder / f"{name}.npy"
        numpy.save(data, numpy.random.default_rng(0).normal(size=shape).astype("f4"))
        options = ("--library", sys.executable, "--input", str(data))
        own_time = partial(time_module, source, name, data, device)
        subjects.append(Subject(f"PyTorch, {name}", f"{source}:{name}", options, own_time))
    return subjects


def check(program: str, subject: Subject, device: str) -> tuple[list[str], Record]:
    """The subject's row, and the result of its run."""
    both = (subject.model, f"{subject.model}@device={device}")
    entry = call(program, "compare", *both, *subject.options, "--runs", 1, "--warmup", 0)["entries"][1]
    timing = (subject.model, *subject.options, "--device", device, "--runs", RUNS, "--warmup", RUNS)
    run, whole = (call(program, "run", *timing, "--timed", timed) for timed in ("compute", "end-to-end"))
    compute, events = run["latency"]["median_ms"], run["latency"].get("median_device_ms")
    own = subject.time_by_itself() if subject.time_by_itself else None
    agreement = entry["agreement"]

    faults = [] if agreement["verdict"] == "agree" else ["outputs"]
    if any(abs(compute - each) > SLACK_SHARE * each + SLACK_MS for each in (events, own) if each):
        faults.append("times")
    if whole["latency"]["median_ms"] < (1 - SLACK_SHARE) * compute:
        faults.append("end to end")
    errors = [each["max_abs_error"] for each in agreement["outputs"] if each.get("max_abs_error") is not None]
    counts = (run["subject"]["accelerator"][key] for key in ("device_operators", "cpu_operators"))
    return [
        subject.label,
        agreement["verdict"],
        f"{max(errors):.2g}" if errors else "",
        ", ".join("?" if count is None else str(count) for count in counts),
        *(f"{ms:.3f} ms" if ms else "" for ms in (compute, events, own, whole["latency"]["median_ms"])),
        f"FAILED: {', '.join(faults)}" if faults else "ok" if events or own else "times not checked",
    ], run


def report(rows: Sequence[Sequence[str]], runs: Sequence[Record]) -> None:
    lines = []
    for run in runs:
        gpu, runtime, host = run["subject"]["accelerator"], run["subject"]["runtime"], run["host"]
        lines.append(f"inferometer {run['version']} on {gpu['name']}, driver {gpu['driver']}")
        lines.append(f"{host['cpu_model']}, {host['architecture']}, {host['kernel']}")
        lines.append(f"{runtime['name']} {runtime['version']}")
        lines += [f"{each['code']}: {each['message']}" for each in run["notices"]]
    print(*(f"- {line}" for line in dict.fromkeys(lines)), "", sep="\n")
    header = (*HEADER, "End to end", "Result")
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help="models of your own, in place of the usual ones")
    parser.add_argument("--program", default=shutil.which("inferometer"), help="the one on the PATH by default")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--loop", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.loop:
        source, name, data = options.loop
        print(loop_over_module(source, name, data, options.device))
        return 0
    if options.program is None:
        parser.error("inferometer is not on the PATH. Name it with --program")

    with tempfile.TemporaryDirectory() as folder:
        subjects = [Subject(Path(model).name, model) for model in options.models]
        if not subjects:
            subjects = torch_subjects(Path(folder), options.device)
            if "cuda" in call(options.program, "runtimes", "onnxruntime")["runtimes"][0]["devices"]:
                subjects.append(Subject("ONNX Runtime, convnet", str(EXAMPLE)))
        if not subjects:
            sys.exit(
                "Nothing here can use a GPU. Run this with a Python that has PyTorch for CUDA, or first: "
                "inferometer runtimes install onnxruntime-gpu"
            )
        rows, runs = [], []
        for subject in subjects:
            try:
                row, run = check(options.program, subject, options.device)
            except ProgramError as error:
                print(error, file=sys.stderr)
                rows.append([subject.label, *[""] * len(HEADER), "FAILED: see the error above"])
                continue
            rows.append(row)
            runs.append(run)
    report(rows, runs)
    return int(any(row[-1].startswith("FAILED") for row in rows))


if __name__ == "__main__":
    sys.exit(main())
