"""Downloads, checks and unpacks one source package, without running any of it."""

import contextlib
import os
import shutil
import tarfile
from pathlib import Path, PurePosixPath

from inferometer.install.process import run_tool
from inferometer.install.progress import Progress
from inferometer.install.records import InstallError
from inferometer.install.source_records import SourcePackage
from inferometer.install.wheels import find_pip

STAND_IN = """\
import pathlib


def prepare_metadata_for_build_wheel(folder, config_settings=None):
    info = pathlib.Path(folder, "{project}".replace("-", "_") + "-{version}.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\\nName: {project}\\nVersion: {version}\\n")
    return info.name
"""


def download_source(source: SourcePackage, scratch: Path, label: str) -> Path:
    """Fetches the package into an empty folder, from wherever pip is set up to look. Pip checks the hash first."""
    requirements = scratch / "requirements.txt"
    requirements.write_text(f"{source.project}=={source.version} --hash=sha256:{source.sha256}\n")
    import_path = [str(_write_stand_in(source, scratch / "backend")), os.environ.get("PYTHONPATH", "")]
    command = [
        *("env", f"PYTHONPATH={os.pathsep.join(filter(None, import_path))}", *find_pip()),
        *("download", "--quiet", "--disable-pip-version-check", "--no-cache-dir", "--no-deps", "--no-binary=:all:"),
        *("--no-build-isolation", "--require-hashes", "--dest", str(scratch), "--requirement", str(requirements)),
    ]
    release = f"{source.project} {source.version}"
    with Progress(f"{label}: downloading the source in {release}", source.size) as progress:
        failure = f"pip could not download the source package of {release}"
        run_tool(command, scratch, failure, lambda: progress.update(_downloaded_size(scratch)))
    return next(scratch.glob("*.tar.gz"))


def unpack_source(path: Path, source: SourcePackage, folder: Path) -> None:
    """Copies the CMake project's plain files out of a checked package."""
    with tarfile.open(path) as archive:
        for member in archive:
            name = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            if not member.isfile() or not name.is_relative_to(source.folder):
                continue
            name = name.relative_to(source.folder)
            if ".." in name.parts:
                raise InstallError(f"{path.name} has a file outside its own folder: {member.name}")
            if name.parts[0] not in source.unused and (content := archive.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as copy:
                    shutil.copyfileobj(content, copy)


def _write_stand_in(source: SourcePackage, folder: Path) -> Path:
    """Pip keeps no source package until a back end has named it. The real one would fetch and run build tools."""
    *packages, module = source.backend.split(".")
    package = folder
    package.mkdir()
    for name in packages:
        package /= name
        package.mkdir()
        (package / "__init__.py").touch()
    (package / f"{module}.py").write_text(STAND_IN.format(project=source.project, version=source.version))
    return folder


def _downloaded_size(folder: Path) -> int:
    with contextlib.suppress(OSError):  # Pip removes files while we look.
        return max((path.stat().st_size for path in folder.glob("*/*.tar.gz")), default=0)
    return 0
