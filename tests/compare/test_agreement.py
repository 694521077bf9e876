"""Whether subjects on real runtimes get the same inputs, and how their outputs are paired."""

import numpy as np
import pytest

from models import network, onnx_models, tflite_models
from models.onnx_models import node, tensor
from support import QUICK, cli, notice_codes, result


def compare(*args, **options):
    return result("compare", *args, *QUICK, **options)


def unary(path, operator, shape=(1, 8), **attributes):
    return onnx_models.build(
        path, [node(operator, ["x"], ["y"], **attributes)], [tensor("x", "f4", shape)], [tensor("y", "f4", None)]
    )


def test_two_formats_agree_over_all_cases_and_are_scored(tmp_path):
    cases = network.example_input(20)
    labels = network.evaluate(cases).argmax(1)
    labels[:3] = (labels[:3] + 1) % 4
    np.save(tmp_path / "x.npy", cases)
    np.save(tmp_path / "labels.npy", labels)
    models = (onnx_models.tiny(tmp_path / "a.onnx"), tflite_models.tiny().save(tmp_path / "b.tflite"))
    entries = compare(*models, "--cases", tmp_path / "x.npy", "--labels", tmp_path / "labels.npy")["entries"]
    agreement = entries[1]["agreement"]
    assert [entry["subject"]["runtime"]["name"] for entry in entries] == ["onnxruntime", "litert"]
    assert (agreement["verdict"], agreement["cases"]) == ("agree", 20)
    assert agreement["max_abs_error"] < 1e-5
    assert agreement["top1_agreement"] == {"correct": 20, "total": 20}
    assert [entry["top1"] for entry in entries] == [{"correct": 17, "total": 20}] * 2


def test_a_difference_in_a_late_case_is_found(tmp_path):
    cases = np.ones((10, 8), np.float32)
    cases[9, 2] = -0.25
    np.save(tmp_path / "x.npy", cases)
    models = (unary(tmp_path / "a.onnx", "Relu"), unary(tmp_path / "b.onnx", "Abs"))
    agreement = compare(*models, "--cases", tmp_path / "x.npy")["entries"][1]["agreement"]
    assert (agreement["verdict"], agreement["max_abs_error"]) == ("differ", 0.25)
    assert agreement["outputs"][0]["max_abs_error_at"]["position"] == [0, 2]
    for leniency in (("--atol", 0.3), ("--require", "cosine>=0.99")):
        lenient = compare(*models, "--cases", tmp_path / "x.npy", *leniency)
        assert lenient["entries"][1]["agreement"]["verdict"] == "agree"


def test_layouts_and_output_order_are_matched_and_shown(tmp_path):
    def image_model(path, shape, outputs):
        nodes = [node("Neg", ["x"], [outputs["image"]]), node("ReduceMax", ["x"], [outputs["peak"]], keepdims=0)]
        ends = [tensor(name, "f4", None) for name in outputs.values()]
        return onnx_models.build(path, nodes, [tensor("x", "f4", shape)], ends)

    first = image_model(tmp_path / "nchw.onnx", [1, 3, 4, 5], {"image": "negative", "peak": "top"})
    second = image_model(tmp_path / "nhwc.onnx", [1, 4, 5, 3], {"peak": "a", "image": "b"})
    entry = compare(first, second)["entries"][1]
    assert (entry["agreement"]["verdict"], entry["agreement"]["max_abs_error"]) == ("agree", 0)
    assert entry["agreement"]["mapping"] == [
        {"baseline": "negative", "output": "b", "matched_by": "shape, NCHW to NHWC"},
        {"baseline": "top", "output": "a", "matched_by": "shape"},
    ]
    text = cli("compare", first, second, *QUICK).stdout
    assert "transposed to NHWC" in text
    assert "output b is the baseline's negative" in text


def test_a_quantised_subject_gets_the_same_real_values(tmp_path):
    real = tflite_models.unary("RELU").save(tmp_path / "real.tflite")
    stepped = tflite_models.unary("RELU", "i1", scale=0.5, zero_point=-20).save(tmp_path / "int8.tflite")
    for order in ((real, stepped), (stepped, real)):
        agreement = compare(*order)["entries"][1]["agreement"]
        assert (agreement["verdict"], agreement["max_abs_error"]) == ("agree", 0)
    np.save(tmp_path / "x.npy", np.float32([0.1, 1.2, 3.0, -2]))
    agreement = compare(real, stepped, "--input", tmp_path / "x.npy")["entries"][1]["agreement"]
    assert agreement["max_abs_error"] == pytest.approx(0.2)


def test_unrelated_models_and_nan_are_timed_but_not_comparable(tmp_path):
    relu, root = unary(tmp_path / "relu.onnx", "Relu"), unary(tmp_path / "root.onnx", "Sqrt", (1, 64))
    pairs = [
        (relu, root, "same inputs", 1),
        (relu, unary(tmp_path / "sum.onnx", "ReduceMax"), "shape", 1),
        (root, root, "NaN", 4),
    ]
    for baseline, other, cause, code in pairs:
        record = compare(baseline, other, "--gate", code=code)
        entry = record["entries"][1]
        assert entry["agreement"]["verdict"] == "not-comparable"
        assert cause in entry["agreement"]["reason"]
        assert entry["ratio"] > 0


