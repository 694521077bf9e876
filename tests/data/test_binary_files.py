"""NumPy's files, ONNX tensors and raw bytes."""

import io
import zipfile

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from data.probing import assert_same, counting, info

NUMPY_TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SMALL_FLOATS = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu", "bfloat16"]
X = info("x", "float32", [2, 3])


def npy_header(shape, descr="<f4"):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": descr, "fortran_order": False, "shape": shape})
    return stream.getvalue()


@pytest.mark.parametrize("code", NUMPY_TYPES)
def test_every_type_in_every_byte_and_axis_order(probe, code):
    array = counting(2, 3, 4, dtype=code)
    if array.dtype.kind == "c":
        array += 1j
    swapped = array.astype(array.dtype.newbyteorder(">"))
    forms = {"a": array, "b": swapped, "c": np.asfortranarray(array), "d": np.asfortranarray(swapped)}
    np.savez_compressed(probe.folder / "all.npz", **forms)
    for fed in probe.load([info(name, array.dtype.name, array.shape) for name in forms], input="all.npz").fed.values():
        assert_same(fed, array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_header_versions(probe, version):
    with (probe.folder / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, counting(2, 3), version)
    assert_same(probe.fed("float32", [2, 3], input="x.npy"), counting(2, 3))


def test_scalars_and_empty_arrays(probe):
    assert_same(probe.fed("float32", [], input=probe.npy(2.5)), np.float32(2.5))
    assert_same(probe.fed("float32", [None, 3], input=probe.npy(np.zeros((0, 3)))), np.zeros((0, 3), "f4"))


@pytest.mark.parametrize("code", ["<U5", ">U5"])
def test_unicode_strings(probe, code):
    words = np.array([["héllo", ""], ["日本", "a b"]], code).T
    assert probe.fed("string", [2, 2], input=probe.npy(words)).tolist() == words.tolist()


def test_strings_that_are_not_utf8_stay_bytes(probe):
    words = np.array([b"\xff\x00a", b"ok"])
    assert_same(probe.fed("string", [2], input=probe.npy(words)), words)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"1,2,3", "does not start as one"),
        (npy_header((2, 3))[:40], "cut short"),
        (npy_header((2, 3)) + bytes(23), "promises f32[2,3], which is 24 bytes, but the file holds 23"),
        (npy_header((2, 3)) + bytes(25), "holds 25"),
        (npy_header((10**6, 10**6)), "promises"),
        (npy_header((2**40, 2**40)), "too many elements"),
        (npy_header((2**50,), "<U999999999"), "promises"),
        (npy_header((-1, 3)), "negative"),
        (npy_header((2, 3), "|O"), "pickled"),
        (npy_header((2, 3), "<M8[s]"), "'<M8[s]' is not supported"),
        (npy_header((2, 3), [("a", "<f4")]), "structured"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "the limit is 65536"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_bad_npy(probe, content, cause):
    message = probe.refusal(X, input=probe.file("bad.npy", content))
    assert "bad.npy" in message and cause in message


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damaged_archives(probe, save):
    values = np.random.default_rng(0).random(1000, "f4")
    save(probe.folder / "x.npz", x=values)
    whole = (probe.folder / "x.npz").read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]
    for content in (whole[:-30], flipped):
        assert "damaged" in probe.refusal(info("x", "float32", [1000]), input=probe.file("bad.npz", content))


def test_zip_bomb(probe):
    with zipfile.ZipFile(probe.folder / "bomb.npz", "w", zipfile.ZIP_DEFLATED) as bomb, bomb.open("x.npy", "w") as file:
        file.write(npy_header((70_000_000,)))
        for _ in range(70):
            file.write(bytes(4_000_000))
    assert "unpacks to more than 256 MB" in probe.refusal(info("x", "float32", [None]), input="bomb.npz")


@pytest.mark.parametrize("code", NUMPY_TYPES)
def test_onnx_tensors_raw_and_listed(probe, code):
    array = (counting(2, 3, dtype="i1") - (0 if code[0] == "u" else 2)).astype(code)
    listed = helper.make_tensor("b", helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.ravel())
    files = [probe.file("b.pb", listed.SerializeToString())]
    files.append(probe.file("a.pb", numpy_helper.from_array(array, "a").SerializeToString()))
    for fed in probe.load([info(name, array.dtype.name, [2, 3]) for name in "ab"], input=files).fed.values():
        assert_same(fed, array)


def test_onnx_strings_and_packed_integers(probe):
    words = helper.make_tensor("x", TensorProto.STRING, [2], [b"a", "é".encode()])
    assert probe.fed("string", [2], input=probe.file("x.pb", words.SerializeToString())).tolist() == ["a", "é"]
    packed = helper.make_tensor("x", TensorProto.INT4, [3], [-8, 7, -1])
    assert probe.fed("int4", [3], input=probe.file("x.pb", packed.SerializeToString())).tolist() == [-8, 7, -1]


def test_bad_onnx_tensors(probe):
    short = TensorProto(dims=[2**20, 2**20], data_type=TensorProto.FLOAT, float_data=[1])
    assert "but the file holds 4" in probe.refusal(X, input=probe.file("x.pb", short.SerializeToString()))
    sequence = numpy_helper.from_list([counting(2, 3)], "x")
    assert "expected one whole ONNX tensor" in probe.refusal(X, input=probe.file("x.pb", sequence.SerializeToString()))


@pytest.mark.parametrize("name", [*SMALL_FLOATS, "float16"])
def test_small_floats_decode_and_round_as_ml_dtypes_does(probe, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    every = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    with np.errstate(invalid="ignore"):
        values = every.astype("f4")
    decoded = probe.fed(name, [None], input=probe.file("x.bin", every.tobytes()))
    np.testing.assert_array_equal(decoded, values)

    finite = np.unique(values[np.isfinite(values)]).astype("f8")
    if name == "float8_e8m0fnu":
        finite = finite[1:]  # ml_dtypes rounds float32's denormals by another rule
    between = np.concatenate([finite[:-1] + np.diff(finite) * share for share in (0, 0.25, 0.5, 0.75)]).astype("f4")
    np.testing.assert_array_equal(probe.fed(name, [None], input=probe.npy(between)), between.astype(dtype).astype("f4"))


def test_raw_bytes_take_the_inputs_type_and_settle_one_open_size(probe):
    raw = probe.file("x.bin", counting(2, 3).tobytes())
    assert_same(probe.fed("float32", [2, 3], input=raw), counting(2, 3))
    assert_same(probe.fed("float32", [None, 3], input=raw), counting(2, 3))
    assert "expected f32[2,4] (32 bytes), found 24 bytes" in probe.refusal(info("x", "float32", [2, 4]), input=raw)
    assert "--shape" in probe.refusal(info("x", "float32", [1, None, None]), input=raw)


def test_raw_bytes_that_look_like_another_format(probe):
    assert probe.fed("uint8", [4], input=probe.file("x.bin", b"PK\3\4")).tobytes() == b"PK\3\4"
    assert probe.fed("uint8", [4], input=probe.file("x.raw", b"1234")).tobytes() == b"1234"
    assert ".mp3 files are not read" in probe.refusal(info("x", "uint8", [None]), input=probe.file("x.mp3", b"ID3"))
