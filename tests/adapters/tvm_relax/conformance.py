from models.tvm_models import copy_models

RUNTIME = "tvm-relax"
RESIZES = True
RESETS = False
OPTION_EFFECTS = {}


def tiny_model(folder):
    return copy_models("relax", folder) / "tiny.so"
