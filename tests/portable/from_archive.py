"""The x86-64 archive with no Python, on this system's libraries and on the oldest allowed. .ci/package runs this."""

import os
import re
import subprocess
import sys

import pytest

from models import onnx_models, openvino_ir, tflite_models
from portable import artefacts, media
from support import runtimes

# manylinux_2_28 allows what GCC 7's C++ library has.
OLD_SYSTEM = ("libstdcxx-ng ==7.3.0", "libgcc-ng ==7.3.0")


def library_of(runtime):
    return ("--library", runtimes()[runtime]["library"])


@pytest.fixture(scope="module")
def old_system(tmp_path_factory):
    return artefacts.conda_install(tmp_path_factory.mktemp("old"), *OLD_SYSTEM)


@pytest.fixture(scope="module")
def patchelf(tmp_path_factory):
    return artefacts.conda_install(tmp_path_factory.mktemp("patchelf"), "patchelf ==0.17.2") / "bin/patchelf"


@pytest.fixture(params=["this system", "old system"])
def program(request, tmp_path, old_system, patchelf):
    (tmp_path / "any where").mkdir()
    program = artefacts.Program(artefacts.unpack_archive("x86_64", tmp_path / "any where"), tmp_path)
    if request.param == "old system":
        # Workers start the program again, so it must name the old loader itself.
        glibc = artefacts.glibc_in(artefacts.toolchain("x86_64"))
        loader = glibc / "ld-linux-x86-64.so.2"
        subprocess.run([patchelf, "--set-interpreter", loader, program.path], check=True)
        program.environment["LD_LIBRARY_PATH"] = f"{glibc}:{old_system}/lib"
        loaded = re.findall(r"=> (/.*) \(", program.execute(loader, "--list", program.path).stdout)
        assert f"{glibc}/libc.so.6" in loaded
        assert f"{old_system}/lib/libstdc++.so.6" in loaded
    return program


def test_onnxruntime(program):
    model = onnx_models.tiny(program.folder / "tiny.onnx", batch=1)
    program.assert_computes_the_network(model, *library_of("onnxruntime"))


def test_litert(program):
    model = tflite_models.tiny().save(program.folder / "tiny.tflite")
    program.assert_computes_the_network(model, *library_of("litert"))


def test_openvino_whose_files_are_xml(program):
    program.assert_computes_the_network(openvino_ir.tiny_ir(program.folder, batch=1), *library_of("openvino"))


@pytest.mark.parametrize("name", media.ON_X86)
def test_decoders(program, name):
    media.assert_decodes(program, name, *library_of("onnxruntime"))


def test_installing_a_runtime_says_that_it_needs_python(program):
    assert "needs Python" in program.result("runtimes", "install", "litert", code=2)["error"]["message"]


def test_it_installs_a_runtime_where_there_is_a_python(tmp_path):
    program = artefacts.Program(artefacts.unpack_archive("x86_64", tmp_path), tmp_path, INFEROMETER_HOME=tmp_path)
    # This interpreter lacks our package, so the installer is the archive's own.
    python = {"INFEROMETER_PYTHON": f"{sys.base_prefix}/bin/python3", "INFEROMETER_HOME": tmp_path}
    with_pip = {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
    subprocess.run([program.path, "runtimes", "install", "litert"], check=True, env=os.environ | python | with_pip)
    program.assert_computes_the_network(tflite_models.tiny().save(tmp_path / "tiny.tflite"))
