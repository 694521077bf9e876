"""Installs a release other than the pinned one, in the folder NAME-VERSION. Its receipt says what was fetched."""

import dataclasses
import json
import re
import sys
from pathlib import Path

from inferometer.install import folders
from inferometer.install.cuda_packages import libraries_for
from inferometer.install.environments import make_environment
from inferometer.install.installer import install
from inferometer.install.plugins import PluginBuild, find_compiler
from inferometer.install.progress import say
from inferometer.install.records import Environment, InstallError, Package, Runtime, UnpinnedPackage, Wheel
from inferometer.install.wheels import choose_wheel, download, download_unpinned, file_sha256, unpack

# The program applies the same rule.
VERSION = re.compile(r"(?=.{1,64}\Z)[0-9][0-9a-z]*([.+][0-9a-z]+)*")


def install_release(runtime: Runtime, version: str, runtimes_folder: Path, prefix: Path) -> None:
    if not VERSION.fullmatch(version):
        raise InstallError(f"expected one whole version after '==', such as 1.20.1; found {version!r}")
    if version == _pinned_version(runtime):
        install(runtime, runtimes_folder, prefix)
        return
    if runtime.only_pinned:
        raise InstallError(f"only the pinned release can be installed, because {runtime.only_pinned}")
    if runtime.oldest and _numbers(version) < _numbers(runtime.oldest.version):
        raise InstallError(f"expected {runtime.oldest.version} or later, because {runtime.oldest.reason}")

    label, root = f"{runtime.name}=={version}", runtimes_folder / f"{runtime.name}-{version}"
    recipe = _recipe(runtime, version)
    plugin = PluginBuild(runtime.name, runtime.plugin, root, prefix) if runtime.plugin else None
    if folders.is_whole(root, recipe) and (plugin is None or plugin.is_current()):
        say(f"{label}: already installed")
        return
    if plugin:
        find_compiler()  # before a download that would be of no use

    with folders.working_on(root) as scratch:
        if not folders.is_whole(root, recipe):
            new = scratch / "new"
            if runtime.environment:
                fetched = _make_environment(_with_version(runtime.environment, version), new, root)
            else:
                fetched = _fetch_wheels(runtime, version, new, label)
            folders.put_in_place(new, root, {"recipe": recipe, "fetched": fetched})
        if plugin and not plugin.is_current():
            plugin.compile(scratch)
    say(f"{label}: installed in {folders.describe(root)}")


def _pinned_version(runtime: Runtime) -> str | None:
    """A source package's version is not that of the runtime in it."""
    if runtime.environment:
        return runtime.environment.pins[0][1]
    return runtime.packages[0].wheels[0].version if runtime.packages else None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.split(r"[^0-9.]", version)[0].split(".") if number]


def _with_version(environment: Environment, version: str) -> Environment:
    """Python and NumPy stay as they are pinned, so that only the runtime differs."""
    (name, _), *others = environment.pins
    return dataclasses.replace(environment, pins=((name, version), *others))


def _unpinned(package: Package, version: str) -> UnpinnedPackage:
    return UnpinnedPackage(
        package.wheels[0].project, version, package.files, package.files_if_present, package.is_imported
    )


def _recipe(runtime: Runtime, version: str) -> dict[str, object]:
    if runtime.environment:
        return {"channel": runtime.environment.channel, "pins": dict(_with_version(runtime.environment, version).pins)}
    package = _unpinned(runtime.packages[0], version)
    return {
        "package": f"{package.project}=={version}",
        "files": [*package.files, *package.files_if_present],
        "python": sys.implementation.cache_tag if package.is_imported else None,
    }


def _fetch_wheels(runtime: Runtime, version: str, new: Path, label: str) -> list[dict[str, str]]:
    fetched = [_fetch_wheel(_unpinned(runtime.packages[0], version), new, label)]
    if runtime.cuda_provider:
        fetched += [_fetch_wheel(package, new, label) for package in libraries_for(new / runtime.cuda_provider)]
    return fetched


def _fetch_wheel(package: Package | UnpinnedPackage, new: Path, label: str) -> dict[str, str]:
    with folders.scratch_folder(new.with_name("download")) as folder:
        if isinstance(package, Package):
            path = download(choose_wheel(package), folder, label)
        else:
            path = download_unpinned(package, folder, label)
            _require_version(package.version, Wheel(path.name, 0, "").version)
        unpack(path, package, new, label)
        return {"file": path.name, "sha256": file_sha256(path)}


def _make_environment(environment: Environment, new: Path, root: Path) -> list[dict[str, str]]:
    with folders.scratch_folder(new.with_name("download")) as folder:
        make_environment(environment, new, root, folder)
    records = [json.loads(path.read_text()) for path in sorted(new.glob("conda-meta/*.json"))]
    name, version = environment.pins[0]
    _require_version(version, next(record["version"] for record in records if record["name"] == name))
    return [{"file": record["fn"], "sha256": record.get("sha256", "")} for record in records]


def _require_version(wanted: str, found: str) -> None:
    """An index takes 1.20 for 1.20.0, but a release has one folder and one name here."""
    if found != wanted:
        raise InstallError(f"expected the version {wanted}, but the index gave {found}. Ask for {found}")
