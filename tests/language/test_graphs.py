"""Language models that are ONNX or IR graphs give NumPy's tokens, and exports' folders are read as models."""

import json
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from models import language, language_graphs, onnx_models
from models.language_graphs import encoder_decoder_export, genai_export, onnx_export, stateful_export
from support import PROGRAM, notice_codes, refusal, require_runtime, result

# The tokens that follow it vary, and the top two logits are at least 0.18 apart.
PROMPT = [195, 84, 241, 105, 133, 218]
NEW_TOKENS = 12
EXPECTED = language.greedy(PROMPT, NEW_TOKENS)
# The tokens are those of the second request, so a cache that the first has left behind would show.
TWO_REQUESTS = ("--runs", 2, "--warmup", 0, "--processes", 1)


@pytest.fixture(params=["onnxruntime", "openvino"])
def runtime(request):
    require_runtime(request.param)
    return request.param


@pytest.fixture
def prompt(tmp_path):
    np.save(tmp_path / "prompt.npy", PROMPT)
    return ("--prompt", tmp_path / "prompt.npy", "--new-tokens", NEW_TOKENS)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "export"


def generate(*args):
    return result("run", *args, *TWO_REQUESTS)["generation"]


def files_of(path, *args):
    return [(file["role"], Path(file["path"]).name) for file in result("inspect", path, *args)["files"]]


def test_a_cache_of_tensors(folder, prompt, runtime):
    generation = generate(onnx_export(folder), "--runtime", runtime, *prompt)
    assert generation["tokens"] == EXPECTED
    assert (generation["cache_precision"], generation["logits_for"]) == ("f32", "all")


def test_inputs_in_another_order_and_narrower_types(folder, prompt, runtime):
    onnx_export(folder, cache_first=True, integers="i4", reals="f2", last_only=True)
    generation = generate(folder, "--runtime", runtime, *prompt)
    assert generation["tokens"] == EXPECTED
    assert (generation["cache_precision"], generation["logits_for"]) == ("f16", "last")


def test_the_builders_export(folder, prompt, runtime):
    assert generate(genai_export(folder), "--runtime", runtime, *prompt)["tokens"] == EXPECTED
    assert files_of(folder) == [
        ("model", "model.onnx"),
        ("weights", "model.onnx.data"),
        ("genai_config", "genai_config.json"),
    ]


def test_the_builders_own_names_for_a_cache_that_is_not_shared(folder, prompt):
    genai_export(folder, shares_cache=False, past="cache_in", present="cache_out")
    assert generate(folder / "model.onnx", *prompt)["tokens"] == EXPECTED


def test_a_cache_that_is_state(folder, prompt):
    require_runtime("openvino")
    generation = generate(stateful_export(folder), *prompt)
    assert (generation["tokens"], generation["cache_precision"]) == (EXPECTED, "f32")
    assert generate(folder, *prompt, "--option", "dynamic_quantization=on")["cache_precision"] == "u8"


def test_every_form_has_the_same_logits(tmp_path):
    require_runtime("openvino")
    exports = [write(tmp_path / write.__name__) for write in (onnx_export, genai_export, stateful_export)]
    entries = result("compare", *exports, "--runs", 2, "--warmup", 0, "--processes", 2, code=None)["entries"]
    # An f16 cache would give about 1e-6.
    assert [entry["agreement"]["kl"] < 1e-9 for entry in entries[1:]] == [True, True]


@pytest.mark.parametrize("merged", [False, True], ids=["split", "merged"])
def test_an_encoder_of_text(folder, prompt, runtime, merged):
    # Kernels take another path once the cache fills a vector register, and the widest holds 16 values.
    count = 20
    expected = language_graphs.encoder_decoder_greedy(PROMPT, count)
    assert expected != language_graphs.encoder_decoder_greedy(PROMPT[:-1], count)
    encoder_decoder_export(folder, merged, dummy_rows=int(runtime == "openvino"))
    generation = generate(folder, "--runtime", runtime, *prompt[:2], "--new-tokens", count)
    assert (generation["tokens"], generation["has_encoder"]) == (expected, True)


def test_openvino_needs_the_split_decoder_if_the_merged_one_has_empty_dummies(folder):
    require_runtime("openvino")
    command = (encoder_decoder_export(folder, merged=True), "--runtime", "openvino")
    assert "Put the split decoder_model" in refusal("run", *command, code=None)
    encoder_decoder_export(folder)
    assert generate(*command)["has_encoder"]


def test_an_encoder_of_sound(folder, tmp_path, runtime):
    encoder_decoder_export(folder, takes_text=False)
    assert result("inspect", folder)["inputs"][0]["shape"] == list(language_graphs.FEATURES.shape)
    np.save(tmp_path / "sound.npy", language_graphs.FEATURES)
    generation = generate(folder, "--runtime", runtime, "--input", tmp_path / "sound.npy", "--new-tokens", NEW_TOKENS)
    assert generation["tokens"] == language_graphs.encoder_decoder_greedy(language_graphs.FEATURES, NEW_TOKENS)


