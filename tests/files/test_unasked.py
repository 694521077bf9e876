"""Nothing in a file runs, or drives the terminal, unless the user asks for it."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from models import onnx_models
from models.tvm_models import copy_models
from support import PROGRAM, QUICK, cli, refusal, result


def loads_it(path, *args):
    """By the dynamic loader's own log, which all our processes write."""
    cli(*args, env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loader"}, code=None)
    logs = list(Path().glob("loader.*"))
    text = "".join(log.read_text() for log in logs)
    for log in logs:
        log.unlink()
    return re.search(rf"calling init: \S*{re.escape(path)}", text) is not None


@pytest.mark.parametrize(("generation", "pattern"), [("graph", "*factory.so"), ("relax", "tiny.so")])
def test_native_code_under_the_name_of_data(generation, pattern):
    library = min(copy_models(generation, Path()).glob(pattern))
    runtime = ("--runtime", f"tvm-{generation}")
    for name in ("model.onnx", "model.TFLITE", "model.json"):
        shutil.copy(library, name)
        for command in ("run", "inspect", "tune", "profile"):
            assert "native code" in cli(command, name, code=2).stderr
    assert not loads_it("model.onnx", "compare", "m.onnx", "model.onnx", *QUICK)
    assert loads_it("model.onnx", "run", "model.onnx", *QUICK, *runtime)
    assert result("run", shutil.copy(library, "model.so.1"), *QUICK)["subject"]["runtime"]["name"] == runtime[1]


def test_a_graph_under_the_name_of_data_does_not_load_the_library_beside_it():
    folder = copy_models("graph", Path()) / "rtvm"
    assert "leads to" in refusal("run", (folder / "mod.json").rename(folder / "mod.onnx"))


@pytest.mark.parametrize("generation", ["graph", "relax"])
def test_inspect_loads_no_model(generation):
    libraries = sorted(copy_models(generation, Path()).glob("*.so"))
    assert not any(loads_it(library.name, "inspect", library) for library in libraries)
    assert any(loads_it(each.name, "inspect", each, "--runtime", f"tvm-{generation}") for each in libraries)


def on_terminal(*args):
    ours, its = pty.openpty()
    text = b""
    with subprocess.Popen([PROGRAM, *args], stdout=its, stderr=its, env={**os.environ, "NO_COLOR": "1"}):
        os.close(its)
        with contextlib.suppress(OSError):  # how a terminal reports its end
            while chunk := os.read(ours, 4096):
                text += chunk
    os.close(ours)
    return text


NAME = "été\x1b[2J\x9b2J\x7f\x07€"


@pytest.mark.parametrize(
    "view", [(), ("--json", "-"), ("--csv", "-"), ("--markdown", "-"), ("--input", "absent=m.onnx")]
)
def test_control_characters_stay_off_the_terminal(view):
    x, y = (onnx_models.tensor(name, "f4", [1]) for name in (NAME, "y"))
    model = onnx_models.build(Path(os.fsdecode(b"\x9b.onnx")), [onnx_models.node("Neg", [NAME], ["y"])], [x], [y])
    shown = on_terminal("run" if "--input" in view else "inspect", model, *view).decode()
    assert "été" in shown
    assert "€" in shown
    assert not re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", shown)
    if "--json" in view:
        assert json.loads(shown)["inputs"][0]["name"] == NAME


def test_a_line_end_in_a_name_starts_no_line():
    x, y = (onnx_models.tensor(name, "f4", [1]) for name in ("x\nPassed", "y"))
    model = onnx_models.build(Path("n.onnx"), [onnx_models.node("Neg", ["x\nPassed"], ["y"])], [x], [y])
    assert "\nPassed" not in cli("run", model, *QUICK).stdout
