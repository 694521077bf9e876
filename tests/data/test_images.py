"""Images, against Pillow."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from data.probing import assert_same, info

PIXELS = np.random.default_rng(0).integers(0, 256, (30, 21, 3), "u1")


def save(probe, name="x.png", mode="RGB"):
    Image.fromarray(PIXELS).convert(mode).save(probe.folder / name)
    return name


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(("x.png", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")),
        *(("x.bmp", mode) for mode in ("RGB", "RGBA", "L", "P", "1")),
        *(("x.jpg", mode) for mode in ("RGB", "L", "CMYK")),
        *(("x.webp", mode) for mode in ("RGB", "RGBA")),
        ("x.ppm", "RGB"),
        ("x.pgm", "L"),
    ],
)
def test_pixels_equal_pillows(probe, name, mode):
    fed = probe.fed("uint8", [1, None, None, 3], input=save(probe, name, mode))
    with Image.open(probe.folder / name) as image:
        assert_same(fed[0], np.asarray(image.convert("RGB")))


def test_bmp_with_a_version_5_header_and_the_top_row_first(probe):
    rows = b"".join(row[:, ::-1].tobytes() + b"\0" for row in PIXELS)
    header = struct.pack("<IiiHH", 124, 21, -30, 1, 24).ljust(124, b"\0")
    name = probe.file("x.bmp", b"BM" + struct.pack("<III", 0, 0, 138) + header + rows)
    assert_same(probe.fed("uint8", [30, 21, 3], input=name), PIXELS)


@pytest.mark.parametrize("size", [(8, 11), (50, 47), (21, 7)])
def test_resizing_is_pillows_bilinear(probe, size):
    expected = np.asarray(Image.fromarray(PIXELS).resize(size, Image.Resampling.BILINEAR))
    last = probe.load(info("x", "float32", [None, *size[::-1], 3]), input=save(probe))
    np.testing.assert_array_equal(last.fed["x"][0], expected)
    assert f"resized to {size[0]}x{size[1]}" in last.sources["x"]
    assert_same(probe.fed("float32", [1, 3, *size[::-1]], input="x.png"), last.fed["x"].transpose(0, 3, 1, 2))


@pytest.mark.parametrize("shape", [[1, 1, 30, 21], [1, 30, 21, 1], [None, 30, 21], [30, 21], [None, 630]])
def test_grey_inputs(probe, shape):
    grey = np.asarray(Image.fromarray(PIXELS).convert("L"))
    assert_same(probe.fed("uint8", shape, input=save(probe)), grey.reshape([size or 1 for size in shape]))


def test_mean_and_deviation_per_channel(probe):
    mean, std = [120, 110, 100], [50, 60, 70]
    fed = probe.fed("float32", [1, 3, 30, 21], input=save(probe), mean=mean, std=std)
    assert_same(fed[0], ((PIXELS - np.array(mean)) / std).astype("f4").transpose(2, 0, 1))


def test_an_ambiguous_input_needs_a_layout(probe):
    assert "--layout" in probe.refusal(info("x", "uint8", [None] * 4), input=save(probe))
    assert_same(probe.fed("uint8", [None] * 4, input="x.png", layout="nhwc")[0], PIXELS)
    assert_same(probe.fed("uint8", [None] * 4, input="x.png", layout="nchw")[0], PIXELS.transpose(2, 0, 1))
    assert "which is not NHWC" in probe.refusal(info("x", "uint8", [1, 3, 8, 8]), input="x.png", layout="nhwc")


@pytest.mark.parametrize("shape", [[1, 784], [1, 8, 8, 5], [2, 3, 8, 8], []])
def test_inputs_that_take_no_picture(probe, shape):
    assert "found an image" in probe.refusal(info("x", "float32", shape), input=save(probe))


@pytest.mark.parametrize("name", ["x.png", "x.jpg", "x.bmp", "x.ppm", "x.webp"])
def test_images_cut_short(probe, name):
    whole = (probe.folder / save(probe, name)).read_bytes()
    assert "cut short" in probe.refusal(info("x", "uint8", [8, 8, 3]), input=probe.file(name, whole[:-150]))


@pytest.mark.parametrize("colours", [2, 4, 16])
def test_png_under_eight_bits(probe, colours):
    image = Image.fromarray(PIXELS).quantize(colours)
    image.save(probe.folder / "x.png")
    assert_same(probe.fed("uint8", list(PIXELS.shape), input="x.png"), np.asarray(image.convert("RGB")))


def test_interlaced_png(probe):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]
    rows = b"".join(b"\0" + row.tobytes() for y, dy, x, dx in passes for row in PIXELS[y::dy, x::dx])
    header = b"IHDR" + struct.pack(">II5B", PIXELS.shape[1], PIXELS.shape[0], 8, 2, 0, 0, 1)
    png = b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")
    assert_same(probe.fed("uint8", list(PIXELS.shape), input=probe.file("x.png", png)), PIXELS)


def test_huge_images(probe):
    png, jpeg, bmp = ((probe.folder / save(probe, name)).read_bytes() for name in ("x.png", "x.jpg", "x.bmp"))
    header = png[12:16] + struct.pack(">II", 60000, 60000) + png[24:29]
    frame = jpeg.index(b"\xff\xc0") + 5
    huge = {
        "x.png": png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
        "x.jpg": jpeg[:frame] + struct.pack(">HH", 60000, 60000) + jpeg[frame + 4 :],
        "x.bmp": bmp[:18] + struct.pack("<ii", 60000, 60000) + bmp[26:],
        "x.ppm": b"P6 60000 60000 255\n" + bytes(99),
    }
    for name, content in huge.items():
        assert "too large" in probe.refusal(info("x", "uint8", [8, 8, 3]), input=probe.file(name, content))


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("name", ["x.jpg", "x.png", "x.webp"])
def test_exif_turns_it_upright(probe, name, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(PIXELS).save(probe.folder / name, exif=exif)
    with Image.open(probe.folder / name) as image:
        assert_same(probe.fed("uint8", [None, None, 3], input=name), np.asarray(ImageOps.exif_transpose(image)))


def test_padding_in_a_jpeg_hides_no_damage(probe):
    whole = (probe.folder / save(probe, "x.jpg")).read_bytes()
    expected = probe.fed("uint8", [30, 21, 3], input="x.jpg")
    padded = whole.replace(b"\xff\xda", b"junk\xff\xda")
    for content in (
        padded,
        whole[:-2] + b"\1" * 12 + whole[-2:],
        whole[:-2] + bytes(500) + whole[-2:],
        whole + b"tail",
    ):
        assert_same(probe.fed("uint8", [30, 21, 3], input=probe.file("x.jpg", content)), expected)
    for content in (padded[:-150] + whole[-2:], whole[:-2] + b"scan" * 50 + whole[-2:]):
        assert "damaged" in probe.refusal(info("x", "uint8", [8, 8, 3]), input=probe.file("x.jpg", content))


@pytest.mark.parametrize("name", ["x.png", "x.pgm"])
def test_sixteen_bits_keep_their_values(probe, name):
    depths = np.random.default_rng(0).integers(0, 65536, (30, 21), "u2")
    Image.fromarray(depths).save(probe.folder / name)
    assert_same(probe.fed("float32", [30, 21], input=name), depths.astype("f4"))
    expected = np.asarray(Image.fromarray(depths.astype("f4")).resize((7, 9), Image.Resampling.BILINEAR))
    np.testing.assert_allclose(probe.fed("float32", [9, 7], input=name), expected, atol=1)
    assert "uint8 cannot hold" in probe.refusal(info("x", "uint8", [30, 21]), input=name)


@pytest.mark.parametrize("name", ["x.png", "x.webp", "x.bmp"])
def test_a_picture_only_in_its_alpha_channel(probe, name):
    Image.fromarray(np.dstack([PIXELS * 0, PIXELS[..., 0]])).save(probe.folder / name)
    assert "alpha channel" in probe.refusal(info("x", "uint8", [30, 21]), input=name)
    Image.new("RGBA", (21, 30), (0, 0, 0, 255)).save(probe.folder / name)
    assert not probe.fed("uint8", [30, 21], input=name).any()


@pytest.mark.parametrize(("shorter", "side"), [(12, 9), (12, 12), (21, 16), (40, 33), (41, 30)])
@pytest.mark.parametrize("pixels", [PIXELS, PIXELS.transpose(1, 0, 2)])
def test_resize_and_crop_as_for_imagenet(probe, pixels, shorter, side):
    image = Image.fromarray(pixels)
    image.save(probe.folder / "x.png")
    width, height = (int(shorter * each / min(image.size)) for each in image.size)
    scaled = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    top, left = round((height - side) / 2), round((width - side) / 2)
    fed = probe.fed("float32", [1, side, side, 3], input="x.png", resize=shorter)
    np.testing.assert_array_equal(fed[0], scaled[top : top + side, left : left + side])
    assert probe.fed("float32", [1, 3, None, None], input="x.png", resize=shorter).shape == (1, 3, height, width)


def test_bgr_comes_before_the_mean(probe):
    fed = probe.fed("float32", [30, 21, 3], input=save(probe), channel_order="bgr", mean=[104, 117, 123])
    assert_same(fed, (PIXELS[..., ::-1] - np.float32([104, 117, 123])))


def test_preparations_that_cannot_apply(probe):
    grey = info("x", "float32", [1, 1, 8, 8])
    assert "leaves a side of 5 pixels" in probe.refusal(grey, input=save(probe), resize=5)
    assert "--channel-order has no effect" in probe.refusal(grey, input="x.png", channel_order="bgr")
    assert "--resize has no effect" in probe.refusal(grey, input=probe.npy(np.zeros((8, 8))), resize=9)


def test_all_unreadable_images_are_named_at_once(probe):
    whole = (probe.folder / save(probe, "x.jpg")).read_bytes()
    for index in range(9):
        probe.file(f"photos/{index}.jpg", {3: whole[:-150], 7: b"<html>"}.get(index, whole))
    Image.fromarray(PIXELS[..., 0].astype("u2")).save(probe.folder / "photos/deep.png")
    message = probe.refusal(info("x", "float32", [8, 8, 3]), cases="photos")
    assert message.startswith("3 of the 10 cases")
    assert all(words in message for words in ("photos/3.jpg", "photos/7.jpg", "expected 8 bits a channel"))
