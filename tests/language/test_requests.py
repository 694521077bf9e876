"""Prompts, lengths, figures and comparisons of language models, on the tiny Llama."""

import csv
import json
import re

import numpy as np
import pytest
import tokenizers

import inferometer
from models import gguf_models, language, onnx_models
from models.language_graphs import encoder_decoder_export, onnx_export, stateful_export
from support import QUICK, cli, notice_codes, refusal, require_runtime, result

PROMPT = [195, 84, 241, 105, 133, 218]
COUNT = 12
EXPECTED = language.greedy(PROMPT, COUNT)
BRIEF = ("--runs", 1, "--warmup", 0, "--processes", 2)
IDS = " ".join(map(str, PROMPT))


@pytest.fixture
def model(tmp_path):
    return onnx_export(tmp_path / "export")


@pytest.fixture
def gguf(tmp_path):
    require_runtime("llama-cpp")
    gguf_models.tiny(tmp_path / "tiny.gguf")
    return tmp_path / "tiny.gguf"


@pytest.fixture
def prompt(tmp_path):
    np.save(tmp_path / "prompt.npy", PROMPT)
    return ("--prompt", tmp_path / "prompt.npy", "--new-tokens", COUNT)


def with_config(folder, **fields):
    (folder / "config.json").write_text(json.dumps({**json.loads((folder / "config.json").read_text()), **fields}))
    return folder


def add_tokenizer(folder, word="w"):
    """The word w7 is token 7. The file asks for padding and truncation, which must be ignored."""
    words = {f"{word}{index}": index for index in range(language.VOCABULARY)}
    settings = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": words, "unk_token": f"{word}0"},
        "truncation": {"max_length": 2, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
    }
    tokenizers.Tokenizer.from_str(json.dumps(settings)).save(str(folder / "tokenizer.json"))
    return folder


def generation(*args, **options):
    return result("run", *args, *QUICK, **options)["generation"]


def noisy(scale):
    random = np.random.default_rng(0)
    return {
        name: each * (1 + scale * random.standard_normal(each.shape, "f4")) for name, each in language.WEIGHTS.items()
    }


