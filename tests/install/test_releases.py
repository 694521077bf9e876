"""--runtime NAME==VERSION, on a real older release of ONNX Runtime."""

import shlex
import shutil
from importlib.metadata import version

import numpy as np
import pytest

import inferometer
from conformance.driver import Driver, SessionError
from install.older import LIBRARY, OLDER, VERSION, link_older, loaded_onnxruntimes, older_folder, via
from models import network
from suite.driver import QUICK_DEFAULTS, Suite, job
from support import QUICK, cli, infer, refusal, result

USUAL = version("onnxruntime")
X = network.example_input()


def test_it_is_what_runs_and_what_is_reported(tmp_path, model, home, env):
    link_older(home)
    outputs, record = infer(tmp_path, model, {"x": X}, "--runtime", OLDER, env=env)
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), rtol=1e-4, atol=1e-5)
    runtime = record["subject"]["runtime"]
    assert (runtime["name"], runtime["version"]) == ("onnxruntime", VERSION)
    assert loaded_onnxruntimes(record) == {VERSION}
    assert loaded_onnxruntimes(result("run", model, *QUICK, env=env)) == {USUAL}


@pytest.mark.parametrize("varies", [False, True])
def test_two_releases_are_compared(model, home, env, varies):
    link_older(home)
    other = ("--vary", f"runtime=onnxruntime,{OLDER}") if varies else (f"{model}@runtime={OLDER}",)
    record = result("compare", model, *other, "--time", "100ms", env=env)
    assert [entry["subject"]["runtime"]["version"] for entry in record["entries"]] == [USUAL, VERSION]
    assert loaded_onnxruntimes(record) == {USUAL, VERSION}


def test_the_usual_release_answers_to_its_version(model, home, env):
    record = result("run", model, *QUICK, "--runtime", f"onnxruntime=={USUAL}", env=env)
    assert loaded_onnxruntimes(record) == {USUAL}
    link_older(home, "onnxruntime")  # as if that were the pin
    for each in (VERSION, USUAL):
        assert loaded_onnxruntimes(result("run", model, *QUICK, "--runtime", f"onnxruntime=={each}", env=env)) == {each}


def test_nothing_stands_in_for_a_release_that_is_missing(model, home, env):
    advice = "is not installed{}. Install it with: inferometer runtimes install {}"
    assert refusal("run", model, "--runtime", OLDER, env=env).endswith(advice.format("", OLDER))
    # The environment has another package of this version.
    assert "is not installed" in refusal("run", model, "--runtime", f"onnxruntime=={version('numpy')}", env=env)

    link_older(home, "onnxruntime-gpu")
    link_older(home, f"onnxruntime-gpu-{VERSION}")
    found = f" (found onnxruntime-gpu=={VERSION})"
    assert refusal("run", model, "--runtime", OLDER, env=env).endswith(advice.format(found, OLDER))


def test_cuda_takes_only_the_cuda_package_of_that_release(model, home, env):
    link_older(home)
    message = refusal("run", model, "--runtime", OLDER, "--device", "cuda", env=env)
    assert message.endswith(f"inferometer runtimes install onnxruntime-gpu=={VERSION}")


def test_a_folder_that_holds_another_release_is_refused(model, home, env):
    link_older(home, "onnxruntime-1.21.0")
    assert f"reports {VERSION}" in refusal("run", model, "--runtime", "onnxruntime==1.21.0", env=env)
    record = result("runtimes", "onnxruntime", env=env)
    assert record["runtimes"][0]["releases"] == []
    assert f"reports {VERSION}" in record["notices"][0]["message"]


def test_a_library_must_agree_with_the_version(model, env):
    library = ("--library", older_folder() / LIBRARY)
    assert loaded_onnxruntimes(result("run", model, *QUICK, "--runtime", OLDER, *library, env=env)) == {VERSION}
    message = refusal("run", model, "--runtime", f"onnxruntime=={USUAL}", *library, env=env)
    assert f"expected onnxruntime=={USUAL}" in message
    assert f"reports {VERSION}" in message


