"""Models that are named as git:REF:PATH."""

import json
import shutil

import numpy as np
import pytest

import inferometer
from models import network, onnx_models
from models.openvino_ir import tiny_ir
from support import PROGRAM, QUICK, ROOT, cli, infer, refusal, require_runtime, result

X = np.arange(256, dtype="f4").reshape(1, 256)


def factor_of(model, tmp_path, *options, **surroundings):
    outputs, _ = infer(tmp_path, model, {"x": X}, *options, **surroundings)
    (factor,) = set((outputs["y"][0, 1:] / X[0, 1:]).tolist())
    return factor


def test_a_model_comes_with_the_weights_of_its_commit(repository, tmp_path):
    repository.scaler("models/face.onnx", 2)
    first = repository.commit()
    repository.scaler("models/face.onnx", 3)
    repository.commit()
    repository.scaler("models/face.onnx", 4)
    state = repository.git("status", "--porcelain"), (repository.folder / ".git/index").read_bytes()

    names = [
        "git:HEAD~1:models/face.onnx",
        "git:origin/main:models/face.onnx",
        "git:main@{0}:./models/face.onnx@threads=1",
    ]
    assert [factor_of(name, tmp_path) for name in [*names, "models/face.onnx"]] == [2, 3, 3, 4]
    subject = result("run", names[0], *QUICK)["subject"]
    assert (subject["label"], subject["model"]["commit"]) == (names[0], first)
    assert [file["path"] for file in subject["model"]["files"]] == [names[0], f"{names[0]}.data"]
    assert (repository.folder / ".git/index").read_bytes() == state[1]
    assert repository.git("status", "--porcelain") == state[0]
    assert list((tmp_path / "temporary").iterdir()) == []


def test_the_gate_with_a_budget_of_memory(repository):
    repository.scaler("models/face.onnx", 2)
    repository.commit()
    command = ("compare", "git:origin/main:models/face.onnx", "models/face.onnx", "--gate")
    command += ("--require", "peak_memory<=1.1x", "--margin", "90%", "--time", "200ms")
    same = result(*command, code=None)
    assert [check["verdict"] for check in same["entries"][1]["budgets"]] == ["met"]
    assert (same["entries"][1]["agreement"]["verdict"], same["gate"] != "fail") == ("agree", True)
    repository.scaler("models/face.onnx", 3)
    assert result(*command, code=1)["entries"][1]["agreement"]["verdict"] == "differ"


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_large_model_meets_that_budget_whatever_its_name(repository):
    """The allocator keeps up to half as much again, by the length of the path, which is another for the copy."""
    values = ["x", *(f"product{i}" for i in range(11)), "y"]
    nodes = [onnx_models.node("MatMul", [values[i], f"w{i}"], [values[i + 1]]) for i in range(12)]
    weights = {f"w{i}": np.eye(2048, k=i, dtype="f4") for i in range(12)}
    x, y = (onnx_models.tensor(name, "f4", [1, 2048]) for name in "xy")
    onnx_models.build(repository.folder / "m.onnx", nodes, [x], [y], weights)
    repository.commit()
    names = [f"{'m' * length}.onnx" for length in (1, 45, 72)]
    for name in names[1:]:
        (repository.folder / name).hardlink_to("m.onnx")
    record = result("compare", "git:HEAD:m.onnx", *names, *QUICK, "--require", "peak_memory<=1.1x")
    assert [entry["budgets"][0]["value"] for entry in record["entries"][1:]] == pytest.approx([1, 1, 1], abs=0.01)


@pytest.mark.parametrize("weights", ["face.onnx.data", "other.data", "weights/all.data"])
def test_through_git_lfs(repository, tmp_path, weights):
    repository.use_lfs("*.data")
    repository.scaler("face.onnx", 2, weights)
    repository.commit()
    assert repository.git("show", f"HEAD:{weights}").startswith("version https://git-lfs")
    repository.scaler("face.onnx", 3, weights)
    repository.commit()
    # The clone has only pointers, as on a CI service that leaves Git LFS out.
    clone = repository.clone(tmp_path / "clone")
    assert factor_of("git:HEAD~1:face.onnx", tmp_path, cwd=clone.folder, env={"GIT_LFS_SKIP_SMUDGE": 1}) == 2
    assert clone.git("status", "--porcelain") == ""
    assert not (clone.folder / ".git/hooks/pre-push").exists()

    shutil.rmtree(repository.folder / ".git/lfs")
    assert f"{weights} is kept in Git LFS" in refusal("run", "git:HEAD:face.onnx", cwd=clone.folder)


def test_other_models_in_the_folder_are_left_in_git_lfs(repository, tmp_path):
    repository.use_lfs("other*")
    repository.scaler("face.onnx", 2)
    repository.scaler("other.onnx", 3)
    repository.commit()
    shutil.rmtree(repository.folder / ".git/lfs")
    assert factor_of("git:HEAD:face.onnx", tmp_path) == 2


def test_paths_start_at_the_top_or_here(repository, tmp_path):
    repository.scaler("a/face.onnx", 2)
    repository.scaler("a/both.onnx", 3)
    repository.scaler("both.onnx", 4)
    (repository.folder / "a/link.onnx").symlink_to("face.onnx")
    (repository.folder / "b").symlink_to("a")
    repository.commit()
    paths = ["a/face.onnx", "face.onnx", "link.onnx", "b/face.onnx", "./both.onnx", "../both.onnx"]
    here = repository.folder / "a"
    assert [factor_of(f"git:HEAD:{path}", tmp_path, cwd=here) for path in paths] == [2, 2, 2, 2, 3, 4]
    assert "./both.onnx or ../both.onnx" in refusal("run", "git:HEAD:both.onnx", cwd=here)


