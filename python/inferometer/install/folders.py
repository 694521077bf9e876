"""A runtime's folder. It appears whole, by one rename, and one process at a time works on it."""

import contextlib
import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from inferometer.install.progress import format_size, say

RECEIPT = "receipt.json"


@contextlib.contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    shutil.rmtree(path, ignore_errors=True)  # left by an install that was killed
    path.mkdir()
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


@contextlib.contextmanager
def working_on(root: Path) -> Iterator[Path]:
    """Holds the folder's lock, and gives a scratch folder beside it."""
    root.parent.mkdir(parents=True, exist_ok=True)
    with root.with_name(f".{root.name}.lock").open("a") as lock:
        os.set_inheritable(lock.fileno(), True)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"{root.name}: waiting for another install to end")
            fcntl.flock(lock, fcntl.LOCK_EX)
        with scratch_folder(root.with_name(f".{root.name}.partial")) as scratch:
            yield scratch


def put_in_place(new: Path, root: Path, receipt: dict[str, object]) -> None:
    """`new` is in the scratch folder, where any old folder goes too."""
    (new / RECEIPT).write_text(json.dumps({**receipt, "sizes": _file_sizes(new)}, indent=1))
    with contextlib.suppress(FileNotFoundError):
        root.rename(new.with_name("old"))
    new.rename(root)


def is_whole(root: Path, recipe: object) -> bool:
    """Whether the folder was made from this recipe, and still has every file at its full size."""
    try:
        receipt = json.loads((root / RECEIPT).read_text())
        return receipt["recipe"] == recipe and all(
            (root / name).stat().st_size == size for name, size in receipt["sizes"].items()
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False


def describe(root: Path) -> str:
    return f"{root} ({format_size(sum(_file_sizes(root).values()))})"


def _file_sizes(folder: Path) -> dict[str, int]:
    """Leaves out links, and the cached code that Python may write again."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink())
    return {str(path.relative_to(folder)): path.stat().st_size for path in files if path.parent.name != "__pycache__"}
