"""Writes ncnn's .param and .bin files."""

import numpy as np

from models import network


def tagged(values, dtype="f4"):
    """An array with the four bytes before it that tell its type."""
    content = np.asarray(values, dtype).tobytes()
    tag = {"f4": 0, "f2": 0x01306B47, "i1": 0x000D4B38}[dtype]
    return tag.to_bytes(4, "little") + content + bytes(-len(content) % 4)


def plain(values):
    return np.asarray(values, "f4").tobytes()


class Net:
    def __init__(self):
        self.lines, self.blob_count, self.weights = [], 0, b""

    def layer(self, kind, inputs, outputs, settings="", *weights):
        """`inputs` and `outputs` are names with spaces between them. The layer is named after its first output."""
        inputs, outputs = inputs.split(), outputs.split()
        words = [kind, outputs[0], len(inputs), len(outputs), *inputs, *outputs, settings]
        self.lines.append(" ".join(map(str, words)).strip())
        self.blob_count += len(outputs)
        self.weights += b"".join(weights)
        return self

    def input(self, name="x", settings=""):
        return self.layer("Input", "", name, settings)

    def convolution(self, source, name, kernel, settings=""):
        outputs, _, height, width = kernel.shape
        own = f"0={outputs} 1={width} 11={height} 6={kernel.size} {settings}"
        return self.layer("Convolution", source, name, own, tagged(kernel))

    def save(self, path):
        path.write_text("\n".join(["7767517", f"{len(self.lines)} {self.blob_count}", *self.lines, ""]))
        if self.weights:
            path.with_suffix(".bin").write_bytes(self.weights)
        return path


def tiny(shape="0=16", dtype="f4"):
    net, source = Net().input("x", shape), "x"
    for name, (weights, bias) in zip(("first", "second", "y"), network.LAYERS, strict=True):
        settings = f"0={len(bias)} 1=1 2={weights.size}" + ("" if name == "y" else " 9=1")
        net.layer("InnerProduct", source, name, settings, tagged(weights.T, dtype), plain(bias))
        source = name
    return net


def _ones(count, dtype="f4"):
    return tagged(np.ones(count), dtype)


def _floats(count):
    return plain(np.ones(count))


WEIGHTED_LAYERS = [
    ("Convolution", "0=3 1=1 5=1 6=9", _ones(9, "f2"), _floats(3)),
    ("Convolution", "0=3 1=1 6=9 8=102", _ones(9, "i1"), _floats(5)),
    ("Convolution", "0=3 1=1 6=9", b"\1\0\0\0", _floats(256), bytes(12)),
    ("ConvolutionDepthWise", "0=3 1=1 6=3 7=3 8=1", _ones(3, "i1"), _floats(4)),
    ("ConvolutionDepthWise", "0=3 1=1 6=3 7=3 8=2", _ones(3, "i1"), _floats(2)),
    ("Convolution1D", "0=2 1=3 5=1 6=12", _ones(12), _floats(2)),
    ("Convolution3D", "0=2 1=1 6=4", _ones(4)),
    ("Deconvolution", "0=2 1=2 5=1 6=16", _ones(16), _floats(2)),
    ("DeconvolutionDepthWise1D", "0=2 1=2 6=4 7=2", _ones(4)),
    ("InnerProduct", "0=2 1=1 2=6 8=2", _ones(6, "i1"), _floats(5)),
    ("Embed", "0=2 1=5 2=1 3=10", _ones(10), _floats(2)),
    ("LSTM", "0=2 1=120 2=2 3=3", _ones(120), _ones(24), _ones(48), _ones(12)),
    ("GRU", "0=2 1=30", _ones(30), _ones(8), _ones(12)),
    ("RNN", "0=2 1=10", _ones(10), _ones(2), _ones(4)),
    ("Gemm", "3=1 5=1 6=1 8=3 9=5 10=4", _ones(15), _ones(3)),
    (
        "MultiHeadAttention",
        "0=4 1=2 2=12 3=2 4=5",
        *(_ones(n) + _floats(4) for n in (12, 8, 20)),
        _ones(12),
        _floats(3),
    ),
    ("BatchNorm", "0=3", _floats(12)),
    ("Scale", "0=3 1=1", _floats(6)),
    ("PReLU", "0=3", _floats(3)),
    ("LayerNorm", "0=3", _floats(6)),
    ("InstanceNorm", "0=3 2=0"),
    ("GroupNorm", "0=1 1=3", _floats(6)),
    ("RMSNorm", "0=3", _floats(3)),
    ("Normalize", "3=3", _floats(3)),
    ("Padding", "6=3", _floats(3)),
    ("Requantize", "2=3", _floats(5)),
]


def weighted_layers():
    """It loads, but its shapes do not let it run."""
    net = Net().input().layer("MemoryData", "", "constant", "0=3 1=2 21=0", _ones(6, "f2"))
    for index, (kind, *rest) in enumerate(WEIGHTED_LAYERS):
        net.layer(kind, f"y{index - 1}" if index else "x", f"y{index}", *rest)
    return net
