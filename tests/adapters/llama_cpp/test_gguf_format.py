"""The GGUF reader, which needs no runtime."""

import struct

import numpy as np
import pytest

from models import gguf_models, language
from support import cli, refusal, result


@pytest.mark.parametrize("form", [{"version": 2}, {"matrix_type": gguf_models.Q8_0}, {"matrix_type": 200}])
def test_it_is_described_by_content_without_the_runtime(tmp_path, form):
    model = gguf_models.tiny(tmp_path / "weights.bin", **form)
    text = cli("inspect", model, env={"INFEROMETER_HOME": tmp_path / "empty"}).stdout
    for words in ("gguf", "llama-cpp", "input_ids", "i64[1,prompt-tokens]", f"f32[1,{language.VOCABULARY}]"):
        assert words in text


@pytest.mark.parametrize("make", [gguf_models.tiny, gguf_models.tiny_q8])
def test_a_cut_file_is_refused(tmp_path, make):
    model = make(tmp_path / "tiny.gguf")
    whole = model.read_bytes()
    for size in (4, 20, 100, 1500, whole.index(b"blk.1"), len(whole) // 2, len(whole) - 1):
        model.write_bytes(whole[:size])
        assert "cut short" in refusal("inspect", model), size


# A matrix's name is followed by its rank at 0, sizes at 4 and 12, type at 20 and offset at 24.
@pytest.mark.parametrize(
    ("after", "offset", "content", "words"),
    [
        (b"GGUF", 0, struct.pack("<I", 1), "version 2 or 3; found 1"),
        (b"GGUF", 0, struct.pack(">I", 3), "big-endian"),
        (b"GGUF", 4, struct.pack("<Q", 2**62), "damaged"),
        (b"general.architecture", 0, struct.pack("<I", 13), "unknown type 13"),
        (b"llama.context_length", 0, struct.pack("<I", 6), "expected a whole number"),
        (b"tokenizer.ggml.tokens", 8, struct.pack("<Q", 2**61), "expected a list of"),
        (b"blk.0.attn_q.weight", 0, struct.pack("<I", 5), "5 axes"),
        (b"blk.0.attn_q.weight", 12, struct.pack("<Q", 2**63), "an axis of size"),
        (b"blk.0.attn_q.weight", 20, struct.pack("<I", 12), "blocks of 256"),
        (b"blk.0.attn_q.weight", 20, struct.pack("<I", 31), "no longer reads"),
        (b"blk.0.attn_q.weight", 24, struct.pack("<Q", 0), "at offset"),
        (b"blk.0.attn_q.weight", -8, b"k", "two tensors"),
    ],
)
def test_a_damaged_file_is_refused(model, after, offset, content, words):
    damaged = bytearray(model.read_bytes())
    start = damaged.index(after) + len(after) + offset
    damaged[start : start + len(content)] = content
    model.write_bytes(damaged)
    assert words in refusal("inspect", model)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"general.type": "adapter"}, "an adapter"),
        ({"general.architecture": "clip"}, "a projector"),
        ({"general.architecture": "nomic-bert"}, "an embedding"),
        ({"llama.pooling_type": np.uint32(3)}, "an embedding"),
        ({"llama.attention.causal": np.False_}, "an embedding"),
        ({"general.architecture": "t5"}, "an encoder and decoder"),
        ({"general.architecture": "llada"}, "a diffusion model"),
        ({"tokenizer.ggml.model": None}, "no vocabulary"),
        ({"tokenizer.ggml.tokens": []}, "a vocabulary of 0"),
        ({"general.alignment": np.uint32(0)}, "power of two"),
    ],
)
def test_a_file_that_cannot_generate_is_refused(tmp_path, keys, words):
    assert words in refusal("inspect", gguf_models.tiny(tmp_path / "other.gguf", keys))


def test_a_vocabulary_alone_is_refused(tmp_path):
    assert "no weights" in refusal("inspect", gguf_models.write(tmp_path / "vocabulary.gguf", gguf_models.KEYS, {}))


def test_every_file_of_a_split_model_is_checked(tmp_path):
    first, second, third = gguf_models.split(tmp_path)
    assert [file["path"] for file in result("inspect", first)["files"]] == list(map(str, (first, second, third)))
    assert "-00001-of-00003.gguf" in refusal("inspect", second)
    third.write_bytes(third.read_bytes()[:-1])
    assert f"{third}: the file is cut short" in refusal("inspect", first)
    third.write_bytes(second.read_bytes())
    assert "expected file 3 of 3" in refusal("inspect", first)
    third.unlink()
    assert f"{third} cannot be read" in refusal("inspect", first)
    assert "found by name" in refusal("inspect", first.rename(tmp_path / "renamed.gguf"))
