"""Runs anything that is called on torch tensors: a user's module, or what the pytorch runtime has loaded."""

import copy
import dataclasses
import functools
import inspect
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch

from inferometer_call import Call, describe_parameters, read_parameters
from inferometer_driver import Array, Driver, ReadBack, Refusal, Request, TensorInfo
from inferometer_torch_layers import LayerHooks
from inferometer_torch_state import Snapshot, copy_of, is_same

PRECISIONS = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16"}
NUMBER_TYPES = {"int": "int64", "float": "float64", "bool": "bool"}


def open_device(request: Request) -> Any:
    if request.device == "cpu":
        return torch.device("cpu")
    if request.device_index >= torch.cuda.device_count():
        reason = f"it finds {torch.cuda.device_count()} GPUs" if torch.version.cuda else "this build has no CUDA"
        raise Refusal(
            "unavailable",
            f"PyTorch {torch.__version__} cannot use cuda:{request.device_index}: {reason}. "
            "Name another Python with --library",
        )
    # cuDNN would otherwise round f32 convolutions to TF32, which has ten bits of mantissa.
    torch.backends.cudnn.allow_tf32 = False
    torch.cuda.set_device(request.device_index)
    return torch.device("cuda", request.device_index)


def float_type_of(tensors: Iterable[Any]) -> Any:
    """The type that most of the floating-point values have; None if there are none."""
    counts: dict[Any, int] = {}
    for tensor in tensors:
        if tensor.is_floating_point():
            counts[tensor.dtype] = counts.get(tensor.dtype, 0) + tensor.numel()
    return max(counts, key=counts.__getitem__, default=None)


def in_numpy(info: TensorInfo) -> TensorInfo:
    """NumPy lacks bfloat16 and float8, so such a tensor crosses as float32, and is converted outside the clock."""
    return dataclasses.replace(info, dtype="float32") if info.dtype.startswith(("bfloat", "float8")) else info


def refuse_training_mode(operator: str, arguments: Mapping[str, object]) -> None:
    """Tracing and exporting fix the mode in the graph. `arguments` are by name, with None for what is not known."""
    trains = arguments.get("train", arguments.get("training")) is True
    chance = arguments.get("dropout_p") or (trains and (arguments.get("p") or arguments.get("dropout")))
    learns = (trains or arguments.get("use_input_stats") is True) and arguments.get("running_mean") is not None
    if learns or (isinstance(chance, float) and chance > 0):
        raise Refusal(
            "usage",
            f"the model was traced or exported in training mode, which its {operator} keeps, so its outputs are not "
            "those of inference. Call `model.eval()` first, and save it again",
        )


def arguments_by_name(node: Any) -> dict[str, Any]:
    names = (each.name for each in node.target._schema.arguments)
    return {**dict(zip(names, node.args, strict=False)), **node.kwargs}


def check_graph_mode(graph_module: Any) -> None:
    for module in graph_module.modules():
        for node in module.graph.nodes if isinstance(module, torch.fx.GraphModule) else ():
            if isinstance(node.target, torch._ops.OpOverload):
                refuse_training_mode(node.target._schema.name, arguments_by_name(node))


_inference_modes: list[Any] = []


def _enter_inference_mode() -> None:
    """The mode belongs to a thread, and stays on, so that entering it is not timed. Freeing the object would end it."""
    if not torch.is_inference_mode_enabled():
        _inference_modes.append(torch.inference_mode())
        _inference_modes[-1].__enter__()


class TorchDriver(Driver):
    """A subclass loads the model, and then calls `take_inputs`."""

    version = str(torch.__version__)
    channels_first = True
    copies_inputs = True
    input_types: Sequence[Any]
    """For each input, the torch type to convert it to, or None for a Python number or a list of strings."""
    float_type: Any = None

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        torch.set_num_threads(request.threads)
        self.device = open_device(request)
        self._originals: dict[int, Any] = {}
        self._wants_originals: set[int] = set()
        if request.device == "cuda":
            self.wait = functools.partial(torch.cuda.synchronize, self.device)
            self.cuda_stream = torch.cuda.current_stream(self.device).cuda_stream

    @classmethod
    def usable_devices(cls) -> Sequence[str]:
        return ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",)

    def take_inputs(self, inputs: Sequence[TensorInfo]) -> None:
        self.inputs = [in_numpy(each) for each in inputs]
        self.input_types = [getattr(torch, each.dtype, None) for each in inputs]

    def set_argument(self, index: int, value: Any) -> None:
        raise NotImplementedError

    def bind(self) -> Callable[[], object]:
        """The call to time, on the arguments that were set."""
        raise NotImplementedError

    def write_input(self, index: int, array: Array) -> None:
        _enter_inference_mode()
        dtype = self.input_types[index]
        value = torch.tensor(array, dtype=dtype, device=self.device) if dtype else array.tolist()
        self._originals.pop(index, None)
        if dtype and index in self._wants_originals:
            self._originals[index] = value.clone()
        self._wants_originals.discard(index)
        self.set_argument(index, value)

    def restore_input(self, index: int) -> bool:
        """An upload between two runs empties the CPU's caches, which slows the launch. So a GPU keeps the original.

        It is made in the untimed write that follows a refusal, since other writes may be timed.
        """
        if index in self._originals:
            self.set_argument(index, self._originals[index].clone())
        elif self.device.type == "cuda":
            self._wants_originals.add(index)
        return index in self._originals

    @property
    def run(self) -> Callable[[], object]:
        _enter_inference_mode()
        return self.bind()

    def read_back(self) -> ReadBack:
        return ReadBack(threads=torch.get_num_threads(), precision=PRECISIONS.get(self.float_type))


