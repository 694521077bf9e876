import numpy as np
import pytest

from conformance.driver import Driver, SessionError
from models import network
from models.openvino_ir import Graph, running_sum_ir, tiny_ir
from support import QUICK, result

RUNTIME = "openvino"
RESIZES = True
RESETS = True


def tiny_model(folder):
    return tiny_ir(folder)


def running_sum(folder):
    return running_sum_ir(folder)


def reshape(folder, model):
    """Only a model that is compiled for exact shapes knows its output's size before a run, or changes a fixed size."""
    x = network.example_input(3)
    with Driver() as driver:
        for value, knows_size in (("on", True), ("off", False)):
            session, y = driver.open(model, options={"reshape": value}), driver.memory(np.zeros((3, 4), "f4"))
            session.infer(network.example_input(1))
            session.set(0, x)
            assert session.bind_output(0, y) == knows_size
            session.run()
            np.testing.assert_allclose(y.read(), network.evaluate(x), atol=1e-5)

        fixed = tiny_ir(folder, batch=1)
        np.testing.assert_allclose(driver.open(fixed).infer(x), network.evaluate(x), atol=1e-5)
        with pytest.raises(SessionError, match=r"^usage: .*reshape=on"):
            driver.open(fixed, options={"reshape": "off"}).infer(x)


def dynamic_quantization(_folder, model):
    """Whether the numbers change depends on the CPU, so this takes OpenVINO's own word."""
    for value in ("off", "on"):
        record = result("run", model, *QUICK, "--option", f"dynamic_quantization={value}")
        assert record["subject"]["settings"]["dynamic_quantization"]["effective"] == value


def flush_denormals(folder, _model):
    """Sessions that differ live side by side."""
    graph = Graph()
    x = graph.input("x", (1,))
    model = graph.save(folder / "square.xml", graph.layer("Multiply", [x, x], (1,)))
    with Driver() as driver:
        sessions = [driver.open(model, options={"flush_denormals": value}) for value in ("on", "off")]
        flushed = [session.infer(np.array([1e-20], "f4"))[0] == 0 for session in sessions * 2]
    assert flushed == [True, False] * 2


OPTION_EFFECTS = {test.__name__: test for test in (reshape, dynamic_quantization, flush_denormals)}
