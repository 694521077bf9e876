"""Builds a manylinux wheel and a plain archive in dist/ for each architecture. It runs on x86-64 Linux."""

import argparse
import json
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PORTABLE = ROOT / "cmake/portable"
DIST = ROOT / "dist"
CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
GLIBC_MINOR = 28
TOOLCHAIN = {"gxx_impl": "14.3.0", "binutils_impl": "2.45.1", "sysroot": f"2.{GLIBC_MINOR}"}
# The program looks for its Python package in such a folder, for `runtimes install` on a machine that has Python.
ARCHIVE_PACKAGES = "lib/python3/site-packages"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def tag(glibc_minor: int, architecture: str) -> str:
    return f"manylinux_2_{glibc_minor}_{architecture}"


def install_toolchain(architecture: str, prefix: Path) -> None:
    specs = [f"{name}_{CONDA_PLATFORMS[architecture]} =={version}" for name, version in TOOLCHAIN.items()]
    run(sys.executable, ROOT / "tools/conda_install.py", prefix, *specs)
    # This file would write the toolchain's own folder into every binary's search path.
    for specs_file in prefix.glob("lib/gcc/*/*/specs"):
        specs_file.unlink()
    run(
        prefix / f"bin/{architecture}-conda-linux-gnu-gcc",
        *("-shared", "-fPIC", "-nostdlib", "-o", prefix / "cxx_runtime.so", PORTABLE / "cxx_runtime.c"),
        f"-Wl,-soname,libstdc++.so.6,--version-script={PORTABLE / 'cxx_runtime.map'}",
    )


def build_wheel(architecture: str, folder: Path) -> Path:
    install_toolchain(architecture, folder / "toolchain")
    for earlier in folder.glob("*.whl"):
        earlier.unlink()
    settings = {
        "build-dir": folder / "build",
        "wheel.tags": f"py3-none-{tag(GLIBC_MINOR, architecture)}",
        "cmake.toolchain-file": PORTABLE / "toolchain.cmake",
        "cmake.define.INFEROMETER_ARCHITECTURE": architecture,
        "cmake.define.INFEROMETER_TOOLCHAIN": folder / "toolchain",
    }
    options = [f"--config-settings={name}={value}" for name, value in settings.items()]
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, *options, ROOT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def require_portable(wheel: Path, architecture: str) -> None:
    """Stops unless auditwheel finds that the wheel runs on the glibc of its tag, or on an older one."""
    report = subprocess.check_output([sys.executable, "-m", "auditwheel", "show", "--json", wheel], text=True)
    if json.loads(report)["overall_tag"] not in [tag(minor, architecture) for minor in range(GLIBC_MINOR + 1)]:
        sys.exit(f"{wheel} needs more than its tag allows. auditwheel says:\n{report}")


def write_archive(wheel: Path, architecture: str) -> Path:
    """The wheel's files, laid out as pip would lay them out under a prefix."""
    release = "-".join(wheel.name.split("-")[:2])
    top = f"{release}-linux-{architecture}"
    places = {
        f"{release}.data/data/": "",
        f"{release}.dist-info/licenses/": "",
        "inferometer/": f"{ARCHIVE_PACKAGES}/inferometer/",
    }
    path = DIST / f"{top}.tar.gz"
    with zipfile.ZipFile(wheel) as source, tarfile.open(path, "w:gz") as archive:
        for folder, place in places.items():
            for file in source.infolist():
                if file.filename.startswith(folder):
                    entry = tarfile.TarInfo(f"{top}/{place}{file.filename.removeprefix(folder)}")
                    entry.size, entry.mode = file.file_size, file.external_attr >> 16 & 0o777
                    entry.mtime = int(wheel.stat().st_mtime)
                    archive.addfile(entry, source.open(file))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="+", choices=CONDA_PLATFORMS)
    DIST.mkdir(exist_ok=True)
    for architecture in parser.parse_args().architectures:
        wheel = build_wheel(architecture, ROOT / "build/portable" / architecture)
        require_portable(wheel, architecture)
        for earlier in DIST.glob(f"inferometer-*{architecture}.*"):
            earlier.unlink()
        print(wheel.replace(DIST / wheel.name), write_archive(DIST / wheel.name, architecture), sep="\n")


if __name__ == "__main__":
    main()
