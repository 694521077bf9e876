"""Runs pip, the compiler and other tools."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from inferometer.install.records import InstallError

LINES_OF_OUTPUT = 15


def run_tool(command: Sequence[str], scratch: Path, failure: str, tick: Callable[[], None] = lambda: None) -> None:
    """Runs a command with its temporary files in `scratch`, calling `tick` meanwhile. Its output is shown if it fails.

    It inherits the runtime's lock, so that no other install starts while it may still write there.
    """
    log = scratch / "output.txt"
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment, close_fds=False) as process,
    ):
        try:
            while process.poll() is None:
                tick()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
        finally:
            process.send_signal(signal.SIGTERM)
    if process.returncode != 0:
        last_lines = log.read_text(errors="replace").strip().splitlines()[-LINES_OF_OUTPUT:]
        raise InstallError("\n  ".join([f"{failure}:", *last_lines]))
