"""Starts the program for one command, and turns what it leaves into a result or an exception."""

import difflib
import json
import logging
import os
import subprocess
import sysconfig
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from inferometer._arrays import read_cases
from inferometer._errors import BY_KIND, CrashError, FileError, UnavailableError, UsageError
from inferometer._functions import caller_environment, function_operand, refuse_call_from_worker
from inferometer._words import option_words
from inferometer.results import Result

ResultType = TypeVar("ResultType", bound=Result)

REFUSED = 2
KEPT_AS = {"save_inputs": "saved_inputs", "save_outputs": "saved_outputs"}


def _find_program() -> Path:
    """The one that was installed with this package. One on PATH may be another release."""
    packages = Path(__file__).absolute().parent.parent
    programs = [Path(sysconfig.get_path("scripts"), "inferometer")]  # that of an editable install
    if packages.name.endswith("-packages"):
        programs.insert(0, packages.parent.parent.parent / "bin/inferometer")
    for program in programs:
        if os.access(program, os.X_OK):
            return program
    raise UnavailableError(f"the inferometer program is not at {programs[0]}. Install the package again")


def _refuse_foreign(command: str, options: Collection[str], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            hint = "".join(f". Did you mean '{close}'?" for close in difflib.get_close_matches(name, known, 1))
            raise TypeError(f"{command}() got an unexpected keyword argument '{name}'{hint}")


def _operand(value: object, copy: Path) -> str:
    if isinstance(value, Result):
        copy.write_text(json.dumps(value.json))
        return str(copy)
    if callable(value):
        return function_operand(value)
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"expected a path as an argument; found {type(value).__name__}")
    return os.fsdecode(value)


def _result_file(given: object, scratch: Path) -> Path:
    if given is None:
        return scratch / "result.json"
    if isinstance(given, str | os.PathLike) and given != "-" and (Path(given).is_file() or not Path(given).exists()):
        return Path(given).absolute()
    raise UsageError(f"json: expected the path of a file; found {given!r}. Every result has its JSON as `.json`")


def _version(path: Path) -> tuple[int, int] | None:
    """The program replaces a file with a new one, so this tells its result from an earlier one."""
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_ctime_ns
    return None


def _execute(
    words: Sequence[str], scratch: Path, verbose: bool, environment: Mapping[str, str] | None
) -> tuple[int, str, str]:
    """The exit code, stdout and stderr. They go to files: a reader of pipes would wake while the model is timed."""
    with (
        (scratch / "stdout").open("w+", encoding="utf-8", errors="replace") as out,
        (scratch / "stderr").open("w+", encoding="utf-8", errors="replace") as errors,
        subprocess.Popen(
            [_find_program(), *words],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=None if verbose else errors,
            env=environment,
        ) as program,
    ):
        try:
            program.wait()
        except BaseException:
            program.kill()  # the kernel then kills its workers
            program.wait()
            raise
        out.seek(0)
        errors.seek(0)
        return program.returncode, out.read(), errors.read()


def _raise_if_failed(fields: dict[str, Any] | None, code: int, stderr: str, scratch: Path) -> None:
    last_error = ("\n" + stderr).rpartition("\nerror: ")
    said = last_error[2].strip() if last_error[1] else ""
    if fields is not None and "error" in fields:
        kind, message = BY_KIND[fields["error"]["kind"]], fields["error"]["message"]
    elif fields is not None:
        if code != REFUSED or not said:
            return
        kind, message = FileError, said  # another view of the result could not be written
    elif code == REFUSED:
        kind, message = UsageError, said or "the program refused the command; its reason is on stderr"
    else:
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        kind, message = CrashError, f"the inferometer program {ending} and left no result\n{stderr[-2000:]}".strip()
    raise kind(message.replace(f"{scratch}/", ""))


def report_on(fields: Mapping[str, Any], options: Sequence[str]) -> str:
    """What `report` prints of a result. It is empty if that fails, since showing an object must not raise."""
    with suppress(OSError, UnavailableError), tempfile.TemporaryDirectory(prefix="inferometer-") as folder:
        saved = Path(folder, "result.json")
        saved.write_text(json.dumps(fields))
        code, text, _ = _execute(["report", "--quiet", *options, str(saved)], Path(folder), False, None)
        return text if code == 0 else ""
    return ""


def call(
    command: str,
    operands: Sequence[object],
    given: Mapping[str, object],
    options_type: type,
    result_type: type[ResultType],
) -> ResultType:
    refuse_call_from_worker()
    _refuse_foreign(command, given, options_type.__annotations__)
    options = {
        name: value for name, value in given.items() if value is not None and not (name in KEPT_AS and value is False)
    }
    with tempfile.TemporaryDirectory(prefix="inferometer-") as folder:
        scratch = Path(folder)
        kept = {name: scratch / f"{name}.npz" for name in KEPT_AS if options.get(name) is True}
        result_file = _result_file(options.get("json"), scratch)
        earlier = _version(result_file)
        words = [command, *option_words({**options, **kept, "json": result_file}, scratch), "--"]
        words += [_operand(each, scratch / f"result-{index + 1}.json") for index, each in enumerate(operands)]

        environment = caller_environment() if any(map(callable, operands)) else None
        code, text, stderr = _execute(words, scratch, bool(options.get("verbose")), environment)
        is_new = code >= 0 and _version(result_file) not in (None, earlier)
        fields = json.loads(result_file.read_bytes()) if is_new else None
        _raise_if_failed(fields, code, stderr, scratch)
        assert fields is not None

        result = result_type(fields, code, text.replace(f"{scratch}/", ""))
        cases = fields.get("check", fields).get("total_cases", len(fields.get("cases", ())))
        for name, path in kept.items():
            setattr(result, KEPT_AS[name], read_cases(path, several=cases > 1))

    if not options.get("quiet") and not options.get("verbose"):
        for notice in result.notices:
            logging.getLogger("inferometer").warning("note: %s", notice.message)
    return result
