import json
import shutil
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest

from models import network
from models.tvm_models import copy_models
from support import QUICK, infer, notice_codes, refusal, result, runtimes


@pytest.fixture
def models(tmp_path):
    return copy_models("graph", tmp_path)


def run_tiny(models, model, *args, **options):
    x = network.example_input()
    outputs, record = infer(models.parent, model, {"x": x}, *args, **options)
    np.testing.assert_allclose(*outputs.values(), network.evaluate(x), atol=1e-5)
    return record


def files_of(record):
    return {file["role"]: Path(file["path"]).name for file in record["subject"]["model"]["files"]}


def params(**weights):
    """TVM's format for float32 weights."""
    names = b"".join(struct.pack("<Q", len(name)) + name.encode() for name in weights)
    content = struct.pack("<3Q", 0xF7E58D4F05049CB7, 0, len(weights)) + names + struct.pack("<Q", len(weights))
    for array in weights.values():
        content += struct.pack("<2Q3i2BH", 0xDD5E40F096B4A13F, 0, 1, 0, array.ndim, 2, 32, 1)
        content += struct.pack(f"<{array.ndim + 1}q", *array.shape, array.nbytes) + array.tobytes()
    return content


def zero_weights(graph_file):
    graph = json.loads(graph_file.read_text())
    shapes = graph["attrs"]["shape"][1]
    return {graph["nodes"][node]["name"]: np.zeros(shapes[node], np.float32) for node in graph["arg_nodes"][1:]}


@pytest.mark.parametrize("name", ["deploy_lib.so", "deploy_graph.json", "deploy_param.params"])
def test_each_of_three_files_finds_the_others(models, name):
    for other in (models / "several").iterdir():
        shutil.copy(other, models / "deploy")
    record = run_tiny(models, name, cwd=models / "deploy")
    assert files_of(record) == {
        "model": "deploy_lib.so",
        "graph": "deploy_graph.json",
        "weights": "deploy_param.params",
    }
    assert {"library", "module", "graph", "params_read", "params_set"} <= set(record["load"]["phases_ms"])


@pytest.mark.parametrize("name", ["rtvm", "tvmc.tar", "factory.so"])
def test_other_forms(models, name):
    assert [each["name"] for each in run_tiny(models, models / name)["inputs"]] == ["x"]