@pytest.mark.parametrize("text", ["", "../1", "1/../2", "1..2", "1.*", "-1", "1.2 --pre", "=1.2", "latest", "1" * 65])
def test_a_version_is_checked(model, home, env, text):
    for command in (("run", model, "--runtime"), ("runtimes", "install")):
        assert "expected one whole version after '=='" in refusal(*command, f"onnxruntime=={text}", env=env)
    assert not home.exists()


def test_other_signs_are_pointed_to_the_right_ones(model):
    assert "NAME==VERSION" in refusal("run", model, "--runtime", "onnxruntime>=1.20")


def test_runtimes_lists_it(home, env):
    link_older(home)
    folder = home / f"runtimes/onnxruntime-{VERSION}"
    (runtime,) = result("runtimes", "onnxruntime", OLDER, env=env)["runtimes"]
    assert runtime["version"] == USUAL
    assert runtime["releases"] == [{"package": "onnxruntime", "version": VERSION, "folder": str(folder)}]
    assert OLDER in cli("runtimes", "onnxruntime", env=env).stdout


def test_tune_keeps_it(model, home, env):
    link_older(home)
    record = result("tune", model, "--runtime", OLDER, "--threads", "1", "--time", "200ms", env=env)
    assert f"--runtime {OLDER}" in " ".join(shlex.split(record["command"]))
    assert loaded_onnxruntimes(record) == {VERSION}


def test_via_takes_the_far_machines_releases(tmp_path, model, home, env):
    far = tmp_path / "far"
    link_older(home)
    command = ("run", model, *QUICK, "--runtime", OLDER, "--via", via(far))
    assert f"{OLDER} is not installed" in refusal(*command, env=env)
    link_older(far)
    shutil.rmtree(home)
    assert result(*command, env=env)["subject"]["runtime"]["library"].startswith(str(far))


@pytest.mark.parametrize("is_far", [False, True])
def test_a_suite_runs_a_job_again_when_its_release_changes(tmp_path, model, home, env, is_far):
    place = {"via": via(home)} if is_far else {}
    jobs = (
        job(name=name, model=model, runtime=runtime, **place)
        for name, runtime in (("old", OLDER), ("usual", "onnxruntime"))
    )
    suite = Suite(tmp_path).write(QUICK_DEFAULTS, *jobs)
    assert suite.run(code=None, env=env)["old"]["status"] == "error"
    folder = shutil.copytree(older_folder(), home / f"runtimes/onnxruntime-{VERSION}")
    assert [suite.measured(env=env), suite.measured(env=env)] == [["old"], []]
    with (folder / LIBRARY).open("ab") as file:
        file.write(b"\0")
    assert suite.measured(env=env) == ["old"]
    assert suite.result({"result": "old.json"})["subject"]["runtime"]["version"] == VERSION


def test_python_takes_it(model, home, monkeypatch):
    link_older(home)
    monkeypatch.setenv("INFEROMETER_HOME", str(home))
    assert inferometer.run(model, runtime=OLDER, runs=2, warmup=0).subject.runtime.version == VERSION


def test_a_program_holds_sessions_of_two_releases(model, home, env):
    link_older(home)
    with Driver(env) as driver:
        sessions = [driver.open(model, runtime=runtime) for runtime in ("onnxruntime", OLDER)]
        for session in sessions:
            np.testing.assert_allclose(session.infer(X), network.evaluate(X), rtol=1e-4, atol=1e-5)
        for session, each in zip(sessions, (USUAL, VERSION), strict=True):
            assert f"onnxruntime {each} on cpu" in session.call("description")
        with pytest.raises(SessionError, match=r"unavailable: onnxruntime==1\.21\.0 is not installed"):
            driver.open(model, runtime="onnxruntime==1.21.0")
