"""Whether a default `run` reads within 15% of the vendor's Python API, which is fed real inputs of the same sizes.

It downloads Piper's speech model. A decoder is timed too if one is given: an OpenVINO IR that keeps its cache as state,
as `optimum-cli export openvino` writes it. That needs the runtime openvino and the dependency group `bench`.
"""

import argparse
import functools
import json
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from downloads import from_hub
from harness import inferometer
from turns import print_pairs, take_turns

PIPER = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
# The phonemes of English sentences, as eSpeak writes them. Each is cut to the length that `run` chose.
SENTENCES = Path(__file__).with_name("phonemes.txt").read_text(encoding="utf-8").splitlines()
TOLERANCE = 0.15

Call = Callable[[], object]


def median_ms(calls: Sequence[Call], reset: Call = lambda: None) -> float:
    times: list[float] = []
    end = time.monotonic() + 2
    while len(times) < 2 * len(calls) + 3 or time.monotonic() < end:
        reset()
        start = time.perf_counter()
        calls[len(times) % len(calls)]()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def speech_in_python(model: Path, voice_file: Path, length: int) -> Callable[[], float]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    voice = json.loads(voice_file.read_text(encoding="utf-8"))
    scales = np.array([voice["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")], "f4")
    calls = []
    for sentence in SENTENCES:
        # Piper starts with ^, puts _ after every phoneme, and ends with $.
        symbols = "".join(phoneme + "_" for phoneme in "^" + sentence)[: length - 1] + "$"
        ids = np.array([[voice["phoneme_id_map"][symbol][0] for symbol in symbols]])
        if ids.size != length:
            sys.exit(f"a sentence has {ids.size} symbols, and `run` chose {length}")
        feed = {"input": ids, "input_lengths": np.array([length]), "scales": scales}
        calls.append(functools.partial(session.run, None, feed))
    return lambda: median_ms(calls)


def decoder_in_python(model: Path, length: int) -> Callable[[], float]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "KV_CACHE_PRECISION": "f32"}
    compiled = openvino.Core().compile_model(model, "CPU", settings | {"DYNAMIC_QUANTIZATION_GROUP_SIZE": 0})
    request, names = compiled.create_infer_request(), {port.any_name for port in compiled.inputs}

    def feed(tokens: list[int], past: int) -> None:
        total = past + len(tokens)
        arrays = {"input_ids": np.array([tokens]), "attention_mask": np.ones((1, total), "i8")}
        arrays |= {"position_ids": np.arange(past, total)[None], "beam_idx": np.zeros(1, "i4")}
        for name in names:
            request.set_tensor(name, openvino.Tensor(arrays[name]))

    # The prompt is text that the model itself writes, which needs no tokenizer.
    prompt = [1]
    while len(prompt) < length:
        feed(prompt[-1:], len(prompt) - 1)
        prompt.append(int(request.infer()[0].argmax()))
    feed(prompt, 0)
    return lambda: median_ms([lambda: request.infer(share_outputs=True)], request.reset_state)


def agrees(name: str, model: Path, in_python: Callable[[int], Callable[[], float]], rounds: int) -> bool:
    length = inferometer("run", model, "--runs", 1)[0]["inputs"][0]["shape"][-1]
    pairs = take_turns(lambda: inferometer("run", model)[0]["latency"]["median_ms"], in_python(length), rounds=rounds)
    is_met = abs(pairs.ratio()[0] - 1) <= TOLERANCE
    print_pairs(f"{name}, {length} tokens: ours over Python's", pairs, "ms", None, "met" if is_met else "MISSED")
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where Piper is kept")
    parser.add_argument("decoders", nargs="*", type=Path)
    parser.add_argument("--rounds", type=int, default=13)
    options = parser.parse_args()
    piper, voice = (from_hub(options.folder, PIPER[0], PIPER[1] + ending) for ending in ("", ".json"))
    met = [agrees("Piper", piper, functools.partial(speech_in_python, piper, voice), options.rounds)]
    for decoder in options.decoders:
        met.append(agrees(decoder.parent.name, decoder, functools.partial(decoder_in_python, decoder), options.rounds))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
