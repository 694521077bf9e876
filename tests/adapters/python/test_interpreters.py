"""Which Python runs a subject."""

import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from conformance.driver import Driver, SessionError
from models import onnx_models
from support import QUICK, refusal, result


@pytest.fixture
def bare(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    return tmp_path / "env"


def test_another_environment_needs_numpy_but_not_inferometer(app, bare, tmp_path):
    source = f"""
        import importlib.util, sys
        assert sys.prefix == {str(bare)!r} and not importlib.util.find_spec("inferometer")
        def f(x): return x + 1
    """
    command = ("compare", app(source), onnx_models.add_one(tmp_path / "m.onnx"), "--time", "10ms")
    missing = result(*command, "--library", bare, code=2)["entries"][0]["error"]
    assert missing["kind"] == "unavailable"
    assert "has no module 'numpy'" in missing["message"]

    packages = Path(sysconfig.get_path("purelib", vars={"base": bare}))
    for folder in Path(np.__file__).parent.parent.glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    for library in (bare, bare / "bin/python"):
        function, model = result(*command, "--library", library)["entries"]
        assert model["agreement"]["verdict"] == "agree"
        assert Path(function["subject"]["runtime"]["library"]).parent == bare / "bin"


def test_what_is_no_python_is_refused(app, tmp_path):
    run = ("run", app("def f(): pass"), *QUICK, "--library")
    assert "expected an interpreter or an environment's folder" in refusal(*run, tmp_path)
    assert "/bin/false cannot run python: it exited with status 1" in refusal(*run, "/bin/false")


def test_a_python_is_no_library_for_a_native_runtime(tmp_path):
    refusal("run", onnx_models.add_one(tmp_path / "m.onnx"), "--library", sys.prefix)


def test_a_session_refuses_a_function(app):
    with Driver() as driver, pytest.raises(SessionError, match=r"^unavailable: .*Use perform"):
        driver.open(app("def f(x): return x"))
