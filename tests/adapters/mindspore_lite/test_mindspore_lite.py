import os
import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

from conformance.driver import Driver, SessionError
from models import network
from support import QUICK, ROOT, infer, notice_codes, refusal, require_runtime, result, runtimes

MODELS = ROOT / "tests/models/mindspore_lite"
X = network.example_input()


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("mindspore-lite")


def assert_right(y, x):
    np.testing.assert_allclose(y, network.evaluate(x), rtol=1e-4, atol=1e-5, strict=True)


def test_both_formats_run_and_resize_in_one_process():
    with Driver() as driver:
        sessions = [driver.open(MODELS / name) for name in ("tiny.mindir", "tiny_fixed.ms", "tiny.ms")]
        for batch in (1, 3, 2):
            x = network.example_input(batch)
            for session in sessions:
                assert_right(session.infer(x), x)


def test_the_suffix_does_not_choose_the_format(tmp_path):
    """The library for .ms files aborts on a .mindir."""
    for name, disguise in (("tiny.mindir", "a.ms"), ("tiny.ms", "b.mindir")):
        (tmp_path / disguise).write_bytes((MODELS / name).read_bytes())
        outputs, record = infer(tmp_path, tmp_path / disguise, {"x": X})
        assert_right(outputs["y"], X)
        assert record["subject"]["runtime"]["version"] == "2.0.0"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tiny_fixed.ms", r"^usage: .*'x' from f32\[1,16\] to f32\[1,15\]"),
        ("tiny.ms", r"^runtime: .*these input shapes"),
        ("tiny.mindir", r"^runtime: .*these input shapes"),
    ],
)
def test_a_session_survives_a_shape_that_the_model_cannot_take(name, message):
    with Driver() as driver:
        session = driver.open(MODELS / name)
        with pytest.raises(SessionError, match=message):
            session.infer(X[:, :15])
        assert_right(session.infer(X), X)


def test_a_model_that_is_quantised_inside_takes_real_values(tmp_path):
    outputs, _ = infer(tmp_path, MODELS / "tiny_int8.ms", {"x": X})
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=0.05)


def test_an_input_of_an_ms_model_is_bound_with_no_copy():
    with Driver() as driver:
        assert driver.open(MODELS / "tiny_fixed.ms").bind_input("x", driver.memory(X))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Arm builds have f16 kernels")
def test_half_precision_is_refused_on_x86():
    assert "no f16 kernels" in refusal("run", MODELS / "tiny.ms", *QUICK, "--precision", "f16")


@pytest.mark.parametrize("name", ["tiny_fixed.ms", "tiny.mindir"])
@pytest.mark.parametrize("device", ["gpu", "npu"])
def test_a_device_that_the_build_lacks_is_not_replaced_by_the_cpu(name, device):
    error = result("run", MODELS / name, *QUICK, "--device", device, code=2)["error"]
    assert error["kind"] == "unavailable"
    assert f"cannot use {device}" in error["message"]


def test_a_result_does_not_claim_the_device_alone(tmp_path):
    real = Path(runtimes()["mindspore-lite"]["library"])
    for file in real.parent.iterdir():
        (tmp_path / file.name).symlink_to(file)
    library, source = tmp_path / "idle_gpu.so", Path(__file__).with_name("idle_gpu.c")
    linking = ("-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}", "-ldl")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, *linking], check=True)
    record = result("run", MODELS / "tiny_fixed.ms", *QUICK, "--device", "gpu", "--library", library)
    assert record["subject"]["accelerator"]["cpu_operators"] is None
    assert {"cpu_fallback", "copies_timed"} <= notice_codes(record)


def test_an_offline_model_needs_an_npu(tmp_path):
    (tmp_path / "tiny.om").write_bytes(b"IMOD" + bytes(256))
    args = ("run", MODELS / "tiny_fixed.ms", *QUICK, "--part", f"om={tmp_path / 'tiny.om'}")
    assert "Add --device npu" in refusal(*args)
    assert "cannot use npu" in refusal(*args, "--device", "npu")


def test_settings_that_the_runtime_bends_draw_notices():
    record = result("run", MODELS / "tiny.ms", *QUICK, "--threads", os.cpu_count() + 1, "--option", "bind=big")
    assert {"threads_differ", "runtime_pins_threads"} <= notice_codes(record)


def test_another_version_is_refused(tmp_path):
    (tmp_path / "other.cpp").write_text(
        "#include <vector>\nnamespace mindspore { std::vector<char> CharVersion() { return {'2', '.', '7'}; } }\n"
    )
    subprocess.run(["c++", "-shared", "-fPIC", tmp_path / "other.cpp", "-o", tmp_path / "other.so"], check=True)
    message = refusal("run", MODELS / "tiny.ms", *QUICK, "--library", tmp_path / "other.so")
    assert "expected MindSpore Lite 2.0.0" in message
    assert "found '2.7'" in message


def test_a_build_without_the_mindir_library_says_so(tmp_path):
    installed = runtimes()["mindspore-lite"]["library"]
    for entry in os.scandir(installed.rpartition("/")[0]):
        if "extendrt" not in entry.name:
            (tmp_path / entry.name).symlink_to(entry.path)
    assert "runs only .ms files" in refusal("run", MODELS / "tiny.mindir", *QUICK, "--library", tmp_path)
    assert_right(infer(tmp_path, MODELS / "tiny.ms", {"x": X}, "--library", tmp_path)[0]["y"], X)
