"""Installs the pinned release of one runtime."""

from pathlib import Path

from inferometer.install import folders
from inferometer.install.environments import make_environment
from inferometer.install.folders import scratch_folder
from inferometer.install.plugins import PluginBuild, find_compiler
from inferometer.install.progress import say
from inferometer.install.records import Runtime, Wheel
from inferometer.install.source_build import build_source, is_built_here
from inferometer.install.wheels import choose_wheel, download, unpack


def install(runtime: Runtime, runtimes_folder: Path, prefix: Path) -> None:
    """`prefix` holds inferometer's own lib/, include/ and share/."""
    root = runtimes_folder / runtime.name
    wheels = [choose_wheel(package) for package in runtime.packages]
    pins = [(wheel.project, wheel.version) for wheel in wheels]
    pins += runtime.environment.pins if runtime.environment else ()
    release = ", ".join(f"{name} {version}" for name, version in pins)
    plugin = PluginBuild(runtime.name, runtime.plugin, root, prefix) if runtime.plugin else None
    if runtime.source:
        release = f"the source in {runtime.source.project} {runtime.source.version}"

    # Nothing is written in this case, so a read-only home will do.
    if _is_unpacked(runtime, wheels, root) and (plugin is None or plugin.is_current()):
        say(f"{runtime.name}: already installed ({release})")
        return
    if plugin:
        find_compiler()  # before a download that would be of no use

    with folders.working_on(root) as scratch:
        if not _is_unpacked(runtime, wheels, root):
            _replace_files(runtime, wheels, root, scratch)
        if plugin and not plugin.is_current():
            plugin.compile(scratch)
    say(f"{runtime.name}: installed {release} in {folders.describe(root)}")


def _replace_files(runtime: Runtime, wheels: list[Wheel], root: Path, scratch: Path) -> None:
    new = scratch / "new"
    if runtime.environment:
        with scratch_folder(scratch / "download") as folder:
            make_environment(runtime.environment, new, root, folder)
    for package, wheel in zip(runtime.packages, wheels, strict=True):
        with scratch_folder(scratch / "download") as folder:
            unpack(download(wheel, folder, runtime.name), package, new, runtime.name)
    if runtime.source:
        with scratch_folder(scratch / "source") as folder:
            build_source(runtime.source, new, folder, runtime.name)
    folders.put_in_place(new, root, {"recipe": _recipe(runtime, wheels)})


def _is_unpacked(runtime: Runtime, wheels: list[Wheel], root: Path) -> bool:
    if runtime.source and not is_built_here(runtime.source, root):
        return False
    return folders.is_whole(root, _recipe(runtime, wheels))


def _recipe(runtime: Runtime, wheels: list[Wheel]) -> list[dict[str, object]]:
    recipe: list[dict[str, object]] = [
        {"wheel": wheel.filename, "sha256": wheel.sha256, "files": [*package.files, *package.files_if_present]}
        for package, wheel in zip(runtime.packages, wheels, strict=True)
    ]
    if runtime.environment:
        recipe.append({"channel": runtime.environment.channel, "pins": dict(runtime.environment.pins)})
    return recipe
