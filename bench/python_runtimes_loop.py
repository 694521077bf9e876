"""The loop that a user of ncnn or MNN would write. Prints the version and the median as a line of JSON.

Usage: python_runtimes_loop.py ncnn|mnn MODEL RUNS WARMUP INPUTS, where INPUTS is the JSON of our result's `inputs`.
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peers_loop import values_for

Step = Callable[[], object]


def on_ncnn(model: str, inputs: list[dict[str, Any]]) -> tuple[str, Step, Step]:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_fp16_storage = net.opt.use_fp16_packed = net.opt.use_fp16_arithmetic = False
    if net.load_param(model) or net.load_model(str(Path(model).with_suffix(".bin"))):
        sys.exit("ncnn cannot load the model")
    arrays = {tensor["name"]: values_for(tensor)[0] for tensor in inputs}
    mats = {name: ncnn.Mat(array).clone() for name, array in arrays.items()}
    output_names = net.output_names()

    def infer() -> object:
        with net.create_extractor() as extractor:
            for name, mat in mats.items():
                extractor.input(name, mat)
            return [extractor.extract(name) for name in output_names]

    return ncnn.__version__, lambda: None, infer


def on_mnn(model: str, inputs: list[dict[str, Any]]) -> tuple[str, Step, Step]:
    import _mnncengine as engine

    sys.modules["MNN"] = engine  # The real package holds a logger that sends usage data.
    interpreter = engine.Interpreter(model)
    interpreter.setSessionHint(3, 0)  # No Winograd convolutions, as is our default.
    session = interpreter.createSession({"numThread": 1})
    pairs = []
    for tensor in inputs:
        own, shape = interpreter.getSessionInput(session, tensor["name"]), tuple(tensor["shape"])
        interpreter.resizeTensor(own, shape)
        pairs.append((own, engine.Tensor(shape, own.getDataType(), values_for(tensor), own.getDimensionType())))
    interpreter.resizeSession(session)

    def write_inputs() -> None:
        for own, plain in pairs:
            own.copyFrom(plain)

    return engine.version(), write_inputs, functools.partial(interpreter.runSession, session)


def main() -> None:
    runtime, model, runs, warmup, inputs = sys.argv[1:]
    version, set_up, infer = {"ncnn": on_ncnn, "mnn": on_mnn}[runtime](model, json.loads(inputs))
    times = []
    for _ in range(int(warmup) + int(runs)):
        set_up()
        start = time.perf_counter_ns()
        infer()
        times.append(time.perf_counter_ns() - start)
    print(json.dumps({"version": version, "median_ns": statistics.median(times[int(warmup) :])}))


if __name__ == "__main__":
    main()
