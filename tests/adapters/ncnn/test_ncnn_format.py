import numpy as np
import pytest

from models import ncnn_models
from models.ncnn_models import Net, plain
from support import refusal, result


@pytest.fixture
def model(tmp_path):
    return ncnn_models.tiny().save(tmp_path / "tiny.ncnn.param")


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ("", None),
        ("0=5 1=4", [1, 4, 5]),
        ("0=5 1=4 2=3", [1, 3, 4, 5]),
        ("0=5 1=4 11=2 2=3", [1, 3, 2, 4, 5]),
        ("0=-1 1=-1 2=3", [1, 3, None, None]),
        ("0=5 1=-233 2=-233", [1, 5]),
    ],
)
def test_the_shape_of_an_input(tmp_path, settings, shape):
    path = Net().input("x", settings).layer("ReLU", "x", "y").save(tmp_path / "relu.param")
    assert result("inspect", path)["inputs"][0]["shape"] == shape


def test_outputs_are_in_the_order_of_pnnx_and_leave_out_unused_constants(tmp_path):
    net = Net().input().layer("MemoryData", "", "unused", "0=2", plain([1, 2])).layer("Split", "x", "out1 out0")
    assert [each["name"] for each in result("inspect", net.save(tmp_path / "a.param"))["outputs"]] == ["out0", "out1"]


def test_finding_the_weights(model, tmp_path):
    weights = tmp_path / "tiny.ncnn.bin"
    assert "Name the .param file" in refusal("inspect", weights)
    moved = weights.rename(tmp_path / "elsewhere")
    assert "--part weights=" in refusal("inspect", model)
    assert result("inspect", model, "--part", f"weights={moved}")["format"] == "ncnn"


@pytest.mark.parametrize(("change", "words"), [(-4, "end within layer 'y'"), (4, "too long")])
def test_weights_of_the_wrong_length(model, change, words):
    weights = model.with_suffix(".bin")
    content = weights.read_bytes()
    weights.write_bytes((content + bytes(4))[: len(content) + change])
    assert words in refusal("inspect", model)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("4 4\n", "3 4\n", "counts 3 layers, but it has 4"),
        ("4 4\n", "4 3\n", "counts 3 blobs, but it has 4"),
        ("1 1 first second", "1 1 third second", "line 5: no earlier layer makes the blob 'third'"),
        ("second y", "second x", "'x' is made twice"),
        ("0=32", "0=many", "expected a whole number for setting 0; found 'many'"),
        ("0=32", "32", "expected a setting such as 0=16; found '32'"),
        ("2=512 9=1\nInnerProduct second", "2=-512\nInnerProduct second", "give it -512 weights"),
        ("Input x", "pnnx.Input x", "Name the .ncnn.param file"),
        ("7767517", "7767518", "first line is 7767517"),
    ],
)
def test_a_damaged_graph(model, old, new, words):
    model.write_text(model.read_text().replace(old, new))
    assert words in refusal("inspect", model)


def test_the_binary_graph_is_named(tmp_path):
    (tmp_path / "tiny.param.bin").write_bytes(np.array([7767517, 4, 4], "<i4").tobytes())
    assert "binary form" in refusal("inspect", tmp_path / "tiny.param.bin")


def test_the_length_of_each_kind_of_layer(tmp_path):
    """test_ncnn.py shows that ncnn itself reads just these bytes."""
    net = ncnn_models.weighted_layers()
    size = len(net.weights)
    net.weights += bytes(4)
    assert f"expected {size} bytes for these layers" in refusal("inspect", net.save(tmp_path / "all.param"))
