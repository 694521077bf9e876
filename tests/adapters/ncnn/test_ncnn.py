import platform

import numpy as np
import pytest

from adapters.litert.vulkan import LAVAPIPE_VERSION, vulkan_environment
from conformance.driver import Driver
from models import ncnn_models, network, onnx_models
from models.convolution import convolve, values
from models.ncnn_models import Net, plain, tagged
from models.onnx_models import build, node, tensor
from support import QUICK, infer, notice_codes, refusal, require_runtime, result

X = network.example_input()
GPU = ("--device", "gpu")


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("ncnn")


@pytest.fixture
def model(tmp_path):
    return ncnn_models.tiny().save(tmp_path / "tiny.param")


def error_of(tmp_path, model, *args, **options):
    outputs, record = infer(tmp_path, model, {"x": X}, *args, **options)
    return np.abs(outputs["y"] - network.evaluate(X)).max(), record


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace(" ", "\t").replace("\n", " \n\n").rstrip(),
        lambda text: text.replace("\n", "\r"),
    ],
    ids=["windows", "tabs-and-blanks", "carriage-returns"],
)
def test_text_as_editors_save_it(tmp_path, model, resave):
    model.write_bytes(resave(model.read_text()).encode())
    assert error_of(tmp_path, model)[0] < 1e-6


@pytest.mark.parametrize(("precision", "least", "most"), [("f32", 0, 1e-6), ("bf16", 1e-4, 5e-2)])
def test_precision_takes_effect_and_is_read_back(tmp_path, model, precision, least, most):
    error, record = error_of(tmp_path, model, "--precision", precision)
    assert least <= error < most
    assert record["subject"]["settings"]["precision"]["effective"] == precision


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Arm CPUs may have f16")
def test_f16_is_refused_where_it_would_compute_in_f32(model):
    assert "no f16" in refusal("run", model, "--precision", "f16")


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_the_shape_comes_from_the_other_subject(tmp_path, dtype):
    """pnnx stores weights in f16 unless told otherwise, and such a model is healthy."""
    require_runtime("onnxruntime")
    model = ncnn_models.tiny("", dtype).save(tmp_path / "tiny.param")
    record = result("compare", model, onnx_models.tiny(tmp_path / "tiny.onnx"), "--time", "20ms", "--processes", 1)
    assert record["entries"][1]["agreement"]["verdict"] == "agree"


def test_the_picture_of_an_nhwc_onnx_file_is_transposed(tmp_path):
    require_runtime("onnxruntime")
    kernel = values(8, 3, 3, 3)
    nodes = [node("Transpose", ["x"], ["t"], perm=[0, 3, 1, 2]), node("Conv", ["t", "w"], ["y"])]
    ends = [tensor("x", "f4", [1, 9, 7, 3])], [tensor("y", "f4", [1, 8, 7, 5])]
    onnx = build(tmp_path / "nhwc.onnx", nodes, *ends, {"w": kernel})
    model = Net().input().convolution("x", "y", kernel).save(tmp_path / "conv.param")
    assert result("compare", onnx, model, "--runs", 2)["entries"][1]["agreement"]["verdict"] == "agree"


def test_a_shape_is_needed_and_has_a_batch_of_one(tmp_path):
    model = ncnn_models.tiny("").save(tmp_path / "tiny.param")
    assert "--shape x=" in refusal("run", model)
    assert result("run", model, *QUICK, "--shape", "1x16")["outputs"][0]["shape"] == [1, 4]
    for shape in ("16", "2x16"):
        assert "expected a batch of 1" in refusal("run", model, "--shape", shape)


def test_padded_channels_and_every_output(tmp_path):
    """ncnn pads a channel of 3x5 or 3x3 floats, and packs 8 channels together."""
    kernel, x = values(8, 3, 1, 3), values(1, 3, 3, 5)
    net = Net().input().layer("Split", "x", "a b").convolution("a", "y", kernel).layer("AbsVal", "b", "z")
    outputs, _ = infer(tmp_path, net.save(tmp_path / "two.param"), {"x": x})
    np.testing.assert_allclose(outputs["y"], convolve(x, kernel), atol=1e-6)
    np.testing.assert_array_equal(outputs["z"], np.abs(x))


