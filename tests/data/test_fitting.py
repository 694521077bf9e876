"""Names, shapes, types and quantisation."""

import numpy as np
import pytest

from data.probing import assert_same, counting, info

A, B = info("a", "float32", [2]), info("b", "float32", [2])
INT8 = info("x", "int8", [None], scales=[0.5], zeros=[-3])


def test_names_and_paths_with_awkward_characters(probe):
    names = ["in:0", "/a/b", "x,y", "k=v", "two words", "k"]
    files = [f"{name}={probe.npy(np.full(2, i), f'v={i}.npy')}" for i, name in enumerate(names)]
    fed = probe.load([info(name, "float32", [2]) for name in names], input=files).fed
    assert {name: value[0] for name, value in fed.items()} == {name: i for i, name in enumerate(names)}


def test_binding_by_position_order_and_key(probe):
    one, two = probe.npy([1, 1], "one.npy"), probe.npy([2, 2], "two.npy")
    np.savez(probe.folder / "keys.npz", b=[2, 2], a=[1, 1])
    np.savez(probe.folder / "bare.npz", [1, 1], [2, 2])
    for files in ([f"1={two}", f"0={one}"], [one, two], [two, f"a={one}"], ["keys.npz"], ["bare.npz"]):
        fed = probe.load([A, B], input=files).fed
        assert (fed["a"][0], fed["b"][0]) == (1, 2)
    assert probe.load([A, B], input="b=keys.npz").sources == {"a": "random in -1..1", "b": "keys.npz['b'], i64 to f32"}


def test_bad_bindings(probe):
    name = probe.npy([1, 1])
    assert "say which input" in probe.refusal([A, B], input=name)
    assert "no input 'c'. Its inputs are: a, b" in probe.refusal([A, B], input=f"c={name}")
    assert "given twice" in probe.refusal([A, B], input=[f"a={name}", f"0={name}"])
    assert "cannot read gone.npy" in probe.refusal([A, B], input="a=gone.npy")


def test_a_stray_array_is_an_error_only_while_an_input_is_missing(probe):
    np.savez(probe.folder / "x.npz", a=[1, 1], B=[2, 2])
    assert "Did you mean 'b'?" in probe.refusal([A, B], input="x.npz")
    assert probe.load(A, input="x.npz").notices == ["unused_array"]


@pytest.mark.parametrize(
    ("data", "declared", "fed"),
    [
        ([28, 28], [1, 1, 28, 28], [1, 1, 28, 28]),
        ([28, 28], [None, 28, 28, 1], [1, 28, 28, 1]),
        ([1, 1, 5, 7], [None, None, None, 1], [1, 5, 7, 1]),
        ([1, 1, 5], [5], [5]),
        ([5], [None, None], [1, 5]),
        ([4, 3], ["batch", 3], [4, 3]),
        ([1], [], []),
    ],
)
def test_axes_of_size_one_and_open_sizes(probe, data, declared, fed):
    assert_same(probe.fed("float32", declared, input=probe.npy(counting(*data))), counting(*fed))


def test_one_spatial_axis_is_swapped_only_if_the_layout_is_named(probe):
    data = counting(1, 5, 7)
    assert "--layout" in probe.refusal(info("x", "float32", [1, 7, 5]), input=probe.npy(data))
    assert_same(probe.fed("float32", [1, 7, 5], input=probe.npy(data), layout="nhwc"), data.transpose(0, 2, 1))


@pytest.mark.parametrize(
    ("data", "declared"),
    [
        ([3, 2], [2, 3]),
        ([6], [2, 3]),
        ([1, 5, 7], [1, 7, 5]),
        ([1, 3, 5, 4], [1, 3, 4, 5]),
        ([1, 3, 8, 8], [None, None, None, 1]),
    ],
)
def test_never_reshaped(probe, data, declared):
    message = probe.refusal(info("x", "float32", declared), input=probe.npy(counting(*data)))
    spell = ",".join
    assert (
        f"expected f32[{spell(str(size or '?') for size in declared)}], found f32[{spell(map(str, data))}]" in message
    )


def test_transposition(probe):
    nhwc = counting(2, 4, 5, 3)
    nchw = nhwc.transpose(0, 3, 1, 2)
    assert_same(probe.fed("float32", [None, 3, None, None], input=probe.npy(nhwc)), nchw)
    assert_same(probe.fed("float32", [2, 4, 5, 3], input=probe.npy(nchw.copy())), nhwc)
    assert_same(probe.fed("float32", [1, 3, 4, 5], input=probe.npy(nhwc[0])), nchw[:1])


