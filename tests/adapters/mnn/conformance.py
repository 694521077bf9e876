import numpy as np

from models import mnn_models
from models.convolution import convolve, values
from support import infer

RUNTIME = "mnn"
RESIZES = True
RESETS = False


def tiny_model(folder):
    return mnn_models.tiny().save(folder / "tiny.mnn")


def winograd(folder, _):
    """Each method rounds in its own way. Large tiles lose digits, and with a kernel of 7x7 so do small ones."""

    def error(side, *args):
        kernel, x = values(32, 32, side, side), values(1, 32, 36, 36)
        model = mnn_models.convolution(kernel, 36).save(folder / "convolution.mnn")
        return np.abs(infer(folder, model, {"x": x}, *args)[0]["y"] - convolve(x, kernel)).max()

    assert error(7) < 5e-4 < error(7, "--option", "winograd=small") < 0.1
    assert error(3, "--option", "winograd=small") < 5e-4 < error(3, "--option", "winograd=large") < 0.1


OPTION_EFFECTS = {"winograd": winograd}
