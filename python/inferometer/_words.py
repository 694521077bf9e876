"""Python values as words of the command line. The program judges them; only what it cannot see is refused here."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import count
from pathlib import Path

from inferometer._arrays import write_array, write_cases
from inferometer._errors import UsageError
from inferometer.options import REPEATED, SWITCHES, Array

SEPARATORS = {"shape": "x", "range": ":", "cpus": ",", "input_mean": ",", "input_std": ",", "vary": ","}


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _joined(name: str, value: object) -> str:
    if name not in SEPARATORS or isinstance(value, str) or not isinstance(value, Iterable):
        return _text(value)
    items = [_text(item) for item in value]
    if name == "vary" and any("," in item for item in items):
        raise UsageError(f"a value cannot hold a comma; found {items}. Give each subject as MODEL@KEY=VALUE")
    return "scalar" if name == "shape" and not items else SEPARATORS[name].join(items)


def _new_file(scratch: Path, stem: str, suffix: str) -> Path:
    paths = (scratch / f"{stem}{f'-{number}' if number else ''}{suffix}" for number in count())
    return next(path for path in paths if not path.exists())


def _file(name: str, value: object, scratch: Path) -> str:
    if _is_path(value):
        return _text(value)
    path = _new_file(scratch, name, ".npy")
    write_array(path, value)
    return str(path)


def _data(name: str, value: object, scratch: Path) -> list[str]:
    if _is_path(value) or isinstance(value, Array):
        return [_file(name, value, scratch)]
    if isinstance(value, Mapping) and value:
        return [f"{key}={_file(name, each, scratch)}" for key, each in value.items()]
    items = list(value) if isinstance(value, Iterable) else []
    if items and all(map(_is_path, items)):
        return [_text(item) for item in items]
    if items and name != "input" and all(isinstance(item, Mapping) and item for item in items):
        path = _new_file(scratch, name, ".npz")
        write_cases(path, items)
        return [str(path)]
    # A list of arrays could be one for each tensor, or one for each case.
    forms = "an array, a path, or a dict of them by name" + ("" if name == "input" else ", or a dict for each case")
    raise UsageError(f"expected {forms}; found {'a list of ' + type(items[0]).__name__ if items else repr(value)}")


def _values(name: str, value: object, scratch: Path) -> list[str]:
    if name in ("input", "cases", "expect"):
        return _data(name, value, scratch)
    if name == "labels":
        return [_file(name, value, scratch)]
    if name in REPEATED and isinstance(value, Mapping):
        return [f"{key}={_joined(name, each)}" for key, each in value.items()]
    if name in REPEATED and name not in SEPARATORS and not isinstance(value, str) and isinstance(value, Iterable):
        return [_text(item) for item in value]
    if isinstance(value, bool) or (name not in SEPARATORS and isinstance(value, list | tuple | Mapping)):
        raise UsageError(f"expected one value; found {value!r}")
    return [_joined(name, value)]


def option_words(options: Mapping[str, object], scratch: Path) -> Iterator[str]:
    """Arrays are written to files in `scratch`."""
    for name, value in options.items():
        flag = "--" + name.removesuffix("_").replace("_", "-")
        if name not in SWITCHES:
            try:
                yield from (f"{flag}={text}" for text in _values(name, value, scratch))
            except UsageError as error:
                raise UsageError(f"{name}: {error}") from None
        elif value not in (True, False):
            raise UsageError(f"{name}: expected True or False; found {value!r}")
        elif value:
            yield flag
