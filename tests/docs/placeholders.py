"""The files that the docs' commands name. Models with no state are all the tiny network, so they agree."""

import functools
import re
import shutil
import tarfile

import numpy as np
import onnx
from PIL import Image

from install.older import OLDER, older_folder
from models import gguf_models, language_graphs, mnn_models, ncnn_models, network, onnx_models, tflite_models
from models.openvino_ir import running_sum_ir, tiny_ir
from models.tvm_models import copy_models
from support import QUICK, ROOT, cli, require_runtime, runtimes
from team.repository import Repository

X, IMAGES = network.example_input(), network.example_input(4)
PIXELS = np.arange(64, dtype=np.uint8).reshape(4, 16) * 4


def _onnx(path):
    onnx_models.tiny(path, batch=1)


def _encoder(path):
    x, y = (onnx_models.tensor(name, "f4", ["batch_size", "sequence_length"]) for name in "xy")
    onnx_models.build(path, [onnx_models.node("Tanh", ["x"], ["y"])], [x], [y])


def _history(path):
    path.mkdir()
    _onnx(path.parent / "earlier.onnx")
    for commit in ("1a2b", "3c4d"):
        cli(
            "run",
            "earlier.onnx",
            *QUICK,
            "--tag",
            f"commit={commit}",
            "--json",
            path / f"{commit}.json",
            cwd=path.parent,
        )


def _committed(path):
    """The model on origin/main is far slower, since a gate may fail equal models by chance."""
    path.parent.mkdir()
    onnx_models.tiny(path, batch=1, detours=200)
    repository = Repository(path.parent.parent)
    repository.git("init", "--quiet")
    repository.commit()
    _onnx(path)


def _onnx_with_test_data(path):
    _onnx(path)
    (path.parent / "test_data_set_0").mkdir()
    for name, array in (("input_0", X), ("output_0", network.evaluate(X))):
        onnx.save_tensor(onnx.numpy_helper.from_array(array), path.parent / f"test_data_set_0/{name}.pb")


def _tflite(path):
    tflite_models.tiny().save(path)


def _onnx_with_state(path):
    inputs = [onnx_models.tensor(name, "f4", [1, 4]) for name in ("input", "state")]
    outputs = [onnx_models.tensor("stateN", "f4", [1, 4])]
    onnx_models.build(path, [onnx_models.node("Add", ["input", "state"], ["stateN"])], inputs, outputs)


def _ir(path, keeps_state=False):
    require_runtime("openvino")
    model = running_sum_ir(path.parent) if keeps_state else tiny_ir(path.parent, batch=1)
    model.with_suffix(".bin").rename(path.with_suffix(".bin"))
    model.rename(path)


def _stored(runtime, name):
    def copy(path):
        require_runtime(runtime)
        shutil.copy(ROOT / "tests/models" / name, path)

    return copy


def _tvm(name, generation="graph"):
    def copy(path):
        (copy_models(generation, path.parent) / name).rename(path)

    return copy


def _tvm_archive(path):
    with tarfile.open(path, "w") as archive:
        for file in (copy_models("graph", path.parent) / "opencl_rtvm").iterdir():
            archive.add(file, file.name)


def _images(path):
    path.mkdir()
    for index, image in enumerate(IMAGES):
        np.save(path / f"{index}.npy", image)


def _image_classifier(path):
    """It names the brightest channel."""
    nodes = [onnx_models.node("ReduceMean", ["x"], ["y"], axes=[2, 3], keepdims=0)]
    x, y = onnx_models.tensor("x", "f4", [1, 3, 224, 224]), onnx_models.tensor("y", "f4", [1, 3])
    onnx_models.build(path, nodes, [x], [y])


def _class_folders(path):
    for index, colour in enumerate(("red", "green", "blue")):
        (path / str(index)).mkdir(parents=True)
        Image.new("RGB", (40, 30), colour).save(path / f"{index}/{colour}.jpg")


def _result(path):
    _onnx(path.with_suffix(".onnx"))
    cli("run", path.with_suffix(".onnx"), *QUICK, "--json", path)


def _suite(path):
    shutil.copy(ROOT / "examples/suite.toml", path)
    shutil.copytree(ROOT / "examples/models", path.parent / "models")


def _results(path):
    suite = path.with_suffix(".toml")
    suite.write_text(f'[[job]]\nmodel = "{ROOT}/examples/models/convnet.onnx"\nruns = 2\n')
    cli("suite", suite, "--out", path)


def _calibration(path):
    """MindSpore Lite's format for expected outputs."""
    y = network.evaluate(X)
    path.write_text(f"y 2 {' '.join(map(str, y.shape))}\n{' '.join(map(str, y.ravel()))}\n")


