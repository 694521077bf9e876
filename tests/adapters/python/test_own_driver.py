"""--runtime FILE.py:NAME."""

import re

import numpy as np
import pytest

from conformance.driver import Driver
from models import network, onnx_models
from support import QUICK, ROOT, infer, refusal, result

X = network.example_input(3)


@pytest.fixture
def documented(tmp_path):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/python-drivers.md").read_text(), re.DOTALL)[1]
    assert len(source.splitlines()) <= 30
    (tmp_path / "ort_driver.py").write_text(source)
    return f"{tmp_path}/ort_driver.py:Ort"


def test_the_documented_driver_gives_right_values(documented, tmp_path):
    model = onnx_models.tiny(tmp_path / "tiny.onnx")
    outputs, record = infer(tmp_path, model, {"x": X}, "--runtime", documented, "--threads", 2)
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=1e-5)
    subject = record["subject"]
    assert (subject["runtime"]["name"], subject["through_python"]) == (documented, True)
    assert subject["settings"]["threads"] == {"requested": 2, "effective": 2}
    assert [each["role"] for each in subject["model"]["files"]] == ["model", "driver"]
    with Driver() as driver:
        np.testing.assert_allclose(driver.open(model, runtime=documented).infer(X), network.evaluate(X), atol=1e-5)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--option", "arena=full"), "no value of arena 'full'. It has: on, off"),
        (("--option", "speed=on"), "no option 'speed'"),
        (("--device", "npu"), "no device 'npu'"),
        (("--precision", "f16"), "no precision 'f16'"),
    ],
)
def test_what_it_does_not_declare_is_refused(documented, tmp_path, args, message):
    assert message in refusal("run", onnx_models.add_one(tmp_path / "m.onnx"), "--runtime", documented, *args)


def test_a_format_of_its_own_with_state_and_a_device(app, tmp_path):
    source = """
        import time
        from inferometer_driver import Driver, TensorInfo
        class Acme(Driver):
            devices = ("npu",)
            def __init__(self, request):
                super().__init__(request)
                self.gain = float(request.model.read_text()) * float(request.parts["trim"].read_text())
                self.inputs, self.total = [TensorInfo("x")], 0
            def write_input(self, index, array): self.x = array
            def run(self): self.total = self.total + self.gain * self.x
            def wait(self): time.sleep(0.02)
            def read_outputs(self, returned): return {"total": self.total}
            def keeps_state(self): return True
            def reset_state(self):
                self.total = 0
                return True
    """
    (tmp_path / "net.acme").write_text("1.5")
    (tmp_path / "trim.txt").write_text("2")
    np.savez(tmp_path / "d.npz", x=X, total=3 * X)
    args = ("--runtime", app(source, "Acme"), "--device", "npu", "--part", "trim=trim.txt", *QUICK)
    record = result("run", "net.acme", *args, "--cases", "d.npz", "--expect", "total=d.npz", cwd=tmp_path)
    assert record["check"]["passed"]
    assert (record["subject"]["state"], record["subject"]["model"]["format"]) == ("reset", "other")
    assert record["latency"]["min_ms"] >= 20


def test_a_name_that_is_no_driver_is_refused(app, tmp_path):
    model = onnx_models.add_one(tmp_path / "m.onnx")
    assert "expected a subclass of" in refusal("run", model, "--runtime", app("def f(): pass"))
    assert "absent.py" in refusal("run", model, "--runtime", "absent.py:Acme")
