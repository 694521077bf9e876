"""Each runtime's own profiler."""

import importlib
import json

import numpy as np
import pytest

from adapters.litert.vulkan import vulkan_environment
from models import onnx_models, tflite_models
from models.onnx_models import node, tensor
from models.tvm_models import copy_models
from support import ROOT, network_runtimes, require_runtime, result, runtimes

FEW = ("--runs", 3, "--warmup", 1)
STEPS = 20


def calls_by_type(record):
    return {each["type"]: each["calls"] for each in record["types"]}


def times_by_type(record):
    return {each["type"]: each["mean_ms"] for each in record["types"]}


@pytest.mark.parametrize("name", [name for name in network_runtimes() if not runtimes()[name]["in_python"]])
def test_every_runtime_tells_its_operators(name, tmp_path):
    require_runtime(name)
    model = importlib.import_module(f"adapters.{name.replace('-', '_')}.conformance").tiny_model(tmp_path)
    # OpenVINO leaves out what takes under a microsecond.
    batch = ("--shape", "512x16") if name == "openvino" else ()
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    trace = tmp_path / "trace.json"
    record = result("profile", model, "--runtime", name, *batch, *FEW, "--trace", trace, env={"TMPDIR": scratch})

    operators = record["operators"]
    products = ("matmul", "gemm", "fully", "full", "dense", "matrixmul")
    assert sum(each["calls"] for each in operators if any(word in each["type"].lower() for word in products)) == 3
    assert record["runs"] == 3
    assert 0 <= record["explained"] <= 1.05
    assert record["explained"] == pytest.approx(sum(each["mean_ms"] for each in operators) / record["profiled_ms"])
    slices = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == "operator"]
    assert sum(event["dur"] for event in slices) / 3000 == pytest.approx(sum(times_by_type(record).values()))
    assert list(scratch.iterdir()) == []


def onnx_loop(path, product_name):
    """STEPS products of x f32[128,128] with itself, in a loop."""
    square = [128, 128]
    body = onnx_models.helper.make_graph(
        [node("MatMul", ["value", "x"], ["next"], name=product_name), node("Identity", ["go"], ["again"])],
        "body",
        [tensor("step", "i8", []), tensor("go", "?", []), tensor("value", "f4", square)],
        [tensor("again", "?", []), tensor("next", "f4", square)],
    )
    loop = node("Loop", ["steps", "true", "x"], ["y"], body=body, name="loop")
    weights = {"steps": np.int64(STEPS), "true": True}
    return onnx_models.build(path, [loop], [tensor("x", "f4", square)], [tensor("y", "f4", square)], weights)


def test_onnxruntime_counts_a_loops_body_once_and_keeps_names_whole(tmp_path):
    name = '/encoder/"quoted"\\layer,\t<é>/' + "long" * 100
    record = result("profile", onnx_loop(tmp_path / "loop.onnx", name), *FEW, "--trace", tmp_path / "trace.json")
    calls = {each["name"]: each["calls"] for each in record["operators"]}
    assert (calls["loop"], calls[name]) == (1, STEPS)
    assert 0 < record["explained"] <= 1
    assert name in [event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]]


def test_openvino_marks_a_loop_opaque_and_leaves_the_first_runs_out(tmp_path):
    require_runtime("openvino")
    record = result("profile", onnx_loop(tmp_path / "loop.onnx", "product"), "--runtime", "openvino", *FEW)
    assert [each["name"] for each in record["operators"] if each["opaque"]] == ["y"]
    assert 0 < record["explained"] <= 1.05


def tflite_loop(path):
    """STEPS dense layers on x f32[64,256], in a loop."""
    model, shape = tflite_models.Model(), [64, 256]
    outputs = [model.tensor("count", "i4", [1]), model.output("y", "f4", shape)]
    graphs = tflite_models.options("While", condSubgraphIndex=1, bodySubgraphIndex=2)
    model.op("WHILE", [model.constant([0]), model.input("x", "f4", shape)], outputs, graphs)
    model.new_graph()
    step, _ = model.input("step", "i4", [1]), model.input("value", "f4", shape)
    model.op("LESS", [step, model.constant([STEPS])], model.output("again", "?", [1]))
    model.new_graph()
    step, value = model.input("step", "i4", [1]), model.input("value", "f4", shape)
    model.op("ADD", [step, model.constant([1])], model.output("next", "i4", [1]), tflite_models.options("Add"))
    weights = [model.constant(np.eye(256), "f4"), model.constant(np.zeros(256), "f4")]
    dense = tflite_models.options("FullyConnected")
    model.op("FULLY_CONNECTED", [value, *weights], model.output("dense", "f4", shape), dense)
    return model.save(path)


