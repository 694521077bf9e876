"""The installer's command line. Progress goes to stderr; a failure goes to stdout, for the program to show."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from inferometer.install.folders import scratch_folder
from inferometer.install.installer import install
from inferometer.install.packages import RUNTIMES
from inferometer.install.plugins import PluginBuild
from inferometer.install.records import InstallError, Runtime
from inferometer.install.releases import install_release


def main(arguments: Sequence[str] | None = None, runtimes: Sequence[Runtime] = RUNTIMES) -> int:
    parser = argparse.ArgumentParser("python -m inferometer.install", description="Installs inference runtimes.")
    parser.add_argument("names", nargs="+", metavar="NAME[==VERSION]")
    parser.add_argument("--prefix", type=Path, default=Path(sys.prefix), help="where inferometer is installed")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--into", type=Path, metavar="FOLDER", help="install each runtime in a folder under this one")
    action.add_argument("--plugin-for", type=Path, metavar="FOLDER", help="compile the plug-in for this unpacked wheel")
    options = parser.parse_args(arguments)

    # As an exception, it removes the partial files on its way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failures = []
    for name in dict.fromkeys(options.names):
        try:
            runtime_name, has_version, version = name.partition("==")
            runtime = _find(runtime_name, runtimes)
            if options.into and has_version:
                install_release(runtime, version, options.into.absolute(), options.prefix)
            elif options.into:
                install(runtime, options.into.absolute(), options.prefix)
            else:
                _compile_plugin(runtime, options.plugin_for.absolute(), options.prefix)
        except (InstallError, OSError) as error:
            failures.append(f"cannot install {name}: {error}")
        except KeyboardInterrupt:
            failures.append(f"the install of {name} was interrupted")
            break
    for failure in failures:
        print(failure)
    return 1 if failures else 0


def _find(name: str, runtimes: Sequence[Runtime]) -> Runtime:
    for runtime in runtimes:
        if runtime.name == name:
            return runtime
    if name == "python":
        raise InstallError(
            "it is your own Python, and has no package. Name one that has your imports with --library. "
            "For one that has PyTorch, install pytorch"
        )
    raise InstallError(f"it has no package. These have: {', '.join(runtime.name for runtime in runtimes)}")


def _compile_plugin(runtime: Runtime, root: Path, prefix: Path) -> None:
    if runtime.plugin is None:
        raise InstallError("it needs no plug-in. Name your build with --library")
    if not (root / runtime.plugin.folder).is_dir():
        raise InstallError(f"expected an unpacked wheel in {root}, but it has no folder {runtime.plugin.folder}")
    with scratch_folder(root / ".inferometer.partial") as scratch:
        PluginBuild(runtime.name, runtime.plugin, root, prefix).compile(scratch)


if __name__ == "__main__":
    sys.exit(main())
