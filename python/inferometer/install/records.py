"""What the package table is made of."""

import re
from dataclasses import dataclass

from inferometer.install.source_records import SourcePackage


class InstallError(Exception):
    """A failure whose message is written for the user."""


@dataclass(frozen=True)
class Wheel:
    """One published file. Its name gives the project, the version and the machine that it is for."""

    filename: str
    size: int
    sha256: str

    @property
    def _fields(self) -> list[str]:
        return self.filename.removesuffix(".whl").split("-")

    @property
    def project(self) -> str:
        return self._fields[0].replace("_", "-").lower()

    @property
    def version(self) -> str:
        return self._fields[1]

    @property
    def python_version(self) -> str:
        """One that pip will fetch this file for."""
        tag = self._fields[-3]
        return f"3.{tag.removeprefix('cp3')}" if tag.startswith("cp3") else "3.11"

    @property
    def abi(self) -> str:
        return self._fields[-2]

    @property
    def platform(self) -> str:
        """The first of its platform tags, which is the least demanding."""
        return self._fields[-1].split(".")[0]

    @property
    def machine(self) -> str:
        return re.sub(r"^manylinux(_\d+_\d+|\d+)_", "", self.platform)

    @property
    def glibc(self) -> tuple[int, int]:
        """The oldest that it runs on."""
        if numbered := re.match(r"manylinux_(\d+)_(\d+)_", self.platform):
            return int(numbered[1]), int(numbered[2])
        return {"manylinux1": (2, 5), "manylinux2010": (2, 12), "manylinux2014": (2, 17)}[self.platform.split("_")[0]]


@dataclass(frozen=True)
class Package:
    """A pinned release, with a wheel for each machine. Files are shell patterns, in which * also matches a slash."""

    wheels: tuple[Wheel, ...]
    files: tuple[str, ...]
    files_if_present: tuple[str, ...] = ()
    is_imported: bool = False
    """Python imports it, so the wheel must be for this version of Python."""


@dataclass(frozen=True)
class UnpinnedPackage:
    """A release whose wheel pip chooses, and whose hash is not known. The rest is as for a Package."""

    project: str
    version: str
    files: tuple[str, ...]
    files_if_present: tuple[str, ...] = ()
    is_imported: bool = False


@dataclass(frozen=True)
class Oldest:
    """The first release that the adapter can drive, and what is wrong with those before it."""

    version: str
    reason: str


@dataclass(frozen=True)
class Plugin:
    """An adapter that is compiled against the vendor's headers, and kept beside the libraries that it links to."""

    folder: str
    libraries: tuple[str, ...]


@dataclass(frozen=True)
class Environment:
    """A conda environment with a Python of its own, for a runtime that has no suitable wheel."""

    pins: tuple[tuple[str, str], ...]
    """Each package's name and version. What they depend on is chosen at the time of the install."""
    imports: tuple[str, ...]
    """The modules that must load in it."""
    size: int
    """The room that making it takes."""
    rattler: Package
    """The library that makes it, which is not kept."""
    channel: str = "conda-forge"


@dataclass(frozen=True)
class Runtime:
    name: str
    packages: tuple[Package, ...]
    plugin: Plugin | None = None
    environment: Environment | None = None
    source: SourcePackage | None = None
    oldest: Oldest | None = None
    only_pinned: str = ""
    """Why NAME==VERSION cannot be installed. If it can, VERSION is that of the first package or pin."""
    cuda_provider: str = ""
    """A file of the first package, which shows which of NVIDIA's libraries another release needs."""
