"""Writes the committed tiny*.pte and tiny_external.ptd beside this script.

Tools: Python 3.13, conda-forge's pytorch-cpu 2.14.1, and from PyPI executorch 1.6.0 and torchao 0.18.0 (both with
--no-deps), flatbuffers, pandas, pyyaml, ruamel.yaml and tabulate.
"""

from pathlib import Path

import network
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch_network import tiny_network

FOLDER = Path(__file__).parent


class Scale(torch.nn.Module):
    """An argument that is a constant, between two tensors; and outputs of three kinds."""

    def forward(self, values, factor, counts):
        return values * factor, None, counts + 1, factor


class AddRamp(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("ramp", torch.arange(24.0).reshape(1, 3, 2, 4).to(memory_format=torch.channels_last))

    def forward(self, image):
        return image + self.ramp


class LookUp(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding.from_pretrained(torch.arange(6.0).reshape(3, 2))

    def forward(self, ids):
        return self.table(ids.reshape(2, 20))


class RunningSum(torch.nn.Module):
    """Twice the sum of all inputs so far, in a mutable buffer that starts at `first`."""

    def __init__(self, first):
        super().__init__()
        self.register_buffer("total", torch.full((1, 4), first))

    def forward(self, x):
        self.total.add_(x)
        return self.total * 2


def export(module, *inputs, **options):
    return torch.export.export(module, inputs, **options)


def save(name, methods, partitioner=None, constant_methods=None, **config):
    edge = to_edge_transform_and_lower(methods, partitioner=partitioner, constant_methods=constant_methods)
    program = edge.to_executorch(ExecutorchBackendConfig(**config))
    (FOLDER / f"{name}.pte").write_bytes(program.buffer)
    if config.get("external_constants"):
        program.write_tensor_data_to_file(FOLDER)
        (FOLDER / "_default_external_constant.ptd").rename(FOLDER / f"{name}.ptd")


def main():
    one, two = (torch.from_numpy(network.example_input(batch)) for batch in (1, 2))
    batch = torch.export.Dim("batch", min=1, max=8)
    save("tiny", export(tiny_network(), two, dynamic_shapes=({0: batch},)))
    save("tiny_xnnpack", export(tiny_network(), one), [XnnpackPartitioner()])
    save("tiny_external", export(tiny_network(), one), external_constants=True)

    save("tiny_state", export(RunningSum(0.0), torch.zeros(1, 4)))
    save("tiny_state_xnnpack", export(RunningSum(0.0), torch.zeros(1, 4)), [XnnpackPartitioner()])
    save(
        "tiny_state_ones", export(RunningSum(1.0), torch.zeros(1, 4)), passes=[InitializedMutableBufferPass(["total"])]
    )

    methods = {
        "forward": export(torch.nn.ReLU(), one),
        "channels_last": export(AddRamp(), torch.zeros(1, 3, 2, 4).to(memory_format=torch.channels_last)),
        "look_up": export(LookUp(), torch.zeros(40, dtype=torch.int64)),
        "scale": export(Scale(), torch.zeros(3), 5, torch.zeros(2, dtype=torch.int64)),
        "unplanned": export(torch.nn.ReLU(), one),
    }
    planning = {name: MemoryPlanningPass() for name in methods}
    planning["unplanned"] = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    save("tiny_methods", methods, constant_methods={"answer": 42}, memory_planning_pass=planning)


if __name__ == "__main__":
    main()
