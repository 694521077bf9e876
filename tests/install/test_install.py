"""The installer, on small wheels that the tests make and serve themselves."""

import dataclasses
import functools
import hashlib
import http.server
import os
import pickle
import platform
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from types import SimpleNamespace

import pytest

from inferometer.install import wheels
from inferometer.install.packages import RUNTIMES
from inferometer.install.records import InstallError, Package, Runtime, Wheel
from support import ROOT, cli, file_runtimes

MACHINE = platform.machine()
LIBRARY = os.urandom(600_000)
FILES = {"toy/lib/libtoy.so.1": LIBRARY, "toy/include/a/toy.h": b"header", "toy/__init__.py": b"unwanted"}
WITH_TABLE = """
import pickle, sys
from inferometer.install.__main__ import main
sys.exit(main(sys.argv[2:], pickle.loads(bytes.fromhex(sys.argv[1]))))
"""


def make_wheel(folder, project="toy", version="1.0", files=FILES, python="cp37-cp37m"):
    """For a Python that is not the host's."""
    tag, info = f"{python}-manylinux2014_{MACHINE}", f"{project}-{version}.dist-info"
    path = folder / f"{project}-{version}-{tag}.whl"
    metadata = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\nRequires-Dist: absent\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        f"{info}/licenses/LICENSE": "terms",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**files, **metadata}.items():
            archive.writestr(name, content)
    return Wheel(path.name, path.stat().st_size, hashlib.sha256(path.read_bytes()).hexdigest())


def toy(wheel, files=("toy/lib/libtoy.so.*", "toy/include/*")):
    return Runtime("toy", (Package((wheel,), files, ("toy/absent.json",)),))


def pip_settings(links):
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(links), "PIP_CONFIG_FILE": os.devnull, "no_proxy": "127.0.0.1"}


