import numpy as np

from adapters.litert.vulkan import vulkan_environment
from models import network, tflite_models
from support import QUICK, infer, notice_codes, refusal, result

RUNTIME = "litert"
RESIZES = True
RESETS = True


def tiny_model(folder):
    return tflite_models.tiny().save(folder / "tiny.tflite")


def running_sum(folder):
    return tflite_models.running_sum().save(folder / "sum.tflite")


def xnnpack(folder, model):
    for value in ("on", "off"):
        _, record = infer(folder, model, {"x": network.example_input()}, "--option", f"xnnpack={value}")
        assert record["subject"]["settings"]["xnnpack"]["effective"] == value


def flush_denormals(folder, _):
    model = tflite_models.Model()
    x = model.input("x", "f4", [4])
    y = model.op("MUL", [x, model.constant(0.5, "f4")], model.output("y", "f4", [4]), tflite_models.options("Mul"))
    model.signature("serving_default", {"x": x}, {"y": y})
    path, tiny = model.save(folder / "halve.tflite"), np.full(4, 1e-39, "f4")
    for value, expected in (("auto", tiny / 2), ("on", 0 * tiny)):
        outputs, _ = infer(folder, path, {"x": tiny}, "--option", "xnnpack=off", "--option", f"flush_denormals={value}")
        np.testing.assert_array_equal(outputs["y"], expected)


def mixed_model(folder):
    """The tiny network, and a cast to f64 that the GPU lacks."""
    model = tflite_models.tiny()
    model.table.signatureDefs.clear()
    model.op("CAST", [model.graph.outputs[0]], model.output("wide", "f8", [1, 4]))
    return model.save(folder / "mixed.tflite")


def cpu_fallback(folder, _):
    env = vulkan_environment()
    command = ("run", mixed_model(folder), *QUICK, "--device", "gpu")
    assert "cpu_fallback=on" in refusal(*command, "--option", "cpu_fallback=off", code=3, env=env)
    for allowed in ((), ("--option", "cpu_fallback=on")):
        record = result(*command, *allowed, env=env)
        assert {"cpu_fallback", "copies_timed"} <= notice_codes(record)
        where = record["subject"]["accelerator"]
        assert (where["device_operators"], where["cpu_operators"]) == (len(network.LAYERS), 1)


def interleaved(folder):
    """Two additions, with an operator between them that XNNPACK lacks and that neither depends on."""
    model = tflite_models.Model()
    x, add = model.input("x", "f4", [4]), tflite_models.options("Add")
    twice = model.op("ADD", [x, x], model.tensor("twice", "f4", [4]), add)
    model.op("CAST", [x], model.output("wide", "f8", [4]))
    model.op("ADD", [twice, x], model.output("y", "f4", [4]), add)
    return model.save(folder / "interleaved.tflite")


def require_xnnpack(folder, model):
    result("run", model, *QUICK, "--option", "require_xnnpack=on")
    assert "2 of 3 operators" in refusal("run", interleaved(folder), "--option", "require_xnnpack=on")


def delegate_clustering(folder, _):
    for value, between in (("on", False), ("off", True)):
        record = result("profile", interleaved(folder), *QUICK, "--option", f"delegate_clustering={value}")
        assert (record["operators"][1]["type"] == "CAST") is between


OPTION_EFFECTS = {
    effect.__name__: effect for effect in (xnnpack, flush_denormals, cpu_fallback, require_xnnpack, delegate_clustering)
}