class ModuleDriver(TorchDriver):
    """Runs a module, which cannot describe its inputs, and whose state only a run shows."""

    def adopt(self, request: Request, module: Any, method: str = "forward") -> None:
        if any(map(torch.nn.parameter.is_lazy, module.parameters())):
            raise Refusal(
                "usage", "the module has lazy layers with no weights yet. Load them, or run it once, in its file"
            )
        self._module = _in_evaluation_mode(module).to(self.device)
        self.float_type = (
            float_type_of(module.parameters())
            or float_type_of(module.buffers())
            or float_type_of(_frozen_weights(getattr(module, method)))
        )
        parameters = _parameters_of(module, method)
        self.parameters = describe_parameters(parameters)
        self._call = Call(
            module if method == "forward" else getattr(module, method),
            parameters,
            [each.name for each in request.inputs or ()],
        )
        annotations = {each.name: getattr(each.annotation, "__name__", str(each.annotation)) for each in parameters}
        numbers = {name: NUMBER_TYPES[kind] for name, kind in annotations.items() if kind in NUMBER_TYPES}
        self.take_inputs([self._typed(each, numbers.get(each.name)) for each in request.inputs or ()])
        self.input_types = [
            None if each.name in numbers else dtype
            for each, dtype in zip(request.inputs or (), self.input_types, strict=True)
        ]
        # Only a trial, which has no outputs described, looks for state; other processes are told.
        self._is_trial = request.outputs is None
        self._first = Snapshot(module) if request.keeps_state or self._is_trial else None
        self._trial_arguments: dict[int, Any] = {}

    def set_argument(self, index: int, value: Any) -> None:
        if self._is_trial:
            self._trial_arguments[index] = copy_of(value)
        self._call.set(index, value)

    def bind(self) -> Callable[[], object]:
        return self._call.bound()

    def _run_trial_again(self) -> object:
        for index, value in self._trial_arguments.items():
            self._call.set(index, copy_of(value))
        return copy_of(self.run())

    def _typed(self, info: TensorInfo, number_type: str | None) -> TensorInfo:
        if number_type:
            return TensorInfo(info.name, number_type, ())
        if "float" not in info.dtype:
            return info
        return dataclasses.replace(info, dtype=str(self.float_type or torch.float32).removeprefix("torch."))

    def keeps_state(self) -> bool:
        if self._first is None or not self._first.changes():
            return False
        if self._first.was_changed_in_place():
            return True
        # A value that the first run only sets up, such as a table of positions, is a cache. Resetting it would put the
        # making of it into every run's time.
        self._first.restore()
        outputs = self._run_trial_again()
        after_one_run = Snapshot(self._module)
        return not is_same(outputs, self._run_trial_again()) or bool(after_one_run.changes())

    def reset_state(self) -> bool:
        if self._first:
            self._first.restore()
        return self._first is not None


_in_use: weakref.WeakSet[Any] = weakref.WeakSet()


class UserModule(ModuleDriver):
    version = f"torch {torch.__version__}"

    def __init__(self, request: Request, module: Any, method: str) -> None:
        super().__init__(request)
        # Instances share a module, as a server's threads do. If it keeps state, they share only its parameters.
        if request.keeps_state and module in _in_use:
            module = copy.deepcopy(module, {id(each): each for each in module.parameters()})
        _in_use.add(module)
        self.adopt(request, module, method)
        self._hooks: LayerHooks | None = None
        # TorchScript calls no hooks.
        if not isinstance(module, torch.jit.ScriptModule):
            self.watch_layers = self._watch_layers

    def _watch_layers(self, wanted: Sequence[str] | None) -> LayerHooks:
        self._hooks = LayerHooks(self._module, wanted)
        return self._hooks

    def bind(self) -> Callable[[], object]:
        return functools.partial(self._hooks.around, super().bind()) if self._hooks else super().bind()


def _in_evaluation_mode(module: Any) -> Any:
    """The module of an exported program has its mode in its graph, and a `train` of its own that only raises."""
    for each in module.modules():
        if "train" in vars(each) and isinstance(each, torch.fx.GraphModule):
            check_graph_mode(each)
            del each.train, each.eval
    return module.eval()


def _frozen_weights(method: Any) -> list[Any]:
    """Freezing turns a module's parameters into constants of its graph."""
    if not isinstance(method, torch.ScriptMethod):
        return []
    graph = method.inlined_graph
    values = [node.output().toIValue() for node in graph.findAllNodes("prim::Constant")]
    return [each for each in values if isinstance(each, torch.Tensor) and each.dim() > 1]


def _parameters_of(module: Any, name: str) -> list[inspect.Parameter]:
    # What torch.compile returns takes any arguments, and passes them on.
    method = getattr(getattr(module, "_orig_mod", module), name)
    if not isinstance(method, torch.ScriptMethod):
        return read_parameters(method)
    _check_traced_mode(method)
    return [
        inspect.Parameter(
            each.name.replace(".", "_"),
            inspect.Parameter.KEYWORD_ONLY if each.kwarg_only else inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=None if each.has_default_value() else inspect.Parameter.empty,
            annotation=str(each.type),
        )
        for each in method.schema.arguments[1:]
    ]


def _check_traced_mode(method: Any) -> None:
    """A trace has the mode as a constant. A script reads it from its module, so `eval` reaches it."""
    graph = method.inlined_graph  # Its nodes live only as long as it does.
    for node in graph.nodes():
        if node.kind().startswith("aten::") and ("train" in node.schema() or "dropout_p" in node.schema()):
            names = [each.name for each in torch._C.parse_schema(node.schema()).arguments]
            values = [each.toIValue() if each.node().kind() == "prim::Constant" else each for each in node.inputs()]
            refuse_training_mode(node.kind(), dict(zip(names, values, strict=False)))
