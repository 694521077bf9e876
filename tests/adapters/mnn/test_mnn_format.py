import numpy as np
import pytest

from models import mnn_models, tflite_models
from support import refusal, result


@pytest.fixture
def model(tmp_path):
    return mnn_models.tiny().save(tmp_path / "tiny.mnn")


def test_it_is_told_by_its_structure(model, tmp_path):
    record = result("inspect", model.rename(tmp_path / "model.onnx"))
    assert record["format"] == "mnn"
    assert [(each["name"], each["shape"]) for each in record["inputs"]] == [("x", [None, 16])]
    assert [each["name"] for each in record["outputs"]] == ["y"]


@pytest.mark.parametrize("identifier", [b"ABCD", bytes(4)])
def test_another_flatbuffer_is_not_taken_for_it(tmp_path, identifier):
    content = tflite_models.tiny().save(tmp_path / "tiny.tflite").read_bytes()
    (tmp_path / "other").write_bytes(content[:4] + identifier + content[8:])
    assert "no model format" in refusal("inspect", tmp_path / "other")


def test_every_cut_is_refused(model):
    content = model.read_bytes()
    for size in (3, 20, 100, len(content) // 2, len(content) - 40, len(content) - 4):
        model.write_bytes(content[:size])
        assert "cut short" in refusal("inspect", model), size


def test_a_tensor_that_does_not_exist(tmp_path):
    net = mnn_models.tiny()
    net.operators[-1][0] = np.array([0, 99], "i4")
    assert "refers to tensor 99" in refusal("inspect", net.save(tmp_path / "damaged.mnn"))


def test_named_outputs_keep_their_order(tmp_path):
    net = mnn_models.tiny()
    net.fields[4] = ["y", "first"]
    assert [each["name"] for each in result("inspect", net.save(tmp_path / "two.mnn"))["outputs"]] == ["y", "first"]


def test_external_weights_must_be_whole(tmp_path):
    model, weights = mnn_models.tiny(external=True).save(tmp_path / "tiny.mnn"), tmp_path / "tiny.mnn.weight"
    weights.write_bytes(weights.read_bytes()[:-1])
    assert "cut short" in refusal("inspect", model)
    weights.unlink()
    assert "--part weights=" in refusal("inspect", model)
