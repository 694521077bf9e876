"""Each format that shows its layers, on its real runtime, and those that are refused."""

import shutil
import struct

import numpy as np
import pytest

from layers.chains import compare_layers, dense_onnx, dense_values, spoilt
from models import gguf_models, mnn_models, network, tflite_models
from models.openvino_ir import tiny_ir
from models.tvm_models import copy_models
from support import ROOT, refusal, require_runtime

MODELS = ROOT / "tests/models"
X = network.example_input()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored(runtime, name):
    def copy(folder):
        require_runtime(runtime)
        return shutil.copy(MODELS / name, folder)

    return copy


def on(runtime, make):
    def subject(folder):
        require_runtime(runtime)
        return f"{make(folder)}@runtime={runtime}"

    return subject


def tflite(folder):
    return tflite_models.tiny().save(folder / "tiny.tflite")


def external(folder):
    return dense_onnx(folder / "tiny.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)


SUBJECTS = {
    "external weights": external,
    "external weights on openvino": on("openvino", external),
    "litert": tflite,
    "weights after the flatbuffer": lambda folder: tflite_models.tiny().save_with_weights_after(folder / "a.tflite"),
    "tflite": on("tflite", tflite),
    "tflite on openvino": on("openvino", tflite),
    "openvino-ir": on("openvino", lambda folder: tiny_ir(folder, batch=1)),
    "tvm folder": lambda folder: copy_models("graph", folder) / "rtvm",
    "tvm archive": lambda folder: copy_models("graph", folder) / "tvmc.tar",
    "tvm factory": lambda folder: copy_models("graph", folder) / "factory.so",
    "ms": stored("mindspore-lite", "mindspore_lite/tiny_fixed.ms"),
    "mindir": stored("mindspore-lite", "mindspore_lite/tiny.mindir"),
    "mge": stored("megengine", "megengine/tiny.mge"),
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_a_format_gives_numpys_layers_and_its_files_stay_as_they_are(tmp_path, name):
    folder, scratch = tmp_path / "subject", tmp_path / "scratch"
    folder.mkdir()
    scratch.mkdir()
    subject = SUBJECTS[name](folder)
    before = contents(folder)
    np.save(tmp_path / "x.npy", X)
    baseline = dense_onnx(tmp_path / "spoilt.onnx", spoilt(1))
    entry = compare_layers(baseline, subject, "--input", tmp_path / "x.npy", env={"TMPDIR": scratch})

    theirs, ours = dense_values(X, spoilt(1)), dense_values(X)
    assert {"relu0", "relu1", "y"} <= entry["named"].keys()
    for layer in entry["layers"]:
        error = np.abs(theirs[layer["name"]] - ours[layer["name"]]).max()
        assert layer["max_abs_error"] == pytest.approx(error, abs=1e-5), layer
    assert entry["first_divergent"] == next(each for each in entry["named"] if each.endswith("1"))
    assert contents(folder) == before
    assert list(scratch.iterdir()) == []


def test_two_tvm_graphs_are_paired_by_their_kernels_names(tmp_path):
    sound = copy_models("graph", tmp_path) / "rtvm"
    bad = shutil.copytree(sound, tmp_path / "bad")
    weights = (bad / "mod.params").read_bytes()
    old = struct.pack("f", network.LAYERS[1][1][0])
    assert weights.count(old) == 1
    (bad / "mod.params").write_bytes(weights.replace(old, struct.pack("f", 9)))
    entry = compare_layers(sound, bad)
    assert [(layer["matched_by"], layer["passed"]) for layer in entry["layers"]][:2] == [
        ("name", True),
        ("name", False),
    ]
    assert entry["first_divergent"] == entry["layers"][1]["name"]


def test_a_quantised_mindspore_model_is_compared_in_real_values(tmp_path):
    require_runtime("mindspore-lite")
    np.save(tmp_path / "x.npy", X)
    models = (MODELS / "mindspore_lite" / name for name in ("tiny_fixed.ms", "tiny_int8.ms"))
    entry = compare_layers(*models, "--input", tmp_path / "x.npy")
    assert len(entry["layers"]) >= 3
    assert all(0 < layer["relative_error"] < 0.1 for layer in entry["layers"])


@pytest.mark.slow
def test_a_pytorch_module_shows_the_results_of_its_submodules(tmp_path):
    require_runtime("pytorch")
    np.save(tmp_path / "x.npy", X)
    module = f"{ROOT}/tests/adapters/pytorch/modules.py:model"
    entry = compare_layers(module, dense_onnx(tmp_path / "bad.onnx", spoilt(1)), "--input", tmp_path / "x.npy")
    assert (entry["first_divergent"], entry["named"]["3"]["operator"]) == ("3", "Linear")
    assert entry["named"]["3"]["counterpart"] == "sum1"
    error = np.abs(dense_values(X, spoilt(1))["sum1"] - dense_values(X)["sum1"]).max()
    assert entry["named"]["3"]["max_abs_error"] == pytest.approx(error, abs=1e-5)


def test_a_runtime_without_a_way_in_is_refused_by_name(tmp_path):
    require_runtime("mnn")
    subject = mnn_models.tiny().save(tmp_path / "tiny.mnn")
    message = refusal("compare", dense_onnx(tmp_path / "a.onnx"), subject, "--layers")
    assert "cannot see inside tiny.mnn, which is mnn on mnn" in message


def test_a_plain_function_is_refused(tmp_path):
    message = refusal("compare", dense_onnx(tmp_path / "a.onnx"), f"{MODELS}/network.py:evaluate", "--layers")
    assert "network.py:evaluate, which is python on python" in message


def test_a_generation_is_refused(tmp_path):
    require_runtime("llama-cpp")
    model = gguf_models.tiny(tmp_path / "tiny.gguf")
    assert "through a generation" in refusal("compare", model, model, "--layers", "--prompt-tokens", 4)
