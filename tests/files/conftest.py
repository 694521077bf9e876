import functools

import numpy as np
import pytest

from models import network, onnx_models
from scripted.subject import ENV, scripted
from support import require_runtime


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder: m.onnx with its weights apart, data/x.npy, data/y.npy, and two cases in cases/."""
    require_runtime("onnxruntime")
    monkeypatch.chdir(tmp_path)
    external = {"save_as_external_data": True, "location": "m.onnx.data", "size_threshold": 0}
    onnx_models.tiny(tmp_path / "m.onnx", batch=1, **external)
    x = network.example_input(2)
    files = {"data/x": x[:1], "data/y": network.evaluate(x[:1]), "cases/a/x": x[:1], "cases/b/x": x[1:]}
    for name, array in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / name, array)
    return tmp_path


@pytest.fixture
def script(tmp_path, monkeypatch):
    for name, value in ENV.items():
        monkeypatch.setenv(name, value)
    return functools.partial(scripted, tmp_path)
