"""The program's commands, options and records, as the program `describe` prints them."""

import json
import re
import subprocess
from dataclasses import dataclass
from keyword import iskeyword
from pathlib import Path
from typing import Any, NamedTuple

Type = list[Any]
"""A kind and its argument, such as ["list", ["text"]] or ["record", "Latency"]."""


class Field(NamedTuple):
    name: str
    presence: str
    type: Type


class Option(NamedTuple):
    name: str
    form: str
    repeats: bool

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_") + ("_" if iskeyword(self.name) else "")


@dataclass
class Command:
    name: str
    operands: str
    summary: str
    options: list[Option]
    results: list[str]
    """The records that it can give besides an error, the usual one first."""


@dataclass
class Tables:
    records: dict[str, list[Field]]
    """The parts of a record come before it. Its inline parts are merged into it, except for a map."""
    commands: list[Command]


def _short(name: str) -> str:
    """A record's name has no namespace, and Setting<int> becomes IntSetting."""
    template = re.fullmatch(r"inferometer::(\w+)<(?:inferometer::)?(.*?) ?>", name)
    if template is None:
        return name.removeprefix("inferometer::")
    return ("Text" if "string" in template[2] else template[2].title()) + template[1]


def _with_short_names(type_: Type) -> Type:
    kind, *rest = type_
    if kind == "record":
        return [kind, _short(rest[0])]
    return type_ if kind == "choice" or not rest else [kind, _with_short_names(rest[0])]


def read_tables(program: Path) -> Tables:
    printed = json.loads(subprocess.check_output([program]))
    records: dict[str, list[Field]] = {}
    for name, fields in printed["records"].items():
        own = records[_short(name)] = []
        for field_name, presence, written in fields:
            type_ = _with_short_names(written)
            is_merged = type_[0] == "inline" and type_[1][0] == "record"
            own += records[type_[1][1]] if is_merged else [Field(field_name, presence, type_)]
    commands = []
    for each in printed["commands"]:
        results = [_short(type_[1]) for type_, givers in printed["results"] if each["name"] in givers]
        options = [Option(*option) for option in each["options"]]
        if results:
            commands.append(Command(each["name"], each["operands"], each["summary"], options, results))
    return Tables(records, commands)


def records_within(tables: Tables, roots: list[str]) -> list[str]:
    """The records that the fields of these hold, directly or not, in the order of the tables."""
    found: set[str] = set()
    pending = list(roots)
    while pending:
        for field in tables.records[pending.pop()]:
            type_ = field.type
            while type_[0] in ("nullable", "list", "named", "inline"):
                type_ = type_[1]
            if type_[0] == "record" and type_[1] not in found:
                found.add(type_[1])
                pending.append(type_[1])
    return [name for name in tables.records if name in found]
