"""Generation with graphs, beside the best loops on the vendors' own APIs: time for a token, KL divergence and memory.

Usage: language_graphs.py FOLDER... [--kl BASELINE OTHER]. A folder is an export with no encoder: ONNX, which runs on
ONNX Runtime, or a stateful IR.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from harness import inferometer
from turns import QuietPairs, print_pairs, print_ratio, take_turns

LOOP = Path(__file__).with_name("language_loop.py")
CPU = str(max(os.sched_getaffinity(0)))
REQUESTS = 3
# Pages, and the allocator's own steps, move a process's peak by about this much.
MEMORY_SLACK_MB = 2
# A peak this far above the steady figure was reached while loading, and would hide any growth of a request.
LOADING_PEAK = 1.05


def run_ours(folder: Path, prompt: Path, new_tokens: int) -> dict[str, Any]:
    lengths = ("--prompt", prompt, "--new-tokens", new_tokens)
    return inferometer("run", folder, *lengths, "--runs", REQUESTS, "--warmup", 1, "--processes", 1, "--cpus", CPU)[0]


def run_loop(folder: Path, prompt: Path, new_tokens: int, *options: object) -> dict[str, Any]:
    command = ["taskset", "-c", CPU, sys.executable, LOOP, folder, prompt, new_tokens, *options]
    return dict(json.loads(subprocess.check_output([str(word) for word in command])))


def compare_times(folder: Path, prompt: Path, new_tokens: int, rounds: int) -> None:
    tokens = set()

    def ours() -> float:
        generation = run_ours(folder, prompt, new_tokens)["generation"]
        tokens.add(tuple(generation["tokens"]))
        return float(generation["per_token"]["median_ms"])

    def theirs() -> float:
        loop = run_loop(folder, prompt, new_tokens, "--requests", REQUESTS)
        tokens.add(tuple(loop["tokens"]))
        return float(loop["per_token_ms"])

    pairs = take_turns(ours, theirs, rounds=rounds)
    note = "" if len(tokens) == 1 else "THE TOKENS DIFFER"
    print_pairs(f"{folder.name}: a token's time", QuietPairs(pairs.ours, pairs.theirs), "ms", 1.02, note)


def compare_memory(folder: Path, prompt: Path, new_tokens: int) -> None:
    lengths = (new_tokens, 10 * new_tokens)
    ours = [run_ours(folder, prompt, count)["memory"] for count in lengths]
    theirs = [run_loop(folder, prompt, count, "--requests", REQUESTS)["memory"] for count in lengths]
    for figure in ("steady", "peak"):
        name = f"{folder.name}: {figure} memory from {lengths[0]} to {lengths[1]} new tokens"
        growth, needed = ((long[f"{figure}_bytes"] - short[f"{figure}_bytes"]) / 1e6 for short, long in (ours, theirs))
        if figure == "peak" and any(each["peak_bytes"] > LOADING_PEAK * each["steady_bytes"] for each in ours + theirs):
            print(f"  {name}: not judged, as the peak is that of loading")
        else:
            print_ratio(
                name, growth, needed + MEMORY_SLACK_MB, "MB", 1, f"(the loop's growth and {MEMORY_SLACK_MB} MB)"
            )


def log_softmax(logits: Any) -> Any:
    shifted = logits.astype(np.float64) - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def compare_kl(baseline: Path, other: Path, prompt: Path, new_tokens: int) -> None:
    saved = [prompt.with_name(name) for name in ("baseline.npy", "other.npy")]
    tokens = run_loop(baseline, prompt, new_tokens, "--logits", saved[0])["tokens"]
    run_loop(other, prompt, new_tokens, "--logits", saved[1], "--feed", *tokens)
    p, q = (log_softmax(np.load(path)) for path in saved)
    expected = float((np.exp(p) * (p - q)).sum(axis=-1).mean())
    record = inferometer("compare", baseline, other, "--prompt", prompt, "--new-tokens", new_tokens, "--time", "2s")[0]
    found = record["entries"][1]["agreement"]["kl"]
    name = f"KL of {other.name} from {baseline.name}, larger over smaller"
    print_ratio(name, max(found, expected), min(found, expected) or 1e-300, "nats", 1.01, f"(ours is {found:.4g})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--kl", nargs=2, type=Path, metavar=("BASELINE", "OTHER"))
    parser.add_argument("--prompt-tokens", type=int, default=32)
    parser.add_argument("--new-tokens", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=9)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        prompt = Path(scratch, "prompt.npy")
        np.save(prompt, np.random.default_rng(0).integers(0, 256, given.prompt_tokens))
        for folder in given.folders:
            compare_times(folder, prompt, given.new_tokens, given.rounds)
            compare_memory(folder, prompt, given.new_tokens)
        if given.kl:
            compare_kl(given.kl[0], given.kl[1], prompt, given.new_tokens)


if __name__ == "__main__":
    main()
