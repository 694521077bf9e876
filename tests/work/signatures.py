"""Models that have only an interface, and what `run` feeds them with no data."""

import numpy as np

from compare.judging import model
from models.onnx_models import node
from support import QUICK, result


def interface(inputs, name="m.onnx"):
    """`inputs` map a name to a type and a shape. The model gives each one's size."""
    nodes = [node("Size", [each], [f"size of {each}"]) for each in inputs]
    return model(name, nodes, inputs, {f"size of {each}": ("i8", []) for each in inputs})


def shapes(*args):
    return {each["name"]: each["shape"] for each in result("run", *args, *QUICK)["inputs"]}


def fed(*args):
    result("run", *args, *QUICK, "--save-inputs", "fed.npz")
    with np.load("fed.npz") as arrays:
        return {name: array.tolist() for name, array in arrays.items()}


def decoder(mask="past_length + length", past="past_length", length="length", layers=1):
    ends = {"input_ids": ("i8", ["batch", length]), "attention_mask": ("i8", ["batch", mask])}
    ends |= {"position_ids": ("i8", ["batch", length]), "use_cache_branch": ("?", [1])}
    for layer in range(layers):
        ends |= {f"past_key_values.{layer}.{part}": ("f4", ["batch", 2, past, 8]) for part in ("key", "value")}
    return interface(ends)
