"""Default tolerances, --rtol, --atol and --require."""

import numpy as np
import pytest
from pytest import approx

from models import tflite_models
from support import notice_codes, require_runtime, result


def tolerance(record):
    return record["outputs"][0]["rtol"], record["outputs"][0]["atol"]


@pytest.mark.parametrize(("dtype", "rtol", "atol"), [("f8", 1e-5, 1e-8), ("f4", 1e-3, 1e-5), ("f2", 1e-2, 5e-3)])
def test_default_tolerances_of_floats(echo, dtype, rtol, atol):
    expected = np.array([1, 0], dtype)
    inside = np.array([1 + 0.9 * (rtol + atol), 0.9 * atol], dtype)
    assert tolerance(echo(y=inside).check(expected)) == approx((rtol, atol))
    outside = np.array([1 + 1.1 * (rtol + atol), 1.1 * atol], dtype)
    assert echo(y=outside).check(expected, code=1)["outputs"][0]["mismatches"] == 2


@pytest.mark.parametrize(("largest", "atol"), [(0.001, 1e-8), (-3, 3e-5), (1e6, 1e-4)])
def test_the_absolute_tolerance_follows_the_values_up_to_a_limit(echo, largest, atol):
    values = np.array([0, largest, np.inf], "f4")
    assert tolerance(echo(y=values).check(values)) == approx((1e-3, atol))


def test_the_coarser_type_sets_the_tolerance(echo):
    model = echo(y=np.ones(2, "f4"))
    assert tolerance(model.check(np.ones(2, "f2"))) == approx((1e-2, 5e-3))
    assert tolerance(model.check(np.ones(2, "f8"))) == approx((1e-3, 1e-5))


@pytest.mark.parametrize(("precision", "expected"), [("f16", (1e-2, 5e-3)), ("bf16", (5e-2, 2e-2))])
def test_precision_sets_the_tolerance(echo, precision, expected):
    require_runtime("openvino")
    ones = np.ones(2, "f4")
    outcome = echo(y=ones).cli(ones, "--runtime", "openvino", "--precision", precision, "--json", "-", code=None)
    if outcome.code == 0:
        effective = outcome.json["subject"]["settings"]["precision"]["effective"]
        assert tolerance(outcome.json) == approx(expected if effective == precision else (1e-3, 1e-5))
    else:  # only some CPUs have it
        assert outcome.json["error"]["kind"] == "unavailable"
        assert precision in outcome.json["error"]["message"]


@pytest.mark.parametrize("values", [np.array([100_000, 7], "i4"), np.array([True, True])])
def test_integers_and_booleans_must_be_equal(echo, values):
    model = echo(y=values)
    assert tolerance(model.check(values)) == (0, 0)
    model.check((values - np.array([1, 0])).astype(values.dtype), code=1)


def test_each_given_tolerance_replaces_only_itself(echo):
    model, expected = echo(y=np.array([1.5, 0], "f4")), np.array([1, 0], "f4")
    assert tolerance(model.check(expected, "--atol", 0.5)) == approx((1e-3, 0.5))
    assert tolerance(model.check(expected, "--rtol", 0.5)) == approx((0.5, 1e-5))
    model.check(expected, "--rtol", 0.4, code=1)  # relative to the expected value, not to the output


def test_opposite_values_pass_only_by_the_users_atol_and_with_a_notice(echo):
    tiny = np.array([1e-7, -2e-7], "f4")
    echo(y=-tiny).check(tiny, code=1)
    assert "unrelated or opposite" in echo(y=-tiny).check(tiny, "--rtol", 3, code=1)["outputs"][0]["problem"]
    assert "loose_tolerance" in notice_codes(echo(y=-tiny).check(tiny, "--atol", 1e-6))
    assert "loose_tolerance" not in notice_codes(echo(y=tiny).check(tiny, "--atol", 1e-6))


def test_a_case_near_zero_has_the_rounding_of_the_larger_cases(echo):
    expected = np.array([[1e-9], [0.5]], "f4")
    assert notice_codes(echo(y=expected - np.float32(3e-8), cases=True).check(expected)) == set()
    echo(y=expected - np.float32(3e-6), cases=True).check(expected, code=1)


@pytest.mark.parametrize("as_stored", [False, True])
@pytest.mark.parametrize(("steps", "code"), [(0, 0), (1, 0), (2, 1)])
def test_a_quantised_output_may_be_one_step_off(tmp_path, as_stored, steps, code):
    require_runtime("litert")
    model = tflite_models.reshape("i1", scale=0.1, zero_point=-5).save(tmp_path / "int8.tflite")
    stored = np.arange(-100, 100, 25, dtype="i1")
    np.save(tmp_path / "x.npy", stored.reshape(2, 4))
    stored[6] += steps
    np.save(tmp_path / "y.npy", stored if as_stored else ((stored + 5.0) * 0.1).astype("f4"))
    record = result("check", model, "--input", tmp_path / "x.npy", "--expect", tmp_path / "y.npy", code=code)
    assert tolerance(record) == approx((0, 0.1), rel=1e-3)
    assert record["outputs"][0]["max_abs_error"] == approx(0.1 * steps, abs=1e-5)
    if steps:
        at = record["outputs"][0]["max_abs_error_at"]
        assert (at["actual"], at["expected"]) == approx((5.5, 5.5 + 0.1 * steps))


