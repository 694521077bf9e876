"""The classic Interpreter of LiteRT's Python package."""

import importlib
import json
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

import inferometer_tflite_state as state
from inferometer_driver import Array, Driver, ReadBack, Refusal, Request, Shape
from inferometer_tflite_delegate import ExternalDelegate
from inferometer_tflite_layout import Layout

LARGEST_SIZE = 2**31 - 1


def _import_interpreter() -> ModuleType:
    # The package imports Intel's SDK if it is there, and with it OpenVINO, which is slow and sends usage data.
    modules: dict[str, Any] = sys.modules
    for name in ("ai_edge_litert_sdk_intel", "openvino"):
        modules.setdefault(name, None)
    return importlib.import_module("ai_edge_litert.interpreter")


vendor = _import_interpreter()


def _words(error: Exception) -> str:
    return " ".join(str(error).split()) or "it gave no reason"


def _check_options(request: Request, layout: Layout) -> None:
    options = request.options
    if options["delegate"] != "none":
        if layout.graph != 0:
            raise Refusal(
                "unavailable",
                f"the interpreter shows what a delegate takes only of a file's first graph, and entry "
                f"'{request.entry}' is another. Convert that signature alone",
            )
        return
    for name, default in (("delegate_options", "none"), ("cpu_fallback", "off")):
        if options[name] != default:
            raise Refusal("usage", f"the option {name} needs --option delegate=PATH")
    if options["xnnpack"] == options["delegate_clustering"] == "off":
        raise Refusal("usage", "the option delegate_clustering needs XNNPACK or --option delegate=PATH")


def _as_strings(array: Array) -> Array:
    if array.ndim > 0:
        return array
    # Of an array with no axes, the interpreter takes the memory itself for the text.
    text = array.item().encode()
    return np.ndarray((), f"S{len(text)}", text)


