"""What an exported program's graph shows before it runs."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from inferometer_torch import arguments_by_name


def changed_tensors(program: Any) -> set[str]:
    """The names of the buffers, parameters and constants that a run may write to."""
    signature = program.graph_signature
    changed = {each.target for each in signature.output_specs if each.kind.name.startswith(("BUFFER_", "PARAMETER_"))}
    _follow_writes(program.graph_module, [{each.target} - {None} for each in signature.input_specs], changed)
    return changed


def _follow_writes(module: Any, inputs: Sequence[set[str]], changed: set[str]) -> set[str]:
    """Each value has the set of stored tensors that it may be a view of. Returns that of the graph's outputs."""
    views = dict(zip((node for node in module.graph.nodes if node.op == "placeholder"), inputs, strict=False))

    def viewed_by(argument: Any) -> set[str]:
        nodes = (each for each in tree_leaves(argument) if isinstance(each, torch.fx.Node))
        return {name for node in nodes for name in views.get(node, ())}

    for node in module.graph.nodes:
        if node.op == "output":
            return viewed_by(node.args)
        if isinstance(node.target, torch._ops.OpOverload):
            given = arguments_by_name(node)
            aliased = [each for each in node.target._schema.arguments if each.alias_info]
            views[node] = viewed_by([given.get(each.name) for each in aliased])
            changed |= viewed_by([given.get(each.name) for each in aliased if each.alias_info.is_write])
        elif node.target is operator.getitem:
            views[node] = viewed_by(node.args[0])
        elif node.op == "call_function":
            # An operator with subgraphs, such as a `no_grad` block, passes them the arguments that follow them.
            arguments = tree_leaves(node.args)
            graphs = [index for index, each in enumerate(arguments) if getattr(each, "op", "") == "get_attr"]
            operands = [viewed_by(each) for each in arguments[graphs[-1] + 1 :]] if graphs else []
            bodies = (getattr(module, arguments[index].target) for index in graphs)
            views[node] = {name for body in bodies for name in _follow_writes(body, operands, changed)}
    return set()
