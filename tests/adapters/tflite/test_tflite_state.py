"""Variable tensors and resource variables."""

import numpy as np
import pytest

from adapters.tflite.conformance import ON_TFLITE
from conformance.driver import Driver, SessionError
from models import tflite_models
from models.tflite_models import Model, fused_lstm, lstm_reference, options
from support import QUICK, cli, refusal, require_runtime, result

X = np.random.default_rng(1).uniform(-1, 1, (1, 6, 3)).astype("f4")


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("tflite")


@pytest.fixture
def lstm(tmp_path):
    return fused_lstm().save(tmp_path / "lstm.tflite")


@pytest.fixture
def driver():
    with Driver() as driver:
        yield driver


def test_each_case_starts_afresh_unless_the_state_is_kept(lstm, tmp_path):
    chunks = X.reshape(3, 1, 2, 3)
    afresh, streamed = np.array([lstm_reference(each) for each in chunks]), lstm_reference(X).reshape(chunks.shape)
    assert np.abs(afresh - streamed).max() > 0.05
    np.save(tmp_path / "x.npy", chunks)
    for flags, state, expected in (((), "reset", afresh), (("--state", "keep"), "keep", streamed)):
        np.save(tmp_path / "y.npy", expected)
        record = result("run", lstm, *QUICK, "--cases", tmp_path / "x.npy", "--expect", tmp_path / "y.npy", *flags)
        assert (record["subject"]["runtime"]["name"], record["subject"]["state"]) == ("tflite", state)


def test_a_resize_keeps_the_state_even_if_it_is_refused(lstm, driver):
    session = driver.open(lstm)
    pieces = [session.infer(X[:, :1]), session.infer(X[:, 1:4])]
    with pytest.raises(SessionError, match=r"^usage: "):
        session.infer(np.zeros((2, 1, 3), "f4"))
    pieces.append(session.infer(X[:, 4:]))
    np.testing.assert_allclose(np.concatenate(pieces, 1), lstm_reference(X), atol=1e-5)
    session.reset_state()
    np.testing.assert_allclose(session.infer(X), lstm_reference(X), atol=1e-5)


def test_a_later_signature_is_reset_though_the_first_was_never_allocated(tmp_path, driver):
    model = fused_lstm()
    model.new_graph()
    session = driver.open(fused_lstm(model, "second").save(tmp_path / "m.tflite"), entry="second")
    for _ in range(2):
        np.testing.assert_allclose(session.infer(X), lstm_reference(X), atol=1e-5)
        session.reset_state()


def test_int8_state_goes_back_to_its_zero_point(tmp_path, driver):
    model = Model()
    state = model.variable("state", "i1", [4], scale=0.5, zero_point=-7)
    real = model.op("DEQUANTIZE", [state], model.tensor("real", "f4", [4]))
    x = model.input("x", "f4", [4])
    model.op("ADD", [x, real], model.output("y", "f4", [4]), options("Add"))
    session, x = driver.open(model.save(tmp_path / "m.tflite"), options={"xnnpack": "off"}), np.arange(4, dtype="f4")
    for _ in range(2):
        np.testing.assert_array_equal(session.infer(x), x)
        session.reset_state()


@pytest.mark.parametrize("xnnpack", ["on", "off"])
def test_a_resource_variable_goes_back_to_its_first_value(tmp_path, driver, xnnpack):
    path = tflite_models.running_sum(first=10, signature=False).save(tmp_path / "m.tflite")
    session, x = driver.open(path, runtime="tflite", options={"xnnpack": xnnpack}), np.ones((1, 4), "f4")
    for _ in range(3):
        assert [session.infer(x)[0, 0] for _ in range(2)] == [22, 24]
        session.reset_state()


def test_the_other_runtimes_refuse_variable_tensors_and_name_this_one(lstm, tmp_path):
    inspected = result("inspect", lstm)
    assert (inspected["runtimes"], inspected["notices"]) == (["tflite"], [])
    for runtime in ("litert", "onert", "openvino"):
        require_runtime(runtime)
        message = refusal("run", lstm, "--runtime", runtime)
        assert "'hidden' is a variable tensor" in message
        assert message.endswith("Use --runtime tflite")
    assert "the .tflite file that it was made from" in refusal("run", fused_lstm().save(tmp_path / "m.circle"))


def test_a_profile_is_refused(lstm):
    assert "tflite cannot time operators" in refusal("profile", lstm)


def test_an_svdf_with_int8_state_is_refused(tmp_path):
    model = Model()
    weights = [model.constant(np.ones((2, 2)), "i1", scale=1) for _ in range(2)]
    operands = [model.input("x", "i1", [1, 2], scale=1), *weights, -1, model.variable("state", "i1", [1, 4], scale=1)]
    model.op("SVDF", operands, model.output("y", "i1", [1, 2], scale=1), options("SVDF", rank=1))
    for flags in ((), ON_TFLITE):
        assert "an SVDF has a state of 8 bits" in refusal("run", model.save(tmp_path / "m.tflite"), *flags)


@pytest.mark.slow
def test_tune_tries_no_runtime_that_cannot_load_the_model(lstm):
    printed = cli("tune", lstm, "--threads", 1, "--time", "1s").stdout
    assert "@xnnpack=off" in printed
    assert "@runtime=" not in printed
