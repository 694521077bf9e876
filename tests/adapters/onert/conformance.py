import numpy as np

from models import tflite_models

RUNTIME = "onert"
RESIZES = True
RESETS = False
OPTION_EFFECTS = {}


def tiny_model(folder):
    """onert starts its threads only for a large int8 depthwise convolution, so one runs beside the network."""
    model = tflite_models.tiny()
    image, kernel = (model.constant(np.ones(shape), "i1", scale=1.0) for shape in ((1, 32, 32, 32), (1, 3, 3, 32)))
    inputs = [image, kernel, model.constant(np.zeros(32), scale=1.0)]
    unused = model.tensor("unused", "i1", [1, 32, 32, 32], scale=1.0)
    settings = tflite_models.options("DepthwiseConv2D", strideW=1, strideH=1, depthMultiplier=1)
    model.op("DEPTHWISE_CONV_2D", inputs, unused, settings)
    return model.save(folder / "tiny.circle")
