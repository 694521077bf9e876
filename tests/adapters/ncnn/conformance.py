import numpy as np

from adapters.litert.vulkan import vulkan_environment
from models import ncnn_models
from models.convolution import convolve, values
from support import infer, notice_codes, refusal

RUNTIME = "ncnn"
RESIZES = False
RESETS = False


def tiny_model(folder):
    return ncnn_models.tiny().save(folder / "tiny.param")


def winograd(folder, _):
    """Each method rounds in its own way."""
    kernel, x = values(32, 32, 3, 3), values(1, 32, 26, 26)
    model = ncnn_models.Net().input("x", "0=26 1=26 2=32").convolution("x", "y", kernel).save(folder / "wide.param")
    on, off = (infer(folder, model, {"x": x}, "--option", f"winograd={each}")[0]["y"] for each in ("on", "off"))
    assert not np.array_equal(on, off)
    for y in (on, off):
        np.testing.assert_allclose(y, convolve(x, kernel), atol=2e-3)


def cpu_fallback(folder, model):
    allowed = ("--option", "cpu_fallback=on")
    assert "needs --device gpu" in refusal("run", model, *allowed)
    net = (
        ncnn_models.Net().input("x", "0=4").layer("ReLU", "x", "positive").layer("Threshold", "positive", "y", "0=0.5")
    )
    mixed, env = net.save(folder / "mixed.param"), vulkan_environment()
    assert "on the CPU: Threshold" in refusal("run", mixed, "--device", "gpu", "--option", "cpu_fallback=off", env=env)
    for option in ((), allowed):
        x = np.array([[-1, 0.2, 0.7, 3]], "f4")
        outputs, record = infer(folder, mixed, {"x": x}, "--device", "gpu", *option, env=env)
        assert outputs["y"].tolist() == [[0, 0, 1, 1]]
        assert "cpu_fallback" in notice_codes(record)
        where = record["subject"]["accelerator"]
        assert (where["device_operators"], where["cpu_operators"]) == (1, 1)


OPTION_EFFECTS = {"winograd": winograd, "cpu_fallback": cpu_fallback}
