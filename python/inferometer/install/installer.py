"""Installs one runtime. Its folder appears whole, by one rename, and one process at a time works on it."""

import contextlib
import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from inferometer.install.environments import make_environment
from inferometer.install.plugins import PluginBuild, find_compiler
from inferometer.install.progress import format_size, say
from inferometer.install.records import Runtime, Wheel
from inferometer.install.source_build import build_source, is_built_here
from inferometer.install.wheels import choose_wheel, download, unpack

RECEIPT = "receipt.json"


def install(runtime: Runtime, runtimes_folder: Path, prefix: Path) -> None:
    """`prefix` holds inferometer's own lib/, include/ and share/."""
    root = runtimes_folder / runtime.name
    wheels = [choose_wheel(package) for package in runtime.packages]
    pins = [(wheel.project, wheel.version) for wheel in wheels]
    pins += runtime.environment.pins if runtime.environment else ()
    release = ", ".join(f"{name} {version}" for name, version in pins)
    plugin = PluginBuild(runtime.name, runtime.plugin, root, prefix) if runtime.plugin else None
    if runtime.source:
        release = f"the source in {runtime.source.project} {runtime.source.version}"

    # Nothing is written in this case, so a read-only home will do.
    if _is_unpacked(runtime, wheels, root) and (plugin is None or plugin.is_current()):
        say(f"{runtime.name}: already installed ({release})")
        return
    if plugin:
        find_compiler()  # before a download that would be of no use

    with _locked(root), scratch_folder(root.with_name(f".{root.name}.partial")) as scratch:
        if not _is_unpacked(runtime, wheels, root):
            _replace_files(runtime, wheels, root, scratch)
        if plugin and not plugin.is_current():
            plugin.compile(scratch)
    say(f"{runtime.name}: installed {release} in {root} ({format_size(sum(_file_sizes(root).values()))})")


@contextlib.contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    shutil.rmtree(path, ignore_errors=True)  # left by an install that was killed
    path.mkdir()
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


@contextlib.contextmanager
def _locked(root: Path) -> Iterator[None]:
    root.parent.mkdir(parents=True, exist_ok=True)
    with root.with_name(f".{root.name}.lock").open("a") as lock:
        os.set_inheritable(lock.fileno(), True)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"{root.name}: waiting for another install to end")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _replace_files(runtime: Runtime, wheels: list[Wheel], root: Path, scratch: Path) -> None:
    new = scratch / "new"
    if runtime.environment:
        with scratch_folder(scratch / "download") as folder:
            make_environment(runtime.environment, new, root, folder)
    for package, wheel in zip(runtime.packages, wheels, strict=True):
        with scratch_folder(scratch / "download") as folder:
            unpack(download(wheel, folder, runtime.name), package, new, runtime.name)
    if runtime.source:
        with scratch_folder(scratch / "source") as folder:
            build_source(runtime.source, new, folder, runtime.name)
    (new / RECEIPT).write_text(json.dumps({"recipe": _recipe(runtime, wheels), "sizes": _file_sizes(new)}, indent=1))
    with contextlib.suppress(FileNotFoundError):
        root.rename(scratch / "old")
    new.rename(root)


def _is_unpacked(runtime: Runtime, wheels: list[Wheel], root: Path) -> bool:
    """Whether the folder was made from today's table, and still has every file at its full size."""
    if runtime.source and not is_built_here(runtime.source, root):
        return False
    try:
        receipt = json.loads((root / RECEIPT).read_text())
        return receipt["recipe"] == _recipe(runtime, wheels) and all(
            (root / name).stat().st_size == size for name, size in receipt["sizes"].items()
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _recipe(runtime: Runtime, wheels: list[Wheel]) -> list[dict[str, object]]:
    recipe: list[dict[str, object]] = [
        {"wheel": wheel.filename, "sha256": wheel.sha256, "files": [*package.files, *package.files_if_present]}
        for package, wheel in zip(runtime.packages, wheels, strict=True)
    ]
    if runtime.environment:
        recipe.append({"channel": runtime.environment.channel, "pins": dict(runtime.environment.pins)})
    return recipe


def _file_sizes(folder: Path) -> dict[str, int]:
    """Leaves out links, and the cached code that Python may write again."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink())
    return {str(path.relative_to(folder)): path.stat().st_size for path in files if path.parent.name != "__pycache__"}
