"""Our figures for a GGUF model over llama-bench's, and our time to a 2% interval over the time of its defaults.

    python bench/language_llama.py model.gguf path/to/llama-bench

Our side runs on the libllama.so that this llama-bench loads.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import inferometer
from turns import QuietPairs, print_pairs, print_ratio, seconds_of, take_turns

TOLERANCE = 0.03
INTERVAL = 0.02
REPEATS = 3
FEWEST_FOR_A_VERDICT = 8
PHASES = ("first_token", "per_token")


def library_of(program: Path) -> str:
    found = re.search(r"libllama\.so\S* => (/.*) \(", subprocess.check_output(["ldd", program], text=True))
    return found[1] if found else sys.exit(f"{program} loads no libllama.so. Build it with shared libraries")


def half_width(latency: dict[str, Any]) -> float:
    interval = latency["median_interval_ms"]
    return float((interval[1] - interval[0]) / 2 / latency["median_ms"]) if interval else float("inf")


class Sides:
    """Both programs, on one library and the same cores, with the same settings."""

    def __init__(self, model: Path, program: Path, threads: int) -> None:
        cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[-threads:]))
        self.ours = ("run", model, "--library", library_of(program), "--threads", threads, "--cpus", cpus)
        self.theirs = ("taskset", "-c", cpus, program, "-m", model, "-t", threads, "-ngl", 0, "-o", "jsonl")

    def our_ms(self, phase: str, prompt: int, steps: int) -> float:
        sizes = ("--prompt-tokens", prompt, "--new-tokens", steps + 1)
        once = ("--processes", 1, "--runs", REPEATS, "--option", "flash_attention=on")
        return float(inferometer(*self.ours, *sizes, *once)[0]["generation"][phase]["mean_ms"])

    def their_ms(self, *sizes: object) -> float:
        command = map(str, (*self.theirs, "-r", REPEATS, "-fa", "on", *sizes))
        line = subprocess.check_output([*command], stderr=subprocess.DEVNULL)
        return float(statistics.mean(json.loads(line)["samples_ns"])) / 1e6


def compare(name: str, ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> None:
    turns = take_turns(ours, theirs, rounds=rounds)
    pairs = QuietPairs(turns.ours, turns.theirs)
    _, low, high = pairs.ratio()
    is_inside = low >= 1 - TOLERANCE and high <= 1 + TOLERANCE
    is_outside = high < 1 - TOLERANCE or low > 1 + TOLERANCE
    verdict = (
        "unsure" if rounds < FEWEST_FOR_A_VERDICT else "met" if is_inside else "MISSED" if is_outside else "unsure"
    )
    print_pairs(name, pairs, "ms", None, f"(within {TOLERANCE:.0%}: {verdict})")


def compare_effort(sides: Sides, cap: float) -> None:
    """Our defaults count if they reach the interval in both phases. Otherwise the run that is given more time does."""
    theirs = seconds_of(sides.theirs)
    for more in ((), ("--time", f"{cap or theirs:.0f}s")):
        record, seconds = inferometer(*sides.ours, *more)
        widest = max(half_width(record["generation"][phase]) for phase in PHASES)
        if widest <= INTERVAL:
            print_ratio("time to a 2% interval, over its defaults", seconds, theirs, "s", 1, f"(±{widest:.1%})")
            return
    print(f"  MISSED: after {seconds:.0f} s our interval is ±{widest:.1%}; its defaults take {theirs:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("llama_bench", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--prompt-tokens", type=int, default=128)
    parser.add_argument("--steps", type=int, default=31)
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--cap", type=float, default=0, help="seconds for our interval; default: what llama-bench took")
    options = parser.parse_args()
    sides = Sides(options.model, options.llama_bench.absolute(), options.threads)
    prompt, steps = options.prompt_tokens, options.steps
    compare(
        f"first token of a prompt of {prompt}",
        lambda: sides.our_ms("first_token", prompt, 0),
        lambda: sides.their_ms("-p", prompt, "-n", 0),
        options.rounds,
    )
    compare(
        f"each of {steps} tokens from a depth of {prompt}",
        lambda: sides.our_ms("per_token", prompt, steps),
        lambda: sides.their_ms("-p", 0, "-n", steps, "-d", prompt) / steps,
        options.rounds,
    )
    compare_effort(sides, options.cap)


if __name__ == "__main__":
    main()
