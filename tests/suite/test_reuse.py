"""A result stands only while the machine has the same libraries and CPUs."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from suite.driver import QUICK_DEFAULTS, job
from support import PROGRAM, require_runtime, runtimes


def via(suite, *before):
    path = f"PATH={PROGRAM.parent}:/usr/bin:/bin"
    return shlex.join([*before, "env", path, f"INFEROMETER_HOME={suite.folder / 'far'}"])


@pytest.mark.parametrize("is_far", [False, True])
def test_a_library_that_the_runtime_opens_later_counts(suite, is_far):
    require_runtime("openvino")
    installed = Path(runtimes()["openvino"]["library"])
    own = shutil.copytree(installed.parent, suite.folder / "libs", ignore=shutil.ignore_patterns("*[gn]pu*"))
    keys = {"runtime": "openvino", "library": own / installed.name, **({"via": via(suite)} if is_far else {})}
    suite.write(QUICK_DEFAULTS, job(name="own", model="a.onnx", **keys), job(name="other", model="a.onnx"))
    assert [suite.measured(), suite.measured()] == [["own", "other"], []]

    frontend = min(own.glob("*onnx_frontend*"))
    assert str(frontend) in {each["path"] for each in suite.result({"result": "own.json"})["host"]["libraries"]}
    with frontend.open("ab") as file:
        file.write(b"\0")
    assert [suite.measured(), suite.measured()] == [["own"], []]


@pytest.mark.parametrize("is_far", [False, True])
def test_the_cpus_count(suite, is_far):
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("there is only one CPU")
    suite.write(QUICK_DEFAULTS, job(name="job", model="a.onnx", **({"via": via(suite)} if is_far else {})))
    try:
        for cpus in ({min(allowed)}, {max(allowed)}, allowed):
            os.sched_setaffinity(0, cpus)
            assert [suite.measured(), suite.measured()] == [["job"], []]
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_job_with_the_users_python_is_always_measured_again(suite):
    (suite.folder / "app.py").write_text("def f(): pass\n")
    suite.write(QUICK_DEFAULTS, job(name="own", model="app.py:f"), job(name="other", model="a.onnx"))
    assert [suite.measured(), suite.measured()] == [["own", "other"], ["own"]]
