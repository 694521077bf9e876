"""Chooses, downloads, checks and unpacks one wheel."""

import contextlib
import hashlib
import importlib.util
import platform
import shutil
import sys
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

from inferometer.install.process import run_tool
from inferometer.install.progress import Progress, format_size, say
from inferometer.install.records import InstallError, Package, UnpinnedPackage, Wheel

CHUNK = 1 << 20
LEGAL_FILES = ("*.dist-info/METADATA", "*.dist-info/licenses/*", "*.dist-info/LICENSE*")
PIP_DOWNLOAD = (
    "download",
    "--quiet",
    "--disable-pip-version-check",
    "--no-cache-dir",
    "--no-deps",
    "--only-binary=:all:",
)
# More releases have a wheel for this Python than for the oldest or the newest that we run on.
COMMON_PYTHON = "3.12"
OWN_BUILD = "Build the runtime yourself, and name it with --library"


def choose_wheel(package: Package) -> Wheel:
    """The one for this machine."""
    machine = platform.machine()
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    wheels = [wheel for wheel in package.wheels if wheel.python_version == python or not package.is_imported]
    if not wheels:
        first, last = package.wheels[0], package.wheels[-1]
        raise InstallError(
            f"{first.project} {first.version} is published for Python {first.python_version} to {last.python_version}, "
            f"but this is {python}. Install it in another Python, and name that with --library"
        )
    wheel = next((wheel for wheel in wheels if wheel.machine == machine), None)
    if wheel is None or sys.platform != "linux":
        first, machines = wheels[0], " and ".join(wheel.machine for wheel in wheels)
        raise InstallError(
            f"{first.project} {first.version} is published for Linux on {machines}, "
            f"but this is {platform.system()} on {machine}. {OWN_BUILD}"
        )
    libc, version = platform.libc_ver()
    if libc != "glibc" or tuple(map(int, version.split(".")[:2])) < wheel.glibc:
        found = f"glibc {version}" if libc == "glibc" else "another C library"
        raise InstallError(
            f"{wheel.project} {wheel.version} needs glibc {wheel.glibc[0]}.{wheel.glibc[1]} or later, "
            f"but this machine has {found}. {OWN_BUILD}"
        )
    return wheel


def download(wheel: Wheel, scratch: Path, label: str) -> Path:
    """Fetches the wheel into an empty folder, from wherever pip is set up to look, and checks its hash."""
    require_space(scratch, 2 * wheel.size)  # pip keeps a second copy until it ends
    command = [
        *find_pip(),
        *PIP_DOWNLOAD,
        *("--python-version", wheel.python_version, "--implementation", "cp", "--abi", wheel.abi),
        *("--platform", wheel.platform, "--dest", str(scratch), f"{wheel.project}=={wheel.version}"),
    ]
    with Progress(f"{label}: downloading {wheel.project} {wheel.version}", wheel.size) as progress:
        failure = f"pip could not download {wheel.filename}"
        run_tool(command, scratch, failure, lambda: progress.update(_largest_wheel_size(scratch)))
    path = next(scratch.glob("*.whl"))
    digest = file_sha256(path)
    if digest != wheel.sha256:
        raise InstallError(
            f"{path.name} is not the pinned file: expected sha256 {wheel.sha256}, found {digest}. "
            "Try again, and check which index and folders pip is set up to use"
        )
    return path


def download_unpinned(package: UnpinnedPackage, scratch: Path, label: str) -> Path:
    """Pip chooses the wheel for this machine and its glibc. One that is not imported may be for another Python."""
    say(f"{label}: downloading {package.project} {package.version}")
    own = f"{sys.version_info.major}.{sys.version_info.minor}"
    failures = []
    for python in [own] if package.is_imported else dict.fromkeys([own, COMMON_PYTHON]):
        # The pip on the PATH may belong to another Python.
        choice = ("--python-version", python, "--dest", str(scratch), f"{package.project}=={package.version}")
        failure = f"pip could not download {package.project} {package.version} for this machine and Python {python}"
        try:
            run_tool([*find_pip(), *PIP_DOWNLOAD, *choice], scratch, failure)
        except InstallError as error:
            failures.append(error)
        else:
            return next(scratch.glob("*.whl"))
    raise failures[0]


def unpack(path: Path, package: Package | UnpinnedPackage, folder: Path, label: str) -> None:
    """Copies the needed files and the licences out of a wheel, keeping their paths."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        for pattern in package.files:
            if not any(fnmatchcase(member.filename, pattern) for member in members):
                raise InstallError(f"{path.name} has no file {pattern}")
        patterns = (*package.files, *package.files_if_present, *LEGAL_FILES)
        members = [member for member in members if any(fnmatchcase(member.filename, each) for each in patterns)]
        total, done = sum(member.file_size for member in members), 0
        require_space(path.parent, total)
        with Progress(f"{label}: unpacking", total) as progress:
            for member in members:
                target = folder / member.filename
                if not target.resolve().is_relative_to(folder.resolve()):
                    raise InstallError(f"{path.name} has a file outside its own folder: {member.filename}")
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("wb") as copy:
                    while chunk := source.read(CHUNK):
                        done += copy.write(chunk)
                        progress.update(done)


def file_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def find_pip() -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if pip := shutil.which("pip3") or shutil.which("pip"):
        return [pip]
    # uv has no command that downloads a wheel, but it can run pip.
    if uv := shutil.which("uv"):
        return [uv, "tool", "run", "--quiet", "--python", sys.executable, "pip"]
    raise InstallError(f"downloading needs pip or uv, but neither is on the PATH or in {sys.executable}. Install one")


def _largest_wheel_size(folder: Path) -> int:
    with contextlib.suppress(OSError):  # pip removes files while we look
        return max((path.stat().st_size for path in folder.rglob("*.whl")), default=0)
    return 0


def require_space(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < size:
        raise InstallError(
            f"it needs {format_size(size)} more, but the disk has {format_size(free)} free. "
            "Make room, or set INFEROMETER_HOME to a folder on another disk"
        )
