from adapters.pytorch.archives import MODELS

RUNTIME = "pytorch"
RESIZES = True
RESETS = True
OPTION_EFFECTS = {}


def tiny_model(_folder):
    return MODELS / "tiny.pt2"


def running_sum(_folder):
    return MODELS / "sum.pt2"
