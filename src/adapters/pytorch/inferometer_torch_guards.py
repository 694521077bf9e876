"""The formulas in an exported program: its sizes, and the guards that an input's shape must meet."""

import ast
import collections
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

_ARITHMETIC = (
    *(ast.Expression, ast.Constant, ast.Name, ast.Load, ast.Call, ast.keyword, ast.Tuple, ast.IfExp),
    *(ast.BinOp, ast.operator, ast.UnaryOp, ast.unaryop, ast.BoolOp, ast.boolop, ast.Compare, ast.cmpop),
)
_FUNCTIONS = {
    **{each.__name__: each for each in (abs, max, min, round, int, float)},
    **{"math": math, "inf": math.inf, "torch": torch, "__builtins__": {}},
}
_CALLABLE_ATTRIBUTES = re.compile(r"size|stride|storage_offset|floor|ceil|trunc|sqrt|log2|isnan|_?sym_[a-z0-9]+")


def is_size_formula(text: str) -> bool:
    """SymPy reads a size with `eval`, so it may only call SymPy's classes, which have capitals, on plain values."""
    for node in ast.walk(ast.parse(text, mode="eval")):
        if isinstance(node, ast.Call):
            is_plain = isinstance(node.func, ast.Name) and bool(re.match(r"[A-Z]|floor$|ceiling$", node.func.id))
        elif isinstance(node, ast.Constant):
            is_plain = not isinstance(node.value, str) or bool(re.fullmatch(r"\w+|[\d.e+-]+", node.value))
        else:
            is_plain = isinstance(node, _ARITHMETIC)
        if not is_plain:
            return False
    return True


def _is_guard_formula(tree: ast.AST) -> bool:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            is_plain = bool(_CALLABLE_ATTRIBUTES.fullmatch(node.func.attr))
        elif isinstance(node, ast.Call):
            is_plain = isinstance(node.func, ast.Name)
        elif isinstance(node, ast.Attribute):
            is_plain = not node.attr.startswith("__")
        else:
            is_plain = isinstance(node, (*_ARITHMETIC, ast.Subscript))
        if not is_plain:
            return False
    return True


class _Members(dict[Any, Any]):
    """A container of arguments, whose members a guard may reach by position, key or attribute."""

    def __getattr__(self, name: str) -> Any:
        return self[name]


def keys_of(tree: Mapping[str, Any], tuples: Mapping[str, Any]) -> Sequence[Any]:
    """The keys of a container in a pytree's description; none if its items go by position."""
    context = tree["context"]
    if tree["type"] == "collections.namedtuple":
        return list(tuples.get(context, {}).get("field_names", ()))
    keys = json.loads(context) if isinstance(context, str) and context.startswith("[") else []
    return list(keys[0] if keys and isinstance(keys[0], list) else keys)


def _nest(tree: Mapping[str, Any], tuples: Mapping[str, Any], leaves: Iterator[Any]) -> Any:
    if tree["type"] is None:
        return next(leaves)
    children = [_nest(each, tuples, leaves) for each in tree["children_spec"]]
    return _Members({**dict(enumerate(children)), **dict(zip(keys_of(tree, tuples), children, strict=False))})


class Guards:
    """What the export assumed of sizes, beyond their ranges. The graph may be wrong for inputs that break one."""

    def __init__(self, program: Mapping[str, Any]) -> None:
        signature = program["graph_module"]["module_call_graph"][0]["signature"]
        self._tree = json.loads(signature["in_spec"])[1]
        self._names = signature.get("forward_arg_names") or []
        self._tuples = program["graph_module"].get("treespec_namedtuple_fields", {})
        self._guards: list[str] = program.get("guards_code", [])

    def first_unmet(self, arguments: Sequence[Any]) -> str | None:
        """Takes the flat arguments. A guard that cannot be worked out counts as unmet."""
        positional, keywords = _nest(self._tree, self._tuples, iter(arguments)).values()
        by_name = dict(zip(self._names, positional.values(), strict=False))
        # A name that is no parameter's is that of **kwargs, and the items of *args are named as args_0 is.
        named: dict[str, Any] = collections.defaultdict(lambda: keywords, flat_args=arguments)
        for name, value in by_name.items():
            if (item := re.fullmatch(r"(\w+)_(\d+)", name)) and item[1] != "flat_args":
                named.setdefault(item[1], {})[int(item[2])] = value
        named |= by_name | keywords
        return next((guard for guard in self._guards if not self._holds(guard, named)), None)

    @staticmethod
    def _holds(guard: str, named: Mapping[str, Any]) -> bool:
        try:
            tree = ast.parse(guard, mode="eval")
            return _is_guard_formula(tree) and bool(eval(compile(tree, "guard", "eval"), {**_FUNCTIONS, "L": named}))
        except (ArithmeticError, AttributeError, LookupError, NameError, SyntaxError, TypeError):
            return False
