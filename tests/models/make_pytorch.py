"""Writes the committed files in the folder pytorch beside this script. Run it with the pytorch runtime's Python."""

import collections
import dataclasses
import io
import json
import zipfile
from pathlib import Path

import network
import torch
from torch._export.serde.serialize import serialize
from torch.export import Dim, export
from torch_network import tiny_network

FOLDER = Path(__file__).with_name("pytorch")
Pair = collections.namedtuple("Pair", "low high")


@dataclasses.dataclass
class Scores:
    scaled: torch.Tensor
    rest: tuple


torch.export.register_dataclass(Scores, serialized_type_name="Scores")
torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="Pair")


class RunningSum(torch.nn.Module):
    """Twice the sum of all inputs so far. The buffer is written through a view, within a subgraph."""

    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2, 4))

    def forward(self, x):
        with torch.no_grad():
            total = self.total[:1].add_(x)
        return total * 2


class Nested(torch.nn.Module):
    """Arguments and results in classes that the reader of the file does not have."""

    def __init__(self):
        super().__init__()
        self.offset = torch.tensor([1.0, 2.0])

    def forward(self, x, bounds, factor, *, extra):
        x.mul_(factor)
        return Scores(x + self.offset, (None, Pair(bounds.low - extra["ids"], bounds.high.bfloat16()), x.shape[0]))


class Branching(torch.nn.Module):
    """Exporting takes one branch, and leaves a guard."""

    def forward(self, *xs):
        return xs[0] + 1 if xs[0].shape[1] % 3 == 0 else xs[0] - 1


class Scripted(torch.nn.Module):
    """It is saved in training mode, and keeps its state in a plain attribute."""

    def __init__(self):
        super().__init__()
        self.dropout = torch.nn.Dropout()
        self.last = torch.zeros(1)

    def forward(self, x):
        before, self.last = self.last, x
        return self.dropout(x) + before

    @torch.jit.export
    def repeat(self, x, times: int):
        return self.dropout(x).repeat(1, times)


def without_paths(program):
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("stack_trace", None)
    return program


def save(name, program):
    torch.export.save(without_paths(program), FOLDER / f"{name}.pt2")


def save_as_before_2_8(name, program):
    artifact = serialize(without_paths(program))
    version = json.loads(artifact.exported_program)["schema_version"]
    with zipfile.ZipFile(FOLDER / f"{name}.pt2", "w") as archive:
        archive.writestr(zipfile.ZipInfo("serialized_exported_program.json"), artifact.exported_program)
        for part in ("state_dict", "constants", "example_inputs"):
            archive.writestr(zipfile.ZipInfo(f"serialized_{part}.pt"), getattr(artifact, part))
        archive.writestr(zipfile.ZipInfo("version"), f"{version['major']}.{version['minor']}")


def save_script(name, module):
    """Leaves out the debugging records, which hold this machine's paths."""
    saved = io.BytesIO()
    torch.jit.save(module, saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(FOLDER / f"{name}.pt", "w") as archive:
        for member in source.namelist():
            if not member.endswith(".debug_pkl"):
                archive.writestr(zipfile.ZipInfo(member), source.read(member))


def main():
    FOLDER.mkdir(exist_ok=True)
    x = torch.from_numpy(network.example_input(2))
    tiny = export(tiny_network(), (x,), dynamic_shapes=({0: Dim("batch", max=8)},))
    save("tiny", tiny)
    save_as_before_2_8("tiny_old", tiny)
    save("sum", export(RunningSum(), (torch.ones(1, 4),)))
    save("sum_functional", export(RunningSum(), (torch.ones(1, 4),)).run_decompositions({}))

    rows = Dim("rows", min=3, max=6)
    arguments = (torch.ones(4, 2), Pair(torch.ones(8), torch.ones(1)), 3)
    sizes = ({0: rows}, Pair({0: 2 * rows}, None), None, {"ids": {0: 2 * rows}})
    save("nested", export(Nested(), arguments, {"extra": {"ids": torch.arange(8)}}, dynamic_shapes=sizes))
    save("branching", export(Branching(), (torch.ones(1, 6),), dynamic_shapes=(({1: Dim.AUTO},),)))
    save("training", export(torch.nn.Dropout(), (x,)))

    save_script("tiny_traced", torch.jit.trace(tiny_network(), x))
    save_script("training_traced", torch.jit.trace(torch.nn.BatchNorm1d(16), x))
    save_script("scripted", torch.jit.script(Scripted()))
    torch.save({"weight": torch.ones(1)}, FOLDER / "checkpoint.pt")
    torch.save({"weight": torch.ones(1)}, FOLDER / "checkpoint_old.pt", _use_new_zipfile_serialization=False)


if __name__ == "__main__":
    main()
