"""The published formats: the schemas and Python types that the records give, and the pages that describe them."""

import json
import re
import subprocess
import sys

import jsonschema
import pytest

import result_schemas
from support import BUILD, ROOT, STORED_RESULTS

DOCS = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
SCHEMAS = sorted(result_schemas.FOLDER.iterdir())


def saved(command):
    return json.loads((STORED_RESULTS / f"{command}.json").read_text())


def field_names(value):
    if isinstance(value, dict):
        return set(value.get("properties", ())).union(*map(field_names, value.values()))
    return set().union(*map(field_names, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize("path", SCHEMAS, ids=lambda path: path.name)
def test_a_schema_is_well_formed_and_its_fields_are_documented(path):
    schema = json.loads(path.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    assert field_names(schema) <= set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", DOCS))))


def test_the_generated_files_are_up_to_date():
    subprocess.run([sys.executable, ROOT / "tools/generate.py", "--check", BUILD / "bin/describe"], check=True)


def test_a_new_field_passes_the_published_schema_but_not_these_tests():
    record = saved("run")
    record["latency"]["mode_ms"] = 1
    result_schemas.validate(record, closed=False)
    with pytest.raises(jsonschema.ValidationError, match="mode_ms"):
        result_schemas.validate(record)


def test_a_missing_field_fails_the_published_schema():
    record = saved("run")
    del record["latency"]["median_ms"]
    with pytest.raises(jsonschema.ValidationError, match="median_ms"):
        result_schemas.validate(record, closed=False)


def test_the_table_of_notices_is_complete():
    # A code is the first string after one of the ways to make a notice.
    maker = r"""(?: \bnotice\(\s*\{? | notices_?\.push_back\(\s*\{ | add_notice\([^,;]+,\s*\{ | \bNotice\s*\w*\{
                  | \bNotice\ \w+\([^;{]*\{ (?:(?!\n\}).)*? return\ \{ )"""
    codes = set()
    for path in (ROOT / "src").rglob("*.[ch]pp"):
        text = path.read_text()
        if path.name == "timing_notices.cpp":
            text = text.replace(" add(", " notice(")
        codes.update(re.findall(maker + r'\s*"([a-z0-9_]+)"', text, re.X | re.S))
    for path in (ROOT / "src").rglob("*.py"):
        codes.update(re.findall(r'notices\.append\(\s*\(\s*"(\w+)"', path.read_text()))
    assert codes == set(re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/notices.md").read_text(), re.M))
