"""Building a runtime from a source package: a toy one, with this machine's CMake and Ninja."""

import ctypes
import dataclasses
import hashlib
import io
import os
import shutil
import tarfile

import pytest

from inferometer.install import source_build
from inferometer.install.installer import install
from inferometer.install.records import InstallError, Runtime
from inferometer.install.source_records import SourcePackage

FILES = {
    "pyproject.toml": '[build-system]\nrequires = ["absent"]\nbuild-backend = "toy_tools.build"\n',
    "toy_tools/build.py": "raise SystemExit('the back end must not run')",
    "vendor/toy/CMakeLists.txt": (
        "cmake_minimum_required(VERSION 3.14)\nproject(toy C)\n"
        "add_library(toy toy.c)\ntarget_compile_definitions(toy PRIVATE ANSWER=${ANSWER})\n"
    ),
    "vendor/toy/toy.c": "int answer(void) { return ANSWER; }",
    "vendor/toy/include/toy.h": "int answer(void);",
    "vendor/toy/LICENSE": "terms",
}


@pytest.fixture
def source(tmp_path, monkeypatch):
    path = tmp_path / "toy-1.0.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name, text in FILES.items():
            member = tarfile.TarInfo(f"toy-1.0/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    for name, value in {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path), "PIP_CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(source_build, "_fetch_tool", lambda package, *_: shutil.which(package.wheels[0].project))
    pin = ("toy", "1.0", path.stat().st_size, hashlib.sha256(path.read_bytes()).hexdigest())
    return SourcePackage(*pin, "toy_tools.build", "vendor/toy", (), ("ANSWER=42",), "toy", ("include/*",), ("LICENSE",))


def install_toy(source, folder, **changes):
    install(Runtime("toy", (), source=dataclasses.replace(source, **changes)), folder / "a home", folder)
    return folder / "a home/toy"


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_it_keeps_only_what_is_needed_and_builds_again_only_for_a_reason(source, tmp_path, capsys, monkeypatch):
    root = install_toy(source, tmp_path)
    kept = ["LICENSE", "include/toy.h", "instructions.txt", "lib/libtoy.so", "receipt.json", "source.txt"]
    assert files_in(root.parent) == [".toy.lock", *(f"toy/{name}" for name in kept)]
    assert b"\0$ORIGIN\0" in (root / "lib/libtoy.so").read_bytes()
    assert "building for this processor" in capsys.readouterr().err

    install_toy(source, tmp_path)
    assert "already installed" in capsys.readouterr().err

    with pytest.raises(InstallError, match=r"(?s)did not compile.*undeclared"):
        install_toy(source, tmp_path, options=("ANSWER=unknown",))
    assert files_in(root.parent) == [".toy.lock", *(f"toy/{name}" for name in kept)]
    assert ctypes.CDLL(str(root / "lib/libtoy.so")).answer() == 42

    assert source_build.is_built_here(source, root)
    monkeypatch.setattr(source_build, "_processor_features", lambda: ["avx4096"])
    assert not source_build.is_built_here(source, root)


def test_another_package_than_the_pinned_one_is_refused(source, tmp_path):
    with pytest.raises(InstallError, match=source.sha256):
        install_toy(source, tmp_path, sha256="0" * 64)
    assert files_in(tmp_path / "a home") == [".toy.lock"]


def test_a_missing_compiler_is_named_before_any_download(source, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CC", "absent-cc")
    with pytest.raises(InstallError, match="there is no absent-cc"):
        install_toy(source, tmp_path)
    assert "downloading" not in capsys.readouterr().err
