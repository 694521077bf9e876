"""What is read from PyTorch's files without PyTorch, on those that tests/models/make_pytorch.py writes."""

import shutil
import zipfile

import pytest

from adapters.pytorch.archives import MODELS, rewrite
from support import QUICK, notice_codes, refusal, result


@pytest.fixture
def no_runtime(tmp_path):
    return {"env": {"INFEROMETER_HOME": tmp_path}}


def described(tensors):
    return [(each["name"], each["dtype"], each["shape"]) for each in tensors]


@pytest.mark.parametrize("name", ["tiny", "tiny_old"])
def test_both_layouts_are_known_by_content_and_described(tmp_path, no_runtime, name):
    record = result("inspect", shutil.copy(MODELS / f"{name}.pt2", tmp_path / "model.bin"), **no_runtime)
    assert (record["format"], record["runtimes"], record["notices"]) == ("pt2", ["pytorch"], [])
    assert described(record["inputs"]) == [("input", "float32", [None, 16])]
    assert described(record["outputs"]) == [("output", "float32", [None, 4])]


def test_nested_tensors_are_flat_and_constants_are_left_out(no_runtime):
    record = result("inspect", MODELS / "nested.pt2", **no_runtime)
    assert described(record["inputs"]) == [
        ("x", "float32", [None, 2]),
        ("bounds_low", "float32", [None]),
        ("bounds_high", "float32", [1]),
        ("extra_ids", "int64", [None]),
    ]
    assert described(record["outputs"]) == [
        ("scaled", "float32", [None, 2]),
        ("rest.1.low", "float32", [None]),
        ("rest.1.high", "bfloat16", [1]),
        ("rest.2", "int64", []),
    ]


def test_the_bare_infinities_of_older_releases_are_read(tmp_path, no_runtime):
    def edit(text):
        return text.replace(b'{"graph_module"', b'{"limits": [-Infinity, NaN], "graph_module"')

    model = rewrite("tiny_old.pt2", tmp_path / "old.pt2", {"program.json": edit})
    assert result("inspect", model, **no_runtime)["inputs"][0]["name"] == "input"


def test_torchscript_is_known_by_content(tmp_path, no_runtime):
    record = result("inspect", shutil.copy(MODELS / "scripted.pt", tmp_path / "model.pt2"), **no_runtime)
    assert (record["format"], notice_codes(record)) == ("torchscript", {"runtime_missing"})


@pytest.mark.parametrize("extension", [".pth", ".pt2", ".onnx", ".bin", ""])
@pytest.mark.parametrize("name", ["checkpoint", "checkpoint_old"])
def test_a_checkpoint_is_refused_by_name(tmp_path, no_runtime, name, extension):
    model = shutil.copy(MODELS / f"{name}.pt", tmp_path / f"model{extension}")
    error = result("run", model, "--runtime", "pytorch", code=2, **no_runtime)["error"]
    assert error["kind"] == "file"
    assert all(words in error["message"] for words in ("pickled PyTorch checkpoint", "FILE.py:NAME", "torch.export"))


@pytest.mark.parametrize(
    ("name", "weights"), [("tiny.pt2", "weight_0"), ("tiny_old.pt2", "state_dict.pt"), ("tiny_traced.pt", "data/0")]
)
def test_a_cut_file_and_a_changed_weight_are_file_errors(tmp_path, name, weights):
    content, model = (MODELS / name).read_bytes(), tmp_path / name
    with zipfile.ZipFile(MODELS / name) as archive:
        middle = content.index(archive.read(next(each for each in archive.namelist() if each.endswith(weights)))) + 99
    for damaged in (content[:40], content[:-30], content[:middle] + b"bad" + content[middle + 3 :]):
        model.write_bytes(damaged)
        error = result("inspect", model, code=2)["error"]
        assert error["kind"] == "file"
        assert "cut short or damaged" in error["message"]


def test_a_missing_weight_is_named(tmp_path):
    model = rewrite("tiny.pt2", tmp_path / "tiny.pt2", {"weight_3": None})
    assert "it lacks data/weights/weight_3" in refusal("inspect", model)


@pytest.mark.parametrize("root", ["", "package/"])
def test_compiled_code_runs_only_under_its_own_name(tmp_path, root):
    with zipfile.ZipFile(tmp_path / "model.pt2", "w") as archive:
        archive.writestr(f"{root}data/aotinductor/model/model.so", b"\x7fELF")
    assert notice_codes(result("inspect", tmp_path / "model.pt2")) == {"code_not_loaded"}
    message = refusal("run", shutil.copy(tmp_path / "model.pt2", tmp_path / "model.onnx"), *QUICK)
    assert "holds native code" in message
    assert "--runtime pytorch" in message
