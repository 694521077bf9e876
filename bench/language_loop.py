"""Greedy generation on the vendor's Python API, with one thread and no copy of the cache. Prints figures as JSON."""

import argparse
import ctypes
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# It takes tokens and the number of those before them, which is 0 for a new request, and gives the last logits.
Step = Callable[[Any, int], Any]


def integer_inputs(names: set[str], room: int) -> Callable[[Any, int], dict[str, Any]]:
    ones, positions = np.ones((1, room), np.int64), np.arange(room)[None]

    def inputs(tokens: Any, past: int) -> dict[str, Any]:
        end = past + tokens.shape[1]
        values = {"input_ids": tokens, "attention_mask": ones[:, :end], "position_ids": positions[:, past:end]}
        return {name: value for name, value in values.items() if name in names}

    return inputs


def on_onnxruntime(folder: Path, room: int) -> Step:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options, providers=["CPUExecutionProvider"])
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy
    integers = integer_inputs({each.name for each in session.get_inputs()}, room)
    config = folder / "genai_config.json"
    genai = json.loads(config.read_text()) if config.exists() else None
    shares = genai is not None and genai["search"]["past_present_share_buffer"]

    def first_cache(declared: Any) -> Any:
        size = genai["model"]["decoder"]["head_size"] if genai else declared.shape[3]
        shape = (1, declared.shape[1], room if shares else 0, size)
        return wrap(np.zeros(shape, "f2" if "16" in declared.type else "f4"))

    first = {each.name: first_cache(each) for each in session.get_inputs() if each.name.startswith("past_key_values")}
    outputs = ["logits", *(name.replace("past_key_values", "present") for name in first)]
    cache: dict[str, Any] = {}
    binding = session.io_binding()

    def step_on_values(tokens: Any, past: int) -> Any:
        feeds = {name: wrap(value) for name, value in integers(tokens, past).items()} | (cache if past else first)
        logits, *present = session.run_with_ort_values(outputs, feeds)
        cache.update(zip(first, present, strict=True))
        return logits.numpy()[0, -1]

    def step_in_place(tokens: Any, past: int) -> Any:
        for name, value in integers(tokens, past).items():
            binding.bind_cpu_input(name, value)
        binding.bind_output("logits")
        session.run_with_iobinding(binding)
        return binding.get_outputs_as_ortvaluevector()[len(first)].numpy()[0, -1]

    if not shares:
        return step_on_values
    for (name, value), output in zip(first.items(), outputs[1:], strict=True):
        binding.bind_ortvalue_input(name, value)
        binding.bind_ortvalue_output(output, value)
    return step_in_place


def on_openvino(folder: Path, room: int) -> Step:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then uses a stub that sends nothing
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": 1,
        "INFERENCE_PRECISION_HINT": "f32",
        "KV_CACHE_PRECISION": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    }
    compiled = openvino.Core().compile_model(folder / "openvino_model.xml", "CPU", settings)
    request = compiled.create_infer_request()
    request.set_tensor("beam_idx", openvino.Tensor(np.zeros(1, np.int32)))
    integers = integer_inputs({name for port in compiled.inputs for name in port.names}, room)

    def step(tokens: Any, past: int) -> Any:
        if past == 0:
            request.reset_state()
        return request.infer(integers(tokens, past), share_inputs=True, share_outputs=True)[0][0, -1]

    return step


def memory() -> dict[str, int]:
    """Resident memory at its peak, and once the allocator has given back what was freed."""
    ctypes.CDLL(None).malloc_trim(0)
    status = Path("/proc/self/status").read_text()
    fields = {"peak_bytes": "VmHWM:", "steady_bytes": "VmRSS:"}
    return {name: int(status.split(field)[1].split()[0]) * 1024 for name, field in fields.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("prompt", type=Path)
    parser.add_argument("new_tokens", type=int)
    parser.add_argument("--requests", type=int, default=1, help="how many to time, after one to warm up")
    parser.add_argument("--feed", type=int, nargs="+", help="the tokens to feed in place of the model's own")
    parser.add_argument("--logits", type=Path, help="where to save those of the new tokens")
    given = parser.parse_args()
    prompt = np.load(given.prompt)[None]
    open_loop = on_onnxruntime if (given.folder / "model.onnx").exists() else on_openvino
    step = open_loop(given.folder, prompt.size + given.new_tokens)

    times = []
    for request in range(1 + given.requests):
        fed, past, tokens, rows = prompt, 0, [], []
        for index in range(given.new_tokens):
            start = time.perf_counter()
            logits = step(fed, past)
            tokens.append(int(logits.argmax()))
            if request and index:
                times.append(time.perf_counter() - start)
            if given.logits:
                rows.append(logits.copy())
            past += fed.size
            fed = np.array([[(given.feed or tokens)[index]]])
    if given.logits:
        np.save(given.logits, rows)
    print(json.dumps({"tokens": tokens, "per_token_ms": statistics.median(times) * 1e3, "memory": memory()}))


if __name__ == "__main__":
    main()
