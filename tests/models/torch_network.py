"""The network of network.py as a PyTorch module."""

import network
import torch


def tiny_network():
    layers = []
    for weights, bias in network.LAYERS:
        dense = torch.nn.Linear(*weights.shape)
        dense.load_state_dict({"weight": torch.from_numpy(weights.T.copy()), "bias": torch.from_numpy(bias)})
        layers += [dense, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1]).eval()
