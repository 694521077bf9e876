"""Compiles a runtime's shared libraries for this processor, and keeps them with their headers and licence."""

import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path

from inferometer.install.plugins import find_compiler
from inferometer.install.process import run_tool
from inferometer.install.progress import Progress, say
from inferometer.install.records import InstallError, Package
from inferometer.install.source_archive import download_source, unpack_source
from inferometer.install.source_packages import CMAKE, NINJA
from inferometer.install.source_records import SourcePackage
from inferometer.install.wheels import choose_wheel, download, require_space, unpack

ROOM_NEEDED = 600_000_000
MEMORY_FOR_A_JOB = 1_000_000_000
RECIPE = "source.txt"
# The adapter reads this file, and refuses a processor that lacks any of its words.
INSTRUCTIONS = "instructions.txt"
# These are the features in /proc/cpuinfo that a compiler uses, on x86-64 and then on Arm.
COMPILED_FEATURES = re.compile(
    r"s?sse\w+|avx(?!512_vp2)\w*|amx\w+|fma4?|f16c|bmi\d|popcnt|abm|movbe|gfni"
    r"|asimd\w*|fphp|sve\w*|sme2\w*|i8mm|bf16|atomics|i?lrcpc|sha3|fcma"
)


def is_built_here(source: SourcePackage, root: Path) -> bool:
    """Whether the folder was built from today's table, for a processor like this one."""
    try:
        return all((root / name).read_text() == text for name, text in _records(source).items())
    except (OSError, ValueError):
        return False


def build_source(source: SourcePackage, folder: Path, scratch: Path, label: str) -> None:
    """Makes `folder`, with lib/ and include/. All else stays in `scratch`."""
    compilers = [f"CC={shlex.join(_find_c_compiler())}", f"CXX={shlex.join(find_compiler())}"]
    require_space(scratch, ROOM_NEEDED)
    project, build = scratch / "source", scratch / "build"
    unpack_source(download_source(source, scratch, label), source, project)
    cmake, ninja = _fetch_tool(CMAKE, scratch / "cmake", label), _fetch_tool(NINJA, scratch / "ninja", label)

    say(f"{label}: building for this processor, which takes a few minutes")
    options = (
        *("CMAKE_BUILD_TYPE=Release", "BUILD_SHARED_LIBS=ON"),
        # CMake's own search path for a build ends in an empty entry, which stands for the working folder.
        *("CMAKE_BUILD_WITH_INSTALL_RPATH=ON", "CMAKE_INSTALL_RPATH=$ORIGIN"),
        *(f"CMAKE_MAKE_PROGRAM={ninja}", f"CMAKE_LIBRARY_OUTPUT_DIRECTORY={build / 'bin'}", *source.options),
    )
    command = ["env", *compilers, cmake, "-GNinja", f"-S{project}", f"-B{build}", *(f"-D{each}" for each in options)]
    run_tool(command, scratch, "CMake could not configure its source")
    _compile(ninja, build, source.target, scratch, label)

    _keep(build, ("bin/lib*.so*",), folder / "lib")
    _keep(project, source.headers, folder / "include")
    _keep(project, source.licences, folder)
    for name, text in _records(source).items():
        (folder / name).write_text(text)


def _records(source: SourcePackage) -> dict[str, str]:
    return {
        RECIPE: "\n".join([f"{source.project} {source.version}", source.sha256, *source.options, ""]),
        INSTRUCTIONS: " ".join(_processor_features()),
    }


def _processor_features() -> list[str]:
    line = re.search(r"^(?:flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return sorted(filter(COMPILED_FEATURES.fullmatch, line[1].split())) if line else []


def _find_c_compiler() -> list[str]:
    command = shlex.split(os.environ.get("CC", "")) or ["gcc" if shutil.which("gcc") else "cc"]
    if not shutil.which(command[0]):
        raise InstallError(f"building it needs a C compiler, but there is no {command[0]}. Install gcc, or set CC")
    return command


def _fetch_tool(package: Package, folder: Path, label: str) -> str:
    """Gives the program, which is the first of the package's files."""
    folder.mkdir()
    unpack(download(choose_wheel(package), folder, label), package, folder, label)
    program = next(folder.glob(package.files[0]))
    program.chmod(0o755)
    return str(program)


class _StepProgress(Progress):
    def _amount(self, count: int) -> str:
        return f"{count} steps" if count == self._total else str(count)


def _compile(ninja: str, build: Path, target: str, scratch: Path, label: str) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    jobs = max(1, min(len(os.sched_getaffinity(0)), memory // MEMORY_FOR_A_JOB))
    command = ["env", "NINJA_STATUS=[%f/%t] ", ninja, "-C", str(build), f"-j{jobs}", target]
    with contextlib.ExitStack() as stack:
        progress: Progress | None = None

        def show_progress() -> None:
            nonlocal progress
            if counts := re.findall(rb"^\[(\d+)/(\d+)\] ", (scratch / "output.txt").read_bytes(), re.MULTILINE):
                done, total = map(int, counts[-1])
                progress = progress or stack.enter_context(_StepProgress(f"{label}: compiling", total))
                progress.update(done)

        run_tool(command, scratch, "its source did not compile", show_progress)


def _keep(origin: Path, patterns: tuple[str, ...], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        paths = sorted(origin.glob(pattern))
        if not paths:
            raise InstallError(f"its build has no file {pattern}")
        for path in paths:
            shutil.copy(path, folder, follow_symlinks=False)