@pytest.mark.parametrize("kind", ["tensors", "state"])
def test_a_profiled_run_is_a_whole_request(folder, tmp_path, prompt, kind):
    if kind == "state":
        require_runtime("openvino")
    (stateful_export if kind == "state" else encoder_decoder_export)(folder)
    result("profile", folder, *prompt, "--runs", 2, "--warmup", 0, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = [event["name"] for event in events if event.get("cat") == "operator"]
    if kind == "state":
        assert "logits" in names
    else:
        assert names.count("encoder: Tanh_last_hidden_state") == names.count("decoder: MatMul_logits") == 2
        assert names.count("later_decoder: MatMul_logits") == 2 * (NEW_TOKENS - 1)


def test_the_compile_cache_holds_every_graph(folder, tmp_path, prompt):
    require_runtime("openvino")
    command = ("run", encoder_decoder_export(folder), "--runtime", "openvino", "--cache", tmp_path / "cache", *prompt)
    assert [result(*command, *TWO_REQUESTS)["subject"]["cache"]["hit"] for _ in range(2)] == [False, True]
    assert len(list((tmp_path / "cache").rglob("*.blob"))) == 3


def test_a_lone_decoder_generates_unless_it_is_given_data(folder, prompt):
    model = onnx_export(folder) / "model.onnx"
    assert generate(model, *prompt)["tokens"] == EXPECTED
    one_call = result("run", model, "--shape", "attention_mask=1x2", "--dim", "sequence_length=1", *TWO_REQUESTS)
    assert "generation" not in one_call
    assert one_call["outputs"][0]["shape"] == [1, 1, language.VOCABULARY]


@pytest.mark.parametrize("export", [onnx_export, genai_export, partial(encoder_decoder_export, merged=True)])
def test_one_call_is_also_compared_with_a_filled_cache(folder, export):
    export(folder)
    model = next(folder.glob("*model_merged.onnx"), folder / "model.onnx")
    agreement = result("compare", model, model, "--dim", "batch=1", "--runs", 1)["entries"][1]["agreement"]
    assert (agreement["verdict"], agreement["cases"]) == ("agree", 5)


def test_the_context_is_the_smaller_of_the_configs_and_the_graphs(folder):
    model = onnx_export(folder) / "model.onnx"
    for stated, context in ((40, 40), (5000, language.CONTEXT)):
        (folder / "config.json").write_text(json.dumps({"max_position_embeddings": stated}))
        assert f"model.onnx holds {context} tokens" in refusal("run", model, "--prompt-tokens", 2000)


def test_an_unknown_input_is_refused_by_name(folder):
    onnx_export(folder, extra=[onnx_models.tensor("token_type_ids", "i8", [1, "sequence_length"])])
    assert "the input 'token_type_ids'" in refusal("run", folder, code=None)


def test_an_open_head_size_is_not_guessed(folder):
    (genai_export(folder) / "genai_config.json").unlink()
    assert "no genai_config.json" in refusal("run", folder, code=None)


def test_a_cache_of_tensors_stays_on_the_cpu(folder):
    assert "would cross to cuda" in refusal("run", onnx_export(folder), "--device", "cuda", code=None)


def test_the_hubs_layout_and_its_variants(folder, tmp_path):
    graphs = onnx_export(folder / "onnx")
    shutil.move(graphs / "config.json", folder)
    for path in (folder / "tokenizer.json", tmp_path / "other.json"):
        path.write_text("{}")
    shutil.copy(graphs / "model.onnx", graphs / "model_q4.onnx")
    beside = [("config", "config.json"), ("tokenizer", "tokenizer.json")]
    assert files_of(folder) == files_of(graphs) == [("model", "model.onnx"), *beside]
    assert files_of(graphs / "model_q4.onnx") == [("model", "model_q4.onnx"), *beside]
    assert files_of(folder, "--part", f"tokenizer={tmp_path / 'other.json'}")[-1] == ("tokenizer", "other.json")
    assert not notice_codes(result("inspect", folder))

    shutil.move(graphs / "model.onnx", graphs / "model_fp16.onnx")
    assert "model_fp16.onnx, model_q4.onnx" in refusal("inspect", folder, code=None)
    (graphs / "model_fp16.onnx").unlink()
    assert files_of(folder)[0] == ("model", "model_q4.onnx")


def test_an_export_travels_whole(folder, tmp_path, prompt):
    graphs = encoder_decoder_export(folder / "onnx")
    shutil.move(graphs / "config.json", folder)
    link = shlex.join(["env", f"INFEROMETER_HOME={tmp_path / 'far'}", f"PATH={PROGRAM.parent}:/usr/bin:/bin"])
    for model in (folder, graphs):
        tokens = generate(model, *prompt, "--via", link)["tokens"]
        assert tokens == language_graphs.encoder_decoder_greedy(PROMPT, NEW_TOKENS)
    assert "config.json" in refusal("run", folder, "--markdown", folder / "config.json", code=None)


def test_an_export_that_lacks_a_file(folder):
    encoder_decoder_export(folder)
    assert [role for role, _ in files_of(folder)] == ["model", "later_decoder", "encoder", "config"]
    for name, words in (
        ("config.json", "decoder_start_token_id"),
        ("encoder_model.onnx", "needs an encoder"),
        ("decoder_with_past_model.onnx", "no decoder with a KV cache"),
    ):
        (folder / name).unlink()
        assert words in refusal("inspect", folder, code=None)


def test_a_damaged_config_is_named(folder):
    (onnx_export(folder) / "config.json").write_text('{"vocab_size": "many"}')
    message = refusal("inspect", folder, code=None)
    assert "config.json" in message and "vocab_size" in message


def test_other_models_and_folders_are_no_language_models(folder):
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(bytes(8))
    assert "optimum-cli export" in refusal("inspect", folder, code=None)
    (folder / "config.json").write_text("not JSON")
    assert files_of(onnx_models.tiny(folder / "model.onnx")) == [("model", "model.onnx")]
