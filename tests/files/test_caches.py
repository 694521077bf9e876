"""A runtime's cache that has been damaged since it was written."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from models import network, tflite_models
from support import cli, infer, notice_codes, require_runtime


def flip_a_weight(path):
    """No length or offset changes, so only a digest can tell."""
    content = path.read_bytes()
    weight = network.LAYERS[0][0].astype("f4").flat[0]
    assert weight.tobytes() in content
    path.write_bytes(content.replace(weight.tobytes(), (weight + 64).tobytes()))


@pytest.mark.parametrize("runtime", ["litert", "openvino"])
def test_a_damaged_cache_is_rebuilt(folder, runtime):
    require_runtime(runtime)
    model = importlib.import_module(f"adapters.{runtime}.conformance").tiny_model(folder)
    x = network.example_input(1)

    def run():
        outputs, record = infer(folder, model, {"x": x}, "--runtime", runtime, "--cache", "cache")
        np.testing.assert_allclose(*outputs.values(), network.evaluate(x), atol=1e-5)
        return record["subject"]["cache"]["hit"], "cache_rebuilt" in notice_codes(record)

    assert [run(), run()] == [(False, False), (True, False)]
    flip_a_weight(max(Path("cache").rglob("*.[xb]*"), key=lambda path: path.stat().st_size))
    assert [run(), run()] == [(False, True), (True, False)]


def test_the_cache_file_of_a_vendors_tool_is_rebuilt():
    require_runtime("litert")
    model = tflite_models.tiny().save(Path("m.tflite"))
    line = ("as", "benchmark_model", f"--graph={model}", "--xnnpack_weight_cache_file_path=weights", "--num_runs=1")
    line += ("--min_secs=0", "--warmup_min_secs=0")
    cli(*line)
    assert "damaged" not in cli(*line).stderr
    flip_a_weight(Path("weights"))
    assert "damaged" in cli(*line).stderr
    assert "damaged" not in cli(*line).stderr
