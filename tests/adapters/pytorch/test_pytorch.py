"""The pytorch runtime. Each process imports torch, which takes seconds, so most tests are marked slow."""

import os
import pickle
import subprocess

import numpy as np
import pytest

from adapters.pytorch.archives import MODELS, rewrite
from conformance.driver import Driver, SessionError
from models import network, onnx_models
from support import QUICK, ROOT, infer, refusal, require_runtime, result, runtimes

X = network.example_input()
COMPILE = """
import sys, torch
from make_pytorch import RunningSum
from torch_network import tiny_network

class Two(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.net = tiny_network()

    def forward(self, x, *, image):
        return {"y": self.net(x), "twice": image * 2}

def build(name, program, **configs):
    path = f"{sys.argv[1]}/{name}.pt2"
    torch._inductor.aoti_compile_and_package(program, package_path=path, inductor_configs=configs)

image = torch.ones(1, 2, 3, 4, dtype=torch.int64).to(memory_format=torch.channels_last)
sizes = ({0: torch.export.Dim("batch", min=2, max=8)}, None)
two = torch.export.export(Two(), (torch.ones(2, 16),), {"image": image}, dynamic_shapes=sizes)
build("two", two, **{"cpp.threads": 2, "cpp.min_chunk_size": 1})
build("sum", torch.export.export(RunningSum(), (torch.ones(1, 4),)), **{"cpp.dynamic_threads": True})
"""


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("pytorch")


