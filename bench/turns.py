"""Taking turns between two measurements, and the rows that tell how they compare."""

import math
import operator
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from harness import time_and_peak

Measure = Callable[[], float]
Command = Sequence[object]

FEWEST_ROUNDS = 3

# A process inherits the kernel's mark of its parent's peak, so the parent must be a small one.
LARGEST_PROCESS = """
import os, sys
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
print(os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)[2].ru_maxrss * 1024)
"""


def seconds_of(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def megabytes_of(command: Command) -> float:
    """The peak of all its processes. Sampling can miss a short command's, which is at least that of its largest."""
    silenced = ["sh", "-c", 'exec "$@" 2> /dev/null', "sh", *map(str, command)]
    seconds, peak = time_and_peak(silenced)
    if seconds < 0.5:
        largest = int(subprocess.check_output([sys.executable, "-S", "-c", LARGEST_PROCESS, *silenced]))
        peak = max(peak, largest, *(time_and_peak(silenced)[1] for _ in range(5)))
    return peak / 1e6


@dataclass
class Pairs:
    ours: list[float]
    theirs: list[float]

    def ratio(self) -> tuple[float, float, float]:
        """The median of the pairs' ratios, and the ends of its 95% interval by ranks; of under six, their range."""
        ratios = sorted(ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True))
        count, rank = len(ratios), 0
        while sum(math.comb(count, below) for below in range(rank + 2)) / 2**count <= 0.025:
            rank += 1
        return statistics.median(ratios), ratios[rank], ratios[-1 - rank]

    def figures(self) -> tuple[float, float]:
        return statistics.median(self.ours), statistics.median(self.theirs)


class QuietPairs(Pairs):
    """A shared host slows whole processes by up to a half, and never speeds one up. To see 1% through that, each side
    counts with the lower quartile of its figures."""

    def figures(self) -> tuple[float, float]:
        return sorted(self.ours)[len(self.ours) // 4], sorted(self.theirs)[len(self.theirs) // 4]

    def ratio(self) -> tuple[float, float, float]:
        """With its 95% interval by resampling the pairs."""
        draws, count = random.Random(0), len(self.ours)
        picks = (draws.choices(range(count), k=count) for _ in range(1000))
        samples = (QuietPairs([self.ours[i] for i in pick], [self.theirs[i] for i in pick]) for pick in picks)
        ratios = sorted(operator.truediv(*sample.figures()) for sample in samples)
        return operator.truediv(*self.figures()), ratios[25], ratios[-26]


def take_turns(ours: Measure, theirs: Measure, seconds: float = 0, rounds: int = FEWEST_ROUNDS) -> Pairs:
    pairs, end = Pairs([], []), time.monotonic() + seconds
    while len(pairs.ours) < rounds or (time.monotonic() < end and len(pairs.ours) < 500):
        for measure, figures in random.sample([(ours, pairs.ours), (theirs, pairs.theirs)], 2):
            figures.append(measure())
    return pairs


def interleave(commands: Sequence[Command], head_starts: Sequence[float], turn: float) -> list[str]:
    """What the commands print, if each is stopped while another has its turn of so many seconds.

    They then meet the same host, as the subjects of `compare` do. A median ignores the runs that a stop falls into.
    """
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in commands]
        processes: list[subprocess.Popen[bytes]] = []

        def give(process: subprocess.Popen[bytes], seconds: float) -> None:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGCONT)
                time.sleep(seconds)
                os.killpg(process.pid, signal.SIGSTOP)

        try:
            for command, file, seconds in zip(commands, files, head_starts, strict=True):
                words = [str(word) for word in command]
                processes.append(
                    subprocess.Popen(words, stdout=file, stderr=subprocess.DEVNULL, start_new_session=True)
                )
                give(processes[-1], seconds)
            while any(process.poll() is None for process in processes):
                for process in processes:
                    give(process, turn)
        finally:
            for process in processes:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        for file in files:
            file.seek(0)
        return [file.read() for file in files]


def _row(name: str, ratio: str, target: float | None, verdict: str, detail: str) -> None:
    goal = f"<= {target:<5g} {verdict:<7}" if target else ""
    print(f"  {name:<58} {ratio:<24} {goal:<16} {detail}", flush=True)


def print_ratio(name: str, ours: float, theirs: float, unit: str, target: float | None, note: str = "") -> None:
    verdict = "met" if target and ours <= target * theirs else "MISSED"
    _row(name, f"{ours / theirs:.3f}", target, verdict, f"{ours:.4g} against {theirs:.4g} {unit} {note}")


def print_pairs(name: str, pairs: Pairs, unit: str, target: float | None, note: str = "") -> None:
    ratio, low, high = pairs.ratio()
    verdict = "met" if target and high <= target else "MISSED" if target and low > target else "unsure"
    ours, theirs = pairs.figures()
    figures = f"{ours:.4g} against {theirs:.4g} {unit}"
    _row(name, f"{ratio:.3f} ({low:.3f}-{high:.3f})", target, verdict, f"{figures}, {len(pairs.ours)} pairs {note}")


def print_count(name: str, count: int) -> None:
    print(f"  {name:<58} {count:<24} = 0      {'met' if count == 0 else 'MISSED'}", flush=True)
