"""Installing a conda environment, with the real rattler, from a channel of one small package that the tests make."""

import dataclasses
import hashlib
import importlib.util
import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from inferometer.install.records import Environment, Package, Runtime
from install.test_install import Site, make_wheel

PLACEHOLDER = "/opt/placeholder"
PYTHON = f'#!/bin/sh\necho "{PLACEHOLDER}"\nexec "{sys.executable}" "$@"\n'.encode()


def make_channel(folder):
    """Its package has a program that prints the folder which it was installed for."""
    index = {"name": "toy", "version": "1.0", "build": "0", "build_number": 0, "subdir": "noarch", "noarch": "generic"}
    listed = {"_path": "bin/python3", "path_type": "hardlink", "file_mode": "text", "prefix_placeholder": PLACEHOLDER}
    listed |= {"sha256": hashlib.sha256(PYTHON).hexdigest(), "size_in_bytes": len(PYTHON)}
    files = {
        "info/index.json": json.dumps(index).encode(),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": [listed]}).encode(),
        "bin/python3": PYTHON,
    }
    path = folder / "noarch/toy-1.0-0.tar.bz2"
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:bz2") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    index |= {"size": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "depends": []}
    (path.parent / "repodata.json").write_text(json.dumps({"packages": {path.name: index}}))
    return folder.as_uri()


@pytest.fixture(scope="module")
def rattler(tmp_path_factory):
    """A folder with a wheel of the rattler that the build uses, and its package."""
    root = Path(importlib.util.find_spec("rattler").origin).parent
    files = {f"rattler/{path.relative_to(root)}": path.read_bytes() for path in root.rglob("*.*") if path.is_file()}
    folder = tmp_path_factory.mktemp("rattler")
    return folder, Package((make_wheel(folder, "rattler", files=files),), ("rattler/*",))


@pytest.fixture
def site(tmp_path, rattler):
    site = Site(tmp_path)
    site.links = rattler[0]
    return site


@pytest.fixture
def environment(tmp_path, rattler):
    return Environment((("toy", "1.0"),), ("json",), 1000, rattler[1], make_channel(tmp_path / "channel"))


def toy(environment, **changes):
    return Runtime("toy", (), environment=dataclasses.replace(environment, **changes))


def test_an_environment_is_made_for_its_final_folder_and_leaves_nothing_else(site, environment, tmp_path):
    user = tmp_path / "user"
    user.mkdir()
    progress = site.install(toy(environment), HOME=str(user), XDG_CACHE_HOME=str(user))
    assert f"toy: installed toy 1.0 in {site.home / 'toy'}" in progress
    python = site.home / "toy/bin/python3"
    assert subprocess.check_output([python, "-c", ""], text=True) == f"{site.home / 'toy'}\n"
    assert all(name.startswith("toy/") and "rattler" not in name for name in site.files())
    assert not [path for path in user.rglob("*") if "rattler" in path.name or "toy" in path.name]
    assert site.install(toy(environment), PIP_FIND_LINKS="") == "toy: already installed (toy 1.0)\n"

    before = site.files()
    assert "cannot get toy ==2.0" in site.install(toy(environment, pins=(("toy", "2.0"),)), code=1)
    assert site.files() == before


@pytest.mark.slow
def test_a_package_with_the_wrong_hash_installs_nothing(site, environment, tmp_path):
    listing = tmp_path / "channel/noarch/repodata.json"
    digest = hashlib.sha256(listing.with_name("toy-1.0-0.tar.bz2").read_bytes()).hexdigest()
    listing.write_text(listing.read_text().replace(digest, "0" * 64))
    assert "cannot get toy ==1.0" in site.install(toy(environment), code=1)
    assert site.files() == []


@pytest.mark.slow
def test_an_environment_that_does_not_load_is_not_kept(site, environment):
    message = site.install(toy(environment, imports=("absent",)), code=1)
    assert "do not load on this machine" in message
    assert "No module named 'absent'" in message
    assert site.files() == []


def test_an_environment_that_cannot_fit_on_the_disk_is_not_started(site, environment):
    assert "set INFEROMETER_HOME" in site.install(toy(environment, size=1 << 60), code=1, PIP_FIND_LINKS="")
