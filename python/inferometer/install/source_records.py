"""What the package table says of a runtime that is compiled on the user's machine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SourcePackage:
    """A published source package with a CMake project in it. Files are shell patterns from that project's folder."""

    project: str
    version: str
    size: int
    sha256: str
    backend: str
    """The module that the package names as its build back end. It is never run."""
    folder: str
    """The CMake project, from the root of the package."""
    unused: tuple[str, ...]
    """Large folders of it that the build does not read."""
    options: tuple[str, ...]
    target: str
    headers: tuple[str, ...]
    licences: tuple[str, ...]
