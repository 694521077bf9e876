import shutil

import numpy as np
import pytest

from models import network
from models.tvm_models import copy_models
from support import QUICK, infer, notice_codes, refusal, require_runtime, result, runtimes


@pytest.fixture
def models(tmp_path):
    return copy_models("relax", tmp_path)


def signature(tensors):
    return [(each["name"], each["dtype"], each["shape"]) for each in tensors]


def test_signature_is_read_without_the_runtime(models, tmp_path):
    record = result("inspect", models / "tiny.so", "--entry", "several", env={"INFEROMETER_HOME": tmp_path})
    assert record["format"] == "tvm-relax"
    assert signature(record["inputs"]) == [
        ("a", "float32", [None, 3]),
        ("ids", "int64", [None, 4]),
        ("flags", "bool", [2]),
    ]
    assert signature(record["outputs"]) == [
        ("output0", "float32", [None, 3]),
        ("output1", "int64", [None, 4]),
        ("output2", "bool", [2]),
    ]


def test_nested_outputs_of_several_types(models, tmp_path):
    a, ids = np.arange(15, dtype=np.float32).reshape(5, 3), np.arange(20).reshape(5, 4)
    flags = np.array([True, False])
    outputs, _ = infer(tmp_path, models / "tiny.so", {"a": a, "ids": ids, "flags": flags}, "--entry", "several")
    for found, expected in zip(outputs.values(), [a * a, ids + ids, ~flags], strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_symbolic_sizes(models):
    several = ("run", models / "tiny.so", *QUICK, "--entry", "several")
    assert [each["shape"] for each in result(*several, "--dim", "rows=6")["inputs"]] == [[6, 3], [6, 4], [2]]
    assert "rows" in refusal(*several, "--shape", "a=2x3", "--shape", "ids=3x4")
    assert "symbolic" in refusal("run", models / "tiny.so", "--entry", "fixed", "--shape", "3x16")


def test_any_file_name(models, tmp_path):
    x = network.example_input()
    outputs, _ = infer(tmp_path, shutil.copy(models / "tiny.so", tmp_path / "model"), {"x": x}, "--entry", "fixed")
    np.testing.assert_allclose(outputs["output0"], network.evaluate(x), atol=1e-5)


@pytest.mark.parametrize(("flag", "expected"), [(True, [6, 8]), (False, [9, 16])])
def test_outputs_behind_a_branch_come_from_a_trial_run(models, tmp_path, flag, expected):
    outputs, record = infer(tmp_path, models / "branch.so", {"flag": np.array(flag), "x": np.float32([3, 4])})
    np.testing.assert_array_equal(outputs["output0"], expected)
    assert "trial_run" in notice_codes(record)


def test_entries_that_cannot_run(models):
    assert "code_not_loaded" in notice_codes(result("inspect", models / "branch.so"))
    loaded = result("inspect", models / "branch.so", "--runtime", "tvm-relax")
    assert signature(loaded["outputs"]) == [("output0", "float32", [None])]
    assert "takes_shape" in refusal("run", models / "branch.so", "--entry", "nothing")
    assert "'size' of 'takes_shape' cannot be fed" in refusal("run", models / "branch.so", "--entry", "takes_shape")


def test_detached_weights(models, tmp_path):
    assert "--part weights=" in refusal("run", models / "detached.so")
    weights = ("--part", f"weights={models / 'detached.params'}")
    outputs, _ = infer(tmp_path, models / "detached.so", {"x": np.float32([2, 4])}, *weights)
    np.testing.assert_array_equal(outputs["output0"], [6, 20])
    assert "another model" in refusal("run", models / "tiny.so", *weights)


def test_kernel_error_is_a_message(models):
    file = models / "detached.params"
    file.write_bytes(file.read_bytes().replace(b"\x02\x20\x01\x00", b"\x00\x20\x01\x00"))  # float32 becomes int32
    error = result("run", models / "detached.so", "--part", f"weights={file}", code=3)["error"]
    assert error["kind"] == "runtime"
    assert "float32" in error["message"]


def test_threads_without_parallel_loops(models):
    record = result("run", models / "tiny.so", *QUICK, "--threads", 2)
    assert record["subject"]["settings"]["threads"]["effective"] == 2
    assert "no_parallel_loops" in notice_codes(record)


def test_device_must_be_the_one_compiled_for(models):
    assert "--device cpu" in refusal("run", models / "tiny.so", "--device", "cuda")
    assert "--device cuda" in refusal("run", models / "cuda.so")
    if "cuda" not in runtimes()["tvm-relax"]["devices"]:
        assert "CUDA kernels as source" in refusal("run", models / "cuda.so", "--device", "cuda")


def test_generations_are_not_mixed(models):
    require_runtime("tvm-graph")
    assert "--runtime tvm-relax" in refusal("run", models / "tiny.so", "--runtime", "tvm-graph")
    assert "cannot drive" in refusal("run", models / "tiny.so", "--library", runtimes()["tvm-graph"]["library"])
