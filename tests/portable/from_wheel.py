"""The x86-64 wheel in a new environment, and code that the system's compiler builds against it. See .ci/package."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from models import onnx_models, tflite_models
from portable import artefacts
from support import QUICK, ROOT

EXAMPLE = ROOT / "examples/models/convnet.onnx"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    run(*pip, "install", "--quiet", "--no-compile", "--only-binary=:all:", "pip", artefacts.wheel("x86_64"))
    return folder


@pytest.fixture
def program(prefix, tmp_path):
    return artefacts.Program(prefix, tmp_path)


def build_example(name, prefix, folder):
    cmake = f"{sys.prefix}/bin/cmake"
    run(cmake, "-S", ROOT / "examples" / name, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    run(cmake, "--build", folder)


def test_it_times_the_example_and_leaves_no_telemetry(program):
    assert program.result("run", EXAMPLE, "--runs", 10)["latency"]["median_ms"] > 0
    assert not (program.folder / "home/.cache/Microsoft").exists()


def test_the_runtimes_that_come_with_it(program):
    program.assert_computes_the_network(onnx_models.tiny(program.folder / "tiny.onnx", batch=1))
    model = tflite_models.tiny().save(program.folder / "tiny.tflite")
    for runtime in ("litert", "tflite"):
        program.assert_computes_the_network(model, "--runtime", runtime)


def test_the_python_package(program, prefix):
    script = f"import inferometer; print(*inferometer.run('{EXAMPLE}', runs=10, save_outputs=True).saved_outputs[0])"
    assert program.execute(prefix / "bin/python", "-c", script).stdout == "probabilities\n"


def test_a_python_worker_and_its_error(program):
    (program.folder / "app.py").write_text("def f(x): return x + 1\ndef g(x): raise ValueError('no luck')\n")
    np.save(program.folder / "x.npy", np.float32([1, 2]))
    np.testing.assert_array_equal(program.output("app.py:f", "--input", "x.npy"), [2, 3])
    assert "no luck" in program.result("run", "app.py:g", "--input", "x.npy", code=3)["error"]["message"]


@pytest.mark.parametrize(("topic", "file"), [("man", "man/man1/inferometer.1"), ("bash", "bash-completion/*/*")])
def test_the_installed_pages(program, prefix, topic, file):
    (page,) = prefix.glob(f"share/{file}")
    assert program.execute(program.path, "help", topic).stdout == page.read_text()


def test_no_binary_searches_outside_the_installation(prefix):
    binaries = [prefix / "bin/inferometer", prefix / "lib/libinferometer.so", *prefix.glob("lib/inferometer/*")]
    paths = re.findall(r"Library r\w*path: \[(.*)\]", run("readelf", "--dynamic", *binaries))
    assert {folder.split("/")[0] for path in paths for folder in path.split(":")} == {"$ORIGIN"}


def test_the_session_example(program, prefix):
    build_example("session", prefix, program.folder)
    np.save(program.folder / "grey.npy", np.full((1, 3, 128, 128), 0.5, "f4"))
    best = program.output(EXAMPLE, "--input", "grey.npy").argmax()
    assert f"class {best} scores" in program.execute("./classify", EXAMPLE).stdout
    assert "missing.onnx" in program.execute("./classify", "missing.onnx", code=1).stderr
    assert not (program.folder / "home/.cache/Microsoft").exists()


def test_the_gate_example(program, prefix):
    build_example("gate", prefix, program.folder)
    slow = onnx_models.tiny(program.folder / "slow.onnx", batch=1, detours=200)
    other = onnx_models.add_one(program.folder / "other.onnx")
    refused = program.execute("./gate", slow, other, code=2)
    assert "the old model takes" in refused.stdout
    assert refused.stderr.startswith("error: ")


def test_a_users_program_shares_exceptions_and_memory_with_the_library(program, prefix):
    flags = (f"-I{prefix}/include", f"-L{prefix}/lib", "-linferometer", f"-Wl,-rpath,{prefix}/lib")
    run("g++", "-std=c++20", ROOT / "tests/portable/boundary.cpp", *flags, "-o", program.folder / "boundary")
    assert program.execute("./boundary").stdout.splitlines() == [
        "caught a file error: 1",
        "exceptions in flight: 0",
        "the library used this allocator: 1",
    ]


def test_a_plug_in_that_is_compiled_from_the_wheels_sources(program):
    program.environment["INFEROMETER_HOME"] = home = program.folder / "installed"
    run(program.path, "runtimes", "install", "--quiet", "executorch", env=os.environ | {"INFEROMETER_HOME": home})
    model = ROOT / "tests/models/tiny_xnnpack.pte"
    program.assert_computes_the_network(model)
    # The plug-in throws this error, and the library must catch it with its kind.
    error = program.result("run", model, *QUICK, "--shape", "1000x16", code=2)["error"]
    assert error["kind"] == "usage"
    assert "Export it again" in error["message"]