class TfLite(Driver):
    """It calls the Interpreter's own wrapper, as the vendor's SignatureRunner does, since only that takes a graph."""

    version = sys.modules["ai_edge_litert"].__version__
    copies_inputs = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._request = request
        self._layout = Layout(**json.loads(request.options["layout"]))
        _check_options(request, self._layout)
        self._load()
        self._delegate = None
        if request.options["delegate"] != "none":
            path, options = request.options["delegate"], request.options["delegate_options"]
            self._delegate = ExternalDelegate(vendor.load_delegate, path, options)
        self._saved: state.Values = {}
        self._is_half_prepared = False
        self._has_told_share = False
        # The inputs are kept only until a reset has been seen to reach the delegate.
        self._trial_inputs: dict[int, Array] | None = {} if self._delegate and request.keeps_state else None

    def __del__(self) -> None:
        # The interpreter calls its delegate while it is destroyed, so it goes first.
        for name in ("_core", "_interpreter"):
            vars(self).pop(name, None)

    def _load(self) -> None:
        request, layout = self._request, self._layout
        source: dict[str, object] = {"model_path": str(request.model)}
        if request.format == "task":
            with request.model.open("rb") as bundle:
                bundle.seek(layout.start)
                source = {"model_content": bundle.read(layout.size)}
        kernels = "BUILTIN" if request.options["xnnpack"] == "on" else "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
        try:
            self._interpreter = vendor.Interpreter(
                **source,
                num_threads=request.threads,
                experimental_op_resolver_type=vendor.OpResolverType[kernels],
                experimental_disable_delegate_clustering=request.options["delegate_clustering"] == "off",
            )
        except ValueError as error:
            raise Refusal("runtime", f"tflite could not read the model: {_words(error)}") from None
        self._core = self._interpreter._interpreter
        self._is_fresh = True

    def prepare(self, shapes: Sequence[Shape]) -> None:
        for info, shape in zip(self.inputs or (), shapes, strict=True):
            if max(shape, default=0) > LARGEST_SIZE:
                raise Refusal("usage", f"input '{info.name}': expected sizes up to {LARGEST_SIZE}; found {list(shape)}")
        if self._is_half_prepared:
            self._load()  # A failed resize may leave the graph without its delegates.
        else:
            self._saved = {} if self._is_fresh else state.save_variables(self._core, self._layout)
        self._is_half_prepared = True
        if self._trial_inputs:
            self._trial_inputs.clear()
        self._allocate(shapes)
        self._check_share()
        state.restore_variables(self._core, self._layout, self._saved)
        self._is_half_prepared = self._is_fresh = False

    def _allocate(self, shapes: Sequence[Shape]) -> None:
        core, graph = self._core, self._layout.graph
        changed = [
            (info, tensor, shape)
            for info, tensor, shape in zip(self.inputs or (), self._layout.inputs, shapes, strict=True)
            if tuple(core.TensorSize(tensor, graph)) != shape
        ]
        try:
            for _, tensor, shape in changed:
                core.ResizeInputTensor(tensor, np.array(shape, np.int32), False, graph)
            if self._delegate and self._is_fresh:
                self._delegate.apply(core)
            core.AllocateTensors(graph)
        except (RuntimeError, ValueError) as error:
            self._explain_missing_operators(error)
            who = f"tflite with the delegate {self._delegate.path}" if self._delegate else "tflite"
            if not changed:
                raise Refusal("runtime", f"{who} could not prepare the model: {_words(error)}") from None
            sizes = ", ".join(f"input '{info.name}' as {list(shape)}" for info, _, shape in changed)
            raise Refusal("usage", f"{who} cannot run the model with {sizes}: {_words(error)}") from None

    def _explain_missing_operators(self, error: Exception) -> None:
        if "Select TensorFlow op" in str(error) or "unresolved custom op" in str(error):
            raise Refusal(
                "runtime",
                f"unresolved custom op. The model's Flex and custom operators are: "
                f"{', '.join(self._layout.custom_operators)}. Convert it with builtin operators only, or give the "
                "delegate that it was compiled for with --option delegate=PATH",
            ) from None

    def _check_share(self) -> None:
        if self._delegate is None:
            return
        total = self._layout.operator_count
        taken = self._delegate.count_taken(self._core, total)
        share = f"the delegate {self._delegate.path} takes {taken} of the model's {total} operators"
        if taken == 0:
            raise Refusal("unavailable", f"{share}. Check the types and operators that it supports, or leave it out")
        if taken < total and self._request.options["cpu_fallback"] == "off":
            raise Refusal("unavailable", f"{share}; --option cpu_fallback=on runs the others on the CPU")
        if taken < total and not self._has_told_share:
            self._has_told_share = True
            advice = "the time includes the others, on the CPU, and the copies between them."
            self._request.notices.append(("cpu_fallback", f"{share}; {advice}"))

    def write_input(self, index: int, array: Array) -> None:
        if self._trial_inputs is not None:
            array = self._trial_inputs[index] = array.copy()
        value = _as_strings(array) if array.dtype.kind == "O" else array
        self._core.SetTensor(self._layout.inputs[index], value, self._layout.graph)

    def run(self) -> None:
        try:
            self._core.Invoke(self._layout.graph)
        except RuntimeError as error:
            self._explain_missing_operators(error)
            raise Refusal("runtime", f"tflite could not run the model: {_words(error)}") from None

    def read_outputs(self, returned: object) -> tuple[Array, ...]:
        arrays = {tensor: self._read(tensor) for tensor in self._layout.outputs}
        # A detector writes only the rows that it has found, and the others hold whatever used that memory before.
        for rows, count, rows_each in self._layout.detections:
            if rows in arrays:
                arrays[rows] = arrays[rows].copy()
                arrays[rows][:, int(arrays[count].item()) * rows_each :] = 0
        return tuple(arrays[tensor] for tensor in self._layout.outputs)

    def _read(self, tensor: int) -> Array:
        core, graph = self._core, self._layout.graph
        shape, dtype = core.TensorSize(tensor, graph), np.dtype(core.TensorType(tensor, graph))
        is_text = dtype.kind in "OS"
        if 0 in shape:
            return np.empty(shape, object if is_text else dtype)  # The interpreter refuses to hand over no bytes.
        return np.asarray(core.GetTensor(tensor, graph) if is_text else core.tensor(core, tensor, graph))

    def reset_state(self) -> bool:
        if self._is_fresh or self._is_half_prepared:
            self._saved = {}
            return True
        if self._trial_inputs is not None and len(self._trial_inputs) == len(self._layout.inputs):
            self._check_reset_reaches_delegate(self._trial_inputs)
            self._trial_inputs = None
        state.reset(self._core, self._layout)
        return True

    def _check_reset_reaches_delegate(self, inputs: dict[int, Array]) -> None:
        """A delegate may keep a copy of the state on its device, and has no call to reset that."""
        outputs = []
        for _ in range(2):
            state.reset(self._core, self._layout)
            for index, array in list(inputs.items()):
                self.write_input(index, array)
            self.run()
            outputs.append(
                [each.tolist() if each.dtype.kind == "O" else each.tobytes() for each in self.read_outputs(None)]
            )
        if outputs[0] != outputs[1]:
            raise Refusal(
                "unavailable",
                "two runs from the first state gave different outputs, so the delegate keeps state that cannot be "
                "reset. Convert the model with its state as inputs and outputs, and use --carry",
            )

    def read_back(self) -> ReadBack:
        total = self._layout.operator_count
        if self._is_fresh or self._layout.graph != 0:
            return ReadBack()  # The interpreter counts only the first graph's nodes.
        parts = self._core.NumNodes() - total
        options = {"delegate_clustering": f"{parts} delegated part{'' if parts == 1 else 's'}"}
        if self._delegate:
            taken = self._delegate.count_taken(self._core, total)
            options |= {"delegate": f"{taken} of {total} operators", "cpu_fallback": "on" if taken < total else "off"}
            parts -= self._delegate.count_parts(total)
        if parts > 0 or self._core.NumSubgraphs() == 1:
            options["xnnpack"] = "on" if parts > 0 else "off"
        return ReadBack(options=options)
