"""--rate against queueing theory, `capacity` against MLPerf LoadGen, false notices, and a long run under load."""

import argparse
import itertools
import os
import queue
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np

import graphs
from harness import PROGRAM, ROOT, inferometer

SERVICE_MS = 5


def queueing(folder: Path, _: list[Path]) -> None:
    """Pollaczek and Khinchine give the mean wait for a fixed service time."""
    plugin, script = ROOT / "build/lib/libscripted.so", folder / "fixed.script"
    script.write_text(f"launch_ms={SERVICE_MS}")
    os.environ["INFEROMETER_PLUGINS"] = str(plugin)
    subject = f"{graphs.add_one(folder / 'add.onnx')}@runtime=scripted@library={plugin}@part=script={script}"
    for load, seconds in ((0.5, 40), (0.8, 150)):
        result = inferometer("run", subject, "--rate", load * 1000 / SERVICE_MS, "--time", f"{seconds}s")[0]
        wait, found = SERVICE_MS * load / 2 / (1 - load), result["traffic"]["queue"]["mean_ms"]
        ratio = result["latency"]["mean_ms"] / (wait + SERVICE_MS)
        print(f"load {load}: mean wait {found:.2f} ms, in theory {wait:.2f}; latency over theory's {ratio:.3f}")
        # A host that takes the CPU away stretches some runs, and the same formula tells what that costs.
        service, rate = result["traffic"]["service"], load / SERVICE_MS
        mean, deviation = service["mean_ms"], service["stddev_ms"]
        actual = mean + rate * (mean**2 + deviation**2) / 2 / (1 - rate * mean)
        print(f"  service {mean:.3f} ms, deviation {deviation:.3f}; over theory's for that", end=" ")
        print(f"{result['latency']['mean_ms'] / actual:.3f}", flush=True)


def loadgen_holds(model: Path, rate: float, bound_ms: float, folder: Path) -> bool:
    """LoadGen's server scenario on ONNX Runtime's Python API, with one serving thread."""
    import mlperf_loadgen as lg
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model, options)
    feed = {
        each.name: np.random.default_rng(0).uniform(-1, 1, each.shape).astype("f4") for each in session.get_inputs()
    }
    session.run(None, feed)
    waiting: queue.SimpleQueue[int | None] = queue.SimpleQueue()

    def serve() -> None:
        while (query := waiting.get()) is not None:
            session.run(None, feed)
            lg.QuerySamplesComplete([lg.QuerySampleResponse(query, 0, 0)])

    settings, log = lg.TestSettings(), lg.LogSettings()
    settings.scenario, settings.mode = lg.TestScenario.Server, lg.TestMode.PerformanceOnly
    settings.server_target_qps, settings.server_target_latency_ns = rate, int(bound_ms * 1e6)
    settings.min_duration_ms, settings.min_query_count = 5000, 1000
    log.log_output.outdir, log.enable_trace = str(folder), False
    server = threading.Thread(target=serve)
    server.start()
    system = lg.ConstructSUT(lambda queries: waiting.put(queries[0].id), lambda: None)
    samples = lg.ConstructQSL(1, 1, lambda _: None, lambda _: None)
    lg.StartTestWithLogSettings(system, samples, settings, log)
    waiting.put(None)
    server.join()
    return "Performance constraints satisfied : Yes" in (folder / "mlperf_log_summary.txt").read_text()


def loadgen(folder: Path, models: list[Path]) -> None:
    """The two searches take turns, since the host's speed drifts."""
    bound_ms, ratios = 30, []
    for _ in range(5):
        ours = inferometer("capacity", models[0], "--bound", f"p99={bound_ms}ms")[0]
        low, high = 0.0, ours["most_per_s"]
        while high > max(low * 1.04, ours["most_per_s"] / 10):
            rate = (low + high) / 2
            low, high = (rate, high) if loadgen_holds(models[0], rate, bound_ms, folder) else (low, rate)
        ratios.append(ours["rate_per_s"] / low)
        print(f"capacity {ours['rate_per_s']:.0f} a second, LoadGen {low:.0f}", flush=True)
    print(f"median ratio {statistics.median(ratios):.3f}")


def notices(_: Path, models: list[Path]) -> None:
    """Forty default runs of healthy models. Open sizes are given, since leaving one unset is meant to draw a notice."""
    drawn: Counter[str] = Counter()
    for model in itertools.islice(itertools.cycle(models), 40):
        sizes = [
            f"--shape={each['name']}={'x'.join(str(size or 1) for size in each['shape'])}"
            for each in inferometer("inspect", model)[0]["inputs"]
        ]
        codes = {notice["code"] for notice in inferometer("run", model, *sizes)[0]["notices"]}
        drawn.update([*codes, *(["any"] if codes else [])])
    print(dict(drawn))


def soak(folder: Path, _: list[Path]) -> None:
    """Four instances for ten minutes in one worker: both processes' memory and descriptors, each minute."""
    model = graphs.convolutions(folder / "model.onnx", 16)
    load = ["--instances", "4", "--rate", "200", "--processes", "1", "--time", "610s"]
    with subprocess.Popen([PROGRAM, "run", model, *load]) as parent:
        for minute in range(1, 11):
            time.sleep(60)
            ids = [parent.pid, *Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()]
            # The kernel may take files' pages away at any time, which would hide growth.
            sizes = [Path(f"/proc/{each}/statm").read_text().split() for each in ids]
            pages = [int(resident) - int(of_files) for _size, resident, of_files, *_rest in sizes]
            descriptors = [len(list(Path(f"/proc/{each}/fd").iterdir())) for each in ids]
            print(f"minute {minute}: KiB {[count * 4 for count in pages]}, descriptors {descriptors}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (queueing, loadgen, notices, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("models", nargs="*", type=Path, help="for loadgen an .onnx of fixed shape; for notices, any")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](Path(folder), options.models)


if __name__ == "__main__":
    main()