def test_an_ambiguous_transposition_needs_a_layout(probe):
    data = counting(1, 3, 5, 3)
    assert "--layout" in probe.refusal(info("x", "float32", [1, None, 3, None]), input=probe.npy(data))
    assert_same(probe.fed("float32", [1, None, 3, None], input="x.npy", layout="nchw"), data.transpose(0, 3, 1, 2))
    assert_same(probe.fed("float32", [1, None, 3, None], input="x.npy", layout="nhwc"), data.transpose(0, 2, 3, 1))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0.1, np.inf, np.nan], "float32"),
        ([-(2**31), 2**31 - 1], "int32"),
        ([3.0], "uint8"),
        ([0, 1], "bool"),
        ([2**62 + 1], "uint64"),
    ],
)
def test_values_that_fit_are_converted(probe, values, dtype):
    assert_same(probe.fed(dtype, [None], input=probe.npy(values)), np.array(values, dtype))


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (2**31, "int32"),
        (-1, "uint64"),
        (2.0**63, "int64"),
        (0.5, "int32"),
        (np.nan, "int8"),
        (2, "bool"),
        (1e39, "float32"),
        (1e5, "float16"),
        (np.inf, "float8_e4m3fn"),
    ],
)
def test_values_that_do_not_fit_are_refused(probe, value, dtype):
    message = probe.refusal(info("x", dtype, [2]), input=probe.npy([0, value]))
    assert "element 1 is" in message and f"{dtype} cannot hold" in message


def test_real_values_are_quantised(probe):
    loaded = probe.load(INT8, input=probe.npy([-1.0, 0.2, 0.3, 65]))
    assert (loaded.fed["x"].tolist(), loaded.notices) == ([-5, -3, -2, 127], [])
    loaded = probe.load(INT8, input=probe.npy([-1000.0, 1000]))
    assert (loaded.fed["x"].tolist(), loaded.notices) == ([-128, 127], ["saturated"])
    per_axis = info("x", "int8", [2, 2], scales=[1, 0.5], zeros=[0, 10], axis=1)
    assert probe.load(per_axis, input=probe.npy([[1.0, 1], [2, 2]])).fed["x"].tolist() == [[1, 12], [2, 14]]


def test_stored_values_pass_unless_normalised(probe):
    for name in (probe.npy(np.int8([4, 6])), probe.file("x.bin", b"\4\6")):
        assert probe.load(INT8, input=name).fed["x"].tolist() == [4, 6]
        assert probe.load(INT8, input=name, std=2).fed["x"].tolist() == [1, 3]
    for name in (probe.npy(np.uint8([4, 6])), probe.file("x.csv", "4.1,6")):
        assert probe.load(INT8, input=name).fed["x"].tolist() == [5, 9]


def test_normalisation_leaves_ids_alone(probe):
    np.savez(probe.folder / "x.npz", a=[10, 20], ids=[10, 20])
    fed = probe.load([A, info("ids", "int64", [2])], input="x.npz", mean=10, std=5).fed
    assert (fed["a"].tolist(), fed["ids"].tolist()) == ([0, 2], [10, 20])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mean": 1}, "no effect"),
        ({"layout": "nchw"}, "no effect"),
        ({"layout": "chw"}, "expected nchw or nhwc"),
        ({"input": "x.npy", "std": 0}, "other than 0"),
        ({"input": "x.npy", "mean": [1, 2, 3]}, "does not have 3 channels"),
        ({"input": "x.npy", "range": "0:1"}, "no effect"),
        ({"input": "x.npy", "range": "a=0:1"}, "no effect"),
        ({"input": "x.npy", "seed": 1}, "no effect"),
        ({"input": "x.npy", "shape": "3"}, "expected f32[3], found i64[2]"),
    ],
)
def test_no_setting_is_ignored(probe, settings, cause):
    probe.npy([1, 2])
    assert cause in probe.refusal(A, **settings)


def test_refit_carries_real_values_across_layout_and_quantisation(probe):
    real = counting(1, 3, 4, 5) / 2
    first, last = info("x", "float32", [1, 3, 4, 5]), info("y", "int8", [None, 4, 5, 3], scales=[0.5], zeros=[-3])
    there = probe.load(first, input=probe.npy(real), refit=[last])
    assert_same(there.fed["y"], (real * 2 - 3).astype("i1").transpose(0, 2, 3, 1))
    assert there.sources["y"] == "x.npy, transposed to NHWC, quantised"
    assert_same(probe.load(last, input=probe.npy(there.fed["y"]), refit=[first]).fed["x"], real)
    assert "expected f32[2], found f32[1,3,4,5]" in probe.refusal(first, refit=[A])


def test_refit_follows_a_resized_input(probe):
    first, last = info("x", "float32", [1, 3, 4, 5]), info("y", "float32", [1, 4, 5, 3])
    assert probe.load(first, shape="2x3x8x9", refit=[last]).fed["y"].shape == (2, 8, 9, 3)
    assert probe.load(first, shape="2x3x8x9", refit=[first]).fed["x"].shape == (2, 3, 8, 9)
