"""llama.cpp against NumPy. The conformance suite needs a dense network, so its ground is covered here."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from conformance.driver import Driver, SessionError
from models import gguf_models, language
from models.language import PROMPT
from support import QUICK, refusal, require_runtime, result, runtimes

EXACT = {"cache_type": "f32", "flash_attention": "off"}


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("llama-cpp")


@pytest.fixture
def driver():
    with Driver() as driver:
        yield driver


def flags(**options):
    return [word for name, value in options.items() for word in ("--option", f"{name}={value}")]


def ids_file(model, prompt=PROMPT):
    np.save(model.parent / "prompt.npy", np.array([prompt]))
    return model.parent / "prompt.npy"


def generate(model, *args, prompt=PROMPT, count=32):
    return result("run", model, *QUICK, "--prompt", ids_file(model, prompt), "--new-tokens", count, *args)


def settings_of(record):
    return record["subject"]["settings"]


def logits_of(session, prompt=PROMPT):
    return session.infer(np.array([prompt]))[0]


def error_of(session, prompt=PROMPT, weights=language.WEIGHTS):
    return np.abs(logits_of(session, prompt) - language.logits(prompt, weights)[-1]).max()


def operator_calls(model, *args):
    record = result("profile", model, *QUICK, "--prompt-tokens", 8, "--new-tokens", 4, *args)
    return {each["name"]: each["calls"] for each in record["operators"]}


def test_the_tokens_are_numpys(model):
    record = generate(model)
    generation = record["generation"]
    assert generation["tokens"] == language.greedy(PROMPT, 32)
    assert (generation["cache_precision"], generation["logits_for"]) == ("f16", "last")
    assert not record["subject"]["runtime"].get("lacks_instructions")
    assert settings_of(record)["flash_attention"]["effective"] == "on"


def test_a_split_model_gives_the_same_tokens(tmp_path):
    assert generate(gguf_models.split(tmp_path)[0])["generation"]["tokens"] == language.greedy(PROMPT, 32)


def test_a_session_gives_numpys_logits_at_any_length_and_on_every_run(model, driver):
    session = driver.open(model, options=EXACT)
    for length in (6, 1, 300, 6):
        assert error_of(session, np.random.RandomState(length).randint(0, 256, length)) < 1e-3
    first = logits_of(session)
    session.run(100)
    np.testing.assert_array_equal(session.output()[0], first)
    with pytest.raises(SessionError, match="token ids from 0 to 255"):
        logits_of(session, [256])
    with pytest.raises(SessionError, match="context of 1024"):
        logits_of(session, [0] * 1025)


def test_a_prompt_may_be_longer_than_a_batch(tmp_path, driver):
    model = gguf_models.tiny(tmp_path / "long.gguf", {"llama.context_length": np.uint32(4096)})
    assert error_of(driver.open(model, options=EXACT), np.random.RandomState(0).randint(0, 256, 2050)) < 1e-2


def test_8_bit_weights_give_logits_near_numpys(tmp_path, driver):
    """llama.cpp rounds the activations to 8 bits too."""
    session = driver.open(gguf_models.tiny_q8(tmp_path / "q8.gguf"), options=EXACT)
    assert 1e-3 < error_of(session, weights=gguf_models.rounded_to_q8()) < 0.3


def test_text_goes_through_the_models_tokenizer(model, tmp_path):
    text = "Déjà vu, 世界"
    (tmp_path / "prompt.txt").write_text(text)
    record = result("run", model, *QUICK, "--prompt", tmp_path / "prompt.txt", "--new-tokens", 12, *flags(**EXACT))
    generation, expected = record["generation"], language.greedy(text.encode(), 12)
    assert (generation["prompt_text"], generation["prompt_tokens"]) == (text, len(text.encode()))
    assert generation["tokens"] == expected
    assert "\ufffd" in generation["text"]
    assert generation["text"].replace("\ufffd", "") == bytes(expected).decode(errors="ignore")


def test_a_model_with_no_tokenizer_takes_only_ids(tmp_path):
    keys = {key: None for key in gguf_models.KEYS if key.startswith("tokenizer")} | {"tokenizer.ggml.model": "none"}
    model = gguf_models.tiny(tmp_path / "bare.gguf", keys)
    assert generate(model)["generation"]["tokens"] == language.greedy(PROMPT, 32)
    (tmp_path / "prompt.txt").write_text("words")
    assert "no tokenizer" in refusal("run", model, "--prompt", tmp_path / "prompt.txt")


def cache_type(model):
    with Driver() as driver:
        sessions = [driver.open(model, options=EXACT | {"cache_type": name}) for name in ("f32", "f16", "bf16")]
        exact, half, coarse = map(error_of, sessions)
    assert 5 * exact < half < coarse < 0.5
    record = generate(model, *flags(cache_type="bf16"))
    assert record["generation"]["cache_precision"] == settings_of(record)["cache_type"]["effective"] == "bf16"
    # The model's heads are smaller than a block.
    assert "K cache type q8_0 with block size 32" in refusal("run", model, *flags(cache_type="q8_0"), code=3)


def flash_attention(model):
    for value in ("on", "off"):
        names = operator_calls(model, *flags(flash_attention=value))
        assert any("FLASH_ATTN" in name for name in names) == (value == "on")
        record = generate(model, *flags(flash_attention=value))
        assert settings_of(record)["flash_attention"]["effective"] == value


def micro_batch(model):
    assert operator_calls(model, *flags(micro_batch=3))["prompt: ffn_up-0 MUL_MAT"] == 3
    record = generate(model, *flags(micro_batch=4))
    assert settings_of(record)["micro_batch"]["effective"] == "4"
    assert record["generation"]["tokens"] == language.greedy(PROMPT, 32)


OPTION_EFFECTS = {"cache_type": cache_type, "flash_attention": flash_attention, "micro_batch": micro_batch}


@pytest.mark.parametrize("option", [option["name"] for option in runtimes()["llama-cpp"]["options"]])
def test_each_option_has_an_effect(model, option):
    OPTION_EFFECTS[option](model)


def test_a_profile_covers_the_prompt_and_every_step(model):
    calls = operator_calls(model)
    for layer in range(language.LAYERS):
        assert (calls[f"prompt: ffn_up-{layer} MUL_MAT"], calls[f"step: ffn_up-{layer} MUL_MAT"]) == (1, 3)
    assert not any(name.endswith(("VIEW", "RESHAPE")) for name in calls)


def test_threads_are_obeyed_and_read_back(model):
    def threads_with(count):
        with Driver({"OMP_THREAD_LIMIT": "1"}) as driver:
            assert error_of(driver.open(model, threads=count, options=EXACT)) < 1e-3
            return driver.thread_count()

    assert threads_with(3) - threads_with(1) == 2
    count = min(2, len(os.sched_getaffinity(0)))
    assert settings_of(generate(model, "--threads", count, count=1))["threads"]["effective"] == count


def test_two_sessions_keep_apart_and_unload(model, tmp_path, driver):
    other_weights = language.make_weights(1)
    other = gguf_models.tiny(tmp_path / "other.gguf", weights=other_weights)
    kept = driver.open(model, options=EXACT)
    assert error_of(kept) < 1e-3
    before = driver.thread_count(), driver.descriptor_count()
    maps = Path(f"/proc/{driver.process.pid}/maps")
    for _ in range(3):
        session = driver.open(other, options=EXACT)
        assert error_of(session, weights=other_weights) < 1e-3
        assert error_of(kept) < 1e-3
        assert str(other) in maps.read_text()
        session.close()
    assert str(other) not in maps.read_text()
    assert (driver.thread_count(), driver.descriptor_count()) == before


def test_instances_run_at_once(model):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two cores")
    assert generate(model, "--instances", 2)["generation"]["tokens"] == language.greedy(PROMPT, 32)


def test_a_failure_has_the_librarys_words(tmp_path):
    tensors = gguf_models.tensors_of()
    del tensors["blk.1.ffn_up.weight"]
    model = gguf_models.write(tmp_path / "lacking.gguf", gguf_models.KEYS, tensors)
    assert "blk.1.ffn_up.weight" in refusal("run", model, code=3)
    model = gguf_models.tiny(tmp_path / "future.gguf", {"general.architecture": "alpaca9"})
    assert "unknown model architecture: 'alpaca9'" in refusal("run", model, code=3)


def test_a_gpu_that_the_build_lacks_is_refused(model):
    assert "finds 0 GPUs" in refusal("run", model, "--device", "gpu")


def is_comparable(*subjects):
    record = result("compare", *subjects, *QUICK, "--prompt-tokens", 4, "--new-tokens", 2, code=None)
    return record["entries"][1]["agreement"]["verdict"] != "not-comparable"


def test_vocabularies_of_one_size_are_told_apart(model, tmp_path):
    tokens = gguf_models.byte_tokens()
    assert not is_comparable(model, gguf_models.tiny(tmp_path / "a.gguf", {"tokenizer.ggml.tokens": tokens[::-1]}))
    renamed = {
        "tokenizer.ggml.tokens": [*tokens[:224], *(f"<special {index}>" for index in range(32))],
        "tokenizer.ggml.token_type": np.array([1] * 224 + [3] * 32, "i4"),
    }
    assert is_comparable(model, gguf_models.tiny(tmp_path / "b.gguf", renamed))


@pytest.mark.parametrize("as_pairs", [False, True])
def test_a_tokenizer_file_is_held_against_the_models_list(model, tmp_path, as_pairs):
    bare = gguf_models.tiny(tmp_path / "bare.gguf", {"tokenizer.ggml.model": "none"})
    tokens = gguf_models.byte_tokens()
    for texts in (tokens, tokens[::-1]):
        vocabulary = [[text, 0] for text in texts] if as_pairs else {text: index for index, text in enumerate(texts)}
        (tmp_path / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))
        assert is_comparable(model, f"{bare}@part=tokenizer={tmp_path}/tokenizer.json") == (texts == tokens)
