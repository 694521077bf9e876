"""A script that has rattler make an environment. It is a process of its own, so that a signal can end its threads."""

import asyncio
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path


class DownloadCounter:
    """Keeps the bytes so far and their total in a file, and ignores rattler's other reports."""

    def __init__(self, path: Path, total: int) -> None:
        self._path = path
        self._total = total
        self._done: dict[int, int] = {}

    def on_populate_cache_start(self, operation: int, _name: str) -> int:
        return operation

    def on_download_start(self, operation: int) -> int:
        return operation

    def on_download_progress(self, operation: int, done: int, _total: int | None) -> None:
        is_new_megabyte = done >> 20 != self._done.get(operation, -1) >> 20
        self._done[operation] = done
        if is_new_megabyte:
            self._path.write_text(f"{sum(self._done.values())} {self._total}")

    def __getattr__(self, _name: str) -> Callable[..., int]:
        return lambda *_: 0


async def make(scratch: Path, folder: str, final_folder: str, channel: str, *specs: str) -> None:
    """Rattler lies unpacked in the folder `library` of `scratch`."""
    sys.path.insert(0, str(scratch / "library"))
    os.environ["RATTLER_CACHE_DIR"] = str(scratch / "cache")
    rattler = importlib.import_module("rattler")
    gateway = rattler.Gateway(cache_dir=scratch / "index")
    records = await rattler.solve([channel], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(
        records,
        folder,
        cache_dir=scratch / "packages",
        execute_link_scripts=False,
        show_progress=False,
        reporter=DownloadCounter(scratch / "downloaded.txt", sum(record.size or 0 for record in records)),
        alternative_target_prefix=final_folder,
    )


def main(scratch: str, *arguments: str) -> int:
    try:
        asyncio.run(make(Path(scratch), *arguments))
    except Exception as error:  # Rattler's errors have no common class.
        print(error, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))  # Rattler's threads can abort the interpreter during a normal exit.