def test_an_unrelated_quantised_model_costs_only_its_row(tmp_path):
    model = onnx_models.tiny(tmp_path / "a.onnx")
    other = tflite_models.unary("RELU", "i1", scale=0.5).save(tmp_path / "int8.tflite")
    verdicts = [entry["agreement"]["verdict"] for entry in compare(model, model, other)["entries"]]
    assert verdicts == ["agree", "agree", "not-comparable"]


def test_the_gate_refuses_a_subject_that_it_would_not_judge(tmp_path):
    model = onnx_models.tiny(tmp_path / "a.onnx")
    assert (
        "cannot judge a.onnx@batch=2" in compare(model, model, f"{model}@batch=2", "--gate", code=2)["error"]["message"]
    )


def test_variations_multiply_in_written_order_and_each_size_has_its_own_baseline(tmp_path):
    model = onnx_models.tiny(tmp_path / "a.onnx")
    entries = compare(model, "--vary", "batch=2,5", "--vary", "optimization=all,off")["entries"]
    assert [entry["subject"]["label"] for entry in entries] == [
        f"a.onnx@batch={batch}@optimization={level}" for batch in (2, 5) for level in ("all", "off")
    ]
    assert [entry["baseline"] for entry in entries] == [0, 0, 2, 2]
    assert [entry["inputs"][0]["shape"] for entry in entries] == [[2, 16], [2, 16], [5, 16], [5, 16]]
    assert [entry["subject"]["settings"]["optimization"]["requested"] for entry in entries] == ["all", "off"] * 2


def test_unlike_precision_is_pointed_out_and_widens_the_tolerance(tmp_path):
    record = compare(tflite_models.tiny().save(tmp_path / "a.tflite"), "--vary", "precision=f32,f16", code=None)
    half = record["entries"][1]
    if "error" in half:  # XNNPACK has no half precision on this CPU
        assert half["error"]["kind"] == "unavailable"
    else:
        assert "unlike_precision" in notice_codes(record)
        assert half["agreement"]["verdict"] == "agree"
        assert half["agreement"]["outputs"][0]["rtol"] == 0.01


def test_a_missing_runtime_costs_its_row(tmp_path):
    model = onnx_models.tiny(tmp_path / "a.onnx")
    other = f"{tflite_models.tiny().save(tmp_path / 'a.tflite')}@runtime=onert"
    record = compare(model, model, other, env={"INFEROMETER_HOME": tmp_path}, code=2)
    assert record["entries"][1]["agreement"]["verdict"] == "agree"
    assert "inferometer runtimes install onert" in record["entries"][2]["error"]["message"]


def test_markdown_is_a_table_in_which_names_stay_text(tmp_path):
    model = unary(tmp_path / "a|<b>*c*@team.onnx", "Relu")
    text = cli("compare", model, model, "--gate", "--markdown", "-", *QUICK, code=4).stdout
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert text.startswith("**Gate: undecided.** ")
    assert [row.replace("\\|", "").count("|") for row in rows] == [11] * 4
    assert r"a\|&lt;b&gt;\*c\*@&#8203;team.onnx" in rows[2]
    assert "<" not in text


@pytest.fixture
def float_and_int8(tmp_path):
    """Over 30 cases whose largest value is plain, and whose values lie between the int8 model's steps."""
    cases = np.random.default_rng(0).uniform(0, 3, (30, 1, 4)).astype("f4")
    cases[:, 0, 1] = 9.1
    np.save(tmp_path / "x.npy", cases)
    np.save(tmp_path / "labels.npy", np.ones(30, int))
    real = tflite_models.unary("RELU", shape=(1, 4)).save(tmp_path / "real.tflite")
    stepped = tflite_models.unary("RELU", "i1", (1, 4), scale=0.5).save(tmp_path / "int8.tflite")
    return real, stepped, "--cases", tmp_path / "x.npy", "--labels", tmp_path / "labels.npy"


@pytest.mark.parametrize(
    ("criterion", "words"),
    [
        (("--atol", 0.001), "but give the same class in 30 of 30 cases"),
        (("--require", "max_abs_error<=0.001"), "int8.tflite misses max_abs_error<=0.001"),
        (("--require", "top1>=99%"), "the outputs meet top1>=99%"),
    ],
)
def test_the_conclusion_says_what_a_classifier_was_judged_by(float_and_int8, criterion, words):
    record = compare(*float_and_int8, *criterion)
    assert words in record["conclusion"]
    assert not notice_codes(record) & {"saturated", "few_cases"}


def test_data_that_saturates_a_later_subject_is_marked(float_and_int8):
    assert "saturated" in notice_codes(compare(*float_and_int8, "--input-std", 0.01))


def test_one_case_is_too_few_to_judge_a_classifier(float_and_int8):
    assert "few_cases" in notice_codes(compare(*float_and_int8[:2], "--require", "top1_agreement>=99%"))


def test_a_sweep_shows_no_ratios(tmp_path):
    model = onnx_models.tiny(tmp_path / "a.onnx")
    header = cli("compare", model, "--vary", "batch=1,4", *QUICK).stdout.splitlines()[0]
    assert " ".join(header.split()) == "# subject runtime median mean items peak memory load median's 95% interval"


def test_other_classes_are_not_called_the_same(tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((30, 8), np.float32))
    models = (unary(tmp_path / "a.onnx", "Identity"), unary(tmp_path / "b.onnx", "Neg"))
    assert "cannot replace it" in compare(*models, "--cases", tmp_path / "x.npy")["conclusion"]
