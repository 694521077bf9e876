"""Loads an external delegate, and finds out how much of the model it takes."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inferometer_driver import Refusal

_Integers = ctypes.POINTER(ctypes.c_int)
_ALLOWS_DYNAMIC_TENSORS = 1


class _Context(ctypes.Structure):
    """The start of TfLiteContext, in tflite/core/c/common.h. All external delegates rely on its layout."""

    _fields_ = (
        ("tensor_count", ctypes.c_size_t),
        ("get_plan", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(_Integers))),
    )


_Prepare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


class _Delegate(ctypes.Structure):
    """TfLiteDelegate, in the same header."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("prepare", _Prepare),
        ("buffer_calls", ctypes.c_void_p * 3),
        ("flags", ctypes.c_int64),
        ("opaque_builder", ctypes.c_void_p),
    )


def _parse_options(text: str) -> dict[str, str]:
    options = {}
    for pair in filter(None, [] if text == "none" else text.split(";")):
        key, colon, value = pair.partition(":")
        if not (key and colon) or key in options:
            raise Refusal(
                "usage", f"option delegate_options: expected KEY:VALUE;KEY:VALUE, each key once; found '{pair}'"
            )
        options[key] = value
    return options


class ExternalDelegate:
    """It must outlive the interpreters that it is applied to.

    Only a delegate may read the plan of execution. So a second one, which takes nothing, follows the user's and looks
    at the first graph. The interpreter calls both again if a resize makes it delegate anew.
    """

    def __init__(self, load: Callable[[str, dict[str, str]], Any], path: str, options: str) -> None:
        self.path = path
        try:
            # The loader would search the system's folders for a bare name.
            self._loaded = load(str(Path(path).absolute()), _parse_options(options))
        except (OSError, AttributeError) as error:
            raise Refusal(
                "unavailable", f"{path} is no external delegate that this machine can load: {error}"
            ) from None
        except ValueError as error:
            reason = str(error).partition("\n")[2] or "it gave no reason. Check its device and delegate_options"
            raise Refusal("unavailable", f"the delegate {path} did not start: {reason}") from None
        # The callback must not hold `self`: a cycle would keep the delegate loaded after its session.
        self._plans: dict[int, list[int]] = {}
        self._observer = _Delegate(prepare=_Prepare(_recorder(self._plans)), flags=_ALLOWS_DYNAMIC_TENSORS)

    def apply(self, core: Any) -> None:
        self._plans.clear()
        core.ModifyGraphWithDelegate(self._loaded._get_native_delegate_pointer())
        core.ModifyGraphWithDelegate(ctypes.addressof(self._observer))

    def count_taken(self, core: Any, operator_count: int) -> int:
        """Of the first graph's operators. A delegate's own nodes are numbered after them."""
        if core.NumNodes() == operator_count:
            return 0  # If XNNPACK fails afterwards, the interpreter drops every delegate and says nothing.
        return operator_count - sum(node < operator_count for node in self._first_plan())

    def count_parts(self, operator_count: int) -> int:
        return sum(node >= operator_count for node in self._first_plan())

    def _first_plan(self) -> list[int]:
        return next(iter(self._plans.values()))


def _recorder(plans: dict[int, list[int]]) -> Callable[[int, int], int]:
    def record(context: int, _delegate: int) -> int:
        plan = _Integers()
        status: int = _Context.from_address(context).get_plan(context, ctypes.byref(plan))
        if status == 0:
            plans[context] = plan[1 : 1 + plan[0]]
        return status

    return record
