"""What `make dist` leaves, and a way to run the program from it."""

import json
import subprocess
import sys

import numpy as np

import result_schemas
from models import network
from support import QUICK, ROOT


def wheel(architecture):
    (path,) = ROOT.glob(f"dist/inferometer-*-manylinux_2_28_{architecture}.whl")
    return path


def unpack_archive(architecture, folder):
    """Returns the prefix."""
    (path,) = ROOT.glob(f"dist/inferometer-*-linux-{architecture}.tar.gz")
    subprocess.run(["tar", "-xf", path, "-C", folder], check=True)
    return folder / path.name.removesuffix(".tar.gz")


def toolchain(architecture):
    return ROOT / "build/portable" / architecture / "toolchain"


def conda_install(folder, *specs):
    subprocess.run([sys.executable, ROOT / "tools/conda_install.py", folder, *specs], check=True)
    return folder


def glibc_in(conda_prefix):
    """The folder with the loader and the libraries of its sysroot."""
    (folder,) = conda_prefix.glob("*-conda-linux-gnu/sysroot/lib64")
    return folder


class Program:
    """The program under `prefix`. It runs in `folder`, with an empty home, an empty PATH, and only `variables`."""

    def __init__(self, prefix, folder, **variables):
        self.path, self.folder = prefix / "bin/inferometer", folder
        self.environment = {"HOME": folder / "home", "PATH": folder / "nothing", **variables}

    def execute(self, *command, code=0):
        options = {"cwd": self.folder, "env": self.environment, "timeout": 300}
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
        assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def result(self, *args, code=0):
        record = json.loads(self.execute(self.path, *args, "--json", "-", code=code).stdout)
        result_schemas.validate(record)
        return record

    def output(self, model, *args):
        """The model's only output."""
        self.result("run", model, *QUICK, "--save-outputs", "out.npz", *args)
        with np.load(self.folder / "out.npz") as outputs:
            (array,) = outputs.values()
        return array

    def assert_computes_the_network(self, model, *args):
        x = network.example_input()
        np.save(self.folder / "x.npy", x)
        np.testing.assert_allclose(self.output(model, "--input", "x.npy", *args), network.evaluate(x), atol=1e-5)
