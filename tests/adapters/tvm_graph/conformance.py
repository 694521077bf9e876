from models.tvm_models import copy_models

RUNTIME = "tvm-graph"
RESIZES = False
RESETS = False
OPTION_EFFECTS = {}


def tiny_model(folder):
    return copy_models("graph", folder) / "deploy" / "deploy_lib.so"
