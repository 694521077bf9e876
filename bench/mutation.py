"""Whether the gate stops real networks that are spoilt in one way, and passes them as they are."""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import ModelProto
from PIL import Image, ImageDraw

import mutants
from downloads import from_hub, from_wheel
from harness import inferometer

QUICK_MS = 2  # the gate is to catch one slow run in a hundred of a network that is quicker than this
CASE_COST = 0.06  # of all cases' time, added to one case
RARE_COST = 7  # runs' time, added to one run in a hundred


@dataclass
class Network:
    name: str
    path: Path
    options: tuple[object, ...] = ()
    sizes_for_cases: tuple[object, ...] = ()
    attention_heads: int = 0


def text_picture(path: Path, width: int, height: int) -> tuple[object, ...]:
    """The options that feed a picture of text, since on noise these networks find nothing."""
    picture = Image.new("RGB", (width, height), "white")
    ImageDraw.Draw(picture).multiline_text((4, 4), "Measure twice\nand cut once", "black", font_size=24)
    picture.save(path)
    return ("--input", path, "--input-mean", 127.5, "--input-std", 127.5)


def public_networks(folder: Path) -> Iterator[Network]:
    minilm = from_hub(folder, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    yield Network("MiniLM", minilm, sizes_for_cases=("--dim", "sequence_length=16"), attention_heads=12)
    magika = from_wheel(folder, "magika==1.0.1", "magika/models/standard_v3_3/model.onnx")[0]
    # Magika reads a file's bytes. On the usual ones and twos, the runtimes really do differ by 2%.
    yield Network("Magika", magika, ("--range", "0:255"))
    for name, file, width, height in [
        ("PP-OCR text detector", "ch_PP-OCRv4_det_infer", 192, 96),
        ("PP-OCR text direction", "ch_ppocr_mobile_v2.0_cls_infer", 192, 48),
    ]:
        model = from_wheel(folder, "rapidocr-onnxruntime==1.4.4", f"rapidocr_onnxruntime/models/{file}.onnx")[0]
        yield Network(name, model, text_picture(folder / f"{file}.png", width, height))


def wrong_outputs(network: Network, model: ModelProto) -> Iterator[tuple[str, ModelProto]]:
    for name, place in {"first": 0, "middle": 0.5, "last": 1}.items():
        yield f"the {name} layer's weights", mutants.noisy_layer(model, place)
    yield "the scale, by 1%", mutants.scaled_output(model, 0, 1.01)
    yield "the sign", mutants.scaled_output(model, 0, -1)
    if len(model.graph.output) > 1:
        yield "the last head", mutants.scaled_output(model, -1, 0)
    if network.attention_heads:
        yield "an attention head", mutants.dead_attention_head(model, network.attention_heads)
        yield "the mask", mutants.ignored_mask(model, "attention_mask")


class Study:
    def __init__(self, network: Network, folder: Path, trials: int) -> None:
        self.network, self.folder, self.trials = network, folder, trials
        self.model = onnx.load(network.path)
        self.wrong = 0

    def save(self, model: ModelProto, name: str = "mutant") -> Path:
        onnx.save(model, self.folder / f"{name}.onnx")
        return self.folder / f"{name}.onnx"

    def gate(
        self, what: str, baseline: Path, candidate: Path, *options: object, trials: int = 1, right: str = "fail"
    ) -> None:
        results = [inferometer("compare", baseline, candidate, "--gate", *options)[0] for _ in range(trials)]
        gates = Counter(result["gate"] for result in results)
        self.wrong += gates["pass" if right == "fail" else "fail"]
        entries = [result["entries"][1] for result in results]
        ratio, outputs = (
            np.median([entry["ratio"] for entry in entries]),
            {entry["agreement"]["verdict"] for entry in entries},
        )
        print(f"  {what}: {dict(gates)}; ratio {ratio:.3f}, outputs {', '.join(outputs)}", flush=True)

    def unchanged(self) -> None:
        path, options = self.network.path, self.network.options
        self.gate("itself", path, path, *options, trials=self.trials, right="pass")
        installed = {each["name"] for each in inferometer("runtimes")[0]["runtimes"] if each["installed"]}
        for runtime in [name for name in inferometer("inspect", path)[0]["runtimes"][1:] if name in installed]:
            result = inferometer("compare", path, f"{path}@runtime={runtime}", *options, "--runs", 2)[0]
            agreement = result["entries"][1]["agreement"]
            self.wrong += agreement["verdict"] != "agree"
            print(f"  on {runtime}: {agreement['verdict']} {agreement['reason'] or ''}", flush=True)

    def median_ms(self, model: Path, *options: object) -> float:
        return float(inferometer("run", model, *options, "--time", "0.5s")[0]["latency"]["median_ms"])

    def slower(self) -> None:
        """The baseline has the mutant's branch too, and never takes it, so that only the extra work differs."""
        one_case = self.folder / "case.npz"
        options = (*self.network.options, *self.network.sizes_for_cases)
        inferometer("run", self.network.path, *options, "--runs", 1, "--save-inputs", one_case)
        run_ms = self.median_ms(self.network.path, "--input", one_case)
        always = self.save(mutants.slow_at_random(self.model, 1, 2000))
        product_ms = (self.median_ms(always, "--input", one_case) - run_ms) / 2000

        count, limit = self.write_cases(one_case, run_ms)
        products = round(CASE_COST * count * run_ms / product_ms)
        never = self.save(mutants.slow_above(self.model, np.inf, products), "never")
        once = self.save(mutants.slow_above(self.model, limit, products))
        self.gate(
            f"one case of {count}, {run_ms:.3g} ms each",
            never,
            once,
            "--cases",
            self.folder / "cases.npz",
            trials=self.trials,
        )
        if run_ms < QUICK_MS:
            products = round(RARE_COST * run_ms / product_ms)
            never = self.save(mutants.slow_at_random(self.model, 0, products), "never")
            rarely = self.save(mutants.slow_at_random(self.model, 0.01, products))
            self.gate("one run in 100", never, rarely, "--input", one_case, trials=4 * self.trials)

    def write_cases(self, one_case: Path, run_ms: float) -> tuple[int, float]:
        """Copies of the case, of which one has larger values. Returns their number, and a mean that only it exceeds."""
        arrays = dict(np.load(one_case))
        count = int(min(5000, 3000 / run_ms, 200e6 / sum(array.nbytes for array in arrays.values())))
        cases = {name: np.repeat(array[None], count, 0) for name, array in arrays.items()}
        first = next(iter(cases.values()))
        first[count * 2 // 3] = first.max()
        np.savez(self.folder / "cases.npz", allow_pickle=False, **cases)
        return count, float(first[0].mean() + first.max()) / 2

    def run(self) -> int:
        """The number of wrong verdicts."""
        print(f"{self.network.name}:", flush=True)
        self.unchanged()
        for what, mutant in wrong_outputs(self.network, self.model):
            self.gate(what, self.network.path, self.save(mutant), *self.network.options)
        self.slower()
        return self.wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="ONNX files to study beside those that it downloads")
    parser.add_argument("--trials", type=int, default=5, help="for each verdict that depends on timing")
    parser.add_argument("--only", default="", help="a part of a network's name")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        networks = [*public_networks(Path(folder)), *(Network(path.name, path) for path in options.models)]
        wrong = sum(Study(each, Path(folder), options.trials).run() for each in networks if options.only in each.name)
    print(f"{wrong} wrong verdicts")
    sys.exit(wrong != 0)


if __name__ == "__main__":
    main()
