"""The JSON Schemas of the results."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tables import Field, Tables, Type, records_within

Schema = dict[str, Any]

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
SCALARS: dict[str, Schema] = {
    "flag": {"type": "boolean"},
    "integer": {"type": "integer"},
    "count": {"type": "integer", "minimum": 0},
    "number": {"type": "number"},
    "text": {"type": "string"},
    "interval": {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2},
}
UNITS = {"_ms": "milliseconds", "_per_s": "a second", "_s": "seconds", "_bytes": "bytes"}
HEADER = [
    Field("version", "always", ["text"]),
    Field("started", "always", ["text"]),
    Field("host", "always", ["record", "Host"]),
]
ADDED_TO_HEADER = [Field(name, "added", ["named", ["text"]]) for name in ("tags", "work")]


def _key(record: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", record.removesuffix("Record")).lower()


def _schema(type_: Type) -> Schema:
    match type_:
        case ["record", name]:
            return {"$ref": f"common.schema.json#/$defs/{_key(name)}"}
        case ["choice", values]:
            return {"enum": values}
        case ["list", item]:
            return {"type": "array", "items": _schema(item)}
        case ["named", item]:
            return {"type": "object", "additionalProperties": _schema(item)}
        case ["nullable", present]:
            inner = _schema(present)
            return (
                inner | {"type": [inner["type"], "null"]} if "type" in inner else {"anyOf": [inner, {"type": "null"}]}
            )
    return SCALARS[type_[0]]


def _property(field: Field) -> Schema:
    is_left_out = field.presence == "if_present" and field.type[0] == "nullable"
    unit = next((unit for suffix, unit in UNITS.items() if field.name.endswith(suffix)), None)
    return _schema(field.type[1] if is_left_out else field.type) | ({"description": f"Unit: {unit}"} if unit else {})


def _object(fields: list[Field]) -> Schema:
    schema: Schema = {"type": "object", "required": [], "properties": {}}
    required = schema["required"]
    for field in fields:
        if field.type[0] == "inline":
            schema |= _schema(field.type[1])
            continue
        schema["properties"][field.name] = _property(field)
        if field.presence == "always":
            required.append(field.name)
        if field.type == ["nullable", ["record", "Failure"]]:  # a record with an error has no further fields
            required = []
            schema |= {"if": {"required": [field.name]}, "else": {"required": required}}
    return schema


def _result(tables: Tables, command: str, records: list[str]) -> Schema:
    """Where a command has several types of result, a field that only the first has tells them apart."""
    first, *others = (tables.records[name] for name in records)
    schema = _object(
        [Field("schema", "always", ["choice", [f"inferometer.{command}/1"]]), *HEADER, *ADDED_TO_HEADER, *first]
    )
    if not others:
        return schema
    taken = {field.name for other in others for field in other}
    own = next(name for name in schema["required"][len(HEADER) + 1 :] if name not in taken)
    return {"if": {"required": [own]}, "then": schema, "else": _result(tables, command, records[1:])}


def _text(value: object, indent: str = "") -> str:
    """What fits a line stays on one."""
    line = json.dumps(value)
    if len(line) <= 110 - len(indent) or not isinstance(value, dict):
        return line
    inner = indent + "  "
    return "{\n" + ",\n".join(f'{inner}"{key}": {_text(each, inner)}' for key, each in value.items()) + f"\n{indent}}}"


def schema_files(tables: Tables) -> Iterator[tuple[str, str]]:
    results = {"error": ["ErrorResult"]} | {each.name: ["ErrorResult", *each.results] for each in tables.commands}
    for command, records in results.items():
        title = "a command line that names no known command" if command == "error" else f"`inferometer {command}`"
        schema = DRAFT | {"title": f"The result of {title}"} | _result(tables, command, records)
        yield f"{command}.schema.json", _text(schema) + "\n"
    shared = ["Host", *records_within(tables, ["Host", *(name for each in results.values() for name in each)])]
    definitions = {_key(name): _object(tables.records[name]) for name in shared}
    yield "common.schema.json", _text(DRAFT | {"title": "The records within results", "$defs": definitions}) + "\n"
