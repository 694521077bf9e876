"""Builders of TFLite and Circle models, written with the schema module in LiteRT's wheel."""

import io
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from models import network


def options(name, /, **fields):
    """An operator's options, such as options("Gather", axis=1)."""
    table = getattr(schema, f"{name}OptionsT")()
    vars(table).update(fields)
    return table


def _table(kind, **fields):
    table = kind()
    vars(table).update(fields)
    return table


def _type_code(dtype):
    """`dtype` is NumPy's, the schema's name in capitals, or the code itself."""
    if isinstance(dtype, int):
        return dtype
    name = dtype if isinstance(dtype, str) and dtype.isupper() else np.dtype(dtype).name.upper()
    return getattr(schema.TensorType, name)


class Model:
    """Tensors and operators go into the latest graph. `table` is the schema's model, for tests to damage."""

    def __init__(self):
        self.table = _table(schema.ModelT, version=3, operatorCodes=[], subgraphs=[], signatureDefs=[])
        self.table.buffers = [schema.BufferT()]
        self.new_graph()

    def new_graph(self):
        self.graph = _table(schema.SubGraphT, tensors=[], inputs=[], outputs=[], operators=[])
        self.table.subgraphs.append(self.graph)

    def tensor(self, name, dtype, shape, scale=None, zero_point=0, axis=0):
        """None in the shape is an open size."""
        tensor = _table(schema.TensorT, name=name, type=_type_code(dtype), hasRank=True)
        tensor.shape = [1 if size is None else size for size in shape]
        if None in shape:
            tensor.shapeSignature = [-1 if size is None else size for size in shape]
        if scale is not None:
            scales = np.atleast_1d(scale).tolist()
            zeros = np.broadcast_to(zero_point, len(scales)).tolist()
            tensor.quantization = _table(
                schema.QuantizationParametersT, scale=scales, zeroPoint=zeros, quantizedDimension=axis
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, *args, **quantization):
        self.graph.inputs.append(self.tensor(*args, **quantization))
        return self.graph.inputs[-1]

    def output(self, *args, **quantization):
        self.graph.outputs.append(self.tensor(*args, **quantization))
        return self.graph.outputs[-1]

    def variable(self, *args, **quantization):
        index = self.tensor(*args, **quantization)
        self.graph.tensors[index].isVariable = True
        return index

    def constant(self, values, dtype="i4", **quantization):
        array = np.asarray(values, dtype)
        index = self.tensor(f"constant{len(self.table.buffers)}", dtype, array.shape, **quantization)
        self.graph.tensors[index].buffer = len(self.table.buffers)
        self.table.buffers.append(_table(schema.BufferT, data=np.frombuffer(array.tobytes(), np.uint8)))
        return index

    def op(self, name, inputs, outputs, settings=None):
        """A name that is not a builtin operator's is a custom one's. Returns `outputs`, one tensor or a list."""
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        code = _table(schema.OperatorCodeT, builtinCode=number, deprecatedBuiltinCode=min(number, 127))
        if number == schema.BuiltinOperator.CUSTOM:
            code.customCode = name
        op = _table(schema.OperatorT, opcodeIndex=len(self.table.operatorCodes), inputs=inputs)
        op.outputs = np.atleast_1d(outputs).tolist()
        if settings is not None:
            op.builtinOptions = settings
            op.builtinOptionsType = getattr(schema.BuiltinOptions, type(settings).__name__[:-1])
        self.table.operatorCodes.append(code)
        self.graph.operators.append(op)
        return outputs

    def signature(self, key, inputs, outputs):
        """`inputs` and `outputs` are dicts of tensors."""
        definition = _table(schema.SignatureDefT, signatureKey=key, subgraphIndex=len(self.table.subgraphs) - 1)
        definition.inputs, definition.outputs = (
            [_table(schema.TensorMapT, name=name, tensorIndex=index) for name, index in names.items()]
            for names in (inputs, outputs)
        )
        self.table.signatureDefs.append(definition)

    def pack(self, magic=b"TFL3"):
        builder = flatbuffers.Builder()
        builder.Finish(self.table.Pack(builder), magic)
        return bytes(builder.Output())

    def save(self, path):
        """As Circle if the name says so; the two schemas agree in all that is used here."""
        path.write_bytes(self.pack(b"CIR0" if path.suffix == ".circle" else b"TFL3"))
        return path

    def save_with_weights_after(self, path):
        """As converters store models of over 2 GB."""
        buffers = [(buffer, buffer.data.tobytes()) for buffer in self.table.buffers[1:]]
        for buffer, data in buffers:
            buffer.data, buffer.offset, buffer.size = None, 1, len(data)
        start, tail = len(self.pack()), b""
        for buffer, data in buffers:
            tail += bytes(-(start + len(tail)) % 16)
            buffer.offset = start + len(tail)
            tail += data
        path.write_bytes(self.pack() + tail)
        return path


