"""Keeps a file that was named as git:REF:PATH to the files of its own commit."""

import contextlib
import filecmp
import importlib.util
import os
import sys
import threading
from pathlib import Path

from inferometer_driver import Refusal

ORIGIN = ".inferometer-origin"
"""The program writes this at the top of a commit's copy. It holds the path of the work tree."""


def _refuse_changed_files(work_tree: Path, copy: Path) -> None:
    """An absolute path or an editable install still leads to the work tree, which is harmless for an equal file."""
    state = threading.local()

    def watch(event: str, arguments: tuple[object, ...]) -> None:
        if event != "open" or vars(state).get("is_comparing") or not isinstance(arguments[0], str | bytes | Path):
            return
        name = os.fsdecode(arguments[0])
        with contextlib.suppress(ValueError):
            name = importlib.util.source_from_cache(name)
        path = Path(name).resolve()
        committed = copy / path.relative_to(work_tree) if path.is_relative_to(work_tree) else path
        if committed == path or not committed.is_file() or not path.is_file():
            return
        state.is_comparing = True
        try:
            is_same = filecmp.cmp(path, committed, shallow=False)
        finally:
            state.is_comparing = False
        if not is_same:
            raise Refusal(
                "usage",
                f"the code of that commit reads {path} from the work tree, where it is not the same. "
                "Have it find the file from its own path, or from the working folder",
            )

    sys.addaudithook(watch)


def enter_commit(source: Path, is_trial: bool) -> None:
    """Moves the working folder and the import path to the copy. Only the trial watches files, as that takes time."""
    copy = next((folder for folder in source.parents if (folder / ORIGIN).is_file()), None)
    if copy is None:
        return
    work_tree = Path(os.fsdecode((copy / ORIGIN).read_bytes()))

    def in_copy(folder: str) -> str:
        path = Path(folder).resolve()
        moved = copy / path.relative_to(work_tree) if path.is_relative_to(work_tree) else path
        return str(moved) if moved != path and moved.is_dir() else folder

    sys.path[:] = map(in_copy, sys.path)
    os.chdir(in_copy("."))
    if is_trial:
        _refuse_changed_files(work_tree, copy)
