"""A tiny two-layer Llama in NumPy: the reference for every language model that the tests write.

Weights have Hugging Face's names and layouts, and rotary positions pair each half of a head with the other, as there.
"""

import numpy as np

VOCABULARY = 256
CONTEXT = 1024
LAYERS = 2
WIDTH = 64
HEADS = 4
KV_HEADS = 2
HEAD_SIZE = WIDTH // HEADS
MLP_WIDTH = 128
EPSILON = 1e-5
ROPE_BASE = 10000.0

# For 32 tokens after this prompt, the top two logits are at least 0.1 apart, so rounding cannot change a token.
PROMPT = [103, 104, 120, 111, 121, 114]


def make_weights(seed):
    random = np.random.RandomState(seed)

    def matrix(rows, columns, gain=1.0):
        return (random.standard_normal((rows, columns)) * gain / np.sqrt(columns)).astype(np.float32)

    def scale():
        return random.uniform(0.75, 1.25, WIDTH).astype(np.float32)

    weights = {"model.embed_tokens.weight": matrix(VOCABULARY, WIDTH, np.sqrt(WIDTH))}
    for layer in range(LAYERS):
        parts = {
            "input_layernorm": scale(),
            "self_attn.q_proj": matrix(HEADS * HEAD_SIZE, WIDTH, 1.25),
            "self_attn.k_proj": matrix(KV_HEADS * HEAD_SIZE, WIDTH, 1.25),
            "self_attn.v_proj": matrix(KV_HEADS * HEAD_SIZE, WIDTH),
            "self_attn.o_proj": matrix(WIDTH, HEADS * HEAD_SIZE, 1.5),
            "post_attention_layernorm": scale(),
            "mlp.gate_proj": matrix(MLP_WIDTH, WIDTH),
            "mlp.up_proj": matrix(MLP_WIDTH, WIDTH),
            "mlp.down_proj": matrix(WIDTH, MLP_WIDTH),
        }
        weights |= {f"model.layers.{layer}.{name}.weight": value for name, value in parts.items()}
    return weights | {"model.norm.weight": scale(), "lm_head.weight": matrix(VOCABULARY, WIDTH, 3.0)}


WEIGHTS = make_weights(7)


def rotary_tables(positions):
    """The cosines and sines, each [positions, HEAD_SIZE]."""
    angles = np.outer(positions, ROPE_BASE ** (-np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE))
    angles = np.concatenate([angles, angles], axis=-1)
    return np.cos(angles), np.sin(angles)


def _normalise(x, scale):
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + EPSILON) * scale


def _rotate(x):
    cos, sin = rotary_tables(np.arange(x.shape[1]))
    first, second = np.split(x, 2, axis=-1)
    return x * cos + np.concatenate([-second, first], axis=-1) * sin


def _attend(x, weight):
    count = len(x)
    q, k, v = ((x @ weight(f"self_attn.{n}_proj").T).reshape(count, -1, HEAD_SIZE).swapaxes(0, 1) for n in "qkv")
    k, v = (np.repeat(part, HEADS // KV_HEADS, axis=0) for part in (_rotate(k), v))
    scores = np.where(np.tri(count, dtype=bool), _rotate(q) @ k.swapaxes(1, 2) / np.sqrt(HEAD_SIZE), -np.inf)
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed = shares / shares.sum(axis=-1, keepdims=True) @ v
    return mixed.swapaxes(0, 1).reshape(count, -1) @ weight("self_attn.o_proj").T


def _layer(x, weights, index):
    def weight(name):
        return weights[f"model.layers.{index}.{name}.weight"]

    x = x + _attend(_normalise(x, weight("input_layernorm")), weight)
    normal = _normalise(x, weight("post_attention_layernorm"))
    gate = normal @ weight("mlp.gate_proj").T
    return x + (gate / (1 + np.exp(-gate)) * (normal @ weight("mlp.up_proj").T)) @ weight("mlp.down_proj").T


def logits(tokens, weights=WEIGHTS):
    """The logits after each token, as f64[len(tokens), VOCABULARY]."""
    x = weights["model.embed_tokens.weight"][np.asarray(tokens)].astype(np.float64)
    for index in range(LAYERS):
        x = _layer(x, weights, index)
    return _normalise(x, weights["model.norm.weight"]) @ weights["lm_head.weight"].T


def greedy(prompt, count, weights=WEIGHTS):
    """The `count` tokens that follow the prompt, each the likeliest."""
    tokens = [int(token) for token in prompt]
    for _ in range(count):
        tokens.append(int(logits(tokens, weights)[-1].argmax()))
    return tokens[len(prompt) :]
