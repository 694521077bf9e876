import numpy as np
import pytest

from adapters.litert.vulkan import vulkan_environment
from models import network, tflite_models
from support import QUICK, infer, notice_codes, refusal, require_runtime, result

GPU = ("--device", "gpu")


@pytest.fixture
def model(tmp_path):
    require_runtime("litert")
    return tflite_models.tiny().save(tmp_path / "tiny.tflite")


@pytest.mark.parametrize(("args", "least", "most"), [((), 0, 1e-5), (("--precision", "f16"), 1e-5, 2e-2)])
def test_computes_in_f32_unless_asked(tmp_path, model, args, least, most):
    x = network.example_input(3)
    outputs, record = infer(tmp_path, model, {"x": x}, *GPU, *args, env=vulkan_environment())
    assert least <= np.abs(outputs["y"] - network.evaluate(x)).max() < most
    assert "emulated_gpu" in notice_codes(record)


@pytest.mark.usefixtures("model")
def test_time_includes_the_device(tmp_path):
    """No CPU's cores do 2.4e9 multiplications in an emulator within 5 ms, but queueing them takes far less."""
    heavy = tflite_models.convolutions(256, 64, 1).save(tmp_path / "heavy.tflite")
    latency = result("run", heavy, *GPU, *QUICK, "--processes", 1, env=vulkan_environment())["latency"]
    assert latency["min_ms"] > 5


@pytest.mark.usefixtures("model")
def test_fallback_never_means_all_on_the_cpu(tmp_path):
    doubles = tflite_models.reshape("f8").save(tmp_path / "doubles.tflite")
    assert "takes none" in refusal("run", doubles, *GPU, "--option", "cpu_fallback=on", env=vulkan_environment())


def test_cache_of_programs(tmp_path, model):
    def check(batch):
        x = network.example_input(batch)
        outputs, _ = infer(tmp_path, model, {"x": x}, *GPU, "--cache", tmp_path / "cache", env=vulkan_environment())
        np.testing.assert_allclose(outputs["y"], network.evaluate(x), atol=1e-5)

    check(1)
    (file,) = (tmp_path / "cache").glob("[!.]*")
    built = file.stat()
    check(1)
    assert file.stat().st_mtime_ns == built.st_mtime_ns
    check(3)
    file.write_bytes(file.read_bytes()[: built.st_size // 2])
    check(1)
    assert file.stat().st_size > built.st_size // 2


def test_no_device_is_an_error(tmp_path, model):
    assert "Vulkan" in refusal("run", model, *GPU, env={"VK_ICD_FILENAMES": tmp_path / "none.json"})


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("--device", "gpu:1"), "chooses the GPU"),
        ((*GPU, "--option", "xnnpack=off"), "cpu_fallback=on"),
        (("--option", "cpu_fallback=on"), "needs --device gpu"),
    ],
)
def test_settings_that_would_be_ignored(model, args, words):
    assert words in refusal("run", model, *args)
