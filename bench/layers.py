"""Whether `compare --layers` names the layer that was spoilt, and what it costs.

It downloads MiniLM. The other networks are files: UltraFace's slim detector, simplified, as ONNX and as TFLite, and
MLPerf Tiny's ResNet in float and in int8. It needs the runtime openvino.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from downloads import from_hub
from harness import PROGRAM, inferometer, time_and_peak
from layer_faults import coarsen_onnx, read_tflite, spoil_onnx, spoil_tflite, weighted_operators
from turns import print_ratio

UNTIMED = ("--runs", 1, "--warmup", 0)
FAULTS_EACH = 20


def compare(baseline: object, subject: object, *options: object) -> dict[str, Any]:
    entry: dict[str, Any] = inferometer("compare", baseline, subject, "--layers", *UNTIMED, *options)[0]["entries"][1]
    return entry


def spoilt_layers(networks: dict[str, Path], folder: Path) -> None:
    for name, path in networks.items():
        found = {"": 0, "@runtime=openvino": 0}
        spoil = spoil_onnx if path.suffix == ".onnx" else spoil_tflite
        for layer, spoilt in spoil(path, folder / f"spoilt{path.suffix}", FAULTS_EACH):
            for runtime in found:
                named = compare(path, f"{spoilt}{runtime}")["first_divergent"]
                found[runtime] += named == layer
                if named != layer:
                    print(f"    missed{runtime}: {layer[:70]}; named {named and named[:70]}")
        unspoilt = compare(path, f"{path}@runtime=openvino")["first_divergent"]
        same, other = found.values()
        print(f"  {name}: named {same} of {FAULTS_EACH}, and {other} on OpenVINO. Unspoilt: {unspoilt}", flush=True)


def between_formats(as_onnx: Path, as_tflite: Path, folder: Path) -> None:
    model = read_tflite(as_tflite)
    convolutions = {model.subgraphs[0].tensors[each.outputs[0]].name.decode() for each in weighted_operators(model)}
    partners = {layer["counterpart"]: layer["name"] for layer in compare(as_onnx, as_tflite)["layers"]}
    print(f"  paired {len(convolutions & set(partners))} of {len(convolutions)} convolutions")
    # The two files' own weights differ by up to 3e-4, which the default tolerance sees.
    for options in ((), ("--atol", 1e-2)):
        first = jump = 0
        for layer, spoilt in spoil_tflite(as_tflite, folder / "spoilt.tflite", FAULTS_EACH):
            entry = compare(as_onnx, spoilt, *options)
            first += entry["first_divergent"] == partners[layer]
            jump += entry["largest_jump"] == partners[layer]
        print(f"  of {FAULTS_EACH} spoilt, first_divergent is {first} and largest_jump {jump}", *options, flush=True)


def largest_jumps(resnet_f32: Path, resnet_int8: Path, minilm: Path, quantised: Path, folder: Path) -> None:
    """Every layer of an int8 model differs from the float one's, so the spoilt one must stand out among them."""
    ids = np.random.default_rng(0).integers(1000, 30000, (1, 32))
    np.savez(folder / "short.npz", input_ids=ids, attention_mask=np.ones_like(ids), token_type_ids=np.zeros_like(ids))
    trials = {
        "ResNet": (resnet_f32, spoil_tflite(resnet_int8, folder / "spoilt.tflite", FAULTS_EACH), ()),
        "MiniLM": (minilm, coarsen_onnx(quantised, folder / "spoilt.onnx"), ("--input", folder / "short.npz")),
    }
    for name, (baseline, faults, options) in trials.items():
        found = []
        for layer, spoilt in faults:
            entry = compare(baseline, spoilt, *options)
            named = next(each for each in entry["layers"] if each["name"] == entry["largest_jump"])
            found.append(layer in (named["name"], named["counterpart"]))
        print(f"  {name}, float against spoilt int8: largest_jump is {sum(found)} of {len(found)}", flush=True)


def inner_tensors(path: Path, names: list[str], feed: dict[str, Any]) -> list[Any]:
    model = onnx.load(path)
    listed = {each.name for each in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in listed)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(names, feed))


