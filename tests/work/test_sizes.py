"""The sizes that a model leaves open."""

import json

import numpy as np
import pytest

from compare.judging import agreement, model, scaled
from models import tflite_models
from models.onnx_models import node
from support import QUICK, cli, notice_codes, refusal, result
from work.signatures import decoder, interface, shapes

TORCH = "{}_dynamic_axes_{}".format
# For each input: its type, its declared shape, and the shape that it should get.
SIGNATURES = {
    "named image": {"images": ("f4", ["batch", 3, "height", "width"], [1, 3, 224, 224])},
    "channels last": {"x": ("u1", [None, None, None, 3], [1, 224, 224, 3])},
    "open channels": {"pixel_values": ("f4", ["batch", "num_channels", "height", "width"], [1, 3, 224, 224])},
    "one name for all": {"x": ("f4", ["?", 3, "?", "?"], [1, 3, 224, 224])},
    "picture alone": {"x": ("u1", [None, None, 3], [224, 224, 3])},
    "features": {"x": ("f4", [None, 256, None, None], [1, 256, 32, 32])},
    "volume": {"x": ("f4", [None, 1, None, None, None], [1, 1, 32, 32, 32])},
    "tokens": {"input_ids": ("i8", ["unk__1", "unk__2"], [1, 128]), "attention_mask": ("i8", [None, None], [1, 128])},
    "PyTorch's own names": {
        "token_type_ids": ("i8", [TORCH("token_type_ids", 1), TORCH("token_type_ids", 2)], [1, 128]),
        "audio_signal": ("f4", [TORCH("audio_signal", 1), 80, TORCH("audio_signal", 2)], [1, 80, 128]),
        "length": ("i8", [TORCH("length", 1)], [1]),
    },
    "sound": {"input_values": ("f4", [None, None], [1, 16000]), "attention_mask": ("i8", [None, None], [1, 16000])},
    "voice detector": {
        "input": ("f4", [None, None], [1, 576]),
        "state": ("f4", [2, None, 128], [2, 1, 128]),
        "sr": ("i8", [], []),
    },
    "time first": {"x": ("f4", ["seq_len", "batch", 4], [128, 1, 4])},
    "hidden states": {"last_hidden_state": ("f4", [None, None, 8], [1, 128, 8])},
    "points": {"x": ("f4", ["num_points", 4], [128, 4])},
    "arithmetic": {"a": ("f4", [1, "n"], [1, 128]), "b": ("f4", ["2*n - 1", "floor((n + 1)/4)"], [255, 32])},
}


@pytest.mark.parametrize("kind", SIGNATURES)
def test_an_open_size_fits_its_role(kind):
    inputs = SIGNATURES[kind]
    found = shapes(interface({name: (dtype, declared) for name, (dtype, declared, _) in inputs.items()}))
    assert found == {name: expected for name, (_, _, expected) in inputs.items()}


def test_only_a_size_that_is_no_plain_batch_is_pointed_out():
    for first, is_told in (("batch", False), (None, False), ("N", False), ("candidates", True)):
        record = result("run", interface({"x": ("f4", [first, 4])}), *QUICK)
        assert ("open_size" in notice_codes(record)) == is_told
    assert "--dim length=128" in cli("run", decoder(), *QUICK).stderr


@pytest.mark.parametrize(
    "names", [{}, {"mask": "total_length"}, {"mask": "past_length + 1"}, {"mask": None, "past": None, "length": None}]
)
def test_a_decoders_mask_covers_its_cache_and_its_tokens(names):
    def lengths(*options):
        found = shapes(decoder(**names), *options)
        return found["past_key_values.0.value"][2], found["position_ids"][1], found["attention_mask"][1]

    assert lengths() == (0, 128, 128)
    assert lengths("--shape", "input_ids=1x1") == (128, 1, 129)
    assert lengths("--shape", "past_key_values.0.key=1x2x5x8") == (5, 1, 6)
    assert lengths("--shape", "input_ids=1x2", "--shape", "past_key_values.0.key=1x2x5x8") == (5, 2, 7)
    assert lengths("--shape", "input_ids=1x2", "--shape", "attention_mask=1x9") == (7, 2, 9)


