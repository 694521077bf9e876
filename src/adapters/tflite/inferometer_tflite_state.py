"""The state of a TFLite model: variable tensors, as in a fused LSTM, and resource variables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from inferometer_driver import Array
from inferometer_tflite_layout import Layout

Values = dict[tuple[int, int], Array]


def _variables(core: Any, layout: Layout) -> Iterator[tuple[int, int, Array]]:
    for tensor, graph in layout.variables:
        try:
            yield tensor, graph, np.array(core.GetTensor(tensor, graph))
        except ValueError:
            continue  # A graph has no memory until it is first called, and its variables start afresh then.


def save_variables(core: Any, layout: Layout) -> Values:
    """Allocating puts the variable tensors back to their first state, though not the resource variables."""
    return {(tensor, graph): array for tensor, graph, array in _variables(core, layout)}


def restore_variables(core: Any, layout: Layout, saved: Values) -> None:
    for tensor, graph, array in _variables(core, layout):
        core.SetTensor(tensor, saved.get((tensor, graph), array), graph)


def reset(core: Any, layout: Layout) -> None:
    """Gives the state of a new interpreter.

    The vendor's reset_all_variables leaves resource variables as they are, and fails at the first variable tensor of a
    signature that has not been allocated. Its values are those used here: the zero point for int8, and otherwise 0.
    """
    for tensor, graph, array in _variables(core, layout):
        array.fill(core.TensorQuantization(tensor, graph)[1] if array.dtype == np.int8 else 0)
        core.SetTensor(tensor, array, graph)
    for graph in layout.initialisers:
        core.AllocateTensors(graph)
        core.Invoke(graph)
