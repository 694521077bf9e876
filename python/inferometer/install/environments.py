"""Makes one conda environment, on a machine that need not have conda."""

import contextlib
import sys
from pathlib import Path

from inferometer.install.process import run_tool
from inferometer.install.progress import Progress, say
from inferometer.install.records import Environment
from inferometer.install.wheels import choose_wheel, download, require_space, unpack

SCRIPT = Path(__file__).with_name("run_rattler.py")


def make_environment(environment: Environment, folder: Path, final_folder: Path, scratch: Path) -> None:
    """Fills `folder` with files that are made to be moved to `final_folder`. Every download stays in `scratch`."""
    label = final_folder.name
    wheel = choose_wheel(environment.rattler)
    require_space(scratch, environment.size)
    unpack(download(wheel, scratch, label), environment.rattler, scratch / "library", label)

    say(f"{label}: choosing packages from {environment.channel}")
    specs = [f"{name} =={version}" for name, version in environment.pins]
    places = map(str, (scratch, folder, final_folder))
    failure = f"cannot get {', '.join(specs)} from {environment.channel}. Name a Python that has them with --library"
    with contextlib.ExitStack() as stack:
        progress: Progress | None = None

        def show_progress() -> None:
            nonlocal progress
            with contextlib.suppress(FileNotFoundError, ValueError):  # The counts may be absent, or half written.
                done, total = map(int, (scratch / "downloaded.txt").read_text().split())
                progress = progress or stack.enter_context(Progress(f"{label}: downloading the packages", total))
                progress.update(done)

        command = [sys.executable, "-I", str(SCRIPT), *places, environment.channel, *specs]
        run_tool(command, scratch, failure, show_progress)

    # Importing also caches the compiled modules, whose making would otherwise count as the first model's load time.
    say(f"{label}: checking")
    check = [str(folder / "bin/python3"), "-I", "-c", f"import {', '.join(environment.imports)}"]
    run_tool(check, scratch, "the packages do not load on this machine")
