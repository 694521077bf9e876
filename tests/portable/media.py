"""A file for each bundled decoder. Each function writes one, and returns the tensor that it must become."""

import wave

import numpy as np
from PIL import Image, ImageOps

from models.onnx_models import build, node, tensor


def image(path, **options):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (30, 21, 3), "u1")).save(path, **options)
    with Image.open(path) as saved:
        return np.asarray(ImageOps.exif_transpose(saved))[None]


def turned_photo(path):
    exif = Image.Exif()
    exif[0x112] = 6
    return image(path, exif=exif)


def sound(path):
    samples = np.random.default_rng(0).integers(-32768, 32768, (1, 50), "<i2")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return np.float32(samples / 32768)


ON_EVERY_ARCHITECTURE = {"x.png": image, "x.jpg": image, "x.webp": image}
ON_X86 = {**ON_EVERY_ARCHITECTURE, "turned.jpg": turned_photo, "x.wav": sound}


def assert_decodes(program, name, *args):
    expected = ON_X86[name](program.folder / name)
    x, y = (tensor(each, expected.dtype, expected.shape) for each in "xy")
    model = build(program.folder / "identity.onnx", [node("Identity", ["x"], ["y"])], [x], [y])
    np.testing.assert_array_equal(program.output(model, "--input", name, *args), expected)
