"""Files that change under a command, and commands that are killed."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from models import tflite_models
from processes import wait_until
from support import PROGRAM, require_runtime


@contextlib.contextmanager
def started(*args, **options):
    with subprocess.Popen(
        [PROGRAM, *map(str, args)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options
    ) as job:
        try:
            yield job
        finally:
            job.kill()


def replace(path):
    Path("new").write_bytes(path.read_bytes())
    Path("new").replace(path)


def rewrite_and_keep_the_time(path):
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(np.float32(1).tobytes(), np.float32(2).tobytes()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("change", [replace, rewrite_and_keep_the_time, Path.unlink, lambda path: os.truncate(path, 0)])
@pytest.mark.parametrize("name", ["model.onnx", "x.npy"])
def test_a_change_is_a_file_error(script, name, change):
    np.save("x.npy", np.float32([1]))
    with started("run", script(load_ms=200), "--input", "x.npy", "--processes", 2, "--runs", 1, "--json", "-") as job:
        wait_until(Path("0.loads").exists)
        job.send_signal(signal.SIGSTOP)
        change(Path(name))
        job.send_signal(signal.SIGCONT)
        error = json.load(job.stdout)["error"]
        assert (job.wait(), error["kind"]) == (2, "file")
    assert f"{name} changed while the command ran" in error["message"]


def test_a_table_that_shrinks_under_its_mapping(script):
    Path("x.csv").write_text("x\n" + "1.5\n" * 100_000)
    with started("check", script(launch_ms=1), "--cases", "x.csv", "--expect", "x.csv", "--json", "-") as job:
        wait_until(lambda: "x.csv" in Path(f"/proc/{job.pid}/maps").read_text())
        os.truncate("x.csv", 0)
        assert "x.csv changed" in json.load(job.stdout)["error"]["message"]
        assert job.wait() == 2


def test_a_kill_leaves_no_part_of_an_output(script):
    subject = script(hang_on=2)
    Path("0.loads").touch()
    before = set(Path().iterdir())
    with started("run", subject, "--samples", "runs.csv", "--json", "result.json"):
        wait_until(Path("0.loads").read_text)
    assert set(Path().iterdir()) == before


def test_a_kill_leaves_no_scratch_folder(tmp_path_factory):
    require_runtime("litert")
    scratch = tmp_path_factory.mktemp("scratch")
    model = tflite_models.tiny().save(Path("m.tflite"))
    flags = (f"--graph={model}", "--xnnpack_weight_cache_file_path=weights", "--min_secs=100")
    with started("as", "benchmark_model", *flags, env={**os.environ, "TMPDIR": scratch}, start_new_session=True) as job:
        wait_until(lambda: any(scratch.glob("*/*")))
        os.killpg(job.pid, signal.SIGKILL)
    wait_until(lambda: not any(scratch.iterdir()))
