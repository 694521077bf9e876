"""bench/gpu.py on the stand-ins, which copy correctly and compute nothing."""

import os
import subprocess
import sys

from cuda.subjects import onnx_chain
from models.onnx_models import build, node, tensor
from support import PROGRAM, ROOT


def test_it_tells_right_outputs_from_wrong_ones(machine, tmp_path):
    x, y = tensor("x", "f4", [16]), tensor("y", "f4", [16])
    models = build(tmp_path / "copy.onnx", [node("Identity", ["x"], ["y"])], [x], [y]), onnx_chain(tmp_path / "m.onnx")
    variables = {name: str(value) for name, value in machine.environment(STAND_IN_KERNEL_MS=0.1).items()}
    command = [sys.executable, ROOT / "bench/gpu.py", "--program", PROGRAM, *models]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    assert "Stand-in GPU 0, driver 580.00.00" in done.stdout
    right, wrong = done.stdout.splitlines()[-2:]
    assert right.startswith("| copy.onnx | agree | 0 | 1, 0 |")
    assert wrong.startswith("| m.onnx | differ |")
    assert "FAILED: outputs" in wrong
