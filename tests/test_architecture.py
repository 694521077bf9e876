"""The source, the build and docs/architecture.md agree on what each folder may use."""

import re

from support import ROOT, file_runtimes

SOURCE = ROOT / "src"


def documented():
    rows = re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {folder: set(re.findall(r"\w+", uses)) for folder, uses in rows}


def test_each_folder_includes_what_the_docs_say():
    found = {}
    for folder in (path for path in SOURCE.iterdir() if path.is_dir()):
        text = "".join(path.read_text() for path in folder.rglob("*.[ch]pp"))
        found[folder.name] = set(re.findall(r'#include "(\w+)/', text)) - {folder.name, "core", "inferometer"}
    assert found == documented()


def test_the_build_links_what_the_docs_say():
    for line in re.findall(r"^add_folder\((.*)\)", (SOURCE / "CMakeLists.txt").read_text(), re.MULTILINE):
        folder, _level, *uses = line.split()
        assert set(uses) == documented()[folder], folder


def test_only_adapters_and_formats_name_a_runtime():
    names = "|".join(file_runtimes())
    for path in SOURCE.rglob("*.[ch]pp"):
        # A vendor tool's front end may choose that vendor's runtime.
        if not str(path.relative_to(SOURCE)).startswith(("adapters/", "models/", "compat/")):
            assert not re.search(f'"({names})"', path.read_text()), path


def test_public_headers_need_only_the_standard_library():
    for header in (ROOT / "include/inferometer").rglob("*.hpp"):
        for included in re.findall(r"#include (.*)", header.read_text()):
            assert re.fullmatch(r'<\w+>|"inferometer/[\w/]+\.hpp"', included), header