# Against the expected values: errors up to 2, cosines from 0.8, biases up to 75%, and the same class in 3 of 4.
SCORES = np.array([[4, 0], [0, 4], [4, 2], [4, 0]], "f4")
EXPECTED = np.array([[4, 0], [0, 4], [2, 4], [4, 0]], "f4")
LABELS = [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("met", "not_met", "value"),
    [
        ("max_abs_error<=2", "max_abs_error<2", 2),
        ("cosine>0.79", "cosine>=0.81", 0.8),
        (" Cosine >= 79% ", "cosine>81%", 0.8),
        ("mean_bias<=75", "mean_bias<=74.9", 75),
        ("mean_bias<=75%", "mean_bias<75%", 75),
        ("top1>=0.5", "top1>0.5", 0.5),
        ("top1>=50%", "top1>=51%", 0.5),
        ("top1_agreement>=0.75", "top1_agreement>=1", 0.75),
    ],
)
def test_requirements_replace_the_element_test(echo, met, not_met, value):
    model = echo(y=SCORES, cases=True)
    record = model.check(EXPECTED, "--require", met, labels=LABELS)
    assert record["passed"] and record["outputs"][0]["mismatches"] == 2
    record = model.check(EXPECTED, "--require", met, "--require", not_met, labels=LABELS, code=1)
    found = [(each["value"], each["passed"]) for each in record["requirements"]]
    assert found == [(approx(value), True), (approx(value), False)]


@pytest.mark.parametrize("values", [np.float32([0.9]), np.int64([900, 901])])
def test_a_cosine_does_not_speak_for_a_single_value_or_for_indices(echo, values):
    echo(y=values).check(values + 2, "--require", "cosine>=0.99", code=1)
    echo(y=values).check(values, "--require", "cosine>=0.99")


def test_the_scores_are_named_and_a_requirement_about_them_leaves_the_rest_checked(echo):
    model = echo(features=-SCORES, logits=SCORES, cases=True)
    assert "--scores" in model.refusal(None, labels=LABELS)
    for options in (("--scores", "logits"), ("--scores", 1), ("--ignore-output", "features")):
        record = model.check(None, *options, labels=LABELS)
        assert (record["scores"], record["top1"]["correct"]) == ("logits", 2)
    criteria = ("--scores", "logits", "--require", "top1_agreement>=0.75")
    model.check({"features": -SCORES, "logits": EXPECTED}, *criteria)
    model.check({"features": SCORES, "logits": EXPECTED}, *criteria, code=1)


def test_an_ignored_output_is_left_out_but_something_must_remain(echo):
    model, expected = echo(a=SCORES, b=SCORES), {"a": SCORES, "b": EXPECTED}
    record = model.check(expected, "--ignore-output", "b")
    assert ([output["name"] for output in record["outputs"]], record["ignored"], record["notices"]) == (
        ["a"],
        ["b"],
        [],
    )
    assert "nothing to check" in model.refusal(expected, "--ignore-output", "all")
    assert "--ignore-output" in model.refusal(expected, "--ignore-output", "c")
    assert "need something to check" in model.refusal(None, "--ignore-output", "b", command="run")


def test_cosine_is_required_of_each_output(echo):
    model = echo(a=SCORES[0], b=SCORES[2])
    record = model.check({"a": EXPECTED[0], "b": EXPECTED[2]}, "--require", "cosine>=0.85", code=1)
    assert [output["passed"] for output in record["outputs"]] == [True, False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cosin>=0.9", "cosine"),
        ("cosine", "in quotes"),
        ("cosine<=0.9", "cosine>=NUMBER"),
        ("cosine=0.9", "cosine>=NUMBER"),
        ("cosine=>0.9", "cosine>=NUMBER"),
        ("cosine>=nan", "cosine>=NUMBER"),
        ("max_abs_error>=1", "max_abs_error<=NUMBER"),
        ("max_abs_error<=1%", "max_abs_error<=NUMBER"),
        ("max_abs_error<=-1", "never negative"),
        ("top1>=99", "99%"),
        ("top1>=0.9", "--labels"),
    ],
)
def test_bad_requirements_are_refused(echo, text, words):
    assert words in echo(y=SCORES[0]).refusal(EXPECTED[0], "--require", text)


def test_criteria_need_something_to_apply_to(echo):
    model = echo(y=SCORES, cases=True)
    assert "nothing to check" in model.refusal(None)
    assert "nothing to check" in model.refusal(None, "--require", "cosine>=0.9")
    assert "nothing to apply to" in model.refusal(None, "--require", "cosine>=0.9", labels=LABELS)
    assert "nothing to apply to" in model.refusal(None, "--require", "cosine>=0.9", "--runs", 1, command="run")
    assert "need expected outputs" in model.refusal(None, "--atol", 1, labels=LABELS)
    assert "--require" in model.cli(None, labels=LABELS).stdout
