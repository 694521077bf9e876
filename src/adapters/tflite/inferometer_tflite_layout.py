"""What layout.cpp has read from the file. Tensors and graphs are given by their indices there."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    start: int
    size: int
    """The model's bytes within the file, which may be a bundle."""
    graph: int
    operator_count: int
    inputs: Sequence[int]
    outputs: Sequence[int]
    initialisers: Sequence[int]
    """The graphs that give the resource variables their first values."""
    variables: Sequence[tuple[int, int]]
    """Each variable tensor, and its graph."""
    detections: Sequence[tuple[int, int, int]]
    """A detector's tensor of rows, the tensor that counts its detections, and the rows that each takes."""
    custom_operators: Sequence[str]
