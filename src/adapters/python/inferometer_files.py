"""Imports a user's file, and finds a name in it."""

import functools
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from inferometer_driver import Refusal

MOST_NAMES = 10
# A user's file may change the working folder.
START_FOLDER = Path.cwd()


@functools.cache
def _import_file(path: Path) -> ModuleType:
    """The file runs as `import` would run it, with its neighbours importable, and as a part of its package."""
    root, names = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file() and root != root.parent:
        root, names = root.parent, [root.name, *names]
    sys.path[:0] = [str(root)]
    sys.argv[:] = [str(path)]
    if root != path.parent:
        sys.path.append(str(path.parent))
        return importlib.import_module(".".join(names))
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_subject"
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec) if spec else ModuleType(name)
    # Cached bytecode is known by the second of its source's last change, so a quick edit could go unseen.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def find_in_file(path: Path, name: str) -> object:
    """`name` may have dots, as "model.encoder" does."""
    module = _import_file(START_FOLDER / path)
    found: object = module
    for step in name.split("."):
        if not hasattr(found, step):
            own = [
                key
                for key, value in vars(module).items()
                if callable(value) and (getattr(value, "__module__", "") == module.__name__ or hasattr(value, "eval"))
            ]
            raise Refusal("usage", f"{path} has no '{name}'. It defines: {', '.join(own[:MOST_NAMES]) or 'nothing'}")
        found = getattr(found, step)
    return found