def _array(array):
    return functools.partial(np.save, arr=array)


def _app(path):
    """It computes what the tiny network does."""
    shutil.copy(ROOT / "tests/models/network.py", path.parent)
    path.write_text("from network import evaluate as model\n")


def _gguf(path):
    require_runtime("llama-cpp")
    gguf_models.tiny(path)


def _built(runtime, build):
    def save(path):
        require_runtime(runtime)
        build().save(path)

    return save


def _ncnn_of_any_size():
    return ncnn_models.Net().input("x", "").layer("ReLU", "x", "y")


def _driver(path):
    path.write_text(re.search(r"```python\n(.*?)```", (ROOT / "docs/python-drivers.md").read_text(), re.DOTALL)[1])


MAKERS = {
    r"app\.py": _app,
    r"(model|smol-\w+)\.gguf": _gguf,
    r"smol-onnx/": language_graphs.onnx_export,
    r"smol-openvino/": language_graphs.stateful_export,
    r"whisper-onnx/": functools.partial(language_graphs.encoder_decoder_export, takes_text=False),
    r"features\.npy": _array(language_graphs.FEATURES),
    r"story\.txt": lambda path: path.write_text("Once upon a time"),
    r"ort_driver\.py": _driver,
    r"(bert|minilm)\.onnx": _encoder,
    # A gate may fail equal models by chance, so the old one is far slower.
    r"old\.onnx": functools.partial(onnx_models.tiny, batch=1, detours=200),
    r"resnet18\.onnx": _image_classifier,
    r"photos": _class_folders,
    r"vad\.onnx": _onnx_with_state,
    r"wakeword\.tflite": lambda path: tflite_models.running_sum().save(path),
    r"decoder\.xml": functools.partial(_ir, keeps_state=True),
    r"(chunks|frames)\.npy": _array(np.ones((3, 1, 4), "f4")),
    r"\w+\.onnx": _onnx,
    r"\w+\.tflite": _tflite,
    r"model\.xml": _ir,
    r"model\.pte": _stored("executorch", "tiny_xnnpack.pte"),
    r"model\.pt2": _stored("pytorch", "pytorch/tiny.pt2"),
    r"face\.param": _built("ncnn", ncnn_models.tiny),
    r"face\.mnn": _built("mnn", mnn_models.tiny),
    r"model\.mge": _stored("megengine", "megengine/tiny.mge"),
    r"model\.ms": _stored("mindspore-lite", "mindspore_lite/tiny_fixed.ms"),
    r"model\.tar": _tvm_archive,
    r"model\.so": _tvm("tiny.so", "relax"),
    r"resnet": _tvm("rtvm"),
    r"deploy\.so": _tvm("deploy/deploy_lib.so"),
    r"other\.params": _tvm("deploy/deploy_param.params"),
    r"other\.json": _tvm("deploy/deploy_graph.json"),
    r"(x|image)\.npy": _array(X),
    r"y\.npy": _array(network.evaluate(X)),
    r"images\.npy": _array(PIXELS),
    r"labels\.npy": _array(network.evaluate(PIXELS / 255).argmax(1)),
    r"images/": _images,
    r"sentences\.npz": lambda path: np.savez(path, x=IMAGES),
    r"in\.npz": lambda path: np.savez(path, x=X),
    r"out\.npz": lambda path: np.savez(path, y=network.evaluate(X)),
    r"model\.bin": X.tofile,
    r"model\.out": _calibration,
    r"photo\.jpg": lambda path: Image.fromarray(PIXELS[:1]).save(path),
    r"(result|monday|tuesday)\.json": _result,
    r"results/": _results,
    r"history/.*": lambda path: _history(path if path.name == "history" else path.parent),
    r"models/face\.onnx": _committed,
    r"\w+\.toml": _suite,
}


def make_files(command, folder):
    """Makes each file that the command names, and skips the test if the command needs a runtime that is missing."""
    words = set(re.findall(r"[\w./-]+", command))
    for name in words & runtimes().keys():
        require_runtime(name)
    if " examples/" in command:
        shutil.copytree(ROOT / "examples", folder / "examples")
    if OLDER in command:
        older_folder()
    makers = {"model.onnx": _onnx_with_test_data} if command.endswith("check model.onnx") else {}
    if "opencl" in words:
        makers["resnet"] = _tvm("opencl_rtvm")
    if "--shape" in words:
        makers["face.param"] = _built("ncnn", _ncnn_of_any_size)
    for word in sorted(words):
        maker = next((maker for pattern, maker in MAKERS.items() if re.fullmatch(pattern, word)), None)
        if maker:
            makers.get(word, maker)(folder / word)
