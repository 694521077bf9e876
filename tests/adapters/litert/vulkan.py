"""Mesa's lavapipe, a Vulkan device emulated on the CPU. Run as a script, this installs it from conda-forge."""

import asyncio
import os
from pathlib import Path

import pytest

PREFIX = Path(__file__).resolve().parents[3] / "build" / "lavapipe"
INSTALLED = PREFIX / "installed"
LAVAPIPE_VERSION = "26.2.3"


def vulkan_environment():
    if not INSTALLED.exists():
        pytest.skip("lavapipe is not installed: .venv/bin/python tests/adapters/litert/vulkan.py")
    # The driver needs its own libstdc++, which must therefore be the one that the program starts with.
    return {"VK_ICD_FILENAMES": next(PREFIX.glob("share/vulkan/icd.d/*.json")), "LD_LIBRARY_PATH": PREFIX / "lib"}


async def install():
    import rattler

    packages = [f"mesa-lavapipe =={LAVAPIPE_VERSION}", "libvulkan-loader"]
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, PREFIX, show_progress=False)
    INSTALLED.touch()


if __name__ == "__main__" and not INSTALLED.exists():
    asyncio.run(install())
    os._exit(0)  # rattler's threads can abort the interpreter during a normal exit
