"""The scripts of the GitHub Action, in a shallow clone such as a workflow has."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from models import onnx_models
from support import PROGRAM, ROOT

MODEL = "models/the detector.onnx"


@pytest.fixture
def change(repository, tmp_path):
    """Commits a model with so many detours, and then one with so many, and gives a function that runs the gate."""

    def make(before, after):
        (repository.folder / "models").mkdir()
        onnx_models.tiny(repository.folder / MODEL, batch=1, detours=before)
        base = repository.commit()
        repository.git("switch", "--quiet", "--create", "change")
        onnx_models.tiny(repository.folder / MODEL, batch=1, detours=after)
        onnx_models.add_one(repository.folder / "models/new.onnx")
        repository.commit()
        repository.git("switch", "--quiet", "main")
        clone = repository.clone(tmp_path / "clone", "--depth=1", "--branch=change")

        def gate(**inputs):
            files = {name: tmp_path / name for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
            for file in files.values():
                file.write_text("")
            arguments = "--time 200ms --option optimization=off"
            environment = {"MODEL": MODEL, "BASE": base, "ARGUMENTS": arguments, "RETRY_TIME": "30s", **inputs}
            environment |= {"RUNNER_TEMP": tmp_path, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", **files}
            code = subprocess.call([ROOT / "action/gate.sh"], cwd=clone.folder, env=os.environ | environment)
            assert clone.git("status", "--porcelain") == ""
            outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
            return code, outputs, files["GITHUB_STEP_SUMMARY"].read_text()

        return gate

    return make


def read(outputs):
    return json.loads(Path(outputs["result"]).read_text())


def test_a_slower_model_fails_and_the_summary_says_so(change):
    code, outputs, summary = change(0, 400)()
    assert (code, outputs["gate"], read(outputs)["entries"][1]["speed"]) == (1, "fail", "slower")
    assert summary.startswith(f"**Gate: fail.** {MODEL} is slower than git:")


@pytest.mark.parametrize("base", ["main", "origin/main", "0" * 40, ""])
def test_a_faster_model_passes(change, base):
    code, outputs, summary = change(400, 0)(BASE=base)
    assert (code, outputs["gate"]) == (0, "pass")
    assert summary.startswith("**Gate: pass.**")


def test_arguments_are_quoted_as_in_a_shell_but_never_run(change):
    arguments = "--runs 2 --require 'peak_memory<=1kB'\n--tag \"note=$(touch ran) *\""
    code, outputs, _ = change(0, 0)(ARGUMENTS=arguments)
    assert (code, read(outputs)["tags"]) == (1, {"note": "$(touch ran) *"})
    assert read(outputs)["entries"][1]["budgets"][0]["verdict"] == "missed"


def test_an_undecided_gate_is_tried_again_for_longer(change):
    gate = change(0, 0)
    # One set of processes never decides.
    code, outputs, _ = gate(ARGUMENTS="--processes 1", RETRY_TIME="")
    assert (code, outputs["gate"]) == (4, "undecided")
    brief = read(outputs)["entries"][0]["latency"]["runs"]
    code, outputs, _ = gate(ARGUMENTS="--processes 1", RETRY_TIME="2s")
    assert code == 4
    assert read(outputs)["entries"][0]["latency"]["runs"] > brief


def test_a_new_model_passes_but_a_wrong_path_does_not(change):
    gate = change(0, 0)
    code, outputs, summary = gate(MODEL="models/new.onnx@threads=1")
    assert (code, outputs["gate"], "only its budgets count" in summary) == (0, "new", True)
    assert gate(MODEL="models/new.onnx", ARGUMENTS="--runs 2 --require 'peak_memory<=1kB'")[0] == 1
    code, outputs, summary = gate(MODEL="models/absent.onnx")
    assert (code, outputs["gate"], "has no models/absent.onnx" in summary) == (2, "error", True)


def test_no_other_path_counts_as_new(change, tmp_path):
    gate = change(0, 400)
    assert gate(MODEL=str(tmp_path / "clone" / MODEL))[1]["gate"] == "fail"
    (tmp_path / "clone/.git/info/exclude").write_text("built.onnx\n")
    onnx_models.add_one(tmp_path / "clone/built.onnx")
    assert gate(MODEL="built.onnx")[1]["gate"] == "error"


def test_the_action_gives_its_scripts_all_that_they_read():
    given = set(re.findall(r"^ +([A-Z_]+): \$\{\{", (ROOT / "action.yml").read_text(), re.MULTILINE))
    scripts = "".join(script.read_text() for script in ROOT.glob("action/*.sh"))
    assert {name for name in re.findall(r"\$\{?([A-Z_]+)", scripts) if not re.match("GITHUB_|RUNNER_", name)} == given


def test_shellcheck_finds_nothing():
    if not shutil.which("shellcheck"):
        pytest.skip("shellcheck is not on the PATH: source .ci/setup.d/actionlint.sh")
    subprocess.run(["shellcheck", *ROOT.glob("action/*.sh")], check=True)
