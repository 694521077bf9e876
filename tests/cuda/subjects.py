"""Models for the stand-in GPUs."""

import struct

from models.onnx_models import build, node, tensor
from models.tvm_models import copy_models

INPUT_BYTES = 64
KERNELS = 3


def onnx_chain(path, weights=None):
    """Three kernels, from 64 bytes to 64."""
    nodes = [
        node("Neg", ["x"], ["a"]),
        node("Exp", ["a"], ["b"]),
        node("Mul", ["b", "x" if weights is None else "w"], ["y"]),
    ]
    x, y = tensor("x", "f4", [1, 16]), tensor("y", "f4", [1, 16])
    return build(path, nodes, [x], [y], weights)


def relax_network(folder):
    """Three kernels, from 64 bytes to 16. They were left as source, so they are relabelled as compiled."""
    path = copy_models("relax", folder) / "cuda.so"
    before, label, after = path.read_bytes().rpartition(struct.pack("<Q", 4) + b"cuda")
    path.write_bytes(before + label[:8] + b"none" + after)
    return path
