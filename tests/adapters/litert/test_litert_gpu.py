import numpy as np
import pytest

from adapters.litert.conformance import mixed_model
from adapters.litert.vulkan import LAVAPIPE_VERSION, vulkan_environment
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


def test_the_result_says_where_the_work_ran(model):
    record = result("run", model, *GPU, *QUICK, "--shape", "3x16", env=vulkan_environment())
    where = record["subject"]["accelerator"]
    assert where.pop("name").startswith("llvmpipe")
    assert where == {
        "driver": LAVAPIPE_VERSION,
        "device_operators": len(network.LAYERS),
        "cpu_operators": 0,
        "memory_bytes": None,
    }
    assert not {"cpu_fallback", "copies_timed"} & notice_codes(record)


@pytest.mark.usefixtures("model")
def test_counts_for_other_shapes_are_not_passed_on(tmp_path):
    record = result("run", mixed_model(tmp_path), *GPU, *QUICK, "--shape", "3x16", env=vulkan_environment())
    where = record["subject"]["accelerator"]
    assert where["device_operators"] is where["cpu_operators"] is None


def test_cpu_settings_need_an_operator_on_the_cpu(tmp_path, model):
    settings, env = (*GPU, *QUICK, "--threads", 2), vulkan_environment()
    assert "the GPU takes them all" in refusal("run", model, *settings, env=env)
    result("run", mixed_model(tmp_path), *settings, env=env)


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("value", ["auto", "on"])
def test_fallback_never_means_all_on_the_cpu(tmp_path, value):
    doubles = tflite_models.reshape("f8").save(tmp_path / "doubles.tflite")
    assert "runs none" in refusal("run", doubles, *GPU, "--option", f"cpu_fallback={value}", env=vulkan_environment())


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
        ((*GPU, "--option", "xnnpack=off", "--option", "cpu_fallback=off"), "cpu_fallback=on"),
        (("--option", "cpu_fallback=on"), "needs --device gpu"),
    ],
)
def test_settings_that_would_be_ignored(model, args, words):
    assert words in refusal("run", model, *args)
