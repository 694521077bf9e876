"""The classic interpreter: its tensors, and the files for which it is the default."""

import numpy as np
import pytest

from adapters.tflite.conformance import ON_TFLITE, tiny_model
from conformance.driver import Driver, SessionError
from models import network, tflite_models
from models.tflite_models import Model, options
from support import QUICK, infer, refusal, require_runtime, result


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("tflite")


@pytest.fixture
def open_model(tmp_path):
    with Driver() as driver:
        yield lambda model, **subject: driver.open(model.save(tmp_path / "m.tflite"), runtime="tflite", **subject)


def test_each_signature_has_its_own_graph_and_names(open_model):
    a, b = np.array([5, 6, 7], "f4"), np.array([1, 2, 4], "f4")
    for entry, expected in (("difference", a - b), ("serving_default", a + b)):
        session = open_model(tflite_models.two_entries(), entry=entry)
        session.set("a", a)
        session.set("b", b)
        session.run()
        np.testing.assert_array_equal(session.output("y"), expected)


def test_quantised_tensors_keep_their_stored_values(open_model):
    x = np.arange(-4, 4, dtype="i1").reshape(2, 4)
    y = open_model(tflite_models.reshape("i1", scale=0.5, zero_point=3)).infer(x)
    assert (y.dtype, y.tolist()) == (np.int8, x.ravel().tolist())


def test_strings_also_with_no_axes(open_model):
    model = Model()
    words, word = model.input("words", "STRING", [3]), model.input("word", "STRING", [])
    model.op("GATHER", [words, model.constant([2, 0])], model.output("picked", "STRING", [2]), options("Gather"))
    model.op("EQUAL", [words, word], model.output("same", "bool", [3]))
    session, texts = open_model(model), ["", "größer", "b"]
    for text in texts:
        assert session.infer(np.array(texts), np.array(text)).tolist() == ["b", ""]
        assert session.output("same").tolist() == [each == text for each in texts]


def test_an_output_that_is_sized_in_the_run(open_model):
    model = Model()
    x, count = model.input("x", "f4", [40]), model.input("count", "i4", [1])
    model.op("SLICE", [x, model.constant([0]), count], model.output("y", "f4", [None]))
    session, values = open_model(model), np.arange(40, dtype="f4")
    for size in (3, 40, 0, 1):
        np.testing.assert_array_equal(session.infer(values, np.array([size], "i4")), values[:size], strict=True)


def test_a_refused_size_leaves_a_usable_session(open_model):
    session, x = open_model(tflite_models.reshape("f4")), np.arange(8, dtype="f4").reshape(2, 4)
    with pytest.raises(SessionError, match=r"^usage: .*input 'x' as \[3, 4\]"):
        session.infer(np.zeros((3, 4), "f4"))
    np.testing.assert_array_equal(session.infer(x), x.ravel())


@pytest.mark.parametrize("classes", [1, 2])
def test_a_detectors_unwritten_rows_are_zero(open_model, classes):
    session, offsets = open_model(tflite_models.detector(classes)), np.zeros((1, 3, 4), "f4")
    for scores, kept in (([0.9, 0.8, 0.7], [0.9, 0.8, 0.7]), ([0.1, 0.6, 0.2], [0.6, 0, 0])):
        session.infer(offsets, np.repeat(np.array(scores, "f4"), classes).reshape(1, 3, classes))
        np.testing.assert_allclose(session.output("best")[0], np.repeat(kept, classes))


def test_a_missing_operator_is_named(tmp_path):
    path = tflite_models.unary("Sinh").save(tmp_path / "m.tflite")
    assert "custom operators are: Sinh" in refusal("run", path, *ON_TFLITE, code=3)


def test_the_package_imports_no_other_runtime(tmp_path):
    for name in ("ai_edge_litert_sdk_intel", "openvino", "tensorflow"):
        (tmp_path / f"{name}.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'a').write(__name__)")
    (tmp_path / "sitecustomize.py").write_text(f"open({str(tmp_path / 'on_path')!r}, 'w')")
    result("run", tiny_model(tmp_path), *QUICK, *ON_TFLITE, env={"PYTHONPATH": tmp_path})
    assert (tmp_path / "on_path").exists()
    assert not (tmp_path / "imported").exists()


def same_names():
    model = Model()
    model.op("SUB", [model.input("x", "f4", [2]), model.input("x", "f4", [2])], model.output("y", "f4", [2]))
    return model


def test_it_is_the_default_only_for_what_litert_cannot_load(tmp_path):
    a, b, deep = np.array([5, 7], "f4"), np.array([1, 2], "f4"), np.arange(2, dtype="f4").reshape((2,) + (1,) * 8)
    x = network.example_input()
    for model, inputs, y, runtime in (
        (tflite_models.tiny(), {"x": x}, network.evaluate(x), "litert"),
        (same_names(), {"x": a, "input1": b}, a - b, "tflite"),
        (tflite_models.unary("NEG", shape=deep.shape), {"x": deep}, -deep, "tflite"),
    ):
        path = model.save(tmp_path / "m.tflite")
        outputs, record = infer(tmp_path, path, inputs)
        np.testing.assert_allclose(outputs["y"], y, atol=1e-5)
        assert record["subject"]["runtime"]["name"] == result("inspect", path)["runtimes"][0] == runtime


def test_a_bundles_model_with_variable_tensors(tmp_path):
    members = {"a.tflite": tflite_models.tiny().pack(), "b.tflite": tflite_models.fused_lstm().pack()}
    path, x = tmp_path / "m.task", np.ones((1, 2, 3), "f4")
    path.write_bytes(tflite_models.bundle(members))
    entry = result("inspect", path)["entries"][1]["name"]
    outputs, _ = infer(tmp_path, path, {"x": x}, "--entry", entry)
    np.testing.assert_allclose(outputs["y"], tflite_models.lstm_reference(x), atol=1e-5)