def test_the_figures_are_those_of_the_samples(model, prompt, tmp_path):
    record = result("run", model, *prompt, "--runs", 5, "--processes", 2, "--samples", tmp_path / "samples.csv")
    made = record["generation"]
    with (tmp_path / "samples.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["phase"] == "timed"]
    first, total = (np.array([int(row[column]) for row in rows]) / 1e6 for column in ("launch_ns", "total_ns"))
    assert (made["first_token"]["runs"], made["per_token"]["runs"]) == (10, 10 * (COUNT - 1))
    assert made["first_token"]["median_ms"] == pytest.approx(np.median(first))
    assert 0.9 < made["per_token"]["mean_ms"] * (COUNT - 1) / (total - first).mean() <= 1
    assert made["tokens_per_s"] == pytest.approx(1000 / made["per_token"]["mean_ms"])
    assert (made["prompt_tokens"], made["least_depth"], made["most_depth"]) == (6, 6, 17)
    assert "at a depth of 7 to 17 tokens" in cli("run", model, *prompt, *QUICK).stdout
    assert generation(model, "--new-tokens", 1)["per_token"] is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.txt", IDS),
        ("ids", "\ufeff" + IDS.replace(" ", "\r\n") + "\r\n\r\n"),
        ("ids.csv", IDS.replace(" ", ";")),
        ("ids.json", json.dumps({"prompt": [PROMPT], "tokens": [1]})),
        ("story.md", "\ufeffw" + IDS.replace(" ", "\r\nw") + "\r\n"),
    ],
)
def test_a_prompt_is_ids_or_text(model, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    made = generation(add_tokenizer(model), "--prompt", tmp_path / name, "--new-tokens", COUNT)
    assert made["tokens"] == EXPECTED
    assert made["prompt_text"].split() == [f"w{token}" for token in PROMPT]
    assert made["text"].split() == [f"w{token}" for token in EXPECTED]


@pytest.mark.parametrize(
    ("content", "args", "message"),
    [
        (b"3 256", (), "expected token ids from 0 to 255; found 256"),
        (b"\n", (), "the file is empty"),
        (b"Once upon a time", (), "has no tokenizer"),
        (b"caf\xe9", (), "Save it as UTF-8"),
        (b"my ids\n1 2 3 4 5 6 7", (), "text or token ids"),
        (b"1 2 3", ("--prompt-tokens", 4), "fewer than --prompt-tokens 4"),
        (b"1 2 3", ("--new-tokens", 1022), "holds 1024 tokens, and a request needs 1025"),
        (b"1 " * 1023, (), "p.txt) and 2 new"),
        (b"1 2 3", ("--state", "keep"), "no meaning"),
        (b"1 2 3", ("--require", "kl<=1"), "is for `compare` and `tune`"),
    ],
)
def test_a_bad_request_is_refused(model, tmp_path, content, args, message):
    (tmp_path / "p.txt").write_bytes(content)
    assert message in refusal("run", model, "--prompt", tmp_path / "p.txt", *args, *QUICK)


def test_text_says_how_to_get_its_tokenizer(model, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['tokenizers'] = None")
    (tmp_path / "p.txt").write_text("w1 w2")
    run = (add_tokenizer(model), "--prompt", tmp_path / "p.txt")
    assert "inferometer[text]" in refusal("run", *run, env={"PYTHONPATH": tmp_path})


def test_each_file_of_a_folder_is_a_case(model, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/a.txt").write_text(IDS)
    np.save(tmp_path / "prompts/b.npy", [[1, 2, 3], [4, 5, 6]])
    args = ("--prompt", tmp_path / "prompts", "--new-tokens", 4)
    record = result("run", model, *args, *QUICK, "--save-outputs", tmp_path / "out.npz")
    assert [case["name"] for case in record["cases"]] == ["a.txt", "b.npy/0", "b.npy/1"]
    assert record["generation"]["tokens"] == EXPECTED[:4]
    assert "after 3 to 6 tokens of prompt" in cli("run", model, *args, *QUICK).stdout
    assert re.search(r"3 to 6 .* 4 to 9 ", cli("compare", model, model, *args, *BRIEF).stdout)
    with np.load(tmp_path / "out.npz") as outputs:
        made = [tokens[0].tolist() for tokens in outputs.values()]
    assert made == [language.greedy(each, 4) for each in (PROMPT, [1, 2, 3], [4, 5, 6])]


def test_default_lengths_shrink_to_the_context(model, tmp_path):
    def lengths(*args):
        made = generation(*args)
        return made["prompt_tokens"], made["new_tokens"]

    assert lengths(model) == (128, 32)
    small = with_config(onnx_export(tmp_path / "small"), max_position_embeddings=40)
    assert lengths(small) == (32, 8)
    assert lengths(small, "--new-tokens", 30) == (10, 30)
    assert lengths(small, "--prompt-tokens", 37) == (37, 3)
    entries = result("compare", model, small, *BRIEF)["entries"]
    assert [each["generation"]["prompt_tokens"] for each in entries] == [32, 32]
    assert "the context of small holds 40" in refusal("compare", "export", "small", "--new-tokens", 50, cwd=tmp_path)
    assert lengths(with_config(encoder_decoder_export(tmp_path / "pair"), max_position_embeddings=20))[0] == 20


def test_a_prompt_that_crowds_out_new_tokens_is_named(model, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/a.txt").write_text(IDS)
    (tmp_path / "prompts/long.txt").write_text("1 " * 37)
    record = result("run", with_config(model, max_position_embeddings=40), "--prompt", tmp_path / "prompts", *QUICK)
    [message] = [each["message"] for each in record["notices"] if each["code"] == "few_new_tokens"]
    assert "only 3 new tokens" in message
    assert "long.txt" in message


def test_less_work_never_passes_the_gate(model, tmp_path):
    add_tokenizer(model)
    small = with_config(add_tokenizer(onnx_export(tmp_path / "small"), "v"), max_position_embeddings=40)
    unjudged = ("--ignore-output", "all", *BRIEF)
    made = [each["generation"] for each in result("compare", model, small, *unjudged)["entries"]]
    assert [(each["prompt_tokens"], each["new_tokens"]) for each in made] == [(32, 8), (32, 8)]
    call = onnx_models.add_one(tmp_path / "add.onnx")
    entry = result("compare", model, call, *unjudged, "--gate", code=4)["entries"][1]
    assert "the work is unequal: it makes one call" in entry["agreement"]["reason"]


def test_peak_memory_is_that_of_the_longest_prompt(model, tmp_path):
    (tmp_path / "prompts").mkdir()
    np.save(tmp_path / "prompts/a.npy", np.ones((40, 2), "i8"))
    np.save(tmp_path / "prompts/b.npy", np.ones(1000, "i8"))
    brief = ("--new-tokens", 2, *BRIEF)
    alone = result("run", model, "--prompt", tmp_path / "prompts/b.npy", *brief)["memory"]["peak_bytes"]
    for entry in result("compare", model, model, "--prompt", tmp_path / "prompts", *brief)["entries"]:
        assert entry["memory"]["peak_bytes"] > 0.9 * alone


def test_a_lone_decoder_generates_unless_it_is_given_data(model, tmp_path):
    lone = model / "model.onnx"
    assert generation(lone, "--new-tokens", 2)["new_tokens"] == 2
    assert "generation" in result("run", lone, *QUICK)
    assert "generation" not in result("run", lone, "--dim", "sequence_length=3", *QUICK)
    other = onnx_models.add_one(tmp_path / "add.onnx")
    assert "is none of these" in refusal("run", other, "--new-tokens", 2)
    assert "is none of these" in refusal("compare", other, other, "--prompt-tokens", 2)


def test_data_beside_one_decoder_makes_all_single_calls(model, tmp_path):
    other = onnx_export(tmp_path / "other")
    (model / "test_data_set_0").mkdir()
    entries = result("compare", other / "model.onnx", model / "model.onnx", *BRIEF)["entries"]
    assert [("generation" in each, each["agreement"]["verdict"]) for each in entries] == [(False, "agree")] * 2


def test_the_files_beside_a_decoder_never_stop_one_call(model):
    lone = with_config(model, time_step_limit=[0, float("inf")]) / "model.onnx"
    assert generation(lone, "--new-tokens", 2)["new_tokens"] == 2
    (model / "config.json").write_text("{")
    assert "config_unread" in notice_codes(result("run", lone, *QUICK))
    assert "config.json" in refusal("run", model)


def test_check_tests_the_tokens(model, prompt, tmp_path):
    for tokens, code in ((EXPECTED, 0), ([*EXPECTED[:-1], EXPECTED[-1] + 1], 1)):
        np.save(tmp_path / "tokens.npy", tokens)
        result("check", model, *prompt, "--expect", tmp_path / "tokens.npy", code=code)


def test_three_runtimes_agree(model, gguf, prompt, tmp_path):
    require_runtime("openvino")
    record = result("compare", model, stateful_export(tmp_path / "ir"), gguf, *prompt, *BRIEF)
    for entry in record["entries"][1:]:
        assert (entry["agreement"]["verdict"], entry["generation"]["tokens"]) == ("agree", EXPECTED)
        assert entry["agreement"]["top1_agreement"] == {"correct": COUNT, "total": COUNT}
        assert entry["first_token_ratio"]["ratio"] > 0 < entry["per_token_ratio"]["ratio"]
    assert {"unlike_cache", "unlike_logits"} <= notice_codes(record)


def test_quality_is_numpys_on_the_baselines_tokens(model, tmp_path):
    def log_softmax(start, weights):
        logits = language.logits(start + language.greedy(start, COUNT)[:-1], weights)[len(start) - 1 :]
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    prompts, weights = [PROMPT, PROMPT[::-1][:4]], noisy(0.1)
    p, q = (np.concatenate([log_softmax(each, own) for each in prompts]) for own in (language.WEIGHTS, weights))
    (tmp_path / "prompts").mkdir()
    for index, each in enumerate(prompts):
        np.save(tmp_path / f"prompts/{index}.npy", each)
    compare = ("compare", model, onnx_export(tmp_path / "noisy", weights), "--prompt", tmp_path / "prompts", *BRIEF)
    record = result(*compare, "--new-tokens", COUNT, "--gate", code=1)
    entry = record["entries"][1]
    found, kl = entry["agreement"], (np.exp(p) * (p - q)).sum(1).mean()
    assert found["kl"] == pytest.approx(kl, rel=1e-3)
    assert found["perplexity"] == pytest.approx(np.exp(-q[np.arange(len(q)), p.argmax(1)].mean()), rel=1e-3)
    assert found["top1_agreement"] == {"correct": (p.argmax(1) == q.argmax(1)).sum(), "total": 2 * COUNT}
    assert found["verdict"] == "differ"
    assert "by a KL of" in record["conclusion"]
    assert entry["generation"]["tokens"] == language.greedy(PROMPT, COUNT, weights) != EXPECTED

    for bound, verdict in ((kl * 1.01, "agree"), (kl * 0.99, "differ")):
        entries = result(*compare, "--new-tokens", COUNT, "--require", f"kl<={bound}")["entries"]
        assert entries[1]["agreement"]["verdict"] == verdict
    assert "next-token distributions" in refusal(*compare, "--atol", 1)


def test_logits_that_are_not_numbers_never_agree(model, prompt, tmp_path):
    broken = onnx_export(tmp_path / "nan", {**language.WEIGHTS, "model.norm.weight": np.full(64, np.nan, "f4")})
    loose = ("--require", "top1_agreement>=0")
    for pair, verdict in (((model, broken), "differ"), ((broken, broken), "not-comparable")):
        assert result("compare", *pair, *prompt, *loose, *BRIEF)["entries"][1]["agreement"]["verdict"] == verdict
    assert "nan_outputs" in notice_codes(result("run", broken, *prompt, *QUICK))
    np.save(tmp_path / "zeros.npy", [0] * COUNT)
    result("check", broken, *prompt, "--expect", tmp_path / "zeros.npy", code=1)
    assert "hold NaN" in cli("run", broken, *prompt, "--save-outputs", tmp_path / "out.npz", code=3).stderr


def test_other_vocabularies_and_other_models_are_not_comparable(model, tmp_path):
    others = [
        add_tokenizer(onnx_export(tmp_path / "other"), "v"),
        encoder_decoder_export(tmp_path / "pair"),
        onnx_models.add_one(tmp_path / "add.onnx"),
    ]
    record = result("compare", add_tokenizer(model), *others, "--new-tokens", 3, *BRIEF, "--gate", code=1)
    reasons = [(each["agreement"]["verdict"], each["agreement"]["reason"]) for each in record["entries"][1:]]
    assert reasons == [
        ("not-comparable", "its tokens stand for other text than the baseline's"),
        ("not-comparable", "only one of the two has an encoder"),
        ("not-comparable", "it does not generate tokens, and the baseline does"),
    ]
    assert result("compare", others[2], model, *BRIEF)["entries"][1]["agreement"]["verdict"] == "not-comparable"


def test_a_failed_baseline_costs_only_its_row(model, prompt):
    entries = result("compare", f"{model}@device=npu", model, *prompt, *BRIEF, code=2)["entries"]
    assert entries[1]["generation"]["tokens"] == EXPECTED


def test_lengths_can_be_varied_and_drawn(model, tmp_path):
    page = tmp_path / "page.html"
    record = result("compare", model, "--vary", "prompt-tokens=4,16", "--new-tokens", 3, *BRIEF, "--html", page)
    assert [(each["baseline"], each["generation"]["prompt_tokens"]) for each in record["entries"]] == [(0, 4), (1, 16)]
    assert "Time to the first token" in page.read_text()


def test_generated_text_stays_text_on_the_page(model, prompt, tmp_path):
    cli("run", add_tokenizer(model, "<b>"), *prompt, *QUICK, "--html", tmp_path / "page.html")
    assert f"&lt;b&gt;{EXPECTED[0]}" in (tmp_path / "page.html").read_text()


def test_whole_requests_under_load_and_in_python(model, prompt):
    served = result("run", model, *prompt, "--instances", 2, "--rate", 100, "--runs", 3)
    assert (served["generation"]["tokens"], served["generation"]["per_token"]["runs"]) == (EXPECTED, 6 * (COUNT - 1))
    assert result("capacity", model, *prompt, "--bound", "p50=1s", "--time", "1s")["rate_per_s"] > 0
    made = inferometer.run(model, prompt=prompt[1], new_tokens=COUNT, runs=1, quiet=True).generation
    assert made.tokens == EXPECTED


@pytest.mark.slow
def test_tune_keeps_the_lengths_in_its_command(gguf, prompt):
    record = result("tune", gguf, *prompt, "--threads", 1, "--time", "1s")
    assert f"--new-tokens {COUNT}" in record["command"]
    assert "--prompt" in record["command"]