def test_parts_that_go_by_name(repository, tmp_path):
    require_runtime("openvino")
    model = tiny_ir(repository.folder, batch=1)
    repository.commit()
    model.with_suffix(".bin").unlink()
    x = network.example_input()
    outputs, _ = infer(tmp_path, f"git:HEAD:{model.name}", {"x": x})
    np.testing.assert_allclose(outputs["y"], network.evaluate(x), atol=1e-5)


def test_python_comes_with_its_own_imports(repository, tmp_path):
    (repository.folder / "app.py").write_text("from factor import F\ndef model(x):\n    return {'y': x * F}\n")
    (repository.folder / "factor.py").write_text("F = 2\n")
    repository.commit()
    (repository.folder / "factor.py").write_text("F = 3\n")
    assert factor_of("git:HEAD:app.py:model", tmp_path) == 2


@pytest.mark.parametrize(
    ("start", "is_refused"),
    [
        ("F = int(open('common/factor.py').read()[-2])", False),
        ("from common.factor import F", False),
        ("F = int(open('{top}/common/factor.py').read()[-2])", True),
        ("import sys; sys.path.insert(0, '{top}'); from common.factor import F", True),
    ],
)
def test_python_never_gets_a_changed_file_from_the_work_tree(repository, tmp_path, start, is_refused):
    top = repository.folder
    for folder in ("net", "common"):
        (top / folder).mkdir()
    (top / "net/app.py").write_text(start.format(top=top) + "\ndef model(x):\n    return {'y': x * F}\n")
    (top / "common/factor.py").write_text("F = 2\n")
    repository.commit()
    assert factor_of("git:HEAD:net/app.py:model", tmp_path, env={"PYTHONPATH": top}) == 2
    (top / "common/factor.py").write_text("F = 33\n")
    if is_refused:
        assert "factor.py from the work tree" in refusal("run", "git:HEAD:net/app.py:model", "--shape", "1x256")
    else:
        assert factor_of("git:HEAD:net/app.py:model", tmp_path, env={"PYTHONPATH": top}) == 2


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("git:main", "expected git:REF:PATH"),
        ("git::face.onnx", "expected git:REF:PATH"),
        ("git:absent:face.onnx", "has no commit 'absent'"),
        ("git:--output=x:face.onnx", "has no commit '--output=x'"),
        ("git:main:absent.onnx", "main has no absent.onnx"),
        ("git:main:../face.onnx", "main has no ../face.onnx"),
        ("git:main:face.onnx.data", "git:main:face.onnx.data: "),
    ],
)
def test_slips(repository, tmp_path, name, words):
    repository.scaler("face.onnx", 2)
    repository.commit()
    message = refusal("run", name)
    assert words in message
    assert str(tmp_path / "temporary") not in message


def test_data_is_not_taken_from_git():
    assert "only a model and its parts" in refusal("run", "face.onnx", "--cases", "git:HEAD:x.npy")


def test_outside_a_repository(tmp_path):
    assert "not a git repository" in refusal(
        "run", "git:HEAD:face.onnx", env={"GIT_CEILING_DIRECTORIES": tmp_path.parent, "LC_ALL": "C"}
    )


def test_a_file_of_that_name_is_a_file(tmp_path):
    onnx_models.add_one(tmp_path / "git:a:b.onnx")
    assert result("run", "git:a:b.onnx", *QUICK)["subject"]["model"]["commit"] is None


def test_on_another_machine_and_in_python(repository, tmp_path):
    repository.scaler("face.onnx", 2)
    commit = repository.commit()
    repository.scaler("face.onnx", 3)
    via = f"env INFEROMETER_HOME={tmp_path}/board PATH={PROGRAM.parent}"
    assert factor_of("git:HEAD:face.onnx", tmp_path, "--via", via) == 2
    subject = inferometer.run("git:HEAD:face.onnx", runs=1, via=via).subject
    assert (subject.label, subject.model.commit) == ("git:HEAD:face.onnx", commit)
    assert subject.model.files[1].path == "git:HEAD:face.onnx.data"


def test_a_suite_runs_a_job_again_only_when_the_model_has_changed(repository, tmp_path):
    repository.scaler("face.onnx", 2)
    (repository.folder / "jobs.toml").write_text('[[job]]\nname = "main"\nmodel = "git:main:face.onnx"\nruns = 1\n')
    repository.commit()

    def is_reused():
        return result("suite", "jobs.toml", "--out", tmp_path / "out")["jobs"][0]["reused"]

    assert [is_reused(), is_reused()] == [False, True]
    repository.scaler("face.onnx", 3)
    assert is_reused()
    commit = repository.commit()
    assert not is_reused()
    assert json.loads((tmp_path / "out/main.json").read_text())["subject"]["model"]["commit"] == commit


def test_commits_that_are_compared_at_once_are_exported_apart(repository, tmp_path):
    for factor in (1, 2, 3):
        repository.scaler("face.onnx", factor)
        repository.commit()
    cli("compare", *(f"git:HEAD~{back}:face.onnx" for back in (2, 1, 0)), *QUICK, "--json", tmp_path / "r.json")
    assert len(cli("report", tmp_path / "r.json", "--export", "bencher").json) == 3


def test_tune_prints_a_command_that_still_works(repository):
    shutil.copy(ROOT / "examples/models/convnet.onnx", repository.folder)
    repository.commit()
    options = ("--runtime", "onnxruntime", "--threads", 1, "--option", "optimization=all", "--option", "spinning=on")
    assert (
        "inferometer run git:HEAD:convnet.onnx "
        in cli("tune", "git:HEAD:convnet.onnx", *options, "--time", "100ms").stdout
    )