def test_a_grey_picture_needs_no_axis_for_its_channel(tmp_path):
    """ncnn would pack the rows of such a matrix as if they were channels."""
    kernel, x = values(8, 1, 5, 5), values(1, 1, 12, 16)
    model = Net().input().layer("AbsVal", "x", "a").convolution("a", "y", kernel).save(tmp_path / "grey.param")
    np.testing.assert_allclose(infer(tmp_path, model, {"x": x[0]})[0]["y"], convolve(np.abs(x), kernel), atol=1e-5)


def test_a_layer_in_place_leaves_the_input_alone(tmp_path):
    model = Net().input("x", "0=3 1=1 11=3 2=2").layer("BinaryOp", "x", "y", "0=0 1=1 2=1.0").save(tmp_path / "a.param")
    x = values(1, 2, 3, 1, 3)
    with Driver() as driver:
        session = driver.open(model)
        session.set(0, x)
        session.run(times=3)
        np.testing.assert_array_equal(session.output(), x + 1)


def test_an_output_with_a_batch_of_its_own(tmp_path):
    model, x = (
        Net().input("x", "0=6").layer("Reshape", "x", "y", "0=3 1=2 13=0").save(tmp_path / "a.param"),
        values(1, 6),
    )
    np.testing.assert_array_equal(infer(tmp_path, model, {"x": x})[0]["y"], x.reshape(2, 3), strict=True)


def test_indices_are_integers(tmp_path):
    table = values(5, 3)
    net = (
        Net().input("x", "0=4").layer("Flatten", "x", "flat").layer("Embed", "flat", "y", "0=3 1=5 3=15", tagged(table))
    )
    model, x = net.save(tmp_path / "table.param"), np.array([[4, 0, 2, 1]])
    assert result("inspect", model)["inputs"][0]["dtype"] == "int32"
    np.testing.assert_array_equal(infer(tmp_path, model, {"x": x})[0]["y"], table[x])


def classifier():
    """For 1x3x12x14, which becomes 4x6x7, then 4x3x3, and with both branches 8x3x3."""
    net = Net().input().convolution("x", "wide", values(4, 3, 3, 3), "3=2 4=1").layer("ReLU", "wide", "positive")
    net.layer("Pooling", "positive", "pooled", "1=3 2=2").layer("Split", "pooled", "a b")
    return net.layer("Concat", "a b", "both").layer("InnerProduct", "both", "y", "0=2 2=144", tagged(values(2, 72)))


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ("1x1x12x14", "'wide', expected 1x3xHEIGHTxWIDTH; found 1x1x12x14"),
        ("1x12x14x3", "'wide', expected 1x3xHEIGHTxWIDTH"),
        ("1x3x12x16", "'y', expected 72 values; found 1x8x3x4"),
    ],
)
def test_a_shape_that_does_not_fit_the_weights(tmp_path, shape, words):
    assert words in refusal("run", classifier().save(tmp_path / "classifier.param"), "--shape", shape)


def test_a_shape_that_fits_runs(tmp_path):
    record = result("run", classifier().save(tmp_path / "classifier.param"), "--shape", "1x3x12x14", *QUICK)
    assert record["outputs"][0]["shape"] == [1, 2]
    assert "instances_take_turns" not in notice_codes(record)


@pytest.mark.parametrize("sizes", ["0=8 1=2", "0=2 1=2 11=2 2=2"])
def test_a_fixed_size_deep_in_the_graph(tmp_path, sizes):
    """ncnn's Reshape does not count its values."""
    net = Net().input().layer("Interp", "x", "large", "0=1 1=2.0 2=2.0").layer("Slice", "large", "a b", "-23300=2,1,1")
    model = net.layer("Reshape", "a", "y", sizes).save(tmp_path / "a.param")
    result("run", model, *QUICK, "--shape", "1x2x2x2")
    assert "expected 16 values; found 1x1x4x6" in refusal("run", model, *QUICK, "--shape", "1x2x2x3")


