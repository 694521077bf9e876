"""Writes tests/models/language.py as GGUF, by the format's description in the ggml project."""

import struct

import numpy as np

from models import language

ALIGNMENT = 32
F32, Q8_0 = 0, 8
TEXT, LIST = 8, 9
VALUE_TYPES = {"uint16": 2, "uint32": 4, "int32": 5, "float32": 6, "bool": 7, "uint64": 10}
NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "lm_head": "output",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in "qkv"},
    **{f"mlp.{part}_proj": f"ffn_{part}" for part in ("gate", "up", "down")},
}


def byte_tokens():
    """Token N is byte N, spelled as in GPT-2: a byte that is not printable gets a character from 256 up."""
    hidden = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
    return [chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in range(256)]


KEYS = {
    "general.architecture": "llama",
    "llama.vocab_size": np.uint32(language.VOCABULARY),
    "llama.context_length": np.uint32(language.CONTEXT),
    "llama.block_count": np.uint32(language.LAYERS),
    "llama.embedding_length": np.uint32(language.WIDTH),
    "llama.feed_forward_length": np.uint32(language.MLP_WIDTH),
    "llama.attention.head_count": np.uint32(language.HEADS),
    "llama.attention.head_count_kv": np.uint32(language.KV_HEADS),
    "llama.attention.layer_norm_rms_epsilon": np.float32(language.EPSILON),
    "llama.rope.freq_base": np.float32(language.ROPE_BASE),
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "gpt-2",
    "tokenizer.ggml.tokens": byte_tokens(),
    "tokenizer.ggml.merges": [],
    "tokenizer.ggml.add_bos_token": np.False_,
}


def _text(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def _value(value):
    if isinstance(value, str):
        return struct.pack("<I", TEXT) + _text(value)
    if isinstance(value, list):
        return struct.pack("<IIQ", LIST, TEXT, len(value)) + b"".join(map(_text, value))
    kind = VALUE_TYPES[value.dtype.name]
    return (struct.pack("<IIQ", LIST, kind, len(value)) if value.ndim else struct.pack("<I", kind)) + value.tobytes()


def _padded(content):
    return content + bytes(-len(content) % ALIGNMENT)


def _q8_blocks(matrix):
    """Each 32 values become a half-precision scale and 32 bytes."""
    values = matrix.reshape(-1, 32)
    blocks = np.zeros(len(values), [("scale", "f2"), ("codes", "i1", 32)])
    scales = np.abs(values).max(axis=1) / 127
    blocks["scale"], blocks["codes"] = scales, np.round(values / scales[:, None])
    return blocks


def rounded_to_q8(weights=language.WEIGHTS):
    """The weights that a Q8_0 file stands for."""
    blocks = {name: _q8_blocks(value) for name, value in weights.items() if value.ndim == 2}
    values = {name: each["scale"].astype("f4")[:, None] * each["codes"] for name, each in blocks.items()}
    return weights | {name: each.reshape(weights[name].shape) for name, each in values.items()}


def tensors_of(weights=language.WEIGHTS, head_size=language.HEAD_SIZE):
    """Under llama.cpp's names. It rotates neighbours in a head, not halves, so queries and keys are reordered."""
    tensors = {}
    for name, value in weights.items():
        rows = np.arange(len(value))
        if "q_proj" in name or "k_proj" in name:
            rows = rows.reshape(-1, 2, head_size // 2).swapaxes(1, 2).ravel()
        renamed = name
        for theirs, ours in NAMES.items():
            renamed = renamed.replace(theirs, ours)
        tensors[renamed] = value[rows]
    return tensors


def write(path, keys, tensors, matrix_type=F32, version=3):
    """A key whose value is None is left out. Matrices of any type but Q8_0 keep their f32 bytes."""
    keys = {key: value for key, value in keys.items() if value is not None}
    header = b"GGUF" + struct.pack("<IQQ", version, len(tensors), len(keys))
    header += b"".join(_text(key) + _value(value) for key, value in keys.items())
    data = bytearray()
    for name, value in tensors.items():
        kind = matrix_type if value.ndim == 2 else F32
        header += _text(name) + struct.pack(f"<I{value.ndim}QIQ", value.ndim, *value.shape[::-1], kind, len(data))
        data += _padded((_q8_blocks(value) if kind == Q8_0 else value).tobytes())
    path.write_bytes(_padded(header) + data)
    return path


def tiny(path, keys=None, weights=language.WEIGHTS, **form):
    return write(path, KEYS | (keys or {}), tensors_of(weights), **form)


def tiny_q8(path):
    return tiny(path, matrix_type=Q8_0)


def split(folder, count=3):
    """The files of a split model, in order. Only the first has the model's keys."""
    tensors = list(tensors_of().items())
    shared = {"split.count": np.uint16(count), "split.tensors.count": np.int32(len(tensors))}
    return [
        write(
            folder / f"tiny-{index + 1:05}-of-{count:05}.gguf",
            ({} if index else KEYS) | shared | {"split.no": np.uint16(index)},
            dict(tensors[index::count]),
        )
        for index in range(count)
    ]
