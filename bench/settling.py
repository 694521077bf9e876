"""How soon `compare` settles a small difference, how often it errs, and whether the interval of `run` holds."""

import argparse
import csv
import itertools
import statistics
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import graphs
from harness import ROOT, inferometer
from hogs import machine

# These sides give about 1.1 ms for a hundred layers, and 16 ms for twenty.
QUICK_SIDE, SLOW_SIDE = 11, 108
TRIALS_FOR_EACH_RIVAL = 5


def tally(values: list[str]) -> str:
    return ", ".join(f"{count} {value}" for value, count in Counter(values).most_common())


def time_gate(name: str, arguments: list[object], options: argparse.Namespace) -> None:
    ours, rivals = [], []
    for trial in range(options.trials):
        ours.append(inferometer("compare", *arguments, "--gate"))
        if options.rival and trial % TRIALS_FOR_EACH_RIVAL == 0:
            rivals.append(inferometer("compare", *arguments, "--gate", program=options.rival))
    for who, runs in [(name, ours), *([("  the rival", rivals)] if rivals else [])]:
        entries = [result["entries"][1] for result, _ in runs]
        print(
            f"  {who}: {tally([result['gate'] for result, _ in runs])};",
            f"{sum(entry['speed'] in ('faster', 'slower') for entry in entries)} faster or slower;",
            f"median {statistics.median(entry['latency']['median_ms'] for entry in entries):.2f} ms,",
            f"ratio {statistics.median(entry['ratio'] for entry in entries):.4f},",
            f"{statistics.median(seconds for _, seconds in runs):.2f} s",
            flush=True,
        )


def percent(folder: Path, options: argparse.Namespace) -> None:
    """A model with 1% more work, at a margin of 0.3%."""
    models = [graphs.convolutions(folder / f"{extra}.onnx", QUICK_SIDE, extra, layers=100) for extra in (False, True)]
    time_gate("1% more", [*models, "--margin", "0.3%"], options)


def itself(folder: Path, options: argparse.Namespace) -> None:
    """Each subject against itself, or a model of 16 ms if none is named."""
    for subject in options.subjects or [graphs.convolutions(folder / "slow.onnx", SLOW_SIDE)]:
        time_gate(Path(subject).name, [subject, subject], options)


def replayed(folder: Path, options: argparse.Namespace) -> None:
    """Records each subject against itself, and replays that noise with a ratio that equals the margin."""
    for subject in options.subjects:
        samples = folder / "samples.csv"
        inferometer("compare", subject, f"{subject}@threads=1", "--runs", 100, "--processes", 40, "--samples", samples)
        sets: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        with samples.open() as rows:
            for row in csv.DictReader(rows):
                if row["phase"] == "timed":
                    sets[row["process"]][row["subject"]].append(int(row["total_ns"]) / 1e6)
        noise = "".join(" ".join(map(str, times)) + "\n" for sides in sets.values() for times in sides.values())
        command = [str(ROOT / "build/bin/error_rate"), str(options.trials)]
        print(f"  {Path(subject).name}:", subprocess.check_output(command, input=noise, text=True), end="", flush=True)


def next_run(_: Path, options: argparse.Namespace) -> None:
    for subject in options.subjects:
        results = [inferometer("run", subject)[0] for _ in range(options.trials + 1)]
        latencies = [result["latency"] for result in results]
        held = sum(
            before["median_interval_ms"][0] <= after["median_ms"] <= before["median_interval_ms"][1]
            for before, after in itertools.pairwise(latencies)
        )
        width = statistics.median(high / low - 1 for low, high in (each["median_interval_ms"] for each in latencies))
        notices = Counter(notice["code"] for result in results for notice in result["notices"])
        print(
            f"  {Path(subject).name}: held {held} of {options.trials}, ±{width * 50:.1f}%; {dict(notices)}", flush=True
        )


def main() -> None:
    parts = {part.__name__: part for part in (percent, itself, replayed, next_run)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("subjects", nargs="*")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--rival", type=Path, help="another release's program, which takes every sixth turn")
    parser.add_argument("--busy", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, machine(options.busy):
        parts[options.part](Path(folder), options)


if __name__ == "__main__":
    main()
