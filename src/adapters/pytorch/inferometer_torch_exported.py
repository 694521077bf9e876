"""Runs a program of torch.export.save, on its flat inputs, so that none of its author's classes is needed."""

import functools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
import torch.export._trace  # Loading would import it later, and that would count as the model's time and memory.
from torch._export.serde import schema, serialize
from torch._export.utils import _check_input_constraints_for_graph
from torch.utils import _pytree as pytree

from inferometer_driver import Refusal, Request, Shape
from inferometer_torch import TorchDriver, check_graph_mode, float_type_of, in_numpy
from inferometer_torch_archive import USE_OWN_FILE, Archive
from inferometer_torch_graph import changed_tensors
from inferometer_torch_guards import Guards, is_size_formula


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _objects(each)


def _flatten_calls(fields: Any) -> None:
    module = fields["graph_module"]
    inputs = [0 for each in module["signature"]["input_specs"] if each.keys() & {"user_input", "constant_input"}]
    outputs = [0 for each in module["signature"]["output_specs"] if "user_output" in each]
    signature: dict[str, object] = {"inputs": [], "outputs": []} | {
        key: pytree.treespec_dumps(pytree.tree_structure(example))
        for key, example in (("in_spec", (tuple(inputs), {})), ("out_spec", tuple(outputs)))
    }
    module["module_call_graph"] = [{"fqn": "", "signature": signature}]
    fields["guards_code"] = []


def _deserialize(archive: Archive, name: str, fields: Any, device: Any) -> Any:
    objects = list(_objects(fields))
    if not all(is_size_formula(text) for text in {each["expr_str"] for each in objects if "expr_str" in each}):
        raise Refusal("file", f"{archive.path}: one of its sizes is code, and not a formula. {USE_OWN_FILE}")
    devices = [each for each in objects if each.keys() == {"type", "index"}]
    uses_gpu = any(each["type"] == "cuda" for each in devices)

    def place(origin: str) -> Any:
        """A program that was exported on a GPU keeps on the CPU what it had there."""
        return torch.device("cpu") if uses_gpu and origin == "cpu" else device

    for each in devices:
        each.update(type=place(each["type"]).type, index=place(each["type"]).index)
    _flatten_calls(fields)
    tensors = [archive.tensors(name, kind, place) for kind in ("weights", "constants")]
    program = serialize._dict_to_dataclass(schema.ExportedProgram, fields)
    return serialize.ExportedProgramDeserializer().deserialize(program, *tensors)


class Exported(TorchDriver):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        with Archive(request.model) as archive:
            self._load(request, archive)

    def _load(self, request: Request, archive: Archive) -> None:
        try:
            fields = json.loads(archive.program_text(request.entry))
            self._guards = Guards(fields)
            program = _deserialize(archive, request.entry, fields, self.device)
            self._module = program.module()
        except (Refusal, MemoryError):
            raise
        except Exception as error:  # PyTorch raises many kinds, and wraps them in one that prints the whole node.
            reason = str(error.__cause__ or error).strip().removesuffix(".")[:600]
            raise Refusal(
                "file",
                f"{request.model}: PyTorch {self.version} cannot load it: {reason}. If it is from "
                "another release, name that Python with --library; if it has custom operators, load it in a file that "
                "imports them, and name that as FILE.py:NAME",
            ) from None
        check_graph_mode(program.graph_module)
        self.take_inputs(request.inputs or ())
        self.outputs = [in_numpy(each) for each in request.outputs or ()]
        self.float_type = float_type_of([*program.state_dict.values(), *program.constants.values()])
        self._ranges = program.range_constraints

        nodes = (node for node in program.graph.nodes if node.op == "placeholder")
        specs = zip(nodes, program.graph_signature.input_specs, strict=True)
        self._nodes = [node for node, spec in specs if spec.kind.name == "USER_INPUT"]
        # An argument that is not a tensor is a constant, and keeps the value that it was exported with.
        self._arguments = [node.meta.get("val") for node in self._nodes]
        self._positions = [index for index, each in enumerate(self._arguments) if isinstance(each, torch.Tensor)]
        state = (functools.reduce(getattr, name.split("."), self._module) for name in changed_tensors(program))
        self._first_state = [(tensor, tensor.detach().clone()) for tensor in state]

    def prepare(self, shapes: Sequence[Shape]) -> None:
        arguments = list(self._arguments)
        for position, shape in zip(self._positions, shapes, strict=True):
            arguments[position] = torch.empty(shape, device="meta")
        nodes = [self._nodes[position] for position in self._positions]
        paths = [(pytree.SequenceKey(1), pytree.MappingKey(node.name)) for node in nodes]
        tensors = [arguments[position] for position in self._positions]
        found = ", ".join(f"{node.name} {list(shape)}" for node, shape in zip(nodes, shapes, strict=True))
        try:
            _check_input_constraints_for_graph(nodes, list(zip(paths, tensors, strict=True)), self._ranges)
        except RuntimeError as error:
            reason = re.sub(r"^Expected input (at )?", "expected ", str(error))
            raise Refusal("usage", f"the program was not exported for {found}: {reason}") from None
        examples = [tuple(getattr(getattr(n, "node", 0), "hint", n) for n in node.meta["val"].shape) for node in nodes]
        if list(shapes) != examples and (guard := self._guards.first_unmet(arguments)):
            condition = re.sub(r"L\['(\w+)'\]", r"\1", guard)
            raise Refusal("usage", f"the program was not exported for {found}: expected {condition}")

    def set_argument(self, index: int, value: Any) -> None:
        self._arguments[self._positions[index]] = value

    def bind(self) -> Callable[[], object]:
        # Calling the module itself would check the shapes again in every run.
        return functools.partial(self._module.forward, *self._arguments)

    def read_outputs(self, returned: Any) -> object:
        return tuple(each for each in returned if each is not None and not isinstance(each, str))

    def keeps_state(self) -> bool:
        return bool(self._first_state)

    def reset_state(self) -> bool:
        with torch.inference_mode():
            for tensor, first in self._first_state:
                tensor.copy_(first)
        return True
