"""The end-to-end time of a model with an input of 32 MB on CUDA, against ONNX Runtime's own `session.run`.

It runs on the tests' stand-in libraries, where a copy to the device is a memcpy and a kernel takes no time.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, inferometer
from turns import QuietPairs, print_pairs, take_turns

sys.path.insert(0, str(ROOT / "tests"))
from cuda import stand_ins  # type: ignore[import-not-found]
from models import onnx_models  # type: ignore[import-not-found]

ELEMENTS = 8 << 20
RUNS = 100
VENDOR_LOOP = f"""
import statistics, sys, time, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CUDAExecutionProvider"])
assert session.get_providers()[0] == "CUDAExecutionProvider"
feed, times = {{"x": numpy.ones({ELEMENTS}, "f4")}}, []
for _ in range({RUNS} + 10):
    start = time.perf_counter()
    session.run(None, feed)
    times.append(time.perf_counter() - start)
print(statistics.median(times[10:]) * 1000)
"""


def write_model(path: Path) -> None:
    nodes = [onnx_models.node("Neg", ["x"], ["a"]), onnx_models.node("Gather", ["a", "first"], ["y"])]
    x, y = onnx_models.tensor("x", "f4", [ELEMENTS]), onnx_models.tensor("y", "f4", [1])
    onnx_models.build(path, nodes, [x], [y], {"first": [0]})


def main() -> None:
    runtime = inferometer("runtimes", "onnxruntime")[0]["runtimes"][0]
    if "cuda_library" not in runtime:
        sys.exit("This needs: inferometer runtimes install onnxruntime-gpu")
    provider = Path(runtime["cuda_library"]).with_name("libonnxruntime_providers_cuda.so")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder / "vendor")]
        subprocess.run([*pip, f"onnxruntime-gpu=={runtime['version']}"], check=True)
        stand_ins.make(folder / "lib", ROOT / "build/lib/libcuda_stand_in.so", [provider])
        os.environ.update(LD_LIBRARY_PATH=f"{folder}/lib", PYTHONPATH=f"{folder}/vendor", STAND_IN_KERNEL_MS="0")
        model = folder / "large.onnx"
        write_model(model)

        def ours() -> float:
            settings = ("--device", "cuda", "--timed", "end-to-end", "--runs", RUNS, "--warmup", 10)
            return float(inferometer("run", model, *settings)[0]["latency"]["median_ms"])

        def theirs() -> float:
            return float(subprocess.check_output([sys.executable, "-c", VENDOR_LOOP, model]))

        pairs = take_turns(ours, theirs, rounds=21)
        print_pairs("end to end, against session.run", QuietPairs(pairs.ours, pairs.theirs), "ms", 1.1)


if __name__ == "__main__":
    main()
