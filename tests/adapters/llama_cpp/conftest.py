import pytest

from models import gguf_models


@pytest.fixture
def model(tmp_path):
    return gguf_models.tiny(tmp_path / "tiny.gguf")