class Site:
    """A folder of wheels, and a home to install them in."""

    def __init__(self, folder):
        self.links = self.wheels = folder / "wheels"
        self.wheels.mkdir()
        self.home = folder / "a home"
        self.library = self.home / "toy/toy/lib/libtoy.so.1"

    def start(self, *table, names=(), python=(sys.executable,), **env):
        names = names or [runtime.name for runtime in table]
        return subprocess.Popen(
            [*python, "-c", WITH_TABLE, pickle.dumps(table).hex(), "--into", self.home, *names],
            env={**os.environ, **pip_settings(self.links), "PYTHONPATH": str(ROOT / "python"), **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def install(self, *table, code=0, **options):
        """Returns the progress, or the failure's message."""
        process = self.start(*table, **options)
        failure, progress = process.communicate(timeout=120)
        assert process.returncode == code, failure + progress
        assert "Traceback" not in progress
        return failure if code else progress

    def files(self):
        paths = (path for path in self.home.rglob("*") if path.is_file() and path.suffix != ".lock")
        return sorted(str(path.relative_to(self.home)) for path in paths)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def slow_server(site):
    """Serves the site's wheels, and stops in the middle of each until it is told to go on."""
    state = SimpleNamespace(stalled=threading.Event(), go_on=threading.Event(), downloads=0)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def copyfile(self, source, destination):
            if self.path.endswith(".whl"):
                state.downloads += 1
                destination.write(source.read(len(LIBRARY) // 2))
                state.stalled.set()
                state.go_on.wait(120)
            super().copyfile(source, destination)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=site.wheels)) as server:
        site.links = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield state
        state.go_on.set()
        server.shutdown()


def test_only_the_needed_files_of_each_package_are_kept(site):
    helper = make_wheel(site.wheels, "helper", files={"helper/libhelper.so": b"code"}, python="py3-none")
    packages = (*toy(make_wheel(site.wheels)).packages, Package((helper,), ("helper/*.so",)))
    make_wheel(site.wheels, version="2.0")
    progress = site.install(Runtime("toy", packages))
    assert site.files() == [
        "toy/helper-1.0.dist-info/METADATA",
        "toy/helper-1.0.dist-info/licenses/LICENSE",
        "toy/helper/libhelper.so",
        "toy/receipt.json",
        "toy/toy-1.0.dist-info/METADATA",
        "toy/toy-1.0.dist-info/licenses/LICENSE",
        "toy/toy/include/a/toy.h",
        "toy/toy/lib/libtoy.so.1",
    ]
    assert site.library.read_bytes() == LIBRARY
    assert "toy: downloading toy 1.0 (601 kB)" in progress
    assert "\x1b" not in progress


def test_a_repeat_fetches_nothing_unless_a_file_is_damaged(site):
    runtime = toy(make_wheel(site.wheels))
    site.install(runtime)
    assert site.install(runtime, PIP_FIND_LINKS="") == "toy: already installed (toy 1.0)\n"
    site.library.write_bytes(LIBRARY[:100])
    site.install(runtime)
    assert site.library.read_bytes() == LIBRARY


def test_a_new_pin_replaces_the_old_files_only_if_its_hash_is_right(site):
    site.install(toy(make_wheel(site.wheels)))
    before = site.files()
    newer = make_wheel(site.wheels, version="2.0", files={"toy/lib/libtoy.so.2": b"new", "toy/include/b.h": b""})
    message = site.install(toy(dataclasses.replace(newer, sha256="0" * 64)), code=1)
    assert f"expected sha256 {'0' * 64}, found {newer.sha256}" in message
    assert site.files() == before

    site.install(toy(newer))
    assert [path.name for path in site.library.parent.iterdir()] == ["libtoy.so.2"]


def test_one_failure_does_not_stop_the_other_runtimes(site):
    wheel = make_wheel(site.wheels)
    absent = dataclasses.replace(wheel, filename=wheel.filename.replace("1.0", "3.0"))
    message = site.install(dataclasses.replace(toy(absent), name="absent"), toy(wheel), code=1)
    assert message.startswith(f"cannot install absent: pip could not download {absent.filename}")
    assert "No matching distribution" in message
    assert site.library.read_bytes() == LIBRARY


@pytest.mark.parametrize(
    ("files", "expected"),
    [({"toy/other.so": b""}, "has no file toy/lib/*"), ({"toy/lib/../../../out": b""}, "outside its own folder")],
)
def test_a_wheel_of_another_layout_installs_nothing(site, files, expected):
    assert expected in site.install(toy(make_wheel(site.wheels, files=files), ("toy/lib/*",)), code=1)
    assert site.files() == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_install_leaves_no_runtime_and_can_be_repeated(site, slow_server, how):
    runtime = toy(make_wheel(site.wheels))
    process = site.start(runtime)
    assert slow_server.stalled.wait(120)
    os.killpg(process.pid, how)
    failure, _ = process.communicate(timeout=120)
    assert not (site.home / "toy").exists()
    if how != signal.SIGKILL:
        assert (failure, site.files()) == ("the install of toy was interrupted\n", [])

    slow_server.go_on.set()
    site.install(runtime)
    assert site.library.read_bytes() == LIBRARY
    assert all(name.startswith("toy/") for name in site.files())


def test_concurrent_installs_download_once(site, slow_server):
    runtime = toy(make_wheel(site.wheels))
    first = site.start(runtime)
    assert slow_server.stalled.wait(120)
    second = site.start(runtime)
    assert "waiting for another install" in second.stderr.readline()
    slow_server.go_on.set()
    for process in (first, second):
        process.communicate(timeout=120)
        assert process.returncode == 0
    assert slow_server.downloads == 1
    assert site.library.read_bytes() == LIBRARY


def test_an_interpreter_without_pip_uses_the_one_on_the_path(site, tmp_path):
    runtime, bare = toy(make_wheel(site.wheels)), (sys.executable, "-S")
    assert "needs pip or uv" in site.install(runtime, python=bare, PATH=str(tmp_path), code=1)
    site.install(runtime, python=bare, PATH=f"{sys.prefix}/bin")
    assert site.library.read_bytes() == LIBRARY


@pytest.mark.parametrize(
    ("machine", "libc", "expected"),
    [
        ("riscv64", ("glibc", "2.36"), "published for Linux on x86_64, but this is Linux on riscv64"),
        ("x86_64", ("glibc", "2.27"), "needs glibc 2.28 or later, but this machine has glibc 2.27"),
        ("x86_64", ("", ""), "has another C library"),
    ],
)
def test_an_unsupported_machine_is_a_clear_error(monkeypatch, machine, libc, expected):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: libc)
    with pytest.raises(InstallError, match=f"{expected}.*--library"):
        wheels.choose_wheel(Package((Wheel("toy-1.0-py3-none-manylinux_2_28_x86_64.whl", 1, ""),), ()))


def test_a_download_that_cannot_fit_on_the_disk_is_not_started(site):
    wheel = dataclasses.replace(make_wheel(site.wheels), size=shutil.disk_usage(site.wheels).total)
    assert "set INFEROMETER_HOME" in site.install(toy(wheel), code=1)


def test_the_table_and_the_manual_name_every_runtime():
    assert sorted(runtime.name for runtime in RUNTIMES) == sorted([*file_runtimes(), "onnxruntime-gpu"])
    manual = (ROOT / "docs/installing-runtimes.md").read_text().partition("## Other releases")[0]
    for runtime in RUNTIMES:
        (row,) = (line for line in manual.splitlines() if line.startswith(f"| `{runtime.name}` |"))
        for wheel in (wheel for package in runtime.packages for wheel in package.wheels):
            assert f"`{wheel.project}` {wheel.version}" in row
        for name, version in runtime.environment.pins if runtime.environment else ():
            assert f"`{name}` {version}" in row


def test_the_users_own_python_has_nothing_to_install(site):
    stderr = cli("runtimes", "install", "python", env={"INFEROMETER_HOME": site.home}, code=2).stderr
    assert "it is your own Python" in stderr
    assert not site.home.exists()


def imported_package(*minors):
    names = (
        f"toy-1.0-cp3{minor}-cp3{minor}-manylinux2014_{each}.whl" for minor in minors for each in ("mips", MACHINE)
    )
    return Package(tuple(Wheel(name, 1, "") for name in names), (), is_imported=True)


def test_an_imported_package_is_chosen_for_this_python():
    minor = sys.version_info.minor
    package = imported_package(minor - 1, minor, minor + 1)
    assert wheels.choose_wheel(package).filename == f"toy-1.0-cp3{minor}-cp3{minor}-manylinux2014_{MACHINE}.whl"
    assert wheels.choose_wheel(dataclasses.replace(package, is_imported=False)).abi == f"cp3{minor - 1}"


def test_an_imported_package_for_other_pythons_is_a_clear_error():
    with pytest.raises(InstallError, match=rf"Python 3\.7 to 3\.8, but this is 3\.{sys.version_info.minor}.*--library"):
        wheels.choose_wheel(imported_package(7, 8))


def test_the_program_runs_the_installer_and_reports_its_failure(site, tmp_path):
    make_wheel(site.wheels, "onert", "0.1.0", python="cp311-cp311")
    (tmp_path / "inferometer.py").write_text("raise SystemExit('the working folder must not be imported')")
    env = {**pip_settings(site.wheels), "INFEROMETER_HOME": site.home}
    pinned = next(runtime for runtime in RUNTIMES if runtime.name == "onert").packages[0]
    next(site.wheels.iterdir()).rename(site.wheels / wheels.choose_wheel(pinned).filename)
    stderr = cli("runtimes", "install", "onert", env=env, cwd=tmp_path, code=2).stderr
    assert "onert: downloading onert 0.1.0" in stderr
    assert "is not the pinned file" in stderr
    assert site.files() == []