def test_package_is_never_unpacked_to_disk(models, tmp_path):
    run_tiny(models, models / "tvmc.tar", env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": tmp_path / "loader"})
    loaded = "".join(log.read_text() for log in tmp_path.glob("loader.*"))
    assert "calling init: /proc/self/fd/" in loaded
    assert "mod.so" not in loaded


def test_unrelated_names_are_found_by_content_or_given(models):
    folder = models / "rtvm"
    for old, new in [("mod.so", "code.so"), ("mod.json", "net.txt"), ("mod.params", "values")]:
        (folder / old).rename(folder / new)
    assert "part_guessed" in notice_codes(run_tiny(models, folder / "code.so"))

    shutil.copy(folder / "net.txt", folder / "second.txt")
    assert "--part graph=" in refusal("inspect", folder / "code.so")
    for role in ("weights", "params"):
        parts = ("--part", f"graph={folder / 'net.txt'}", "--part", f"{role}={folder / 'values'}")
        assert "part_guessed" not in notice_codes(run_tiny(models, folder / "code.so", *parts))


@pytest.mark.parametrize("name", ["tvmc.tar", "factory.so"])
def test_given_weights_replace_the_packaged_ones(models, tmp_path, name):
    weights = zero_weights(models / "rtvm/mod.json")
    (tmp_path / "zeros").write_bytes(params(**weights, spare=np.zeros(1, np.float32)))
    outputs, record = infer(
        tmp_path, models / name, {"x": network.example_input()}, "--part", f"weights={tmp_path / 'zeros'}"
    )
    np.testing.assert_array_equal(*outputs.values(), np.zeros((1, 4)))
    assert "unused_weights" in notice_codes(record)


def test_outputs_that_share_a_node_or_storage(models, tmp_path):
    a, b = np.arange(8, dtype=np.float32).reshape(2, 4), np.array([7, 8, 9], np.int32)
    outputs, _ = infer(tmp_path, models / "several", {"a": a, "b": b})
    softmax = np.exp(a) / np.exp(a).sum(axis=1, keepdims=True)
    for found, expected in zip(outputs.values(), [a[:1], a[1:], softmax.ravel(), b], strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_cut_params(models):
    file = models / "rtvm/mod.params"
    file.write_bytes(file.read_bytes()[:-4])
    message = refusal("run", models / "rtvm")
    assert "mod.params: weight 'p" in message
    assert "cut short" in message


def test_an_input_that_follows_a_weight_draws_a_notice(models):
    graph, file = models / "rtvm/mod.json", models / "rtvm/mod.params"
    assert "input_among_weights" not in notice_codes(result("inspect", models / "rtvm"))
    weights = zero_weights(graph)
    del weights["p2"]
    file.write_bytes(params(**weights))
    graph.write_text(graph.read_text().replace('"p2"', '"dense.weight"'))
    assert "input_among_weights" in notice_codes(result("inspect", models / "rtvm"))


def test_missing_or_misshapen_weight(models):
    weights, file = zero_weights(models / "rtvm/mod.json"), models / "rtvm/mod.params"
    file.write_bytes(params(**{**weights, "p2": weights["p2"].ravel()}))
    assert "weight 'p2': the graph expects" in refusal("run", models / "rtvm")
    del weights["p2"]
    file.write_bytes(params(**weights))
    assert "weight 'p2'" in (message := refusal("run", models / "rtvm")) and "missing" in message
    file.unlink()
    assert "no params file was found" in refusal("run", models / "rtvm")


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("heads", 0, 0), 99, "heads: node 99 is out of range"),
        (("heads", 0, 1), 1, "output 1 is out of range"),
        (("arg_nodes", 0), 99, "arg_nodes: node 99 is out of range"),
        (("nodes", 3, "inputs", 0, 0), 6, "node 3: node 6 is out of range"),
        (("nodes", 3, "attrs", "func_name"), "memset", "'memset', which the library lacks"),
        (("nodes", 3, "attrs", "num_outputs"), "9", "with 1 output"),
        (("node_row_ptr",), [], "node_row_ptr"),
        (("attrs", "dltype", 1), ["float32"], "dltype: expected"),
        (("attrs", "storage_id", 1, 3), -1, "storage_id -1 is out of range"),
        (("attrs", "storage_id", 1, 3), 1, "overwrites 'p0'"),
        (("attrs", "shape", 1, 3), [2**40, 2**40], "too many elements"),
        (("attrs",), 1, "damaged"),
    ],
)
def test_damaged_graph(models, path, value, cause):
    file = models / "rtvm/mod.json"
    place = graph = json.loads(file.read_text())
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    file.write_text(json.dumps(graph))
    assert cause in refusal("run", models / "rtvm")


@pytest.mark.parametrize("name", ["rtvm/mod.json", "rtvm/mod.so", "tvmc.tar", "factory.so"])
def test_cut_file(models, name):
    file = models / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 3])
    assert "cut short" in refusal("run", file)


def test_files_that_are_not_for_this_executor(models, tmp_path):
    assert "not a model that TVM compiled" in refusal("inspect", runtimes()["tvm-graph"]["library"])
    with tarfile.open(tmp_path / "other.tar", "w") as archive:
        archive.add(models / "rtvm/mod.json", "mod.json")
    assert "not a tvmc package" in refusal("inspect", tmp_path / "other.tar")

    code = bytearray((models / "factory.so").read_bytes())
    code[18:20] = struct.pack("<H", 243)
    (tmp_path / "riscv.so").write_bytes(code)
    assert result("inspect", tmp_path / "riscv.so")["format"] == "tvm-graph"
    assert "compiled for RISC-V" in refusal("run", tmp_path / "riscv.so")


def test_kernel_error_comes_without_a_stack_trace(models):
    file = models / "rtvm/mod.json"
    graph = json.loads(file.read_text())
    graph["attrs"]["shape"][1][0] = [1, 17]
    file.write_text(json.dumps(graph))
    message = refusal("run", models / "rtvm", code=3)
    assert "unsatisfied constraint" in message
    assert "Stack trace" not in message


def test_settings_that_cannot_take_effect(models, tmp_path):
    assert "cannot resize" in refusal("run", models / "rtvm", "--shape", "3x16")
    assert "only OpenCL" in refusal("run", models / "rtvm", "--cache", tmp_path / "cache")
    assert "--device cpu" in refusal("run", models / "rtvm", "--device", "opencl")
    assert "--device opencl" in refusal("run", models / "opencl_factory.so")


def test_threads_are_read_back_whatever_the_environment_says(models):
    record = result("run", models / "rtvm", *QUICK, "--threads", 3, env={"TVM_NUM_THREADS": 1})
    assert record["subject"]["settings"]["threads"]["effective"] == 3
    assert "no_parallel_loops" not in notice_codes(record)