def tiny(layers=network.LAYERS):
    """network.py, from x to y."""
    model = Model()
    value = x = model.input("serving_default_x:0", "f4", [None, len(layers[0][0])])
    for i, (matrix, bias) in enumerate(layers):
        last = i == len(layers) - 1
        result = (model.output if last else model.tensor)(f"dense{i}", "f4", [None, len(bias)])
        weights = [model.constant(matrix.T, "f4"), model.constant(bias, "f4")]
        relu = options("FullyConnected", fusedActivationFunction=0 if last else schema.ActivationFunctionType.RELU)
        value = model.op("FULLY_CONNECTED", [value, *weights], result, relu)
    model.signature("serving_default", {"x": x}, {"y": value})
    return model


def unary(name, dtype="f4", shape=(4,), **quantization):
    model = Model()
    model.op(name, [model.input("x", dtype, shape, **quantization)], model.output("y", dtype, shape, **quantization))
    return model


def reshape(dtype, **quantization):
    """x[2,4] -> y[8]"""
    model = Model()
    x = model.input("x", dtype, [2, 4], **quantization)
    model.op("RESHAPE", [x, model.constant([8])], model.output("y", dtype, [8], **quantization))
    return model


def two_entries():
    """Each signature lists its inputs in another order than its graph does."""
    model = Model()
    for key, name in (("difference", "Sub"), ("serving_default", "Add")):
        if model.graph.tensors:
            model.new_graph()
        b, a = model.input(f"{key}_b:0", "f4", [3]), model.input(f"{key}_a:0", "f4", [3])
        y = model.op(name.upper(), [a, b], model.output(f"{key}:0", "f4", [3]), options(name))
        model.signature(key, {"a": a, "b": b}, {"y": y})
    return model


def negated_head():
    """y = -x[:count], whose size is settled in the run. The file claims one element."""
    model = Model()
    x, count = model.input("x", "f4", [100_000]), model.input("count", "i4", [1])
    head = model.op("SLICE", [x, model.constant([0]), count], model.tensor("head", "f4", [None]))
    model.op("NEG", [head], model.output("y", "f4", [None]))
    return model


def convolutions(size, channels, count):
    """`count` averaging convolutions of x[1,size,size,channels]."""
    model = Model()
    shape = [1, size, size, channels]
    value = model.input("x", "f4", shape)
    kernel = model.constant(np.full((channels, 3, 3, channels), 1 / (9 * channels)), "f4")
    bias = model.constant(np.zeros(channels), "f4")
    for i in range(count):
        result = model.output("y", "f4", shape) if i == count - 1 else model.tensor(f"layer{i}", "f4", shape)
        value = model.op("CONV_2D", [value, kernel, bias], result, options("Conv2D", strideW=1, strideH=1))
    return model


def widening(size, tiny_output=False):
    """y[1,size,size,16] repeats the sum of the channels of x[1,size,size,4]. The tiny output is x's first pixel."""
    model = Model()
    x = model.input("x", "f4", [1, size, size, 4])
    weights = [model.constant(np.ones((16, 1, 1, 4)), "f4"), model.constant(np.zeros(16), "f4")]
    y = model.output("y", "f4", [1, size, size, 16])
    model.op("CONV_2D", [x, *weights], y, options("Conv2D", strideW=1, strideH=1))
    if tiny_output:
        window = [model.constant([0, 0, 0, 0]), model.constant([1, 1, 1, 4])]
        model.op("SLICE", [x, *window], model.output("pixel", "f4", [1, 1, 1, 4]))
    return model


