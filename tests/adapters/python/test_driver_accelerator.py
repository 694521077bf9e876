"""What a driver says of where the work ran."""

import pytest

from models import onnx_models
from support import QUICK, result

SOURCE = """
from inferometer_driver import Accelerator, Driver, ReadBack

class Card(Driver):
    devices = ("cpu", "npu")

    def write_input(self, index, array):
        self.x = array

    def run(self):
        return self.x + 1

    def read_back(self):
        return ReadBack(accelerator=Accelerator({}))
"""


@pytest.fixture
def run(tmp_path):
    def with_fields(fields, **options):
        (tmp_path / "card.py").write_text(SOURCE.format(fields))
        settings = ("--runtime", f"{tmp_path}/card.py:Card", "--device", "npu")
        return result("run", onnx_models.add_one(tmp_path / "m.onnx"), *QUICK, *settings, **options)

    return with_fields


def test_it_reaches_the_result(run):
    where = run("'Card 1', '4.2', 7, 0")["subject"]["accelerator"]
    assert where == {"name": "Card 1", "driver": "4.2", "device_operators": 7, "cpu_operators": 0, "memory_bytes": None}


def test_what_is_left_out_is_null(run):
    assert set(run("")["subject"]["accelerator"].values()) == {None}


def test_an_idle_device_is_refused(run):
    assert "runs none" in run("device_operators=0", code=2)["error"]["message"]
