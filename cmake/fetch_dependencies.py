"""Installs the pinned C and C++ libraries from conda-forge into the folder given as the first argument.

A second argument names the platform to link for, if it is not this one, such as linux-aarch64.
"""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

from rattler import RepoDataRecord, Subdir, VirtualPackage, install, solve

# Headers and C libraries only: conda-forge's compiled C++ can need a newer libstdc++ than the host has.
HEADERS = {
    "cli11": "==2.7.2",
    "doctest": "==2.5.2",
    "expat": "==2.8.5",
    "fmt": "==12.2.0",
    "libboost-headers": "==1.91.0",
    "nlohmann_json": "==3.12.0",
    "onnxruntime-cpp": "==1.24.2 *cpu",
    "tomlplusplus": "==3.3.0",
    "xxhash": "==0.8.3",
}
LIBRARIES = {
    "libexpat": "==2.8.5",
    "libjpeg-turbo": "==3.2.0",
    "libpng": "==1.6.59",
    "libwebp-base": "==1.6.0",
    "zlib": "==1.3.2",
}
# libexif, and libsndfile with the codecs that it links. Other processors use these headers and the system's libraries.
X86_LIBRARIES = {
    "libexif": "==0.6.26",
    "libsndfile": "==1.2.2",
    "lame": "==4.0",
    "libflac": "==1.5.0",
    "libogg": "==1.3.5",
    "libopus": "==1.6.1",
    "libvorbis": "==1.3.7",
    "mpg123": "==1.33.7",
}
# The tests' framework, a vendor's declarations, and the headers of libexpat, which has the licence.
NOT_SHIPPED = {"doctest", "onnxruntime-cpp", "expat"}


async def choose(packages: dict[str, str], platform: Subdir) -> list[RepoDataRecord]:
    specs = [f"{name} {version}" for name, version in packages.items()]
    platforms = [platform, Subdir("noarch")]
    records = await solve(["conda-forge"], specs, platforms=platforms, virtual_packages=VirtualPackage.detect())
    return [record for record in records if record.name.normalized in packages]


def copy_licences(prefix: Path) -> None:
    """Binaries must travel with their licences, which a conda package keeps apart from the files that it installs."""
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_text())
        if record["name"] not in NOT_SHIPPED:
            licences = Path(record["extracted_package_dir"], "info/licenses")
            shutil.copytree(licences, prefix / "licenses" / record["name"], dirs_exist_ok=True)


async def fetch(prefix: str, target: str = "") -> None:
    here = Subdir.current()
    records = await choose(HEADERS, here) + await choose(LIBRARIES, Subdir(target) if target else here)
    records += await choose(X86_LIBRARIES, Subdir("linux-64"))
    await install(records, prefix, show_progress=False)
    copy_licences(Path(prefix))


if __name__ == "__main__":
    asyncio.run(fetch(*sys.argv[1:]))
    os._exit(0)  # rattler's threads can abort the interpreter during a normal exit
