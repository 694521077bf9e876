"""Inputs that nobody gave."""

import ml_dtypes
import numpy as np
import pytest

from data.probing import assert_same, info

FLOATS = [
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "float4_e2m1fn",
    "float8_e4m3fn",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
]
X = info("x", "float32", ["batch", 3])


def split_mix(seed, position, count):
    """The generator as docs/generated.md gives it."""

    def mix(bits):
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    start = mix((mix(seed) + position + 1) % 2**64)
    return [mix((start + step * 0x9E3779B97F4A7C15) % 2**64) for step in range(1, count + 1)]


@pytest.mark.parametrize("seed", [0, 2**64 - 1])
def test_values_depend_only_on_seed_and_position(probe, seed):
    fed = probe.load([info("a", "float32", [50]), info("b", "uint8", [50])], seed=seed).fed
    assert_same(fed["a"], np.float32([(bits >> 11) / 2**52 - 1 for bits in split_mix(seed, 0, 50)]))
    assert_same(fed["b"], np.uint8([bits >> 56 for bits in split_mix(seed, 1, 50)]))


@pytest.mark.parametrize("name", FLOATS)
def test_floats_are_in_range_and_never_denormal(probe, name):
    values = probe.fed(name, [100_000])
    sizes = np.abs(np.concatenate([values.real, values.imag]).astype("f8"))
    assert 0.9 < sizes.max() <= 1 and len(np.unique(values)) > 2
    assert sizes[sizes > 0].min() >= float(ml_dtypes.finfo(getattr(ml_dtypes, name, name)).smallest_normal)


@pytest.mark.parametrize(
    ("tensor", "low", "high"),
    [
        (info("x", "bool", [9999]), 0, 1),
        (info("x", "int4", [9999]), -8, 7),
        (info("x", "uint2", [9999]), 0, 3),
        (info("x", "int8", [9999]), -128, 127),
        (info("x", "int64", [9999]), 1, 2),
        (info("x", "int16", [999_999], scales=[1], zeros=[0]), -32768, 32767),
        (info("ids", "int32", [9999]), 0, 49),
        (info("ids", "float32", [9999]), 0, 49),
        (info("serving_default_attention_mask:0", "int64", [99]), 1, 1),
        (info("attention_mask", "float32", [99]), 1, 1),
        (info("token_type_ids", "int64", [99]), 0, 0),
    ],
)
def test_whole_numbers(probe, tensor, low, high):
    values = probe.load(tensor, hints={"ids": [0, 49]}).fed[tensor["name"]]
    assert np.unique(values).tolist() == list(range(low, high + 1))


def test_strings_are_words(probe):
    assert all(word.isalpha() for word in probe.fed("string", [5]))


def test_ranges(probe):
    assert np.unique(probe.fed("int32", [999], range="-2:1")).tolist() == [-2, -1, 0, 1]
    assert probe.fed("int64", [1], range=f"{2**62 + 1}:{2**62 + 1}").tolist() == [2**62 + 1]
    assert_same(probe.fed("float32", [2], range="0.1:0.1"), np.float32([0.1, 0.1]))
    fed = probe.load([info(name, "float16", [999]) for name in "ab"], range=["b=0.1:0.2", "5:6"]).fed
    assert 5 <= fed["a"].min() < fed["a"].max() <= 6
    assert 0.1 <= float(fed["b"].min()) < float(fed["b"].max()) <= 0.2
    assert probe.load(info("ids", "int32", [9]), hints={"ids": [0, 4]}, range="0:5").notices == ["range_unsafe"]


def test_the_range_of_a_quantised_input_is_stored_if_whole_and_real_otherwise(probe):
    tensor = info("x", "int8", [999], scales=[0.5], zeros=[10])
    assert np.unique(probe.load(tensor, range="0:1").fed["x"]).tolist() == [0, 1]
    assert np.unique(probe.load(tensor, range="0.0:1.0").fed["x"]).tolist() == [10, 11, 12]


@pytest.mark.parametrize(
    ("dtype", "text", "cause"),
    [
        ("uint8", "0:256", "goes beyond uint8"),
        ("int32", "0:0.5", "whole numbers"),
        ("float32", "1:0", "above"),
        ("float32", "1", "LO:HI"),
        ("float32", "0:inf", "finite"),
        ("float32", "1e-42:1e-41", "too few normal values"),
        ("string", "x=0:1", "strings"),
    ],
)
def test_bad_ranges(probe, dtype, text, cause):
    assert cause in probe.refusal(info("x", dtype, [2]), range=text)


def test_open_sizes(probe):
    for settings, shape, notices in [
        ({}, (1, 3), []),
        ({"dim": {"batch": 4}}, (4, 3), []),
        ({"shape": "2x5"}, (2, 5), []),
        ({"shape": "x=2,5"}, (2, 5), []),
    ]:
        loaded = probe.load(X, **settings)
        assert (loaded.fed["x"].shape, loaded.notices) == (shape, notices)


def test_a_named_size_follows_another_input(probe):
    inputs = [info(name, "int64", ["batch", "length"]) for name in ("attention_mask", "ids")]
    for settings in ({"input": "ids=" + probe.npy(np.ones((2, 7)))}, {"shape": "ids=2x7"}):
        loaded = probe.load(inputs, **settings)
        assert (loaded.fed["attention_mask"].shape, loaded.notices) == ((2, 7), [])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"shape": "3"}, "expected 2 sizes, found 1"),
        ({"shape": "1x-3"}, "such as 1x3x224x224"),
        ({"shape": "1x3x"}, "such as 1x3x224x224"),
        ({"shape": "9999999999x9999999999"}, "too many elements"),
        ({"shape": ["1x3", "2x3"]}, "already has"),
        ({"shape": "2x3", "dim": {"batch": 4}}, "contradicts --dim batch=4"),
        ({"dim": {"bach": 4}}, "Did you mean 'batch'?"),
    ],
)
def test_bad_sizes(probe, settings, cause):
    assert cause in probe.refusal(X, **settings)
