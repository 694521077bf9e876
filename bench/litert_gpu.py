"""LiteRT's compute time on a GPU, for a model with an output of 16 MB, with and without a tiny second output.

They differ if waiting for the GPU downloads an output. With no Vulkan driver, it uses the tests' lavapipe.
"""

import os
import sys
import tempfile
from pathlib import Path

from harness import ROOT, inferometer
from turns import QuietPairs, print_pairs, take_turns

sys.path.insert(0, str(ROOT / "tests"))
from adapters.litert.vulkan import vulkan_environment  # type: ignore[import-not-found]
from models import tflite_models  # type: ignore[import-not-found]

SIZE = 512
ROUNDS = 21


def median_ms(model: Path, timed: str) -> float:
    settings = ("--device", "gpu", "--timed", timed, "--runs", 15, "--warmup", 3, "--processes", 1)
    return float(inferometer("run", model, *settings)[0]["latency"]["median_ms"])


def main() -> None:
    if "gpu" not in inferometer("runtimes", "litert")[0]["runtimes"][0]["devices"]:
        os.environ.update({name: str(value) for name, value in vulkan_environment().items()})
    with tempfile.TemporaryDirectory() as folder:
        alone = tflite_models.widening(SIZE).save(Path(folder, "alone.tflite"))
        both = tflite_models.widening(SIZE, tiny_output=True).save(Path(folder, "both.tflite"))
        pairs = take_turns(lambda: median_ms(alone, "compute"), lambda: median_ms(both, "compute"), rounds=ROUNDS)
        print_pairs(
            "compute: one output, against a tiny one beside it", QuietPairs(pairs.ours, pairs.theirs), "ms", 1.1
        )
        pairs = take_turns(lambda: median_ms(alone, "compute"), lambda: median_ms(alone, "end-to-end"), rounds=ROUNDS)
        print_pairs("one output: compute, against end to end", QuietPairs(pairs.ours, pairs.theirs), "ms", None)


if __name__ == "__main__":
    main()
