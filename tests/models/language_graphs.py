"""Language models as exporters write them. Each builder fills the folder that it is given, and returns it.

`onnx_export`, `genai_export` and `stateful_export` hold the Llama of language.py. `encoder_decoder_export` holds a
model of its own, whose reference is `encoder_decoder_greedy`.
"""

import itertools
import json

import numpy as np
import onnx
from onnx import helper, numpy_helper

from models import language, openvino_ir
from models.language import CONTEXT, HEAD_SIZE, HEADS, KV_HEADS, LAYERS, VOCABULARY, WIDTH
from models.onnx_models import build, tensor

KINDS = ("key", "value")
CACHE = [f"{layer}.{kind}" for layer in range(LAYERS) for kind in KINDS]
CONFIG = {"model_type": "llama", "vocab_size": VOCABULARY, "max_position_embeddings": CONTEXT}
FLOAT, INT32, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT32, onnx.TensorProto.INT64


def _array(value):
    value = np.asarray(value)
    return np.ascontiguousarray(value, "f4").reshape(value.shape) if value.dtype.kind == "f" else value


class _Onnx:
    """Calling it adds a node. An operand is a value's name, or else a constant."""

    def __init__(self, prefix="v", weights=None):
        self.nodes, self.weights = [], {} if weights is None else weights
        self.names = (f"{prefix}{number}" for number in itertools.count())

    def __call__(self, op, *operands, name=None, **attributes):
        name = name or next(self.names)
        self.nodes.append(helper.make_node(op, self.operands(operands), [name], name=f"{op}_{name}", **attributes))
        return name

    def operands(self, operands):
        names = [each if isinstance(each, str) else next(self.names) for each in operands]
        self.weights |= {name: _array(each) for name, each in zip(names, operands, strict=True) if name is not each}
        return names


IR_KINDS = {"Mul": "Multiply", "Div": "Divide", "Sub": "Subtract", "Min": "Minimum", "Cast": "Convert"}
IR_DATA = {
    "Cast": {"destination_type": "f32"},
    "CumSum": {"opset": 3},
    "Gather": {"opset": 8, "batch_dims": 0},
    "MatMul": {"transpose_a": "false", "transpose_b": "false"},
    "ReduceMean": {"keep_dims": "true"},
    "Reshape": {"special_zero": "true"},
}


class _Ir(openvino_ir.Graph):
    """The same, with ONNX's operators. OpenVINO works out the shapes and types within a graph, so none is written."""

    def __call__(self, op, *operands, name=None, shape=(), to=None, **data):
        if op in ("Gather", "Transpose", "ReduceMean"):
            operands += (next(iter(data.values()), 0),)
            data = {}
        inputs = [each if isinstance(each, openvino_ir.Value) else self.constant(_array(each)) for each in operands]
        return self.layer(IR_KINDS.get(op, op), inputs, shape, "float32", name, **IR_DATA.get(op, {}), **data)


def _heads(op, x):
    return op("Transpose", op("Reshape", x, [0, 0, -1, HEAD_SIZE]), perm=[0, 2, 1, 3])


def _joined(op, x):
    return op("Reshape", op("Transpose", x, perm=[0, 2, 1, 3]), [0, 0, -1])


def _attention(op, q, k, v, bias=0.0):
    scores = op("Mul", op("MatMul", q, op("Transpose", k, perm=[0, 1, 3, 2])), HEAD_SIZE**-0.5)
    return _joined(op, op("MatMul", op("Softmax", op("Add", scores, bias), axis=-1), v))


def _llama(op, weights, tokens, attend, **last):
    """`attend` takes the layer's number and a function that gives its q, k or v, whose heads it can repeat."""

    def normalise(x, scale):
        mean = op("ReduceMean", op("Mul", x, x), axes=[-1])
        return op("Mul", op("Div", x, op("Sqrt", op("Add", mean, language.EPSILON))), scale)

    def layer(x, index):
        def weight(name):
            return weights[f"model.layers.{index}.{name}.weight"]

        def project(name, repeats=1):
            rows = np.repeat(weight(f"self_attn.{name}_proj").reshape(-1, HEAD_SIZE, WIDTH), repeats, axis=0)
            return op("MatMul", before, rows.reshape(-1, WIDTH).T)

        before = normalise(x, weight("input_layernorm"))
        x = op("Add", x, op("MatMul", attend(index, project), weight("self_attn.o_proj").T))
        after = normalise(x, weight("post_attention_layernorm"))
        gate, up = (op("MatMul", after, weight(f"mlp.{name}_proj").T) for name in ("gate", "up"))
        return op(
            "Add", x, op("MatMul", op("Mul", op("Mul", gate, op("Sigmoid", gate)), up), weight("mlp.down_proj").T)
        )

    x = op("Gather", weights["model.embed_tokens.weight"], tokens)
    for index in range(LAYERS):
        x = layer(x, index)
    return op("MatMul", normalise(x, weights["model.norm.weight"]), weights["lm_head.weight"].T, **last)


