"""Outputs agree only where numbers were compared, by a tolerance that the candidate did not set."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from compare.judging import agreement, agreements, gate, model, scaled, subgraph, verdicts
from models import onnx_models, tflite_models
from models.onnx_models import node
from support import QUICK, cli, infer, notice_codes, refusal, require_runtime, result

ROW = ("f4", [1, 32])
RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("size", [1, 1e-6, 1e-20])
def test_the_tolerance_follows_the_values_all_the_way_down(size):
    baseline = scaled("a.onnx", size)
    others = [scaled(f"times{factor}.onnx", size * factor) for factor in (1.0001, 1.01, 0, -1)]
    assert verdicts(baseline, *others) == ["agree", "differ", "differ", "differ"]
    assert agreement(baseline, scaled("b.onnx", -size), "--require", "mean_bias<=0.5")["verdict"] == "differ"
    assert agreement(baseline, scaled("b.onnx", -size), "--atol", 3 * size)["verdict"] == "agree"


@pytest.mark.parametrize(("cases", "verdict"), [([1e-9, 0.5], "agree"), ([1e-9, 2e-9], "differ")])
def test_a_case_near_zero_has_the_rounding_of_the_larger_cases(cases, verdict):
    np.save("x.npy", np.float32(cases)[:, None])
    shifted = model(
        "b.onnx", [node("Sub", ["x", "k"], ["y"])], {"x": ("f4", [1])}, {"y": ("f4", [1])}, {"k": np.float32(3e-8)}
    )
    assert agreement(scaled("a.onnx", 1, [1]), shifted, "--cases", "x.npy")["verdict"] == verdict


@pytest.mark.parametrize(("step", "verdict"), [(0.01, "agree"), (0.5, "differ"), (50, "differ")])
def test_a_step_counts_only_while_it_is_small_beside_the_range(step, verdict):
    stepped = tflite_models.Model()
    x = stepped.input("x", "f4", [1, 32])
    stepped.op("QUANTIZE", [x], stepped.output("y", "i1", [1, 32], scale=step))
    assert agreement(scaled("a.onnx", 1), stepped.save(Path("b.tflite")))["verdict"] == verdict


def half_inside(name, weights, dtype=TensorProto.FLOAT16):
    """`y` is computed in half precision between float ends, and `exact` is not."""
    nodes = [node("Cast", ["x"], ["h"], to=dtype), node("Cast", ["h"], ["r"], to=TensorProto.FLOAT)]
    nodes += [node("MatMul", ["r", "w"], ["y"]), node("MatMul", ["x", "w"], ["exact"])]
    return model(name, nodes, {"x": ROW}, {"y": ROW, "exact": ROW}, {"w": weights.astype("f4")})


def test_half_precision_inside_widens_only_the_outputs_that_it_reaches():
    weights = RANDOM.normal(size=(32, 32))
    full, half = half_inside("full.onnx", weights, TensorProto.FLOAT), half_inside("half.onnx", weights)
    for order in ((full, half), (half, full)):
        found = agreement(*order)
        assert (found["verdict"], [output["rtol"] for output in found["outputs"]]) == ("agree", [1e-2, 1e-3])
    assert "unlike_precision" in notice_codes(result("compare", full, half, *QUICK))
    assert agreement(full, half_inside("wrong.onnx", weights * 1.05))["verdict"] == "differ"


def test_half_precision_weights_count_in_tflite():
    weights = RANDOM.normal(size=(1, 32))
    half = tflite_models.Model()
    widened = half.op("DEQUANTIZE", [half.constant(weights, "f2")], half.tensor("w", "f4", [1, 32]))
    half.op(
        "ADD", [half.input("x", "f4", [1, 32]), widened], half.output("y", "f4", [1, 32]), tflite_models.options("Add")
    )
    full = model("a.onnx", [node("Add", ["x", "w"], ["y"])], {"x": ROW}, {"y": ROW}, {"w": weights.astype("f4")})
    found = agreement(full, half.save(Path("b.tflite")))
    assert (found["verdict"], found["outputs"][0]["rtol"]) == ("agree", 1e-2)


def finder(name, factor):
    """`found` holds the values above 2, times the factor."""
    nodes = [node("Greater", ["x", "two"], ["big"]), node("Mul", ["x", "k"], ["scaled"])]
    nodes += [node("Compress", ["scaled", "big"], ["found"]), node("Neg", ["x"], ["other"])]
    weights = {"two": np.float32(2), "k": np.float32(factor)}
    return model(name, nodes, {"x": ("f4", [8])}, {"found": ("f4", ["n"]), "other": ("f4", [8])}, weights)


def test_an_output_that_is_always_empty_leaves_the_gate_undecided():
    same, wrong = finder("a.onnx", 1), finder("b.onnx", 5)
    found = gate("undecided", same, wrong)["entries"][1]["agreement"]
    assert found["verdict"] == "not-comparable"
    assert "--cases" in found["reason"] and "--ignore-output found" in found["reason"]
    assert gate("pass", same, wrong, "--ignore-output", "found")["entries"][1]["agreement"]["ignored"] == ["found"]
    np.save("x.npy", np.float32([np.zeros(8), np.arange(8)]))
    gate("fail", same, wrong, "--cases", "x.npy")
    gate("pass", same, same, "--cases", "x.npy")
    assert "--ignore-output found" in refusal("tune", same, "--threads", 1, "--time", "1s")


def test_nan_on_both_sides_is_no_evidence_but_real_numbers_beside_it_are():
    root = model("m.onnx", [node("Sqrt", ["x"], ["y"])], {"x": ROW}, {"y": ROW})
    np.save("negative.npy", -np.ones((1, 32), "f4"))
    np.save("mixed.npy", np.linspace(-1, 1, 32, dtype="f4"))
    gate("undecided", root, root)
    gate("undecided", root, root, "--input", "negative.npy")
    assert "expected_nan" in notice_codes(gate("pass", root, root, "--input", "mixed.npy"))


def noisy(name, noise, factor=1):
    nodes = [node("RandomUniformLike", ["x"], ["n"], high=float(noise)), node("Add", ["x", "n"], ["sample"])]
    nodes.append(node("Mul", ["x", "k"], ["steady"]))
    return model(name, nodes, {"x": ROW}, {"sample": ROW, "steady": ROW}, {"k": np.float32(factor)})


def test_an_output_that_the_baseline_does_not_repeat_shows_nothing():
    random, fixed = noisy("a.onnx", 1), noisy("fixed.onnx", 0)
    found = gate("undecided", random, random)["entries"][1]["agreement"]
    assert found["verdict"] == "not-comparable" and "--ignore-output sample" in found["reason"]
    assert gate("pass", random, random, "--ignore-output", "sample")["entries"][1]["agreement"]["verdict"] == "agree"
    assert "'steady'" in gate("fail", random, noisy("b.onnx", 1, 2))["entries"][1]["agreement"]["reason"]
    gate("fail", fixed, random)


def test_with_all_outputs_ignored_the_gate_is_about_speed_and_claims_no_agreement():
    pair = (scaled("a.onnx", 1), scaled("b.onnx", -1), "--ignore-output", "all")
    record = gate("pass", *pair)
    assert record["entries"][1]["agreement"]["verdict"] == "not-comparable"
    assert "the outputs were not compared" in record["conclusion"]
    assert "nothing for --require" in refusal("compare", *pair, "--require", "cosine>=0.9")
    assert "--ignore-output" in refusal("compare", *pair[:3], "z")


def outputs_named(name, **operators):
    """Each output is its operator on x, and has a shape of its own."""
    nodes = [node(operator, ["x"], [f"{output}_flat"]) for output, (operator, _) in operators.items()]
    nodes += [node("Reshape", [f"{output}_flat", f"{output}_shape"], [output]) for output in operators]
    shapes = {f"{output}_shape": np.array([rows, 32 // rows]) for output, (_, rows) in operators.items()}
    return model(name, nodes, {"x": ROW}, dict.fromkeys(operators, ("f4", None)), shapes)


def test_ignoring_one_output_leaves_the_others_compared():
    whole = outputs_named("a.onnx", box=("Neg", 2), score=("Abs", 4), debug=("Exp", 8))
    lacking = outputs_named("b.onnx", box=("Neg", 2), debug=("Exp", 8))
    assert agreement(whole, lacking, "--ignore-output", "debug")["verdict"] == "differ"

    from_one = outputs_named("c.onnx", output_1=("Neg", 2), output_2=("Abs", 4))
    for second, verdict in {"Abs": "agree", "Exp": "differ"}.items():
        from_zero = outputs_named("d.onnx", output_0=("Sin", 2), output_1=(second, 4))
        found = agreement(from_one, from_zero, "--ignore-output", "output_1")
        assert (found["verdict"], found["ignored"]) == (verdict, ["output_0"])


def test_a_float_type_does_not_let_integers_be_a_little_off():
    def counting(name, dtype, start):
        nodes = [node("ArgMax", ["x"], ["best"], axis=1), node("Add", ["best", "start"], ["id"])]
        nodes.append(node("Cast", ["id"], ["y"], to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype))))
        return model(name, nodes, {"x": ROW}, {"y": (dtype, [1, 1])}, {"start": np.array(start)})

    ids = counting("a.onnx", "i8", 20000)
    assert [agreement(ids, counting("b.onnx", "f4", start))["verdict"] for start in (20000, 20001)] == [
        "agree",
        "differ",
    ]


def zip_map(name, factor, keys):
    kind, attribute = (TensorProto.STRING, "strings") if isinstance(keys[0], str) else (TensorProto.INT64, "int64s")
    maps = helper.make_sequence_type_proto(helper.make_map_type_proto(kind, helper.make_tensor_type_proto(1, [])))
    zipped = node("ZipMap", ["p"], ["chances"], domain="ai.onnx.ml", **{f"classlabels_{attribute}": keys})
    nodes = [node("Mul", ["x", "k"], ["p"]), zipped]
    return model(
        name, nodes, {"x": ("f4", [2, 3])}, {"chances": maps}, {"k": np.float32(factor)}, domains=["ai.onnx.ml"]
    )


@pytest.mark.parametrize(("keys", "others"), [([9, 1, 5], [9, 1, 6]), (["dog", "cat", "eel"], ["dog", "cat", "elk"])])
def test_maps_are_compared_by_values_and_keys(tmp_path, keys, others):
    baseline = zip_map("a.onnx", 1, keys)
    same, values, renamed = agreements(baseline, baseline, zip_map("b.onnx", 2, keys), zip_map("c.onnx", 1, others))
    assert same["verdict"] == "agree"
    assert "'chances' has" in values["reason"]
    assert "'chances.keys'" in renamed["reason"]

    x = RANDOM.random((2, 3), "f4")
    (maps,) = onnxruntime.InferenceSession(baseline).run(None, {"x": x})
    outputs, _ = infer(tmp_path, baseline, {"x": x})
    assert outputs["chances"].tolist() == [[each[key] for key in sorted(keys)] for each in maps]
    assert outputs["chances.keys"].tolist() == [", ".join(map(str, sorted(keys)))] * 2
    for file in (baseline, onnx_models.to_ort(baseline, tmp_path / "a.ort")):
        assert [output["name"] for output in result("inspect", file)["outputs"]] == ["chances", "chances.keys"]


def test_sequences_are_compared_by_values_and_shapes():
    def split(name, sizes):
        parts = helper.make_sequence_type_proto(helper.make_tensor_type_proto(TensorProto.FLOAT, None))
        nodes = [node("SplitToSequence", ["x", "sizes"], ["parts"])]
        return model(name, nodes, {"x": ("f4", [5])}, {"parts": parts}, {"sizes": np.array(sizes)})

    assert agreement(split("a.onnx", [2, 3]), split("b.onnx", [2, 3]))["verdict"] == "agree"
    assert "'parts.shapes'" in agreement(split("a.onnx", [2, 3]), split("b.onnx", [3, 2]))["reason"]


def pooling(name, factor, lengths, mask="attention_mask"):
    """Sums the tokens times the factor. A product of matrices needs the lengths to be equal."""
    nodes = [node("Cast", [mask], ["masked"], to=1), node("Mul", ["masked", "masked"], ["squared"])]
    nodes += [node("Pow", ["squared", "zero"], ["unmasked"]), node("Gemm", ["tokens", factor], ["y"], transB=1)]
    ends = {"tokens": ("f4", [1, lengths[0]]), mask: ("i8", [1, lengths[1]])}
    return model(name, nodes, ends, {"y": ("f4", [1, 1])}, {"zero": np.float32(0)})


@pytest.mark.parametrize("lengths", [(6, 6), ("length", "length"), ("unk__1", "unk__2"), (None, None)])
@pytest.mark.parametrize("mask", ["attention_mask", "mask"])
def test_a_model_that_ignores_its_mask_differs_on_generated_data(lengths, mask):
    right = pooling("a.onnx", "masked", lengths, mask)
    same, unmasked = agreements(right, right, pooling("b.onnx", "unmasked", lengths, mask))
    assert (same["verdict"], same["cases"], unmasked["verdict"]) == ("agree", 4, "differ")


def test_a_mask_that_could_not_be_padded_is_not_taken_for_tested():
    nodes = [node("Cast", ["attention_mask"], ["kept"], to=9), node("Compress", ["tokens", "kept"], ["read"])]
    nodes += [node("Reshape", ["read", "four"], ["y"])]
    ends = {"tokens": ("f4", [4]), "attention_mask": ("i8", [4])}
    unpadded_only = model("a.onnx", nodes, ends, {"y": ("f4", [4])}, {"four": [4]})
    assert "padded mask" in gate("undecided", unpadded_only, unpadded_only)["entries"][1]["agreement"]["reason"]


def open_batch(name, nodes, weights=None):
    return model(name, nodes, {"x": ("f4", ["batch", 8])}, {"y": ("f4", ["batch", 8])}, weights)


def test_an_export_that_is_right_only_for_its_first_row_fails():
    right = open_batch("a.onnx", [node("Relu", ["x"], ["y"])])
    nodes = [node("Gather", ["x", "zero"], ["row"]), node("Shape", ["x"], ["size"])]
    nodes += [node("Expand", ["row", "size"], ["rows"]), node("Relu", ["rows"], ["y"])]
    wrong = open_batch("b.onnx", nodes, {"zero": [0]})
    assert gate("fail", right, wrong)["entries"][1]["agreement"]["verdict"] == "differ"
    one = result("compare", right, wrong, "--dim", "batch=1", *QUICK)
    assert one["entries"][1]["agreement"]["verdict"] == "agree"


def test_a_batch_that_is_open_only_in_name_is_noted():
    right = open_batch("a.onnx", [node("Relu", ["x"], ["y"])])
    single = open_batch("b.onnx", [node("Reshape", ["x", "one"], ["r"]), node("Relu", ["r"], ["y"])], {"one": [1, 8]})
    record = result("compare", right, single, *QUICK)
    assert record["entries"][1]["agreement"]["verdict"] == "agree"
    assert "batch_refused" in notice_codes(record)


def test_a_difference_beside_padding_says_that_the_padding_counts():
    ends = {"tokens": ("f4", [1, 4]), "attention_mask": ("i8", [1, 4])}
    kept = model("a.onnx", [node("Identity", ["tokens"], ["y"])], ends, {"y": ("f4", [1, 4])})
    nodes = [node("Cast", ["attention_mask"], ["mask"], to=1), node("Mul", ["tokens", "mask"], ["y"])]
    zeroed = model("b.onnx", nodes, ends, {"y": ("f4", [1, 4])})
    np.savez("padded.npz", tokens=np.ones((1, 4), "f4"), attention_mask=np.array([[1, 1, 0, 0]]))
    assert "padding_compared" in notice_codes(result("compare", kept, zeroed, "--input", "padded.npz", *QUICK))
    assert "padding_compared" not in notice_codes(result("compare", kept, kept, "--input", "padded.npz", *QUICK))


def test_a_model_for_one_token_cannot_replace_one_for_any_length():
    record = gate("fail", pooling("a.onnx", "masked", ("n", "n")), pooling("b.onnx", "unmasked", (1, 1)))
    assert "same inputs" in record["entries"][1]["agreement"]["reason"]


def test_outputs_that_ignore_the_inputs_draw_the_notice_of_check():
    zeros = scaled("a.onnx", 0)
    np.save("x.npy", RANDOM.random((3, 32), "f4"))
    assert "constant_outputs" in notice_codes(result("compare", zeros, zeros, "--cases", "x.npy", *QUICK))
    assert "constant_outputs" in notice_codes(
        result("tune", zeros, "--range", "0:1", "--threads", 1, "--time", "100ms")
    )
    assert notice_codes(result("compare", scaled("b.onnx", 1), scaled("c.onnx", 1), *QUICK)) == set()


def two_heads(name, factor):
    nodes = [node("Mul", ["x", "k"], ["features"]), node("Neg", ["x"], ["logits"])]
    return model(name, nodes, {"x": ROW}, {"features": ROW, "logits": ROW}, {"k": np.float32(factor)})


def test_a_requirement_about_classes_speaks_only_of_the_named_scores():
    pair = (two_heads("a.onnx", 1), two_heads("b.onnx", 2), "--require", "top1_agreement>=0.99")
    assert agreement(*pair, "--scores", "features")["verdict"] == "not-comparable"  # on noise
    np.save("x.npy", RANDOM.random((20, 32), "f4"))
    pair += ("--cases", "x.npy")
    assert "'features' or 'logits'. Name the output with --scores" in refusal("compare", *pair)
    assert "'features' has" in agreement(*pair, "--scores", "logits")["reason"]
    assert agreement(*pair, "--scores", "logits", "--atol", 2)["verdict"] == "agree"
    record = result("compare", *pair, "--scores", "features", *QUICK)
    assert record["entries"][1]["agreement"]["scores"] == "features"
    assert "top1_agreement>=0.99 (found 1)" in record["conclusion"]
    assert agreement(*pair[:2])["top1_agreement"] is None


def test_two_files_that_read_one_weights_file_cannot_be_judged():
    external = {"save_as_external_data": True, "location": "weights.data", "size_threshold": 0}
    new = scaled("new.onnx", 1, **external)
    old = shutil.copy(new, "old.onnx")
    for options in ((), ("--ignore-output", "all")):
        assert "weights.data" in gate("undecided", old, new, *options)["entries"][1]["agreement"]["reason"]
    gate("pass", new, f"{new}@optimization=basic")
    Path("kept").mkdir()
    shutil.copy("weights.data", "kept")
    gate("pass", shutil.copy(new, "kept"), new)
    gate("undecided", "kept/new.onnx", old, new)


def test_indices_in_another_order_are_called_that():
    def top(name, order):
        nodes = [node("TopK", ["x", "k"], ["v", "i"]), node("Gather", ["i", "order"], ["indices"], axis=1)]
        weights = {"k": np.array([3]), "order": np.array(order)}
        return model(name, nodes, {"x": ("f4", [2, 20000])}, {"indices": ("i8", [2, 3])}, weights)

    sorted_top = top("a.onnx", [0, 1, 2])
    text = cli("compare", sorted_top, top("b.onnx", [2, 0, 1]), *QUICK).stdout
    assert "differ, another order" in text and "max error" not in text and "by up to" not in text
    assert "another order" not in cli("compare", sorted_top, top("b.onnx", [0, 1, 1]), *QUICK).stdout


def test_noise_that_sorting_would_hide_is_not_called_another_order():
    ends = {"x": ("f4", [20000])}
    noise = {"k": RANDOM.normal(0, 0.01, 20000).astype("f4")}
    noisy_copy = model("b.onnx", [node("Add", ["x", "k"], ["y"])], ends, {"y": ends["x"]}, noise)
    (output,) = agreement(scaled("a.onnx", 1, [20000]), noisy_copy, "--atol", 0.025)["outputs"]
    assert output["mismatches"] and not output["reordered"]


def test_a_healthy_model_agrees_across_runtimes_without_notices():
    require_runtime("openvino")
    path = onnx_models.tiny(Path("tiny.onnx"), batch=1)
    record = result("compare", path, f"{path}@runtime=openvino", *QUICK)
    assert (record["entries"][1]["agreement"]["verdict"], record["notices"]) == ("agree", [])


def attention(name, keys):
    """One head, whose queries read `keys`: the cache with the new tokens, or the new ones alone."""
    nodes = [node("Concat", ["past_key_values.0.key", "new"], ["present.0.key"], axis=2)]
    nodes += [node("ReduceMean", [keys], ["mean"], axes=[2]), node("Add", ["new", "mean"], ["y"])]
    new = ("f4", [1, 1, "sequence_length", 8])
    inputs = {"new": new, "past_key_values.0.key": ("f4", [1, 1, "past_sequence_length", 8])}
    return model(name, nodes, inputs, {"y": new, "present.0.key": ("f4", [1, 1, "total", 8])})


def test_a_model_that_ignores_its_cache_differs_on_generated_data():
    right = attention("a.onnx", "present.0.key")
    same, forgetful = agreements(right, right, attention("b.onnx", "new"))
    assert (same["verdict"], same["top1_agreement"], forgetful["verdict"]) == ("agree", None, "differ")
    assert verdicts(right, "b.onnx", "--dim", "past_sequence_length=0") == ["agree"]


def test_a_factor_is_also_tried_at_another_value_than_one():
    def scaled_by(name, operator):
        inputs = {"x": ("f4", [1, 8]), "speed": ("f4", [1])}
        return model(name, [node(operator, ["x", "speed"], ["y"])], inputs, {"y": ("f4", [1, 8])})

    right = scaled_by("a.onnx", "Div")
    assert verdicts(right, right, scaled_by("b.onnx", "Mul")) == ["agree", "differ"]
    assert verdicts(right, "b.onnx", "--range", "speed=1:1") == ["agree"]
    np.save("x.npy", np.ones((1, 8), "f4"))
    assert verdicts(right, right, "b.onnx", "--input", "x=x.npy") == ["agree", "differ"]


@pytest.mark.parametrize(("name", "usual"), [("sr", 16000), ("mode", 0), ("mode", 3)])
def test_the_other_branch_of_a_setting_is_compared(name, usual):
    def branching(path, otherwise):
        branches = {
            key: subgraph([node(operator, ["x"], [key])], [], [(key, "f4", [1, 8])])
            for key, operator in {"then_branch": "Relu", "else_branch": otherwise}.items()
        }
        nodes = [node("Equal", [name, "usual"], ["is_usual"]), node("If", ["is_usual"], ["y"], **branches)]
        inputs = {"x": ("f4", [1, 8]), name: ("i8", [])}
        return model(path, nodes, inputs, {"y": ("f4", [1, 8])}, {"usual": np.int64(usual)})

    right = branching("a.onnx", "Abs")
    assert verdicts(right, right, branching("b.onnx", "Neg")) == ["agree", "differ"]


def test_a_model_that_ignores_its_lengths_differs_on_generated_data():
    def summing(name, operand):
        nodes = [node("Slice", ["x", "zero", "x_lengths", "one"], ["real"]), node("ReduceSum", [operand], ["y"])]
        inputs = {"x": ("f4", [1, "frames"]), "x_lengths": ("i8", [1])}
        return model(name, nodes, inputs, {"y": ("f4", [1, 1])}, {"zero": [0], "one": [1]})

    right = summing("a.onnx", "real")
    assert verdicts(right, right, summing("b.onnx", "x")) == ["agree", "differ"]
