"""The first code that the library runs in a Python worker. It needs no package, so it can report a missing one."""

import faulthandler
import importlib.abc
import importlib.machinery
import io
import os
import signal
import sys
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

BUILT_IN = "<inferometer>/"
MOST_FRAMES = 12


class BuiltInModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the modules that the library holds as text, so that the interpreter need not have our package."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name in self._sources else None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._sources[module.__name__], BUILT_IN + module.__name__, "exec"), vars(module))


def start(sources: Mapping[str, str]) -> None:
    sys.meta_path.insert(0, BuiltInModules(sources))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.enable(all_threads=False)
    # What was printed just before a crash must not be lost in a buffer.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    caller_path = os.environ.get("INFEROMETER_PYTHON_PATH")
    if caller_path and os.environ.get("INFEROMETER_PYTHON") == sys.executable:
        sys.path[:] = caller_path.split(os.pathsep)
    os.environ["INFEROMETER_IN_WORKER"] = "1"


def _check_python_of_wheel(folder: str) -> None:
    """Python would pass over a module for another version of itself, and import one from its own environment."""
    lines = [line for path in Path(folder).glob("*.dist-info/WHEEL") for line in path.read_text().splitlines()]
    abis = {abi for line in lines if line.startswith("Tag:") for abi in line.split("-")[1].split(".")}
    own = f"cp{sys.version_info.major}{sys.version_info.minor}{sys.abiflags}"
    if abis and not abis & {own, "abi3", "none"}:
        raise importlib.import_module("inferometer_driver").Refusal(
            "unavailable",
            f"expected a wheel for {own}, as {sys.executable} imports it; found one for {', '.join(sorted(abis))}. "
            "Get the wheel for that Python, or install this one in an environment and name that with --library",
        )


def use(packages: str, environment: Mapping[str, str]) -> None:
    """`packages` is an unpacked wheel, or empty."""
    os.environ.update(environment)
    if packages and packages not in sys.path:
        _check_python_of_wheel(packages)
        sys.path.insert(0, packages)


def _drop_our_frames(shown: traceback.TracebackException) -> None:
    frames = [each for each in shown.stack if not each.filename.startswith((BUILT_IN, "<frozen importlib"))]
    if len(frames) > MOST_FRAMES:
        frames[MOST_FRAMES // 2 : -MOST_FRAMES // 2] = []
    shown.stack[:] = frames
    for earlier in filter(None, (shown.__cause__, shown.__context__)):
        _drop_our_frames(earlier)


def explain(error: BaseException) -> bytes:
    """The kind of the error on one line, and then its message."""
    shown = traceback.TracebackException.from_exception(error)
    _drop_our_frames(shown)
    trace = "".join(shown.format()).rstrip()
    headline = f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
    kind, message = "runtime", f"{headline}\n{trace}" if shown.stack or isinstance(error, SyntaxError) else trace
    if type(error).__module__ == "inferometer_driver":
        kind, message = vars(error)["kind"], str(error)
    elif isinstance(error, ModuleNotFoundError) and error.name:
        kind = "unavailable"
        message = (
            f"{sys.executable} has no module '{error.name}'. Install it there, or name a Python that has it with "
            "--library" + (f"\n{trace}" if shown.stack else "")
        )
    return f"{kind}\n{message}".encode(errors="backslashreplace")