class MakesFolder:
    """A pickle of it shows whether it was loaded."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_nested_and_keyword_inputs_need_none_of_the_authors_classes(tmp_path):
    x, low, ids = np.arange(10, dtype="f4").reshape(5, 2), np.linspace(0, 1, 10, dtype="f4"), np.arange(10)
    inputs = {"x": x, "bounds_low": low, "bounds_high": np.array([1.5], "f4"), "extra_ids": ids}
    outputs, record = infer(tmp_path, MODELS / "nested.pt2", inputs)
    expected = {"scaled": 3 * x + [1, 2], "rest.1.low": low - ids, "rest.1.high": [1.5], "rest.2": 5}
    assert list(outputs) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(outputs[name], values, rtol=1e-6)
    assert record["subject"]["state"] is None


def test_example_inputs_are_never_unpickled(tmp_path):
    edits = {"example_inputs.pt": lambda _: pickle.dumps(MakesFolder(tmp_path / "ran"), 2)}
    outputs, _ = infer(tmp_path, rewrite("tiny_old.pt2", tmp_path / "old.pt2", edits), {"input": X})
    np.testing.assert_allclose(outputs["output"], network.evaluate(X), atol=1e-5)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_weights_that_are_a_pickle_of_more_than_tensors_are_refused(tmp_path):
    edits = {
        "weight_0": lambda _: pickle.dumps(MakesFolder(tmp_path / "ran"), 2),
        "weights_config.json": lambda text: text.replace(b'"use_pickle": false', b'"use_pickle": true', 1),
    }
    assert "is never loaded" in refusal("run", rewrite("tiny.pt2", tmp_path / "tiny.pt2", edits), *QUICK)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"model.json": lambda text: text.replace(b'"Symbol(', b'"print(1) or Symbol(')}, "is code, and not a formula"),
        ({"weight_0": lambda _: b""}, "cannot load it"),
        ({"model.json": lambda text: text.replace(b"aten.relu", b"acme.relu")}, "acme.relu"),
    ],
)
def test_a_program_that_cannot_be_loaded_is_a_file_error(tmp_path, edits, expected):
    error = result("run", rewrite("tiny.pt2", tmp_path / "tiny.pt2", edits), *QUICK, code=2)["error"]
    assert error["kind"] == "file"
    assert expected in error["message"]


@pytest.mark.slow
def test_open_sizes_start_as_those_of_the_export_and_stay_in_its_range():
    shapes = [each["shape"] for each in result("run", MODELS / "nested.pt2", *QUICK)["inputs"]]
    assert shapes == [[4, 2], [8], [1], [8]]
    for shapes, expected in (("x=7x2", "<= 6"), ("x=2x2", ">= 3"), ("x=3x2 bounds_low=8 extra_ids=8", "bounds_low")):
        options = (f"--shape={each}" for each in shapes.split())
        error = result("run", MODELS / "nested.pt2", *QUICK, *options, code=2)["error"]
        assert error["kind"] == "usage"
        assert expected in error["message"]


@pytest.mark.slow
def test_a_shape_that_would_take_another_branch_is_refused():
    with Driver() as driver:
        session = driver.open(MODELS / "branching.pt2")
        np.testing.assert_array_equal(session.infer(np.zeros((1, 9), "f4")), np.ones((1, 9)))
        with pytest.raises(SessionError, match=r"^usage: .*xs_0 \[1, 7\].*% 3"):
            session.infer(np.zeros((1, 7), "f4"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), [("training.pt2", ()), ("training_traced.pt", ("--shape", "2x16"))])
def test_a_graph_in_training_mode_is_refused(name, options):
    assert "in training mode" in refusal("run", MODELS / name, *QUICK, *options)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sum_functional.pt2", "scripted.pt"])
def test_state_is_reset_or_kept(tmp_path, name):
    rows = np.arange(1, 13, dtype="f4").reshape(3, 1, 4)
    with_last = rows + np.concatenate([0 * rows[:1], rows[:-1]])
    answers = (
        {"reset": rows, "keep": with_last} if "scripted" in name else {"reset": 2 * rows, "keep": 2 * rows.cumsum(0)}
    )
    np.save(tmp_path / "x.npy", rows)
    for state, expected in answers.items():
        np.save(tmp_path / "y.npy", expected)
        data = ("--cases", tmp_path / "x.npy", "--expect", tmp_path / "y.npy", "--shape", "1x4")
        assert result("run", MODELS / name, *QUICK, *data, "--state", state)["subject"]["state"] == state


def test_torchscript_takes_its_inputs_from_the_other_subject(tmp_path):
    record = result("compare", onnx_models.tiny(tmp_path / "tiny.onnx"), MODELS / "tiny_traced.pt", "--runs", "2")
    assert record["entries"][1]["agreement"]["verdict"] == "agree"


@pytest.mark.slow
def test_a_scripted_method_runs_in_evaluation_mode(tmp_path):
    outputs, _ = infer(tmp_path, MODELS / "scripted.pt", {"x": X, "times": np.array(2)}, "--entry", "repeat")
    np.testing.assert_array_equal(outputs["output"], np.tile(X, 2))
    assert "Its entries are: forward, repeat" in refusal("run", MODELS / "scripted.pt", "--entry", "absent")
    assert "--shape x=" in refusal("run", MODELS / "scripted.pt")


@pytest.mark.slow
def test_cuda_is_refused_by_a_build_without_it():
    if "cuda" in runtimes()["pytorch"]["devices"]:
        pytest.skip("this build has CUDA")
    assert "cuda" in refusal("run", MODELS / "tiny.pt2", "--device", "cuda")


@pytest.mark.slow
def test_compiled_packages(tmp_path):
    environment = {**os.environ, "PYTHONPATH": ROOT / "tests/models", "TORCHINDUCTOR_CACHE_DIR": tmp_path / "cache"}
    subprocess.run([runtimes()["pytorch"]["library"], "-B", "-c", COMPILE, tmp_path], env=environment, check=True)
    two, x, image = tmp_path / "two.pt2", network.example_input(3), np.arange(24).reshape(1, 2, 3, 4)
    (scratch := tmp_path / "scratch").mkdir()
    outputs, record = infer(tmp_path, two, {"0": x, "image": image}, "--threads", "2", env={"TMPDIR": scratch})
    assert not list(scratch.rglob("*.so"))
    np.testing.assert_allclose(outputs["y"], network.evaluate(x), atol=1e-5)
    np.testing.assert_array_equal(outputs["twice"], 2 * image)
    assert record["subject"]["state"] is None
    assert "a size of 2 to 8; found 9" in refusal("run", two, "--threads", "2", "--shape", "0=9x16")
    assert "compiled for 2 threads, not 1" in refusal("run", two)
    assert "cannot reset it" in refusal("run", tmp_path / "sum.pt2", *QUICK)
