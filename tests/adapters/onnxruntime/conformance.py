import time

import numpy as np

from conformance.driver import Driver
from models import onnx_models
from models.onnx_models import build, node, tensor
from support import QUICK, infer, refusal

RUNTIME = "onnxruntime"
RESIZES = True
RESETS = False


def tiny_model(folder):
    return onnx_models.tiny(folder / "tiny.onnx")


def optimization(folder, _model):
    """From the extended level up, a scaling next to a product moves into it, and so no longer overflows."""
    nodes = [node("Mul", ["x", "huge"], ["scaled"]), node("MatMul", ["scaled", "small"], ["y"])]
    weights = {"huge": np.float32(1e30), "small": np.full((1, 1), 1e-30, "f4")}
    model = build(folder / "scale.onnx", nodes, [tensor("x", "f4", [1, 1])], [tensor("y", "f4", [1, 1])], weights)
    with Driver() as driver:
        for level, overflows in {"all": False, "extended": False, "basic": True, "off": True}.items():
            y = driver.open(model, options={"optimization": level}).infer(np.full((1, 1), 1e30, "f4"))
            assert np.isinf(y).all() == overflows, level


def spinning(folder, _model):
    """Only `on` keeps the pool's thread busy after a run has ended."""
    x, y = tensor("x", "f4", [128, 128]), tensor("y", "f4", [128, 128])
    model = build(folder / "square.onnx", [node("MatMul", ["x", "x"], ["y"])], [x], [y])

    def busy_after_runs(value):
        with Driver() as driver:
            session = driver.open(model, threads=2, options={"spinning": value})
            session.set("x", np.ones((128, 128), "f4"))
            time.sleep(0.1)
            before = driver.cpu_seconds()
            for _ in range(4):
                session.run()
                time.sleep(0.05)
            return driver.cpu_seconds() - before

    assert busy_after_runs("on") > 2 * max(busy_after_runs("within_runs"), busy_after_runs("off"))


def flush_denormals(folder, _model):
    x, y = tensor("x", "f4", [1]), tensor("y", "f4", [1])
    model = build(folder / "square.onnx", [node("Mul", ["x", "x"], ["y"])], [x], [y])
    for value, flushed in (("off", False), ("on", True)):
        outputs, _ = infer(folder, model, {"x": np.array([1e-20], "f4")}, "--option", f"flush_denormals={value}")
        assert (outputs["y"][0] == 0) == flushed


def cpu_fallback(_folder, model):
    """Its effect is tested in tests/cuda. On the CPU it is refused."""
    assert "--device cuda" in refusal("run", model, *QUICK, "--option", "cpu_fallback=on")


def provider(_folder, model):
    """Likewise."""
    assert "--device cuda" in refusal("run", model, *QUICK, "--option", "provider=tensorrt")


OPTION_EFFECTS = {test.__name__: test for test in (optimization, spinning, flush_denormals, cpu_fallback, provider)}
