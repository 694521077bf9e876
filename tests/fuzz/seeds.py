"""The fuzzing targets, and the files that each starts from."""

import json
import shutil
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from models import gguf_models, mnn_models, ncnn_models, onnx_models, openvino_ir, tflite_models
from support import BUILD, ROOT

MODELS = ROOT / "tests" / "models"
TVM = BUILD / "tvm"
GRID = np.arange(60).reshape(4, 5, 3)
ARRAYS = [
    GRID.astype("f4"),
    np.asfortranarray(GRID.astype(">i2")),
    np.array([["a", "é"], ["", "words"]]).T,
    np.array([b"bytes"]),
    np.array([True, False, True]),
    np.zeros((0, 3), "f2"),
    np.array(1 + 2j),
]


@dataclass
class Target:
    program: str
    file: str
    """The name under which the fuzzer's bytes are written."""
    seed: Callable[[Path], object]
    """Writes seeds into the folder that it is given."""
    beside: Callable[[Path], object] | None = None
    """Writes the model's other files."""
    model: str | None = None
    """The model's main file, if that is not `file`."""


def contents(*items):
    def write(folder):
        for index, item in enumerate(items):
            (folder / str(index)).write_bytes(item.encode() if isinstance(item, str) else item)

    return write


def copies(source, pattern):
    return lambda folder: [shutil.copy(path, folder) for path in source.glob(pattern)]


def npy(folder):
    for index, array in enumerate(ARRAYS):
        np.save(folder / f"{index}.npy", array)


def npz(folder):
    np.savez(folder / "plain.npz", x=ARRAYS[0], labels=[0, 1, 2, 3])
    np.savez_compressed(folder / "packed.npz", ARRAYS[1])
    np.savez_compressed(folder / "cases.npz", **{"a/x": ARRAYS[2], "b/x": ARRAYS[4]})


def onnx_tensors(folder):
    kinds = (TensorProto.FLOAT, TensorProto.INT4, TensorProto.FLOAT16, TensorProto.UINT64, TensorProto.DOUBLE)
    tensors = [helper.make_tensor("x", kind, [2, 3], range(6)) for kind in kinds]
    tensors += [numpy_helper.from_array(ARRAYS[0]), helper.make_tensor("x", TensorProto.STRING, [1], [b"a"])]
    tensors += [numpy_helper.from_list([ARRAYS[0], ARRAYS[0][:1]], "x")]
    contents(*(tensor.SerializeToString() for tensor in tensors))(folder)


def images(extension, *modes):
    picture = Image.fromarray(GRID.astype("u1"))
    exif = Image.Exif()
    exif[0x112] = 6
    return lambda folder: [picture.convert(mode).save(folder / f"{mode}.{extension}", exif=exif) for mode in modes]


def sounds(folder):
    for channels in (1, 3):
        with wave.open(str(folder / f"{channels}.wav"), "wb") as file:
            file.setparams((channels, 2, 8000, 0, "NONE", ""))
            file.writeframes(GRID.astype("<i2").tobytes())


def onnx(folder):
    onnx_models.tiny(folder / "tiny.onnx", weights_as_inputs=True)
    onnx_models.embedding(folder / "embedding.onnx")
    onnx_models.non_zero(folder / "non_zero.onnx")


def ort(folder):
    onnx(folder)
    for path in list(folder.glob("*.onnx")):
        onnx_models.to_ort(path, path.with_suffix(".ort"))
        path.unlink()


def tflite(extension):
    def write(folder):
        tflite_models.tiny().save(folder / f"tiny.{extension}")
        tflite_models.two_entries().save(folder / f"entries.{extension}")
        tflite_models.unary("ABS", "i1", scale=0.5).save(folder / f"quantised.{extension}")

    return write


def task(folder):
    inner = tflite_models.bundle({"sum.tflite": tflite_models.running_sum().pack()})
    contents(tflite_models.bundle({"tiny.tflite": tflite_models.tiny().pack(), "inner.task": inner}))(folder)


