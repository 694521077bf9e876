"""A function as a subject. The program's worker imports its file again, as FILE.py:NAME."""

import os
import sys
from pathlib import Path

from inferometer._errors import UsageError


def function_operand(function: object) -> str:
    name = getattr(function, "__qualname__", None)
    if name is None:
        raise UsageError(
            f"expected a path or a function; found a {type(function).__name__}. Another process cannot see an object "
            'in memory, so make it at the top of a file, and name it as "FILE.py:NAME"'
        )
    module = sys.modules.get(getattr(function, "__module__", ""))
    if getattr(module, name, None) is not function:
        raise UsageError(f"another process cannot import {name}. Define it with `def` at the top level of a module")
    file = getattr(module, "__file__", None) or ""
    if not file.endswith(".py") or not Path(file).is_file():
        raise UsageError(f"{name} is in no .py file, so another process cannot import it. Move it to one")
    path = Path(file).absolute()
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{name}"


def caller_environment() -> dict[str, str]:
    """The worker then is this Python, and finds the modules that this process finds."""
    folders = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    return {**os.environ, "INFEROMETER_PYTHON": sys.executable, "INFEROMETER_PYTHON_PATH": folders}


def refuse_call_from_worker() -> None:
    if os.environ.get("INFEROMETER_IN_WORKER"):
        raise UsageError(
            "the file that is being measured calls inferometer itself, which would never end. "
            'Put that call under `if __name__ == "__main__":`'
        )
