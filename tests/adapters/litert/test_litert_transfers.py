"""Counts what LiteRT really copies, in a Vulkan driver that stands before lavapipe."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from adapters.litert.vulkan import vulkan_environment
from models import tflite_models
from support import require_runtime, result

SIZE = 64
UPLOAD = f"copy {SIZE * SIZE * 4 * 4}"
DOWNLOAD = f"copy {SIZE * SIZE * 16 * 4}"


@pytest.fixture
def events(tmp_path):
    """Runs a model on the GPU, and gives the driver's log."""
    require_runtime("litert")
    env = vulkan_environment()
    manifest = json.loads(env["VK_ICD_FILENAMES"].read_text())
    spy, real, log = tmp_path / "spy.so", manifest["ICD"]["library_path"], tmp_path / "log"
    source = Path(__file__).with_name("vulkan_spy.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", spy, "-Wl,--no-as-needed", real, "-ldl"], check=True)
    manifest["ICD"]["library_path"] = str(spy)
    (tmp_path / "spy.json").write_text(json.dumps(manifest))
    env |= {"VK_ICD_FILENAMES": tmp_path / "spy.json", "VULKAN_SPY_LOG": log}

    def run(model, runs, *args):
        log.write_text("")
        settings = ("--device", "gpu", "--runs", runs, "--warmup", 0, "--processes", 1)
        result("run", model.save(tmp_path / "model.tflite"), *settings, *args, env=env)
        return log.read_text().splitlines()

    return run


@pytest.mark.parametrize("tiny_output", [False, True])
@pytest.mark.parametrize(("timed", "expected"), [("compute", 0), ("end-to-end", 10)])
def test_copies_in_ten_runs(events, timed, expected, tiny_output):
    """The difference between two counts of runs leaves out what is copied outside the clock."""
    few, more = (events(tflite_models.widening(SIZE, tiny_output), runs, "--timed", timed) for runs in (2, 12))
    added = {event: more.count(event) - few.count(event) for event in {*more, UPLOAD, DOWNLOAD}}
    assert added["kernel 0"] >= 10
    assert added[UPLOAD] == added[DOWNLOAD] == expected
    # The tiny output is of 16 bytes, and nothing else is copied.
    assert sum(count for event, count in added.items() if event.startswith("copy")) == expected * (2 + tiny_output)


def test_an_upload_does_not_wait_for_the_run(events, tmp_path):
    """WebGPU holds an upload back until the next submission, which must not be the run's."""
    for case in range(3):
        (tmp_path / "cases").mkdir(exist_ok=True)
        np.savez(tmp_path / "cases" / f"{case}.npz", x=np.full((1, SIZE, SIZE, 4), case, "f4"))
    log = events(tflite_models.widening(SIZE), 9, "--cases", tmp_path / "cases")
    with_uploads = [batch for batch in "\n".join(log).split("submit") if UPLOAD in batch]
    assert len(with_uploads) >= 3
    assert not any("kernel" in batch for batch in with_uploads)