@pytest.mark.parametrize(
    ("runtime", "args", "loop", "dense"),
    [
        ("litert", (), "WHILE", "Fully Connected"),
        ("litert", ("--option", "xnnpack=off"), "WHILE", "FULLY_CONNECTED"),
        ("onert", (), "While", "FullyConnected"),
    ],
)
def test_a_tflite_loops_body_counts_once(tmp_path, runtime, args, loop, dense):
    require_runtime(runtime)
    record = result("profile", tflite_loop(tmp_path / "loop.tflite"), "--runtime", runtime, *args, *FEW)
    assert calls_by_type(record)[loop] == 1
    assert [each["calls"] for each in record["operators"] if each["type"].startswith(dense)] == [STEPS]
    assert 0 < record["explained"] <= 1.05


def test_litert_names_operators_by_their_outputs_in_run_order(tmp_path):
    model = tflite_models.tiny().save(tmp_path / "tiny.tflite")
    record = result("profile", model, "--option", "xnnpack=off", *FEW)
    assert [each["name"] for each in record["operators"]] == ["dense0", "dense1", "dense2"]


def test_litert_shows_the_gpus_kernels(tmp_path):
    model = tflite_models.convolutions(16, 8, 2).save(tmp_path / "two.tflite")
    record = result("profile", model, "--device", "gpu", *FEW, env=vulkan_environment())
    assert sum(each["calls"] for each in record["types"] if "conv" in each["type"]) == 2
    assert not any(each["opaque"] for each in record["operators"])


def test_executorch_names_its_kernels():
    require_runtime("executorch")
    record = result("profile", ROOT / "tests/models/tiny.pte", *FEW)
    assert calls_by_type(record) == {"permute_copy": 3, "addmm": 3, "relu": 2}


def test_tvm_graph_profiles_a_factory(tmp_path):
    record = result("profile", copy_models("graph", tmp_path) / "factory.so", *FEW)
    assert all(each["name"].startswith("tvmgen_tiny_fused_") for each in record["operators"])
    assert sorted(calls_by_type(record).values()) == [1, 2]


def test_unlike_runtimes_are_matched_by_kind(tmp_path):
    onnx = onnx_models.tiny(tmp_path / "tiny.onnx", batch=1)
    tflite = tflite_models.tiny().save(tmp_path / "tiny.tflite")
    record = result("profile", onnx, tflite, "--runs", 3)
    (other,) = record["others"]
    assert other["matched_by"] == "kind"
    (products,) = (row for row in other["differences"] if row["type"] == "matrix product")
    assert products["baseline_types"] and products["types"]
    totals = [sum(times_by_type(each).values()) for each in (record, other)]
    assert sum(row["difference_ms"] for row in other["differences"]) == pytest.approx(totals[1] - totals[0])


def test_each_size_has_its_own_baseline(tmp_path):
    varied = ("--vary", "batch=1,2", "--vary", "optimization=all,off")
    record = result("profile", onnx_models.tiny(tmp_path / "tiny.onnx"), *varied, "--runs", 1)
    assert [other["baseline"] for other in record["others"]] == [0, 0, 2]


@pytest.mark.parametrize("runtime", ["litert", "onert"])
def test_every_case_is_profiled_whatever_its_shape(tmp_path, runtime):
    require_runtime(runtime)
    (tmp_path / "cases").mkdir()
    for i, batch in enumerate((1, 1, 3)):
        np.save(tmp_path / "cases" / f"{i}.npy", np.ones((batch, 16), "f4"))
    model = tflite_models.tiny().save(tmp_path / "tiny.tflite")
    assert result("profile", model, "--runtime", runtime, "--cases", tmp_path / "cases", "--runs", 2)["runs"] == 6


def test_a_model_with_no_operators(tmp_path):
    x = tensor("x", "f4", [1])
    record = result("profile", onnx_models.build(tmp_path / "empty.onnx", [], [x], [x]), *FEW)
    assert (record["operators"], record["types"], record["explained"]) == ([], [], 0)
