import platform
import subprocess
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from conformance.driver import Driver, SessionError
from models import mnn_models, network
from models.convolution import convolve, values
from models.mnn_models import NC4HW4, NCHW, NHWC, Net
from support import QUICK, infer, refusal, require_runtime, result, runtimes

X = network.example_input()
KERNEL = values(5, 3, 3, 3)


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("mnn")


@pytest.fixture
def model(tmp_path):
    return mnn_models.tiny().save(tmp_path / "tiny.mnn")


@pytest.mark.parametrize("layout", [NCHW, NHWC, NC4HW4])
def test_layouts_at_a_new_size(tmp_path, layout):
    model = mnn_models.convolution(KERNEL, 5, layout).save(tmp_path / "convolution.mnn")
    x, axes = values(2, 3, 6, 7), (0, 2, 3, 1) if layout == NHWC else (0, 1, 2, 3)
    shape = "x".join(map(str, x.transpose(axes).shape))
    outputs, _ = infer(tmp_path, model, {"x": x.transpose(axes)}, "--shape", shape)
    np.testing.assert_allclose(outputs["y"], convolve(x, KERNEL).transpose(axes), atol=1e-5)


def test_an_input_that_a_run_overwrites(tmp_path):
    """MNN gives the input's memory to a later tensor."""
    net, x, kernel = Net(), values(1, 16, 12, 12), values(16, 16, 1, 1) / 2
    last, expected = net.input("x", x.shape, NC4HW4), x
    for name in "abcy":
        last, expected = net.convolution(last, name, kernel), convolve(expected, kernel)
    with Driver() as driver:
        session = driver.open(net.save(tmp_path / "chain.mnn"))
        session.set(0, x)
        session.run(times=3)
        np.testing.assert_allclose(session.output(), expected, atol=1e-4)


def test_other_channels_are_refused(tmp_path):
    model = mnn_models.convolution(KERNEL, 5).save(tmp_path / "convolution.mnn")
    assert "expected 3 along axis 1; found 4" in refusal("run", model, "--shape", "1x4x5x5")


def test_a_failed_resize_is_refused_and_does_no_harm(tmp_path):
    with Driver() as driver:
        session = driver.open(mnn_models.tiny((-1, -1)).save(tmp_path / "open.mnn"))
        first = session.infer(X)
        with pytest.raises(SessionError, match=r"^usage: .*cannot prepare the model for 1x15"):
            session.infer(X[:, :15])
        np.testing.assert_array_equal(session.infer(X), first)
        np.testing.assert_allclose(first, network.evaluate(X), atol=1e-6)


def test_an_input_of_unknown_rank(tmp_path):
    outputs, _ = infer(tmp_path, mnn_models.tiny(()).save(tmp_path / "open.mnn"), {"x": X})
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=1e-6)


def test_inputs_keep_their_order_and_integers_have_32_bits(tmp_path):
    net = Net()
    net.op(7, [net.input("z", [3], dtype="int64"), net.input("a", [3], dtype="int64")], "y", 6, {0: 1})
    model = net.save(tmp_path / "subtract.mnn")
    assert result("inspect", model)["outputs"][0]["dtype"] == "int32"
    outputs, record = infer(tmp_path, model, {"z": np.array([5, 7, 9]), "a": np.array([1, 2, 3])})
    assert [(each["name"], each["dtype"]) for each in record["inputs"]] == [("z", "int32"), ("a", "int32")]
    assert outputs["y"].tolist() == [4, 5, 6]


def test_external_weights_by_part(tmp_path):
    model = mnn_models.tiny(external=True).save(tmp_path / "tiny.mnn")
    moved = (tmp_path / "tiny.mnn.weight").rename(tmp_path / "elsewhere")
    outputs, _ = infer(tmp_path, model, {"x": X}, "--part", f"weights={moved}")
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=1e-6)


def test_half_weights_agree_with_the_original(tmp_path):
    models = [mnn_models.convolution(KERNEL, 9, half=half).save(tmp_path / f"{half}.mnn") for half in (False, True)]
    assert (
        result("compare", *models, "--time", "20ms", "--processes", 1)["entries"][1]["agreement"]["verdict"] == "agree"
    )


def test_what_a_session_cannot_run_is_refused(tmp_path):
    net = mnn_models.tiny()
    net.fields[10] = [{0: "body"}]
    assert "subgraphs" in refusal("run", net.save(tmp_path / "loop.mnn"))
    net = Net()
    net.op(73, [net.input("x", [4]), net.input("sizes", [2], dtype="int32")], "y", 55, {})
    assert "Module API" in refusal("run", net.save(tmp_path / "reshape.mnn"), code=3)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Arm CPUs may have f16")
def test_f16_is_refused_where_it_would_compute_in_f32(model):
    assert "only on Arm" in refusal("run", model, "--precision", "f16")


def test_threads_are_those_that_mnn_uses(model):
    assert result("run", model, *QUICK, "--threads", 33)["subject"]["settings"]["threads"]["effective"] == 32


def test_the_package_with_the_logger_is_never_imported(tmp_path, model):
    """The environment has MNN's engine, and a package MNN that only leaves a mark."""
    environment, mark = tmp_path / "environment", tmp_path / "imported"
    venv.create(environment, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (packages / "others.pth").write_text(f"{runtimes()['mnn']['library']}\n{Path(np.__file__).parents[1]}\n")
    (packages / "MNN").mkdir()
    (packages / "MNN/__init__.py").write_text(f"open({str(mark)!r}, 'w').close()\nfrom _mnncengine import *\n")

    outputs, _ = infer(tmp_path, model, {"x": X}, "--library", environment)
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=1e-6)
    assert not mark.exists()

    # Left to itself, the engine does import it.
    script = "import _mnncengine, sys; _mnncengine.Interpreter(sys.argv[1]).createSession()"
    subprocess.run([environment / "bin/python", "-c", script, model], check=True, capture_output=True)
    assert mark.exists()
