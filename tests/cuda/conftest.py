import collections
from pathlib import Path

import pytest

from cuda import stand_ins
from support import BUILD, refusal, require_runtime, result, runtimes

Call = collections.namedtuple("Call", ["name", "device", "stream", "bytes"])


class Machine:
    """Runs the program on the stand-in libraries. Keywords in capitals are variables of its environment."""

    def __init__(self, libraries, folder):
        self.libraries, self.folder = libraries, folder
        folder.mkdir()

    def environment(self, **variables):
        return {"LD_LIBRARY_PATH": self.libraries, "STAND_IN_FOLDER": self.folder, **variables}

    def result(self, *args, code=0, **variables):
        (self.folder / "calls").write_text("")
        return result(*args, code=code, env=self.environment(**variables))

    def refusal(self, *args, code=2, **variables):
        return refusal(*args, code=code, env=self.environment(**variables))

    def calls(self, name=None):
        """Those of the last command."""
        lines = (line.split() for line in (self.folder / "calls").read_text().splitlines())
        return [Call(each, *map(int, numbers)) for each, *numbers in lines if name in (None, each)]

    def without(self, name):
        """A folder of the libraries. That one is an empty file, so that the machine's own is not found either."""
        folder = self.folder.with_name(f"without-{name}")
        folder.mkdir()
        for library in self.libraries.iterdir():
            if library.name != name:
                (folder / library.name).symlink_to(library)
        (folder / name).write_bytes(b"")
        return folder


@pytest.fixture(scope="session")
def cuda_build():
    if "cuda_library" not in runtimes()["onnxruntime"]:
        pytest.skip("onnxruntime-gpu is not installed: inferometer runtimes install onnxruntime-gpu")
    return Path(runtimes()["onnxruntime"]["cuda_library"])


@pytest.fixture(scope="session")
def stand_in_libraries(cuda_build, tmp_path_factory):
    require_runtime("tvm-relax")
    tvm = Path(runtimes()["tvm-relax"]["library"]).with_name("libtvm_runtime_cuda.so")
    folder = tmp_path_factory.mktemp("stand-ins")
    stand_ins.make(folder, BUILD / "lib/libcuda_stand_in.so", [*cuda_build.parent.glob("*_providers_*.so"), tvm])
    return folder


@pytest.fixture
def machine(stand_in_libraries, tmp_path):
    return Machine(stand_in_libraries, tmp_path / "machine")
