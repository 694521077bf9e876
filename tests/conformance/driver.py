"""The library's Session from Python, through session_driver.cpp."""

import itertools
import json
import os
import select
import subprocess
import sys
from pathlib import Path

import numpy as np

from processes import children_of
from support import BUILD

ERROR_KINDS = ("usage", "file", "unavailable", "runtime", "crash", "timeout")


class SessionError(Exception):
    """An inferometer::Error. Its text is "<kind>: <message>"."""


def encode(array):
    array = np.asarray(array)
    if array.dtype.kind in "UO":
        return {"dtype": "string", "shape": array.shape, "strings": array.ravel().tolist()}
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": list(array.tobytes())}


def decode(tensor):
    if tensor["dtype"] == "string":
        return np.array(tensor["strings"], object).reshape(tensor["shape"])
    return np.frombuffer(bytes(tensor["bytes"]), tensor["dtype"]).reshape(tensor["shape"])


def value_of(reply):
    if "error" in reply:
        raise SessionError(f"{ERROR_KINDS[reply['error']]}: {reply['message']}")
    return reply["value"]


class Driver:
    """One process, as a context manager. It must also end cleanly."""

    def __init__(self, env=None):
        # The installed library finds the runtimes of the Python environment; the one in the build folder would not.
        search = filter(None, [str(Path(sys.prefix) / "lib"), os.environ.get("LD_LIBRARY_PATH")])
        env = {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(search), **(env or {})}
        program = BUILD / "bin" / "session_driver"
        assert program.exists(), "build it with: make build TARGETS=test-programs"
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)
        self.numbers = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        if error:
            self.process.kill()
        self.process.communicate(timeout=60)
        assert error or self.process.returncode == 0

    def call(self, op, **fields):
        print(json.dumps({"op": op, **fields}, default=str), file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], 120)[0], f"{op} hangs"
        line = self.process.stdout.readline()
        assert line, f"{op} ended the process with status {self.process.wait()}"
        return value_of(json.loads(line))

    def open(self, model, **subject):
        return Session(self, model, **subject)

    def memory(self, array, offset=0):
        return Memory(self, array, offset)

    def vendor(self, library, name, *arguments):
        """Calls a C function that takes integers and pointers, and returns 0."""
        words = [each.address if isinstance(each, Memory) else each for each in arguments]
        assert self.call("vendor", library=library, name=name, arguments=words) == 0, name

    def thread_count(self):
        """With those of its workers."""
        processes = [self.process.pid, *children_of(self.process.pid)]
        return sum(len(list(Path(f"/proc/{each}/task").iterdir())) for each in processes)

    def descriptor_count(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def cpu_seconds(self):
        return self.call("cpu_seconds")


class Memory:
    """A block of the driver's memory that holds an array, `offset` bytes after an aligned address."""

    def __init__(self, driver, array, offset):
        self.driver, self.like = driver, array
        self.fields = {"memory": next(driver.numbers), "offset": offset}
        self.write(array)
        self.address = driver.call("address", **self.fields)

    def write(self, array):
        assert array.nbytes == self.like.nbytes
        self.driver.call("write", **self.fields, bytes=list(array.tobytes()))

    def read(self):
        return np.frombuffer(bytes(self.driver.call("read", **self.fields)), self.like.dtype).reshape(self.like.shape)


class Session:
    """Inputs and outputs are given by name or position. Binding returns whether it is zero-copy."""

    def __init__(self, driver, model, **subject):
        self.driver, self.number = driver, next(driver.numbers)
        self.call("open", model=model, **subject)

    def call(self, op, **fields):
        return self.driver.call(op, session=self.number, **fields)

    def describe(self):
        return self.call("describe")

    def set(self, name, array):
        self.call("set", name=str(name), **encode(array))

    def set_bytes(self, name, data):
        self.call("set_bytes", name=str(name), bytes=list(data))

    def set_npz(self, path):
        self.call("set_npz", path=path)

    def bind_input(self, name, memory):
        return self.call("bind_input", name=str(name), **memory.fields)

    def bind_dlpack(self, name, like, data, **fields):
        """Binds a DLTensor at `data`, with the type and shape of the array `like` unless `fields` differ."""
        dtype = {"code": "iuf".index(like.dtype.kind), "bits": 8 * like.itemsize, "lanes": 1}
        usual = {**dtype, "shape": like.shape, "strides": [], "device": [1, 0], "byte_offset": 0}
        self.call("bind_dlpack", name=str(name), data=data, **{**usual, **fields})

    def bind_output(self, name, memory):
        return self.call("bind_output", name=str(name), **memory.fields)

    def run(self, times=1):
        self.call("run", times=times)

    def reset_state(self):
        self.call("reset_state")

    def output(self, name=0):
        return decode(self.call("output", name=str(name)))

    def infer(self, *arrays):
        """Sets the inputs in order, runs, and returns the first output."""
        for position, array in enumerate(arrays):
            self.set(position, array)
        self.run()
        return self.output()

    def close(self):
        self.call("close")
