"""The modules of the Python package that repeat the program's commands, options and records."""

import re
from collections.abc import Iterator
from pathlib import Path

from tables import Command, Field, Option, Tables, Type, records_within

NOTE = "# `make generate` writes this file from the program's tables.\n"
SCALARS = {"flag": "bool", "integer": "int", "count": "int", "number": "float", "text": "str"}
CLASS_NAMES = {
    "CapacityStep": "Step",
    "CaseCheck": "CheckedCase",
    "CaseLatency": "TimedCase",
    "CompareEntry": "Entry",
    "SuiteJob": "Job",
    "TensorForm": "Tensor",
    "TypeDifference": "Difference",
}
AS_DICTS = {"SettingsRecord": "dict[str, Setting]", "Row": "dict[str, Any]"}
KEYWORD_TYPES = {
    "cases": "Cases",
    "cpus": "str | int | Sequence[int]",
    "dim": "Mapping[str, int]",
    "expect": "Cases",
    "input": "Data",
    "input_mean": "float | Sequence[float]",
    "input_std": "float | Sequence[float]",
    "labels": "Array | Sequence[int] | FilePath",
    "option": "Mapping[str, FilePath | int | bool]",
    "part": "Mapping[str, FilePath]",
    "range": "Ranges",
    "rate": "float",
    "save_inputs": "FilePath | bool",
    "save_outputs": "FilePath | bool",
    "shape": "Shapes",
    "tag": "Mapping[str, str | int | float]",
    "threads": 'int | Literal["all"]',
    "vary": "Mapping[str, Sequence[FilePath | int | bool]]",
}
"""These keywords take more than their form in the help shows."""
SIGNATURES = {
    "MODEL": ("model: Model, /", "[model]"),
    "MODEL...": ("*models: Model", "models"),
    "FILE --out DIR": ("file: FilePath, /", "[file]"),
    "RESULT...": ("*saved: FilePath | results.Result", "saved"),
    "[install NAME...]": ("*names: str, install: bool = False", '["install", *names] if install else names'),
}


def _class_name(record: str) -> str:
    return CLASS_NAMES.get(record, record.removesuffix("Record"))


def _annotation(type_: Type) -> str:
    match type_:
        case ["record", name]:
            return AS_DICTS.get(name) or _class_name(name)
        case ["choice", values]:
            return f"Literal{values}"
        case ["list", item]:
            return f"list[{_annotation(item)}]"
        case ["named", item]:
            return f"dict[str, {_annotation(item)}]"
        case ["nullable", present]:
            return f"{_annotation(present)} | None"
        case ["interval"]:
            return "tuple[float, float]"
    return SCALARS[type_[0]]


def _class(name: str, bases: str, fields: list[Field]) -> str:
    lines = [f"class {name}({bases}):"]
    for field in fields:
        may_be_absent = field.presence == "if_present" and field.type[0] != "nullable"
        lines.append(f"    {field.name}: {_annotation(field.type)}{' | None' if may_be_absent else ''}")
        if hasattr(dict, field.name):
            lines[-1] += "  # type: ignore[assignment]"
    return "\n".join(lines) + "\n"


def _result_class(tables: Tables, command: Command) -> str:
    name, record = f"{command.name.title()}Result", command.results[0]
    fields = [field for field in tables.records[record] if field.name != "notices"]
    if name != record:  # the command shares another's record, and always has the fields that the other leaves out
        own = [field for field in fields if field.presence == "if_present"]
        present = [
            Field(each.name, "always", each.type[1] if each.type[0] == "nullable" else each.type) for each in own
        ]
        return _class(name, record, present)
    saves = any(option.name == "save-outputs" for option in command.options)
    return _class(
        name, "Result" + (", SavedTensors" if saves else ", Comparison" if name == "CompareResult" else ""), fields
    )