@pytest.mark.parametrize("stored", [False, True])
def test_tokens_stay_within_the_table_of_positions(stored):
    nodes = [node("Shape", ["ids"], ["shape"], start=1), node("Squeeze", ["shape"], ["length"])]
    nodes += [
        node("Slice", ["all", "first", "shape"], ["at"]) if stored else node("Range", ["zero", "length", "one"], ["at"])
    ]
    nodes += [node("Gather", ["table", "at"], ["y"])]
    weights = {"table": np.ones((77, 4), "f4"), "zero": 0, "one": 1, "first": [0], "all": np.arange(77)}
    clip = model("m.onnx", nodes, {"ids": ("i8", [1, None])}, {"y": ("f4", [None, 4])}, weights)
    assert shapes(clip) == {"ids": [1, 77]}


def test_weights_settle_a_size():
    nodes = [node("Conv", ["x", "kernel"], ["y"]), node("MatMul", ["v", "matrix"], ["z"])]
    inputs = {"x": ("f4", [None] * 3), "v": ("f4", [None] * 3)}
    weights = {"kernel": np.ones((2, 80, 3), "f4"), "matrix": np.ones((24, 2), "f4")}
    found = shapes(model("m.onnx", nodes, inputs, {"y": ("f4", None), "z": ("f4", None)}, weights))
    assert found == {"x": [1, 80, 128], "v": [1, 128, 24]}


def only_of_height(height):
    nodes = [node("Add", ["x", "column"], ["y"])]
    weights = {"column": np.ones((height, 1), "f4")}
    return model("m.onnx", nodes, {"x": ("f4", [1, 3, "h", "w"])}, {"y": ("f4", None)}, weights)


@pytest.mark.parametrize("command", ["run", "profile", "compare", "capacity"])
def test_other_sizes_are_tried_if_the_model_refuses(command):
    options = {"compare": ("m.onnx", *QUICK), "capacity": ("--bound", "p50=1s", "--time", "500ms")}.get(command, QUICK)
    record = result(command, only_of_height(48), *options)
    (x,) = (record["entries"][1] if command == "compare" else record)["inputs"]
    assert x["shape"] == [1, 3, 48, 320]
    assert "the first sizes that ran" in x["source"]
    assert ["--dim h=48" in each["message"] for each in record["notices"] if each["code"] == "open_size"] == [True]


def test_the_error_keeps_the_sizes_that_were_tried():
    nodes = [node("Reshape", ["x", "odd"], ["y"])]
    picky = model("m.onnx", nodes, {"x": ("f4", [1, "length"])}, {"y": ("f4", None)}, {"odd": [7, 11]})
    message = refusal("run", picky, code=3)
    assert all(f"--dim length={size}\n" in message for size in (128, 64, 1))
    assert "Reshape" in message
    assert shapes(picky, "--dim", "length=77") == {"x": [1, 77]}


def test_a_failure_keeps_the_notices_that_explain_it():
    nodes = [node("Gather", ["table", "ids"], ["y"])]
    lookup = model("m.onnx", nodes, {"ids": ("i8", [64])}, {"y": ("f4", None)}, {"table": np.ones(5, "f4")})
    assert "range_unsafe" in notice_codes(result("run", lookup, "--range", "100:200", code=3))
    assert "Narrow its --range" in cli("run", lookup, "--range", "100:200", code=3).stderr
    assert "range_unsafe" in notice_codes(result("compare", lookup, lookup, "--range", "100:200", code=3))


def test_a_subject_with_fixed_sizes_sets_those_that_the_baseline_leaves_open():
    assert agreement(scaled("a.onnx", 2, (1, "length")), scaled("b.onnx", 2, (1, 40)))["verdict"] == "agree"


@pytest.mark.parametrize("name", ["past", "record", "cache", "layout"])
def test_a_dimension_may_be_named_like_a_setting(name):
    entries = result("compare", scaled("m.onnx", 2, (1, name)), "--vary", f"{name}=2,5", *QUICK)["entries"]
    assert [entry["inputs"][0]["shape"] for entry in entries] == [[1, 2], [1, 5]]


def test_a_misspelt_setting_is_still_pointed_out():
    assert "Did you mean 'threads'" in refusal("compare", scaled("m.onnx", 2), "--vary", "thread=1,2")


def test_a_vendors_tool_keeps_its_sizes_of_one(tmp_path):
    path = tflite_models.unary("ABS", shape=(1, None)).save(tmp_path / "m.tflite")
    assert shapes(path) == {"x": [1, 128]}
    flags = (f"--graph={path}", "--num_runs=1", "--min_secs=0", "--warmup_min_secs=0")
    cli("as", "benchmark_model", *flags, env={"INFEROMETER_JSON": "as.json"})
    assert json.loads((tmp_path / "as.json").read_text())["inputs"][0]["shape"] == [1, 1]
