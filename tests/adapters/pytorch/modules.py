"""Modules as a user would write them. The pytorch runtime's Python imports this file; the tests do not."""

import sys
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).parents[2] / "models"))
import network


def tiny(change=0.0):
    layers = []
    for weights, bias in network.LAYERS:
        dense = torch.nn.Linear(*weights.shape)
        dense.load_state_dict({"weight": torch.from_numpy(weights.T.copy()), "bias": torch.from_numpy(bias)})
        layers += [dense, torch.nn.Dropout(), torch.nn.ReLU()]
    layers[-3].bias.data[0] += change
    return torch.nn.Sequential(*layers[:-1])


class Witness(torch.nn.Module):
    """It is in training mode, changes its input, builds a cache, and tells how it is run."""

    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.BatchNorm1d(16, eps=1e-12), torch.nn.Dropout())
        self.ramp = None

    def forward(self, x, shift=None, times: int = 1, *, scale):
        assert isinstance(times, int)
        assert torch.compiler.is_compiling() or torch.is_inference_mode_enabled()
        if self.ramp is None:
            self.ramp = torch.arange(16.0)
        y = self.layers(x.add_(self.ramp)) * scale * times
        return {"y": y if shift is None else y + shift, "threads": torch.get_num_threads()}


class RunningSum(torch.nn.Module):
    """One sum is changed in place, and one is replaced."""

    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(1, 4))
        self.other = torch.zeros(1, 4)

    def forward(self, x):
        self.other = self.other + x
        return self.total.add_(x) + self.other


class MovingAverage(torch.nn.Module):
    """Equal inputs leave its state as it is."""

    average = None

    def forward(self, x):
        self.average = x if self.average is None else (self.average + x) / 2
        return 2 * self.average


class Remembers(torch.nn.Module):
    """It keeps its last input, and never reads it."""

    def forward(self, x):
        self.last = x
        return 2 * x


def __getattr__(name):
    """Compiling and exporting take seconds, so only their own tests pay for them."""
    if name == "exported":
        return torch.export.export(tiny().eval(), (torch.ones(1, 16),)).module()
    if name == "exported_in_training":
        return torch.export.export(tiny(), (torch.ones(1, 16),)).module()
    if name == "frozen_f16":
        return torch.jit.freeze(torch.jit.script(tiny().half().eval()))
    if name == "compiled":
        return torch.compile(witness, backend="eager")
    raise AttributeError(name)


model, changed, witness, running_sum = tiny(), tiny(0.05), Witness(), RunningSum()
f16, bf16, f64 = tiny().half(), tiny().bfloat16(), tiny().double()
moving_average, remembers, lazy = MovingAverage(), Remembers(), torch.nn.LazyLinear(2)
