from support import ROOT

RUNTIME = "executorch"
RESIZES = False  # tiny.pte, which has a bounded batch, is tested in test_executorch.py
RESETS = True
OPTION_EFFECTS = {}


def tiny_model(_folder):
    return ROOT / "tests/models/tiny_xnnpack.pte"


def running_sum(_folder):
    return ROOT / "tests/models/tiny_state_xnnpack.pte"
