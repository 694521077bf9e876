"""Drives the installed program."""

import functools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import result_schemas

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("INFEROMETER_TEST_BUILD", "build")
STORED_RESULTS = ROOT / "tests/formats/c637d01/results"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAM = Path(sys.prefix) / "bin" / "inferometer"
QUICK = ("--runs", "2", "--warmup", "0")


def _refuse_constant(name):
    raise AssertionError(f"{name} is not strict JSON")


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @functools.cached_property
    def json(self):
        return json.loads(self.stdout, parse_constant=_refuse_constant)


def cli(*args, env=None, cwd=None, code=0):
    """Runs the program, and asserts its exit code unless `code` is None."""
    done = subprocess.run(
        [PROGRAM, *map(str, args)],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        cwd=cwd,
        timeout=300,
    )
    assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout[:4000]}\n{done.stderr}"
    return Outcome(done.returncode, done.stdout, done.stderr)


def result(*args, **options):
    """The command's JSON result, which must fit its schema."""
    record = cli(*args, "--json", "-", **options).json
    result_schemas.validate(record)
    return record


def refusal(*args, code=2, **options):
    """The error message of a command that must fail."""
    return result(*args, code=code, **options)["error"]["message"]


def notice_codes(record):
    return {notice["code"] for notice in record["notices"]}


def infer(folder, model, inputs, *args, **options):
    """Runs the model on a dict of arrays. Returns its outputs as a dict, and the JSON result."""
    np.savez(folder / "in.npz", **inputs)
    files = ("--input", folder / "in.npz", "--save-outputs", folder / "out.npz")
    record = result("run", model, *QUICK, *files, *args, **options)
    with np.load(folder / "out.npz") as outputs:
        return dict(outputs), record


def explained_at_best(trace):
    """The largest share of a run that its operators fill. A busy machine lowers that share only in some runs."""
    runs = []
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event.get("cat") == "operator":
            runs[-1][0] += event["dur"]
        elif event["ph"] == "X":
            runs.append([0, event["dur"]])
    return max(operators / whole for operators, whole in runs)


@functools.cache
def runtimes():
    return {runtime["name"]: runtime for runtime in result("runtimes")["runtimes"]}


def file_runtimes():
    """Those that read a model's file, and not the user's own Python."""
    return [name for name, runtime in runtimes().items() if runtime["formats"] != ["python"]]


def network_runtimes():
    """Those of them that can run the tiny dense network, which a GGUF file cannot hold."""
    return [name for name in file_runtimes() if runtimes()[name]["formats"] != ["gguf"]]


def require_runtime(name):
    if not runtimes()[name]["installed"]:
        pytest.skip(f"{name} is not installed: inferometer runtimes install {name}")