def _results(tables: Tables) -> str:
    parts = records_within(tables, ["Host", *(command.results[0] for command in tables.commands)])
    plain = [name for name in parts if name not in AS_DICTS and name != "TensorForm" and not name.endswith("Setting")]
    names = ["Host", *plain]
    names.sort(key=list(tables.records).index)
    return "\n".join(
        [
            '"""The commands\' results. Their attributes are the fields of the program\'s JSON."""',
            NOTE,
            "from typing import Any, Literal\n",
            "from inferometer._record import Comparison, Outcome, Record, SavedTensors\n",
            "class Setting(Record):\n    requested: int | str\n    effective: int | str | None\n",
            *(_class(_class_name(name), "Record", tables.records[name]) for name in names),
            "class Result(Outcome):\n    schema: str\n    version: str\n    started: str\n    host: Host",
            "    tags: dict[str, str]\n    work: dict[str, str]\n    notices: list[Notice]\n",
            *(_result_class(tables, command) for command in tables.commands),
        ]
    )


def _keyword_type(option: Option) -> str:
    form = option.form
    if option.keyword in KEYWORD_TYPES:
        return KEYWORD_TYPES[option.keyword]
    if option.repeats:
        return "Mapping[str, str]" if re.fullmatch(r"[A-Z]+=[A-Z]+", form) else "str | Sequence[str]"
    if re.fullmatch(r"\d+(ms|s|m)", form):
        return "Duration"
    if "|" in form and form.islower():
        return f"Literal{form.split('|')}"
    return {"N": "int", "X": "float", "PATH": "FilePath", "DIR": "FilePath"}.get(form, "str")


def _options(tables: Tables) -> str:
    lines = [
        '"""The keyword arguments of each command: the program\'s options, with `_` for `-`. None leaves one out."""',
        NOTE,
        "from collections.abc import Mapping, Sequence\nfrom typing import Literal, TypedDict\n",
    ]
    for name in ("Array", "Cases", "Data", "Duration", "FilePath", "Model", "Ranges", "Shapes", "Tensors"):
        lines.append(f"from inferometer._values import {name} as {name}")
    options = sorted({option for command in tables.commands for option in command.options})
    lines.append(f"\nSWITCHES = {tuple(option.keyword for option in options if not option.form)}")
    lines.append(f"REPEATED = {tuple(option.keyword for option in options if option.repeats)}")
    for command in tables.commands:
        lines.append(f"class {command.name.title()}Options(TypedDict, total=False):")
        for option in command.options:
            lines.append(f"    {option.keyword}: {_keyword_type(option) + ' | None' if option.form else 'bool'}")
    return "\n".join(lines) + "\n"


def _function(command: Command) -> str:
    parameters, operands = SIGNATURES[command.operands]
    options, result = f"takes.{command.name.title()}Options", f"results.{command.name.title()}Result"
    return f'''
def {command.name}({parameters}, **options: Unpack[{options}]) -> {result}:
    """{command.summary}{"" if command.summary.endswith("?") else "."}"""
    return call("{command.name}", {operands}, options, {options}, {result})
'''


def _commands(tables: Tables) -> str:
    return f'''"""A function for each command. A model is a path, with any settings after it: "a.onnx@threads=2"."""
{NOTE}
from __future__ import annotations

from typing import TYPE_CHECKING

from inferometer import options as takes
from inferometer import results
from inferometer._program import call
from inferometer.options import FilePath, Model

if TYPE_CHECKING:
    from typing_extensions import Unpack
{"".join(map(_function, tables.commands))}'''


def _package(tables: Tables, text: str) -> str:
    """Only the two lists of commands in __init__.py are rewritten."""
    names = sorted(command.name for command in tables.commands)
    listed = "".join(f'    "{name}",\n' for name in sorted([*names, "options", "results"]))
    text = re.sub(r'(    "[a-z]+",\n)+', listed, text, count=1)
    return re.sub(r"(_commands import )(\(.*?\)|[^\n]*)", rf"\1{', '.join(names)}", text, count=1, flags=re.DOTALL)


def python_files(tables: Tables, package: Path) -> Iterator[tuple[str, str]]:
    """The text is not formatted yet."""
    yield "results.py", _results(tables)
    yield "options.py", _options(tables)
    yield "_commands.py", _commands(tables)
    yield "__init__.py", _package(tables, (package / "__init__.py").read_text())
