import subprocess
from pathlib import Path

import numpy as np

from adapters.litert.conformance import interleaved
from models import network, tflite_models
from support import QUICK, infer, notice_codes, refusal, result

RUNTIME = "tflite"
RESIZES = True
RESETS = True
ON_TFLITE = ("--runtime", "tflite")
X = np.arange(4, dtype="f4").reshape(1, 4)


def tiny_model(folder):
    return tflite_models.tiny().save(folder / "tiny.tflite")


def running_sum(folder):
    return tflite_models.running_sum().save(folder / "sum.tflite")


def build_delegate(folder):
    source, library = Path(__file__).with_name("delegate.c"), folder / "libadd_delegate.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


def with_delegate(library, *options):
    return (*ON_TFLITE, *(word for each in (f"delegate={library}", *options) for word in ("--option", each)))


def doubled(folder, then=None):
    """y = x + x, or else the operator `then` of that."""
    model = tflite_models.Model()
    x, y = model.input("x", "f4", [None, 4]), model.output("y", "f4", [None, 4])
    twice = model.tensor("twice", "f4", [None, 4]) if then else y
    model.op("ADD", [x, x], twice, tflite_models.options("Add"))
    if then:
        model.op(then, [twice], y)
    return model.save(folder / f"doubled{then or ''}.tflite")


def effective(record, option):
    return record["subject"]["settings"][option]["effective"]


def xnnpack(folder, model):
    for value in ("on", "off"):
        _, record = infer(folder, model, {"x": network.example_input()}, *ON_TFLITE, "--option", f"xnnpack={value}")
        assert effective(record, "xnnpack") == value


def delegate(folder, _):
    outputs, record = infer(folder, doubled(folder), {"x": X}, *with_delegate(build_delegate(folder)))
    np.testing.assert_array_equal(outputs["y"], 2 * X)
    assert (effective(record, "delegate"), effective(record, "xnnpack")) == ("1 of 1 operators", "off")
    assert "cpu_fallback" not in notice_codes(record)


def delegate_options(folder, _):
    options = with_delegate(build_delegate(folder), "delegate_options=Most:16;Bias:0.5")
    np.testing.assert_array_equal(infer(folder, doubled(folder), {"x": X}, *options)[0]["y"], 2 * X + 0.5)


def cpu_fallback(folder, _):
    model, options = doubled(folder, "NEG"), with_delegate(build_delegate(folder), "delegate_options=Bias:1")
    assert "1 of the model's 2 operators; --option cpu_fallback=on" in refusal("run", model, *options)
    outputs, record = infer(folder, model, {"x": X}, *options, "--option", "cpu_fallback=on")
    np.testing.assert_array_equal(outputs["y"], -(2 * X + 1))
    assert "cpu_fallback" in notice_codes(record)
    assert (effective(record, "delegate"), effective(record, "xnnpack")) == ("1 of 2 operators", "on")


def delegate_clustering(folder, _):
    for value, parts in (("on", 1), ("off", 2)):
        record = result("run", interleaved(folder), *QUICK, *ON_TFLITE, "--option", f"delegate_clustering={value}")
        assert effective(record, "delegate_clustering") == f"{parts} delegated part{'s' * (parts > 1)}"


OPTION_EFFECTS = {
    effect.__name__: effect for effect in (xnnpack, delegate, delegate_options, cpu_fallback, delegate_clustering)
}
