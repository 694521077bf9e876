"""The older release of ONNX Runtime that CI installs, and homes and wheels that are made from it."""

import functools
import platform
import shlex
import zipfile
from pathlib import Path

import pytest

from support import PROGRAM, result

VERSION = "1.20.1"
OLDER = f"onnxruntime=={VERSION}"
LIBRARY = f"onnxruntime/capi/libonnxruntime.so.{VERSION}"
OWN_TAG = f"cp37-cp37m-linux_{platform.machine()}"


@functools.cache
def _releases():
    return result("runtimes", "onnxruntime")["runtimes"][0]["releases"]


def older_folder():
    for release in _releases():
        if (release["package"], release["version"]) == ("onnxruntime", VERSION):
            return Path(release["folder"])
    return pytest.skip(f"{OLDER} is not installed: inferometer runtimes install {OLDER}")


def link_older(home, name=f"onnxruntime-{VERSION}"):
    (home / "runtimes").mkdir(parents=True, exist_ok=True)
    (home / "runtimes" / name).symlink_to(older_folder())


def write_wheel(path, files, tag=OWN_TAG, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in {**files, "own-1.dist-info/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n"}.items():
            archive.writestr(name, content)
    return path


def older_wheel(path, inside="", more=None):
    return write_wheel(path, {inside + LIBRARY: (older_folder() / LIBRARY).read_bytes(), **(more or {})})


def loaded_onnxruntimes(record):
    names = (Path(each["path"]).name for each in record["host"]["libraries"])
    return {name.removeprefix("libonnxruntime.so.") for name in names if name.startswith("libonnxruntime.so.")}


def via(home):
    """The far machine is this one, with that home."""
    return shlex.join(["env", f"PATH={PROGRAM.parent}:/usr/bin:/bin", f"INFEROMETER_HOME={home}"])