def running_sum(first=0, signature=True):
    """y f32[1,4] is twice the sum of `first` and all inputs so far, which a resource variable holds."""
    model = Model()

    def variable():
        return model.op("VAR_HANDLE", [], model.tensor("sum", "RESOURCE", []), options("VarHandle", sharedName="sum"))

    x = model.input("x", "f4", [1, 4])
    model.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    handle = variable()
    before = model.op("READ_VARIABLE", [handle], model.tensor("before", "f4", [1, 4]))
    after = model.op("ADD", [before, x], model.tensor("after", "f4", [1, 4]), options("Add"))
    model.op("ASSIGN_VARIABLE", [handle, after], [])
    y = model.op("ADD", [after, after], model.output("y", "f4", [1, 4]), options("Add"))
    if signature:
        model.signature("serving_default", {"x": x}, {"y": y})
    model.new_graph()
    model.op("ASSIGN_VARIABLE", [variable(), model.constant(np.full((1, 4), first), "f4")], [])
    return model


def lstm_weights(size=3):
    """For the input, forget, cell and output gates: the input's matrices, the state's, and the biases."""
    random = np.random.default_rng(0)
    return [random.uniform(-1, 1, shape).astype("f4") for shape in ((4, size, size), (4, size, size), (4, size))]


def fused_lstm(model=None, key="serving_default", size=3):
    """x f32[1,steps,size] -> y, with its state in two variable tensors, as the converter makes of Keras's LSTM."""
    model = model or Model()
    x, y = model.input("x", "f4", [1, None, size]), model.output("y", "f4", [1, None, size])
    forward, recurrent, biases = ([model.constant(gate, "f4") for gate in each] for each in lstm_weights(size))
    state = [model.variable(name, "f4", [1, size]) for name in ("hidden", "cell")]
    settings = options("UnidirectionalSequenceLSTM", fusedActivationFunction=schema.ActivationFunctionType.TANH)
    operands = [x, *forward, *recurrent, -1, -1, -1, *biases, -1, -1, *state, -1, -1, -1, -1]
    model.op("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, y, settings)
    model.signature(key, {"x": x}, {"y": y})
    return model


def lstm_reference(x):
    """What `fused_lstm` gives from its first state."""
    forward, recurrent, biases = lstm_weights(x.shape[-1])
    hidden = cell = np.zeros(x.shape[-1])
    rows = []
    for step in x[0]:
        sums = forward @ step + recurrent @ hidden + biases
        admit, keep, _, show = 1 / (1 + np.exp(-sums))
        cell = keep * cell + admit * np.tanh(sums[2])
        hidden = show * np.tanh(cell)
        rows.append(hidden)
    return np.array([rows], "f4")


def detector(classes=1):
    """Keeps up to three of three boxes. Offsets of 0, -20 and -40 along x move them onto each other."""
    model = Model()
    operands = [model.input("offsets", "f4", [1, 3, 4]), model.input("scores", "f4", [1, 3, classes])]
    anchors = model.constant([[0, x, 1, 1] for x in (0, 2, 4)], "f4")
    rows = 3 * classes
    shapes = {"boxes": [1, rows, 4], "classes": [1, rows], "best": [1, rows], "count": [1]}
    results = [model.output(name, "f4", shape) for name, shape in shapes.items()]
    model.op("TFLite_Detection_PostProcess", [*operands, anchors], results)
    settings = {"max_detections": 3, "max_classes_per_detection": classes, "num_classes": classes}
    settings |= {"nms_score_threshold": 0.5, "nms_iou_threshold": 0.5}
    settings |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    model.graph.operators[0].customOptions = list(flexbuffers.Dumps(settings))
    return model


def bundle(members, padding=b"\0\0", compression=zipfile.ZIP_STORED):
    """The bytes of a MediaPipe .task with these files. Its offsets leave the padding out."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", compression) as writer:
        for name, content in members.items():
            writer.writestr(name, content)
    return padding + archive.getvalue()
