"""Installing NAME==VERSION, from small wheels that the tests make."""

import dataclasses
import json
import sys

import pytest

from inferometer.install import cuda_packages
from inferometer.install.packages import RUNTIMES
from inferometer.install.records import InstallError, Oldest
from install.test_install import FILES, LIBRARY, MACHINE, Site, make_wheel, pip_settings, toy
from support import cli

OWN_PYTHON = f"cp3{sys.version_info.minor}-cp3{sys.version_info.minor}"
NEWER_FILES = {"toy/lib/libtoy.so.2": b"new", "toy/include/b.h": b"", "toy/__init__.py": b"unwanted"}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def runtime(site):
    return toy(make_wheel(site.wheels))


def test_it_goes_beside_the_pinned_one_with_a_receipt_of_what_was_fetched(site, runtime):
    newer = make_wheel(site.wheels, version="2.0", files=NEWER_FILES, python=OWN_PYTHON)
    make_wheel(site.wheels, version="3.0", python=OWN_PYTHON)
    site.install(runtime, names=["toy", "toy==2.0"])
    assert site.library.read_bytes() == LIBRARY
    library = site.home / "toy-2.0/toy/lib/libtoy.so.2"
    assert library.read_bytes() == b"new"
    assert "toy-2.0/toy/__init__.py" not in site.files()
    receipt = json.loads((site.home / "toy-2.0/receipt.json").read_text())
    assert receipt["fetched"] == [{"file": newer.filename, "sha256": newer.sha256}]

    assert site.install(runtime, names=["toy==2.0"], PIP_FIND_LINKS="") == "toy==2.0: already installed\n"
    library.write_bytes(b"")
    site.install(runtime, names=["toy==2.0"])
    assert library.read_bytes() == b"new"


def test_the_pinned_version_is_the_pinned_install_with_its_hash(site, runtime):
    wheel = dataclasses.replace(runtime.packages[0].wheels[0], sha256="0" * 64)
    assert "is not the pinned file" in site.install(toy(wheel), names=["toy==1.0"], code=1)
    site.install(dataclasses.replace(runtime, only_pinned="reasons"), names=["toy==1.0"])
    assert all(name.startswith("toy/") for name in site.files())
    assert site.library.read_bytes() == LIBRARY


@pytest.mark.parametrize("platform", [f"manylinux_2_999_{MACHINE}", "manylinux2014_mips"])
def test_a_wheel_for_another_machine_is_not_taken(site, runtime, platform):
    path = site.wheels / make_wheel(site.wheels, version="2.0", python="py3-none").filename
    path.rename(path.with_name(f"toy-2.0-py3-none-{platform}.whl"))
    assert "could not download toy 2.0 for this machine" in site.install(runtime, names=["toy==2.0"], code=1)
    assert site.files() == []


def test_only_an_imported_package_must_be_for_this_python(site, runtime):
    make_wheel(site.wheels, version="2.0", python="cp312-cp312")
    imported = dataclasses.replace(runtime, packages=(dataclasses.replace(runtime.packages[0], is_imported=True),))
    site.install(imported, names=["toy==2.0"], code=0 if OWN_PYTHON == "cp312-cp312" else 1)
    site.install(runtime, names=["toy==2.0"])


def test_another_spelling_of_the_version_is_told_the_right_one(site, runtime):
    make_wheel(site.wheels, version="2.0.0", files=FILES, python="py3-none")
    assert "Ask for 2.0.0" in site.install(runtime, names=["toy==2.0"], code=1)
    assert site.files() == []


@pytest.mark.parametrize(
    ("change", "version", "expected"),
    [
        ({"only_pinned": "of its ABI"}, "2.0", "only the pinned release can be installed, because of its ABI"),
        ({"oldest": Oldest("0.10", "of its ABI")}, "0.9.1", "expected 0.10 or later, because of its ABI"),
        ({}, "../2", "expected one whole version"),
        ({}, "2.0\n", "expected one whole version"),
        ({}, "", "expected one whole version"),
    ],
)
def test_a_refusal_gives_its_reason_and_writes_nothing(site, runtime, change, version, expected):
    assert expected in site.install(dataclasses.replace(runtime, **change), names=[f"toy=={version}"], code=1)
    assert not site.home.exists()


def test_every_runtime_of_several_packages_says_how_they_fit():
    for runtime in RUNTIMES:
        assert len(runtime.packages) == 1 or runtime.environment or runtime.only_pinned or runtime.cuda_provider


def test_a_cuda_build_gets_the_libraries_that_it_links_to(tmp_path):
    provider = tmp_path / "provider.so"
    provider.write_bytes(b"\0libcublasLt.so.13\0")
    assert cuda_packages.CUBLAS in cuda_packages.libraries_for(provider)
    provider.write_bytes(b"\0libcublasLt.so.12\0")
    assert all(package.project.endswith("-cu12") for package in cuda_packages.libraries_for(provider))
    provider.write_bytes(b"\0libcublasLt.so.14\0")
    with pytest.raises(InstallError, match="found one for CUDA 14"):
        cuda_packages.libraries_for(provider)


def test_the_program_installs_it_and_says_if_it_does_not_load(site):
    files = {f"onnxruntime/capi/libonnxruntime{name}": b"text" for name in (".so.1.25.0", "_providers_shared.so")}
    make_wheel(site.wheels, "onnxruntime", "1.25.0", files, OWN_PYTHON)
    env = {**pip_settings(site.wheels), "INFEROMETER_HOME": site.home}
    record = cli("runtimes", "install", "OnnxRuntime==1.25.0", "--json", "-", env=env).json
    assert (site.home / "runtimes/onnxruntime-1.25.0/receipt.json").exists()
    assert record["runtimes"][0]["releases"] == []
    assert record["notices"][0]["message"].startswith("onnxruntime==1.25.0 is there but does not work: cannot load")