def cosines(minilm: Path, quantised: Path, folder: Path) -> None:
    ids = np.random.default_rng(0).integers(1000, 30000, (1, 128))
    feed: dict[str, Any] = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    np.savez(folder / "tokens.npz", **feed)
    layers = compare(minilm, quantised, "--input", folder / "tokens.npz")["layers"]
    names = [layer["name"] for layer in layers]
    errors = []
    for layer, *pair in zip(layers, *(inner_tensors(path, names, feed) for path in (minilm, quantised)), strict=True):
        one, other = (each.astype("f8").ravel() for each in pair)
        if one.any():
            errors.append(abs(layer["cosine"] - one @ other / np.linalg.norm(one) / np.linalg.norm(other)))
    print(f"  {len(errors)} cosines are within {max(errors):.2g} of the Python API's")


def chain(path: Path, blocks: int, rows: int) -> Path:
    """Each block has a product with 1 MB of weights, and a Tanh."""
    nodes, weights, value = [], [], "x"
    for i in range(blocks):
        matrix = np.random.default_rng(i).normal(0, 512**-0.5, (512, 512)).astype("f4")
        weights.append(numpy_helper.from_array(matrix, f"w{i}"))
        nodes += [helper.make_node("MatMul", [value, f"w{i}"], [f"product{i}"])]
        nodes += [helper.make_node("Tanh", [f"product{i}"], [value := f"tanh{i}"])]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [rows, 512]) for name in ("x", value))
    graph = helper.make_graph(nodes, "chain", [x], [y], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def cost(minilm: Path, quantised: Path, folder: Path) -> None:
    def measure(*arguments: object) -> tuple[float, float]:
        seconds, peaks = zip(
            *(time_and_peak([PROGRAM, "compare", *arguments, "--quiet"]) for _ in range(3)), strict=True
        )
        return statistics.median(seconds), max(peaks) / 1e6

    for name, subject in (("its int8 form", quantised), ("itself on OpenVINO", f"{minilm}@runtime=openvino")):
        (seconds, peak), (_, plain_peak) = measure(minilm, subject, "--layers"), measure(minilm, subject)
        print_ratio(f"MiniLM against {name}: time, of 10 s", seconds, 10, "s", 1)
        print_ratio(f"MiniLM against {name}: memory, of a plain compare's", peak, plain_peak, "MB", 2)
    for rows in (128, 1024):
        models = [chain(folder / f"chain{blocks}.onnx", blocks, rows) for blocks in (100, 10)]
        (many, peak), (few, _) = (measure(model, model, "--layers", *UNTIMED) for model in models)
        print_ratio(f"200 layers of {rows} rows against 20: time", many, few, "s", 11)
        _, plain_peak = measure(models[0], models[0], *UNTIMED)
        print_ratio(f"200 layers of {rows} rows: memory, of a plain compare's", peak, plain_peak, "MB", 2)


def main() -> None:
    parts = ("spoilt", "formats", "jumps", "cosines", "cost")
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ultraface_onnx", "ultraface_tflite", "resnet_f32", "resnet_int8"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--downloads", type=Path, default=Path("build/bench/models"))
    options = parser.parse_args()
    files = ("onnx/model.onnx", "onnx/model_quantized.onnx")
    minilm, quantised = (from_hub(options.downloads, "Xenova/all-MiniLM-L6-v2", file) for file in files)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "spoilt" in options.parts:
            networks = {"ResNet": options.resnet_int8, "UltraFace": options.ultraface_onnx, "MiniLM": minilm}
            spoilt_layers(networks, folder)
        if "formats" in options.parts:
            between_formats(options.ultraface_onnx, options.ultraface_tflite, folder)
        if "jumps" in options.parts:
            largest_jumps(options.resnet_f32, options.resnet_int8, minilm, quantised, folder)
        if "cosines" in options.parts:
            cosines(minilm, quantised, folder)
        if "cost" in options.parts:
            cost(minilm, quantised, folder)


if __name__ == "__main__":
    main()
