"""Every command of ours in the docs runs as it is written, in a shell, on files with the names that it gives."""

import concurrent.futures
import os
import re
import subprocess

import pytest

from docs.placeholders import make_files
from support import PAGES, PROGRAM, ROOT, runtimes

TOOLS = ("benchmark_model", "benchmark", "rtvm", "load_and_run", "tflite_benchmark")
COMMAND = rf"(?:\w+=\S+ )*(?:\./)?(?:inferometer|{'|'.join(TOOLS)}) "
ELSEWHERE = {
    "--scheduler": "needs a cluster: tests/suite/test_cluster.py",
    "--library FOLDER": "needs another build: tests/install/test_install.py",
    "--library ~/envs": "needs another Python: tests/adapters/python/test_interpreters.py",
    "libvx_delegate": "needs an NPU; tests/adapters/tflite/test_tflite_delegate.py has a delegate of its own",
    "--device cuda": "needs a GPU; tests/cuda runs it on stand-ins",
    "runtimes install openvino --via": "downloads a runtime for another machine: tests/via/test_link.py",
    "runtimes install onnxruntime==": "downloads a release: tests/install/test_install_release.py",
    "=nightly.whl": "needs another build: tests/install/test_wheel_as_library.py",
    "| source": "is for fish: tests/cli/test_completion.py",
}


def commands_in(page):
    text = page.read_text().replace("\\\n", "")
    blocks = re.findall(rf"^    ({COMMAND}.*?)(?: +#.*)?$", text, re.MULTILINE)
    return blocks + (re.findall(rf"`({COMMAND}[^`]*)`", text) if page.name == "README.md" else [])


FOUND = {command: page for page in PAGES for command in commands_in(page)}
COMMANDS = [command for command in FOUND if not any(words in command for words in ELSEWHERE)]


def shell_environment(folder):
    """The vendor tools' names are links, and the board is this machine."""
    for name in TOOLS:
        (folder / name).symlink_to(PROGRAM)
    (folder / "ssh").write_text('#!/bin/sh\nshift\nexec sh -c "$*"\n')
    (folder / "ssh").chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{PROGRAM.parent}:{os.environ['PATH']}"}


def run(command, folder):
    make_files(command, folder)
    command = command.replace("~/.cache", "cache").replace("/opt/litert/libLiteRt.so", runtimes()["litert"]["library"])
    options = {"cwd": folder, "env": shell_environment(folder), "stdin": subprocess.DEVNULL, "timeout": 600}
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory):
    """Most measure for a fixed time, and no figure is asserted, so the selected ones run side by side."""
    tests = [item for item in request.session.items if request.fixturename in item.fixturenames]
    commands = [test.callspec.params["command"] for test in tests]
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        yield {command: pool.submit(run, command, tmp_path_factory.mktemp("docs")) for command in commands}


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_it_runs(outcomes, command):
    done = outcomes[command].result()
    # A verdict on speed depends on the machine.
    verdicts = {4} if "--gate" in command else set()
    if re.search("--bound|--require '(p[0-9]|median)", command):
        verdicts |= {1, 4}
    assert done.returncode in {0, *verdicts}, f"{FOUND[command].relative_to(ROOT)}\n{done.stdout}\n{done.stderr}"
    assert done.stdout or done.stderr


def test_each_exception_is_still_needed():
    assert [words for words in ELSEWHERE if not any(words in command for command in FOUND)] == []
