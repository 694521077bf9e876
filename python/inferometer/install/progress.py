"""Progress on stderr: a line that is redrawn on a terminal, and a line now and then in a log."""

import sys
import time
from types import TracebackType


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def format_size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale * 0.9995:
            return f"{size / scale:.3g} {unit}"
    return f"{size} B"


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self._label = label
        self._total = total
        self._on_terminal = sys.stderr.isatty()
        self._interval = 0.1 if self._on_terminal else 10.0
        self._shown_at = time.monotonic()

    def __enter__(self) -> "Progress":
        say(f"{self._label} ({self._amount(self._total)})")
        return self

    def update(self, done: int) -> None:
        if time.monotonic() - self._shown_at < self._interval:
            return
        self._shown_at = time.monotonic()
        line = f"  {100 * done // max(self._total, 1):3}%  {self._amount(done)} of {self._amount(self._total)}"
        if self._on_terminal:
            self._redraw(line)
        else:
            say(line)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if self._on_terminal:
            self._redraw("")

    def _amount(self, count: int) -> str:
        return format_size(count)

    @staticmethod
    def _redraw(line: str) -> None:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
