"""The layers of a .param file, which the program has validated."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layer:
    type: str
    name: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    settings: Mapping[str, str]
    settings_text: str

    def number(self, key: int, fallback: int = 0) -> int:
        return int(self.settings.get(str(key), fallback))


def read_text(path: Path) -> str:
    """ncnn would misread a byte order mark, a tab or a carriage return."""
    return path.read_text("utf-8-sig", errors="replace").replace("\t", " ")


def parse_layers(text: str) -> list[Layer]:
    lines = [words for line in text.split("\n") if (words := re.findall("[^ ]+", line))]
    layers = []
    for kind, name, inputs, outputs, *rest in lines[2:]:
        first, end = int(inputs), int(inputs) + int(outputs)
        settings = dict(word.partition("=")[::2] for word in rest[end:])
        layers.append(Layer(kind, name, rest[:first], rest[first:end], settings, " ".join(rest[end:])))
    return layers


def blobs_leading_to(layers: Sequence[Layer], readers: Container[str], passing: Container[str]) -> set[str]:
    """The blobs that a layer of the types `readers` takes, directly or through layers of the types `passing`."""
    blobs: set[str] = set()
    for layer in reversed(layers):
        if layer.type in readers or (layer.type in passing and blobs.intersection(layer.outputs)):
            blobs.update(layer.inputs[:1])
    return blobs


def index_blobs(layers: Sequence[Layer]) -> set[str]:
    """The blobs that ncnn reads as 32-bit integers. All others are floats."""
    return blobs_leading_to(layers, ("Embed",), ("Split", "Reshape", "Flatten", "Squeeze", "ExpandDims"))
