"""--library FILE.whl."""

import concurrent.futures
import platform
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from install.older import LIBRARY, VERSION, loaded_onnxruntimes, older_wheel, via, write_wheel
from models import mnn_models, network
from suite.driver import QUICK_DEFAULTS, Suite, job
from support import QUICK, infer, refusal, require_runtime, result, runtimes

X = network.example_input()


def unpacked(home):
    return sorted(path for path in home.glob("wheels/*") if path.suffix != ".lock")


@pytest.mark.parametrize("inside", ["", "own-1.data/purelib/"])
def test_it_runs_and_the_result_names_it(tmp_path, model, home, env, inside):
    wheel = older_wheel(tmp_path / "nightly.whl", inside)
    outputs, record = infer(tmp_path, model, {"x": X}, "--library", wheel, env=env)
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), rtol=1e-4, atol=1e-5)
    assert record["subject"]["runtime"] == {"name": "onnxruntime", "version": VERSION, "library": str(wheel)}
    assert loaded_onnxruntimes(record) == {VERSION}
    assert len(unpacked(home)) == 1


def test_it_is_unpacked_once_for_each_content_and_again_if_damaged(tmp_path, model, home, env):
    def run(wheel):
        return result("run", model, *QUICK, "--library", wheel, env=env)

    wheel = older_wheel(tmp_path / "a.whl")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(run, [wheel] * 3))
    (folder,) = unpacked(home)
    written = (folder / LIBRARY).stat().st_mtime_ns
    run(shutil.copy(wheel, tmp_path / "b.whl"))
    assert (unpacked(home), (folder / LIBRARY).stat().st_mtime_ns) == ([folder], written)

    (folder / LIBRARY).write_bytes(b"cut")
    (folder.with_name(f".{folder.name}.partial") / "left by a kill").mkdir(parents=True)
    run(wheel)
    assert unpacked(home) == [folder]
    assert not (folder / "left by a kill").exists()

    run(older_wheel(wheel, more={"more.txt": ""}))
    assert len(unpacked(home)) == 2


@pytest.mark.parametrize(
    ("files", "tag", "expected"),
    [
        ({LIBRARY: ""}, "cp311-cp311-manylinux_2_17_mips", "found one for manylinux_2_17_mips"),
        ({LIBRARY: ""}, f"cp311-cp311-manylinux_2_999_{platform.machine()}", "found one for manylinux_2_999"),
        ({LIBRARY: ""}, f"cp311-cp311-macosx_11_0_{platform.machine()}", "expected a wheel for Linux"),
        ({LIBRARY: ""}, f"cp311-cp311-musllinux_1_2_{platform.machine()}", "found one for musllinux"),
        ({"numpy/__init__.py": ""}, "py3-none-any", "expected a wheel of onnxruntime"),
        ({LIBRARY: "", "a/../../../out": ""}, "py3-none-any", "inside the wheel's own folder; found 'a/../../../out'"),
        ({LIBRARY: "", "{tmp_path}/out": ""}, "py3-none-any", "inside the wheel's own folder"),
    ],
)
def test_an_unfit_wheel_is_refused_before_anything_is_written(tmp_path, model, home, env, files, tag, expected):
    files = {name.format(tmp_path=tmp_path): content for name, content in files.items()}
    wheel = write_wheel(tmp_path / "a.whl", files, tag)
    message = refusal("run", model, "--library", wheel, env=env)
    assert message.startswith(f"--library {wheel}: ")
    assert expected in message
    assert sorted(tmp_path.iterdir()) == [wheel, model]


def test_a_damaged_wheel_leaves_no_folder(tmp_path, model, home, env):
    wheel = write_wheel(tmp_path / "a.whl", {"first": "whole", LIBRARY: "its content"})
    wheel.write_bytes(wheel.read_bytes().replace(b"its content", b"its c0ntent"))
    assert "fails its checksum" in refusal("run", model, "--library", wheel, env=env)
    assert unpacked(home) == []
    wheel.write_bytes(wheel.read_bytes()[:100])
    assert "cut short or damaged" in refusal("run", model, "--library", wheel, env=env)
    zipfile.ZipFile(wheel, "w").close()
    assert "expected a wheel" in refusal("run", model, "--library", wheel, env=env)


def test_a_home_that_cannot_be_written_is_named(tmp_path, model, home, env):
    home.write_text("a file")
    wheel = write_wheel(tmp_path / "a.whl", {LIBRARY: ""})
    assert "INFEROMETER_HOME must be a folder" in refusal("run", model, "--library", wheel, env=env)


def test_a_runtime_in_python_imports_it_only_if_it_is_for_that_python(tmp_path, home, env):
    require_runtime("mnn")
    root = Path(runtimes()["mnn"]["library"])
    files = {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*.so*")}
    model = mnn_models.tiny().save(tmp_path / "tiny.mnn")
    own = f"cp3{sys.version_info.minor}-cp3{sys.version_info.minor}-linux_{platform.machine()}"
    outputs, record = infer(
        tmp_path, model, {"x": X}, "--library", write_wheel(tmp_path / "a.whl", files, own), env=env
    )
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), rtol=1e-4, atol=1e-5)
    assert any(each["path"].startswith(str(unpacked(home)[0])) for each in record["host"]["libraries"])

    other = write_wheel(tmp_path / "b.whl", {"_mnncengine.cpython-37m.so": ""}, compression=zipfile.ZIP_DEFLATED)
    assert "found one for cp37m" in refusal("run", model, "--library", other, env=env)


@pytest.mark.parametrize("is_far", [False, True])
def test_a_suite_runs_a_job_again_when_its_wheel_changes(tmp_path, model, home, env, is_far):
    wheel = older_wheel(tmp_path / "nightly.whl")
    place = {"via": via(home)} if is_far else {}
    suite = Suite(tmp_path).write(QUICK_DEFAULTS, job(name="nightly", model=model, library=wheel, **place))
    assert [suite.measured(env=env), suite.measured(env=env)] == [["nightly"], []]
    older_wheel(wheel, more={"more.txt": ""})
    assert suite.measured(env=env) == ["nightly"]