def gguf(folder):
    tensors = {"matrix": np.ones((2, 32), "f4"), "vector": np.ones(3, "f4")}
    keys = gguf_models.KEYS | {"tokenizer.ggml.tokens": ["a", "b"], "tokenizer.ggml.token_type": np.ones(2, "i4")}
    split = {"split.count": np.uint16(2), "split.no": np.uint16(0), "split.tensors.count": np.int32(2)}
    gguf_models.write(folder / "plain.gguf", keys, tensors)
    gguf_models.write(folder / "split.gguf", keys | split, tensors, gguf_models.Q8_0)


def tvm_part(file):
    rtvm = TVM / "graph" / "rtvm"
    return Target("model", file, copies(rtvm, file), copies(rtvm, "*"), "mod.so")


RECORD = {"x": {"shape": [2, 3], "dtype": "int8", "data": [1, 2, 3, 4, 5, 6]}, "y": ["a", "b"]}


def ncnn(folder):
    ncnn_models.tiny().save(folder / "tiny.param")
    ncnn_models.weighted_layers().save(folder / "layers.param")


TARGETS = {
    "npy": Target("data", "x.npy", npy),
    "npz": Target("data", "x.npz", npz),
    "pb": Target("data", "x.pb", onnx_tensors),
    "json": Target("data", "x.json", contents(json.dumps(GRID.tolist()), json.dumps(RECORD), "[true]", "1.5e3")),
    "table": Target("data", "x.csv", contents("1,2,3\n4,5,6\n", '\ufeff;"a";b\r\n0;1,5;nan\r\n', "# c\n1 2\t3\n4")),
    "labels": Target("data", "x.txt", contents('0,1,2\n"1,5",2,3\n', "id,label\n0,2\n1,1\n", "Wert\n0,5\n1\n")),
    "calibration": Target("data", "x.out", contents("x 2 2 3\n1 2 3 4 5 6.5 \ny 0\n7\n")),
    "raw": Target("data", "x.bin", contents(ARRAYS[0].tobytes(), b"abcdef")),
    "png": Target("data", "x.png", images("png", "RGB", "LA", "P", "I;16")),
    "jpeg": Target("data", "x.jpg", images("jpg", "RGB", "L", "CMYK")),
    "webp": Target("data", "x.webp", images("webp", "RGB", "RGBA")),
    "wav": Target("data", "x.wav", sounds),
    "bmp": Target("data", "x.bmp", images("bmp", "RGB", "RGBA", "P", "1")),
    "ppm": Target("data", "x.ppm", images("ppm", "RGB", "L")),
    "onnx": Target("model", "model.onnx", onnx),
    "ort": Target("model", "model.ort", ort),
    "tflite": Target("model", "model.tflite", tflite("tflite")),
    "task": Target("model", "model.task", task),
    "circle": Target("model", "model.circle", tflite("circle")),
    "openvino-ir": Target("model", "tiny.xml", openvino_ir.tiny_ir, openvino_ir.tiny_ir),
    "ms": Target("model", "model.ms", copies(MODELS, "**/*.ms")),
    "mindir": Target("model", "model.mindir", copies(MODELS, "**/*.mindir")),
    "ncnn": Target("model", "tiny.param", ncnn, ncnn),
    "mnn": Target("model", "model.mnn", lambda folder: mnn_models.tiny().save(folder / "tiny.mnn")),
    "mge": Target("model", "model.mge", copies(MODELS, "**/*.mge")),
    "pytorch": Target("model", "tiny.pt2", copies(MODELS / "pytorch", "*.pt*")),
    "pte": Target("model", "tiny_external.pte", copies(MODELS, "*.pte"), copies(MODELS, "*.ptd")),
    "ptd": Target(
        "model", "tiny_external.ptd", copies(MODELS, "*.ptd"), copies(MODELS, "tiny_external.*"), "tiny_external.pte"
    ),
    "gguf": Target("model", "model-00001-of-00002.gguf", gguf),
    "tvm-graph-json": tvm_part("mod.json"),
    "tvm-graph-params": tvm_part("mod.params"),
    "tvm-graph-library": tvm_part("mod.so"),
    "tvm-graph-factory": Target("model", "model.so", copies(TVM / "graph", "*factory.so")),
    "tvm-graph-tar": Target("model", "model.tar", copies(TVM / "graph", "*.tar")),
    "tvm-relax": Target("model", "model.so", copies(TVM / "relax", "*.so")),
}
