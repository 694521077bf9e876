"""OpenCL on PoCL, which is a real asynchronous device."""

import json
import shutil

import numpy as np
import pytest

from models import network
from models.tvm_models import copy_models
from support import infer, notice_codes, refusal, result, runtimes

OPENCL = ("--device", "opencl")
# With these flags PoCL can build nothing from source, so a run that succeeds has used stored programs.
NO_COMPILER = {"POCL_EXTRA_BUILD_FLAGS": "-D__kernel=not_a_keyword", "POCL_KERNEL_CACHE": 0}


@pytest.fixture
def models(tmp_path, tmp_path_factory, monkeypatch):
    models = copy_models("graph", tmp_path)
    if "opencl" not in runtimes()["tvm-graph"]["devices"]:
        pytest.skip("tvm-graph has no OpenCL device: bash -e .ci/setup.d/tvm.sh")
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    return models


def run_cached(models, **options):
    """Runs the slow model, which multiplies by 4, and says whether the cache was used."""
    x = np.arange(256 * 256, dtype=np.float32).reshape(256, 256)
    cache = ("--cache", models / "cache")
    outputs, record = infer(models, models / "opencl_slow", {"x": x}, *OPENCL, *cache, **options)
    np.testing.assert_array_equal(*outputs.values(), 4 * x)
    assert "precompiled_programs" in record["load"]["phases_ms"]
    return record["subject"]["cache"]["hit"]


def test_sample_includes_the_wait_for_the_device(models):
    record = result("run", models / "opencl_slow", *OPENCL, "--runs", 9, "--warmup", 1)
    assert record["latency"]["median_launch_ms"] < record["latency"]["median_ms"] / 3
    assert "opencl_on_cpu" in notice_codes(record)


def test_second_process_skips_the_kernel_build(models):
    assert "build error" in refusal("run", models / "opencl_slow", *OPENCL, env=NO_COMPILER, code=3)
    assert run_cached(models) is False
    assert run_cached(models, env=NO_COMPILER) is True
    assert run_cached(models, env={"POCL_DEVICES": "basic"}) is False  # another driver


def test_bad_cache_is_rebuilt(models):
    x = network.example_input()
    outputs, _ = infer(models, models / "opencl_factory.so", {"x": x}, *OPENCL, "--cache", models / "other")
    np.testing.assert_allclose(*outputs.values(), network.evaluate(x), atol=1e-5)
    (of_other_model,) = (models / "other").iterdir()

    run_cached(models)
    (file,) = (models / "cache").iterdir()
    cut = file.read_bytes()[:-100]
    for content in (cut, cut + bytes([1] * 100), of_other_model.read_bytes()):
        file.write_bytes(content)
        assert run_cached(models) is False
    assert run_cached(models, env=NO_COMPILER) is True


def test_absent_device_or_back_end(models, tmp_path):
    assert "no device opencl:7" in refusal("run", models / "opencl_factory.so", "--device", "opencl:7")
    library = shutil.copy(runtimes()["tvm-graph"]["library"], tmp_path)
    assert "inferometer.tvm_opencl" in refusal("run", models / "opencl_factory.so", *OPENCL, "--library", library)


def test_a_model_whose_kernels_all_stay_on_the_cpu_is_refused(models):
    """The CPU's model, with one more node that copies its result to the device."""
    path = models / "rtvm" / "mod.json"
    graph = json.loads(path.read_text())
    attributes = {"func_name": "__copy", "num_inputs": "1", "num_outputs": "1", "flatten_data": "0"}
    graph["nodes"].append({"op": "tvm_op", "name": "copy", "attrs": attributes, "inputs": graph["heads"]})
    graph["heads"] = [[len(graph["nodes"]) - 1, 0, 0]]
    graph["node_row_ptr"].append(len(graph["nodes"]))
    entries = {key: values for key, (_, values) in graph["attrs"].items()}
    for values in entries.values():
        values.append(values[-1])
    entries["device_index"][-1], entries["storage_id"][-1] = 4, max(entries["storage_id"]) + 1
    path.write_text(json.dumps(graph))

    record = result("run", models / "rtvm", *OPENCL, code=2)
    assert "runs none of the model's operators on opencl:0" in record["error"]["message"]
    assert "3 of its 4 operators on the CPU" in str(record["notices"])
    assert "cpu_fallback" in notice_codes(record)


def test_profile_waits_for_the_device_after_each_kernel(models):
    record = result("profile", models / "opencl_slow", *OPENCL, "--runs", 3, "--warmup", 1)
    assert record["explained"] > 0.5
    assert "cpu_fallback" not in notice_codes(record)


def test_instances_on_one_device_are_marked_and_threads_are_refused(models):
    command = ("run", models / "opencl_factory.so", *OPENCL, "--runs", 2)
    assert "device_shared" in notice_codes(result(*command, "--instances", 2))
    assert "device_shared" not in notice_codes(result(*command))
    assert "for operators on the CPU" in refusal(*command, "--threads", 2)
