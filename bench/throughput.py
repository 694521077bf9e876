"""`tune --for throughput` on MiniLM, beside an exhaustive search that gives every combination a default `run`.

It downloads the model. All parts take about twenty minutes on two cores.
"""

import argparse
import itertools
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from downloads import from_hub
from harness import ROOT, inferometer

BOUND_MS = 100
PARTS = {
    "open": ([1, 2, 4, 8, 16, 32, 64], []),
    "given": ([1, 8, 32], ["--vary", "batch=1,8,32"]),
    "bound": ([1, 8, 32], ["--vary", "batch=1,8,32", "--bound", f"p99={BOUND_MS}ms"]),
}


def every_subject(model: Path, batches: Sequence[int]) -> Iterator[str]:
    """Each installed runtime and batch, with each count of instances and threads that the CPUs can hold."""
    counts = range(1, len(os.sched_getaffinity(0)) + 1)
    runtimes = inferometer("runtimes", *inferometer("inspect", model)[0]["runtimes"])[0]["runtimes"]
    for runtime, batch, instances, threads in itertools.product(runtimes, batches, counts, counts):
        if runtime["installed"] and instances * threads in counts:
            yield f"{model}@runtime={runtime['name']}@batch={batch}@instances={instances}@threads={threads}"


def exhaustive_search(subjects: Sequence[str], is_bounded: bool) -> list[str]:
    """Those that may win, the best first. To be quick, it checks the bound only until one has met it."""
    results = {subject: inferometer("run", subject)[0] for subject in subjects}
    ranked = sorted(subjects, key=lambda subject: -results[subject]["items_per_s"])
    if not is_bounded:
        return ranked[:3]
    within = (subject for subject in ranked if results[subject]["latency"]["median_ms"] <= BOUND_MS)
    budget = ("--require", f"p99<={BOUND_MS}ms")
    return [next(each for each in within if inferometer("run", each, *budget)[0]["budgets"][0]["verdict"] == "met")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"of {', '.join(PARTS)}")
    model = from_hub(ROOT / "build/bench/models", "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    for part in parser.parse_args().parts:
        batches, options = PARTS[part]
        tuned, tune_seconds = inferometer("tune", model, "--for", "throughput", *options)
        winner = str(model.parent / tuned["entries"][tuned["best"]]["subject"]["label"])
        start = time.perf_counter()
        subjects = list(every_subject(model, batches))
        leaders = exhaustive_search(subjects, "--bound" in options)
        search_seconds = time.perf_counter() - start
        # The search's own figures are from different moments, so its leaders meet tune's choice side by side.
        entries = inferometer("compare", winner, *leaders, "--processes", 10, "--time", "5s")[0]["entries"]
        best = max(entries[1:], key=lambda entry: entry["items_per_s"])
        print(
            f"{part}: {Path(winner).name} in {tune_seconds:.1f} s; {best['subject']['label']} of {len(subjects)} in",
            f"{search_seconds:.1f} s; time ratio {tune_seconds / search_seconds:.2f},",
            f"throughput ratio {entries[0]['items_per_s'] / best['items_per_s']:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
