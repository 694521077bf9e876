"""How long it takes to install, from the wheel that `make dist` built or from the source."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIRST_RELEASE = "c637d01"
MOST_RATIO = 0.4
MOST_WHEEL_S = 60


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def install_from_git(commit: str) -> float:
    """Installs into a new environment with no cache of wheels or objects, and returns the CPU seconds."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("CMAKE_", "CCACHE_"))}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        full_name = subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
        command = [f"{folder}/bin/pip", "install", "--quiet", "--no-cache-dir", f"git+{ROOT.as_uri()}@{full_name}"]
        cpu_before, start = children_cpu_s(), time.monotonic()
        subprocess.run(command, check=True, env=environment | {"CCACHE_DISABLE": "1"})
        cpu_s = children_cpu_s() - cpu_before
        print(f"{commit}: {cpu_s:.0f} s of CPU time, {time.monotonic() - start:.0f} s in all", flush=True)
        subprocess.run([f"{folder}/bin/inferometer", "--version"], check=True, stdout=subprocess.DEVNULL)
    return cpu_s


def source_meets_target(commit: str) -> bool:
    ratio = install_from_git(commit) / install_from_git(FIRST_RELEASE)
    print(f"ratio {ratio:.2f}; the target is at most {MOST_RATIO}")
    return ratio <= MOST_RATIO


def wheel_meets_target(wheel: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        steps: dict[str, list[str | Path]] = {
            "make the environment": [sys.executable, "-m", "venv", folder],
            "download and install": ["pip", "install", "--quiet", "--no-cache-dir", wheel.absolute()],
            "time the example": ["inferometer", "run", ROOT / "examples/models/convnet.onnx"],
        }
        # Only the new environment is on the PATH, so there is no compiler. No runtime is installed in its home.
        environment = {name: value for name, value in os.environ.items() if name not in ("CC", "CXX")}
        environment |= {"PATH": f"{folder}/bin", "INFEROMETER_HOME": f"{folder}/home"}
        start = time.monotonic()
        for name, command in steps.items():
            step_start = time.monotonic()
            subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)
            print(f"{name}: {time.monotonic() - step_start:.1f} s", flush=True)
        total_s = time.monotonic() - start
    print(f"{total_s:.1f} s in all; the target is under {MOST_WHEEL_S} s")
    return total_s < MOST_WHEEL_S


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    ways = parser.add_subparsers(dest="way", required=True)
    wheel = ways.add_parser("wheel", help="the time from no environment and no compiler to the example's result")
    wheel.add_argument("file", type=Path)
    source = ways.add_parser("source", help="the CPU time of `pip install git+...`, over that of the first release")
    source.add_argument("commit", nargs="?", default="HEAD")
    options = parser.parse_args()
    met = wheel_meets_target(options.file) if options.way == "wheel" else source_meets_target(options.commit)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
