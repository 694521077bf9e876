import pytest

from models import onnx_models


@pytest.fixture
def model(tmp_path):
    return onnx_models.tiny(tmp_path / "tiny.onnx", batch=1)


@pytest.fixture
def home(tmp_path):
    """It starts empty, so the usual ONNX Runtime is that of the Python environment."""
    return tmp_path / "home"


@pytest.fixture
def env(home):
    return {"INFEROMETER_HOME": str(home)}
