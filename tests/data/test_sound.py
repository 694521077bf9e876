"""WAV files, as Python's own module writes them."""

import wave

import numpy as np
import pytest

from data.probing import assert_same, info

SAMPLES = np.random.default_rng(0).integers(-128, 128, (50, 2))
SPEECH = info("x", "float32", [1, "samples"])


def save(probe, samples, name="x.wav", width=2, rate=8000):
    stored = (
        (samples + 128).astype("u1")
        if width == 1
        else (samples << 24).astype("<i4")[..., None].view("u1")[..., -width:]
    )
    (probe.folder / name).parent.mkdir(exist_ok=True)
    with wave.open(str(probe.folder / name), "wb") as file:
        file.setparams((samples.shape[1], width, rate, 0, "NONE", ""))
        file.writeframes(stored.tobytes())
    return name


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_samples_lie_between_minus_one_and_one(probe, width):
    loaded = probe.load([SPEECH, info("sr", "int64", [])], input="x=" + save(probe, SAMPLES[:, :1], width=width))
    assert_same(loaded.fed["x"], np.float32(SAMPLES[:, :1].T / 128))
    assert "8000 Hz" in loaded.sources["x"]
    assert loaded.fed["sr"] == 8000


def test_channels_need_an_axis_of_their_own(probe):
    name = save(probe, SAMPLES)
    assert_same(probe.fed("float32", [1, 2, "n"], input=name)[0], np.float32(SAMPLES.T / 128))
    assert_same(probe.fed("float32", ["batch", "n", 2], input=name)[0], np.float32(SAMPLES / 128))
    for shape in (["batch", "n"], [1, 100]):
        assert "found 50 samples in 2 channels" in probe.refusal(info("x", "float32", shape), input=name)


def test_a_folder_has_one_rate(probe):
    for name, length in (("a", 20), ("b", 50)):
        save(probe, SAMPLES[:length, :1], f"clips/{name}.wav")
    assert probe.load(SPEECH, cases="clips").fed["b.wav/x"].shape == (1, 50)
    save(probe, SAMPLES[:, :1], "clips/c.wav", rate=44100)
    assert "expected a rate of 8000 Hz" in probe.refusal(SPEECH, cases="clips")


def test_bad_files(probe):
    whole = (probe.folder / save(probe, SAMPLES[:, :1], width=4)).read_bytes()
    for content, cause in (
        (whole[:-100], "cut short"),
        (b"ID3" + whole, "expected a WAV"),
        (b"RIFF" + bytes(9), "damaged"),
    ):
        assert cause in probe.refusal(SPEECH, input=probe.file("x.wav", content))