def test_a_failed_run_is_an_error(tmp_path):
    model = Net().input("x", "0=2 1=2 2=3").layer("ShuffleChannel", "x", "y", "0=2").save(tmp_path / "a.param")
    assert "could not compute 'y'" in refusal("run", model, *QUICK, code=3)


@pytest.mark.parametrize(("change", "words"), [(-4, "too short"), (4, "too long")])
def test_the_load_checks_weights_that_the_reader_cannot(tmp_path, change, words):
    """The reader stops at a quantised Gemm. ncnn reads that, and then a layer of each kind that the reader knows."""
    net = Net().input("a", "0=2 1=1").layer("Gemm", "a", "b", "5=1 8=2 9=2 18=2", tagged(np.ones(4), "i1"), plain([1]))
    known = ncnn_models.weighted_layers()
    net.lines += known.lines
    net.blob_count += known.blob_count
    size = len(net.weights + known.weights)
    net.weights = (net.weights + known.weights + bytes(4))[: size + change]
    model = net.save(tmp_path / "all.param")
    result("inspect", model)
    message = refusal("run", model, "--shape", "x=1x3")
    assert words in message
    assert f"expected {size} bytes" in message or change < 0


def test_an_unknown_layer_is_named(tmp_path):
    model = Net().input("x", "0=4").layer("YoloV5Focus", "x", "y").save(tmp_path / "custom.param")
    assert "no layer YoloV5Focus" in refusal("run", model)


def test_instances_are_said_to_take_turns(model):
    assert "instances_take_turns" in notice_codes(result("run", model, *QUICK, "--instances", 2))


@pytest.mark.parametrize(("precision", "least", "most"), [("f32", 0, 1e-6), ("f16", 1e-5, 2e-2)])
def test_the_gpu_computes_in_f32_unless_asked(tmp_path, model, precision, least, most):
    error, record = error_of(tmp_path, model, *GPU, "--precision", precision, env=vulkan_environment())
    assert least <= error < most
    assert record["subject"]["settings"]["precision"]["effective"] == precision
    assert "emulated_gpu" in notice_codes(record)


def test_the_result_says_where_the_work_ran(tmp_path):
    net = Net().input("x", "0=4").layer("ReLU", "x", "positive").layer("TanH", "positive", "y")
    record = result("run", net.save(tmp_path / "two.param"), *GPU, *QUICK, env=vulkan_environment())
    where = record["subject"]["accelerator"]
    assert where.pop("name").startswith("llvmpipe")
    assert where == {"driver": LAVAPIPE_VERSION, "device_operators": 2, "cpu_operators": 0, "memory_bytes": None}
    assert notice_codes(record) & {"copies_timed", "cpu_fallback"} == {"copies_timed"}
    assert record["latency"]["timed"] == "end-to-end"


def test_a_model_with_no_layer_on_the_gpu_is_refused(tmp_path):
    model = Net().input("x", "0=4").layer("Threshold", "x", "y", "0=0.5").save(tmp_path / "host.param")
    assert "none of this model" in refusal("run", model, *GPU, env=vulkan_environment())


def test_a_missing_gpu_is_an_error(model):
    assert "0 Vulkan devices" in refusal("run", model, *GPU, env={"VK_ICD_FILENAMES": "/dev/null"})


def test_the_gpu_takes_only_the_shape_that_the_file_was_optimised_for(tmp_path):
    hints = "-23330=4,3,4,4,2"
    model = Net().input("x", f"{hints} 0=4 1=4 2=2").layer("ReLU", "x", "y", hints).save(tmp_path / "hints.param")
    assert "only 1x2x4x4" in refusal("run", model, *GPU, "--shape", "1x2x8x8", env=vulkan_environment())