def _rotation_and_bias(op, positions, mask):
    """The first is a function. Both come out wrong unless the positions count on and the mask covers the cache."""
    cos, sin = (op("Unsqueeze", op("Gather", t, positions), [1]) for t in language.rotary_tables(np.arange(CONTEXT)))
    swap = np.kron([[0.0, 1.0], [-1.0, 0.0]], np.eye(HEAD_SIZE // 2))
    keys = op("Reshape", op("CumSum", op("Cast", mask, to=FLOAT), 1), [0, 1, 1, -1])
    queries = op("Reshape", op("Add", op("Cast", positions, to=FLOAT), 1.0), [0, 1, -1, 1])
    bias = op("Mul", op("Min", op("Sub", queries, keys), 0.0), 1e4)
    return lambda x: op("Add", op("Mul", x, cos), op("Mul", op("MatMul", x, swap), sin)), bias


def _write_json(folder, name, content):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(content))


def onnx_export(
    folder, weights=language.WEIGHTS, cache_first=False, integers="i8", reals="f4", last_only=False, extra=(), **options
):
    """As Optimum's. `reals` is the type of the cache and the logits, and `extra` lists further inputs."""
    op, code = _Onnx(), helper.np_dtype_to_tensor_dtype(np.dtype(reals))
    rotate, bias = _rotation_and_bias(op, "position_ids", "attention_mask")

    def attend(layer, project):
        def extended(kind, new):
            past, new = f"past_key_values.{layer}.{kind}", op("Cast", new, to=code)
            present = op("Concat", past, new, axis=2, name=f"present.{layer}.{kind}")
            return op("Gather", op("Cast", present, to=FLOAT), np.arange(HEADS) // (HEADS // KV_HEADS), axis=1)

        q, k, v = (_heads(op, project(name)) for name in "qkv")
        return _attention(op, rotate(q), extended("key", rotate(k)), extended("value", v), bias)

    logits = _llama(op, weights, "input_ids", attend)
    op("Cast", op("Gather", logits, [-1], axis=1) if last_only else logits, to=code, name="logits")

    def cache(prefix, length):
        return [tensor(f"{prefix}.{name}", reals, ["batch_size", KV_HEADS, length, HEAD_SIZE]) for name in CACHE]

    total = "past_sequence_length + sequence_length"
    lengths = {"input_ids": "sequence_length", "attention_mask": total, "position_ids": "sequence_length"}
    tokens, *others = (tensor(name, integers, ["batch_size", length]) for name, length in lengths.items())
    past = cache("past_key_values", "past_sequence_length")
    inputs = [tokens, *(past[::-1] + others[::-1] if cache_first else others + past), *extra]
    logits = tensor("logits", reals, ["batch_size", 1 if last_only else "sequence_length", VOCABULARY])
    _write_json(folder, "config", CONFIG)
    build(folder / "model.onnx", op.nodes, inputs, [logits, *cache("present", total)], op.weights, **options)
    return folder


def genai_export(folder, weights=language.WEIGHTS, shares_cache=True, past="past_key_values", present="present"):
    """As onnxruntime-genai's builder's: fused attention, no positions, an open head size, and weights apart."""
    op = _Onnx()
    last = op("Cast", op("Sub", op("ReduceSum", "attention_mask", [1], keepdims=0), 1), to=INT32)
    total = op("Cast", op("Gather", op("Shape", "attention_mask"), 1), to=INT32)
    tables = op.operands([table[:, : HEAD_SIZE // 2] for table in language.rotary_tables(np.arange(CONTEXT))])

    def attend(layer, project):
        inputs = [*map(project, "qkv"), *(f"{past}.{layer}.{kind}" for kind in KINDS), last, total, *tables]
        heads = {"num_heads": HEADS, "kv_num_heads": KV_HEADS}
        mixed = op("GroupQueryAttention", *inputs, domain="com.microsoft", do_rotary=1, **heads)
        op.nodes[-1].output.extend(f"{present}.{layer}.{kind}" for kind in KINDS)
        return mixed

    def cache(prefix, length):
        return [tensor(f"{prefix}.{name}", "f4", ["batch_size", KV_HEADS, length, "kv_cache_dim"]) for name in CACHE]

    _llama(op, weights, "input_ids", attend, name="logits")
    inputs = [
        tensor("input_ids", "i8", ["batch_size", "sequence_length"]),
        tensor("attention_mask", "i8", ["batch_size", "total_sequence_length"]),
        *cache(past, "past_sequence_length"),
    ]
    logits = tensor("logits", "f4", ["batch_size", "sequence_length", VOCABULARY])
    decoder = {
        "filename": "model.onnx",
        "head_size": HEAD_SIZE,
        "inputs": {f"past_{kind}_names": f"{past}.%d.{kind}" for kind in KINDS},
        "outputs": {f"present_{kind}_names": f"{present}.%d.{kind}" for kind in KINDS},
    }
    model = {"context_length": CONTEXT, "vocab_size": VOCABULARY, "decoder": decoder}
    _write_json(folder, "genai_config", {"model": model, "search": {"past_present_share_buffer": shares_cache}})
    outputs = [logits, *cache(present, "total_sequence_length")]
    options = {"domains": ["com.microsoft"], "save_as_external_data": True, "location": "model.onnx.data"}
    build(folder / "model.onnx", op.nodes, inputs, outputs, op.weights, **options)
    return folder


def stateful_export(folder, weights=language.WEIGHTS):
    """As optimum-intel's, in the pattern that OpenVINO fuses with its cache."""
    op = _Ir()
    names = ("input_ids", "attention_mask", "position_ids")
    tokens, mask, positions = (op.input(name, (None, None), "int64") for name in names)
    beam = op.input("beam_idx", (None,), "int32")
    rotate, bias = _rotation_and_bias(op, positions, mask)
    shape = (None, HEADS, None, HEAD_SIZE)

    def attend(layer, project):
        def extended(kind, new):
            variable = {"opset": 6, "variable_id": f"{layer}.{kind}"}
            sizes = {"variable_type": "f32", "variable_shape": f"?,{HEADS},?,{HEAD_SIZE}"}
            past = op("ReadValue", np.zeros((1, HEADS, 0, HEAD_SIZE)), shape=shape, **variable, **sizes)
            present = op("Concat", op("Gather", past, beam), new, axis=2)
            op("Assign", present, **variable)
            return present

        q, k, v = (_heads(op, project(name, 1 if name == "q" else HEADS // KV_HEADS)) for name in "qkv")
        operands = (rotate(q), extended("key", rotate(k)), extended("value", v), bias)
        return _joined(op, op("ScaledDotProductAttention", *operands, opset=13, causal="false"))

    logits = _llama(op, weights, tokens, attend, name="logits", shape=(None, None, VOCABULARY))
    _write_json(folder, "config", CONFIG)
    op.save(folder / "openvino_model.xml", logits)
    return folder


# The encoder and decoder.

START_TOKEN = 3
POSITIONS = 48
MEL_BINS, FRAMES = 8, 20
FEATURES = np.random.RandomState(1).standard_normal((1, MEL_BINS, FRAMES)).astype("f4")


def _pair_weights():
    random = np.random.RandomState(5)
    tables = {"source": VOCABULARY, "target": VOCABULARY, "positions": POSITIONS, "mel": MEL_BINS}
    weights = {name: random.standard_normal((rows, WIDTH)) for name, rows in tables.items()}
    for name in itertools.product(("decoder", "encoder"), ("query", *KINDS)):
        weights[name] = random.standard_normal((WIDTH, WIDTH)) * 1.5 / np.sqrt(WIDTH)
    weights["head"] = random.standard_normal((WIDTH, VOCABULARY)) / 2
    return {name: value.astype("f4") for name, value in weights.items()}


PAIR = _pair_weights()


def encoder_decoder_greedy(source, count):
    """`source` is a list of tokens, or an array like FEATURES."""
    encoded = np.tanh(PAIR["source"][source] if isinstance(source, list) else source[0].T @ PAIR["mel"])

    def attend(x, others, side):
        q = (x @ PAIR[side, "query"]).reshape(HEADS, HEAD_SIZE)
        k, v = ((others @ PAIR[side, kind]).reshape(-1, HEADS, HEAD_SIZE) for kind in KINDS)
        shares = np.exp(np.einsum("hd,thd->ht", q, k).astype("f8") / np.sqrt(HEAD_SIZE))
        return x + np.einsum("ht,thd->hd", shares / shares.sum(axis=1, keepdims=True), v).ravel()

    tokens = [START_TOKEN]
    for _ in range(count):
        x = PAIR["target"][tokens] + PAIR["positions"][: len(tokens)]
        tokens.append(int((attend(attend(x[-1], x, "decoder"), encoded, "encoder") @ PAIR["head"]).argmax()))
    return tokens[1:]


def _pair_step(op, has_past, has_mask, prefix=""):
    """One token's step. The names of its outputs start with the prefix."""
    position = op("Shape", "past_key_values.0.decoder.key", start=2, end=3) if has_past else [0]
    x = op("Add", op("Gather", PAIR["target"], "input_ids"), op("Gather", PAIR["positions"], position))

    def cached(side, kind):
        past = f"past_key_values.0.{side}.{kind}"
        if has_past and side == "encoder":
            return past
        new = _heads(op, op("MatMul", x if side == "decoder" else "encoder_hidden_states", PAIR[side, kind]))
        return op("Concat", *([past, new] if has_past else [new]), axis=2, name=f"{prefix}present.0.{side}.{kind}")

    for side in ("decoder", "encoder"):
        bias = 0.0
        if has_mask and side == "encoder":
            bias = op("Mul", op("Sub", op("Cast", "encoder_attention_mask", to=FLOAT), 1.0), 1e4)
        q = _heads(op, op("MatMul", x, PAIR[side, "query"]))
        x = op("Add", x, _attention(op, q, *(cached(side, kind) for kind in KINDS), bias))
    op("MatMul", x, PAIR["head"], name=f"{prefix}logits")


def _pair_cache(prefix, *sides):
    def shape(side):
        return ["batch_size", HEADS, f"{prefix}_{side}_sequence_length", HEAD_SIZE]

    return [tensor(f"{prefix}.0.{side}.{kind}", "f4", shape(side)) for side in sides for kind in KINDS]


def _pair_outputs(*sides, prefix=""):
    logits = tensor(f"{prefix}logits", "f4", ["batch_size", "decoder_sequence_length", VOCABULARY])
    return [logits, *_pair_cache(f"{prefix}present", *sides)]


def _pair_encoder(path, takes_text):
    op = _Onnx()
    if takes_text:
        inputs = [tensor(name, "i8", ["batch_size", "length"]) for name in ("input_ids", "attention_mask")]
        mask = op("Unsqueeze", op("Cast", "attention_mask", to=FLOAT), [2])
        x = op("Mul", op("Gather", PAIR["source"], "input_ids"), mask)
    else:
        inputs = [tensor("input_features", "f4", ["batch_size", "feature_size", "length"])]
        x = op("MatMul", op("Transpose", "input_features", perm=[0, 2, 1]), PAIR["mel"])
    op("Tanh", x, name="last_hidden_state")
    build(path, op.nodes, inputs, [tensor("last_hidden_state", "f4", ["batch_size", "length", WIDTH])], op.weights)


def _merged_step(op, has_mask, dummy_rows):
    branches = {}
    for name, has_past in (("then_branch", True), ("else_branch", False)):
        inner = _Onnx(name, op.weights)
        _pair_step(inner, has_past, has_mask, prefix=name)
        for kind in KINDS if has_past else ():
            dummy = numpy_helper.from_array(np.zeros((dummy_rows, HEADS, 1, HEAD_SIZE), "f4"))
            inner("Constant", value=dummy, name=f"{name}present.0.encoder.{kind}")
        branches[name] = helper.make_graph(inner.nodes, name, [], _pair_outputs("decoder", "encoder", prefix=name))
    outputs = [each.name for each in _pair_outputs("decoder", "encoder")]
    op.nodes.append(helper.make_node("If", ["use_cache_branch"], outputs, name="choice", **branches))


def encoder_decoder_export(folder, merged=False, takes_text=True, dummy_rows=0):
    """As Optimum exports T5, or else Whisper. A merged decoder's later steps give dummies for the encoder's cache."""
    config = {"is_encoder_decoder": True, "decoder_start_token_id": START_TOKEN, "max_target_positions": POSITIONS}
    sound = {"num_mel_bins": MEL_BINS, "max_source_positions": FRAMES // 2}
    _write_json(folder, "config", config if takes_text else config | sound)
    _pair_encoder(folder / "encoder_model.onnx", takes_text)

    masks = [tensor("encoder_attention_mask", "i8", ["batch_size", "encoder_sequence_length"])] if takes_text else []
    common = [*masks, tensor("input_ids", "i8", ["batch_size", "decoder_sequence_length"])]
    encoded = tensor("encoder_hidden_states", "f4", ["batch_size", "encoder_sequence_length", WIDTH])
    past = _pair_cache("past_key_values", "decoder", "encoder")

    def write(name, add_nodes, inputs, *sides):
        op = _Onnx()
        add_nodes(op)
        build(folder / f"{name}.onnx", op.nodes, common + inputs, _pair_outputs(*sides), op.weights)

    if merged:
        inputs = [encoded, *past, tensor("use_cache_branch", "?", [1])]
        write("decoder_model_merged", lambda op: _merged_step(op, takes_text, dummy_rows), inputs, "decoder", "encoder")
    else:
        write("decoder_model", lambda op: _pair_step(op, False, takes_text), [encoded], "decoder", "encoder")
        write("decoder_with_past_model", lambda op: _pair_step(op, True, takes_text), past, "decoder")
    return folder
