"""Stands between the library's session and a driver. Descriptions cross as JSON, and tensors as memory."""

import dataclasses
import functools
import importlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from inferometer_driver import Array, Driver, Parameters, Quantization, Refusal, Request, Shape, TensorInfo
from inferometer_files import find_in_file
from inferometer_outputs import goes_by_position, in_order_of, name_outputs, type_name

Fields = Mapping[str, Any]


def _encode(value: object) -> bytes:
    def plain(each: Any) -> object:
        return vars(each) if dataclasses.is_dataclass(each) else each.tolist()

    return json.dumps(value, default=plain).encode()


def _tensors(given: Sequence[Fields] | None) -> list[TensorInfo] | None:
    if given is None:
        return None
    return [
        TensorInfo(
            each["name"],
            each["dtype"],
            tuple(each["shape"]) if "shape" in each else None,
            each["dim_names"],
            Quantization(**each["quantization"]) if "quantization" in each else None,
        )
        for each in given
    ]


@functools.cache
def _numpy_type(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise Refusal("usage", f"NumPy has no {name}, so Python cannot be given such an input") from None


def find_driver(module: str, name: str) -> type[Driver]:
    """`module` is a built-in one, or the path of a user's file."""
    found = (
        find_in_file(Path(module), name) if module.endswith(".py") else getattr(importlib.import_module(module), name)
    )
    if not (isinstance(found, type) and issubclass(found, Driver)):
        raise Refusal("usage", f"{module}:{name}: expected a subclass of inferometer_driver.Driver; found {found!r}")
    return found


def probe(driver: type[Driver]) -> bytes:
    return _encode({"version": driver.version, "devices": driver.usable_devices()})


def _check_declared(driver: type[Driver], fields: Fields) -> dict[str, str]:
    """Does for a user's driver what the program does for its own runtimes. Returns every option's value."""

    def require(what: str, value: str, allowed: Sequence[str]) -> None:
        if value not in allowed:
            raise Refusal("usage", f"{driver.__name__} has no {what} '{value}'. It has: {', '.join(allowed) or 'none'}")

    require("device", fields["device"], driver.devices)
    require("precision", fields["precision"], driver.precisions)
    for name, value in fields["options"].items():
        require("option", name, list(driver.options))
        require(f"value of {name}", value, driver.options[name])
    return {**{name: values[0] for name, values in driver.options.items()}, **fields["options"]}


class Host:
    def __init__(self, driver: type[Driver], fields: Fields) -> None:
        parts = {role: Path(path) for role, path in fields["files"].items()}
        self._request = Request(
            model=parts.pop("model"),
            parts=parts,
            options=_check_declared(driver, fields) if "driver" in parts else fields["options"],
            inputs=_tensors(fields.get("inputs")),
            outputs=_tensors(fields.get("outputs")),
            **{key: fields[key] for key in ("format", "entry", "device", "device_index", "threads", "precision")},
            keeps_state=fields["keeps_state"],
        )
        self._is_described = fields["is_described"]
        self.driver = driver(self._request)
        if "layers" in fields:
            self._layers = self.driver.watch_layers(fields["layers"].get("wanted"))  # type: ignore[attr-defined]
        self._inputs = list(self.driver.inputs or ())
        self._shapes: list[Shape] = []
        self._outputs: list[Array] = []

    def _unknown_inputs(self) -> Parameters | None:
        if self._is_described:
            return None
        if self.driver.parameters is None and any(each.shape is None for each in self._inputs):
            return Parameters([each.name for each in self._inputs])
        if self.driver.parameters is None and self.driver.inputs is None:
            raise Refusal("usage", f"{type(self.driver).__name__} must set `self.inputs` when it loads the model")
        return self.driver.parameters

    def describe(self) -> bytes:
        driver = self.driver
        return _encode(
            {
                "inputs": self._inputs,
                "outputs": driver.outputs,
                "parameters": self._unknown_inputs(),
                "channels_first": driver.channels_first,
                "overwrites_inputs": driver.overwrites_inputs,
                "cuda_stream": driver.cuda_stream,
                "shows_layers": hasattr(driver, "watch_layers"),
                "prepares": type(driver).prepare is not Driver.prepare,
            }
        )

    def describe_returned(self, returned: object) -> bytes:
        """The outputs of a trial run."""
        named = name_outputs(self.driver.read_outputs(returned), self._request.device)
        return _encode([TensorInfo(name, type_name(array.dtype), array.shape) for name, array in named.items()])

    def returns_by_position(self, returned: object) -> bool:
        return goes_by_position(self.driver.read_outputs(returned))

    def prepare(self, shapes: Sequence[Sequence[int]]) -> None:
        self._shapes = [tuple(shape) for shape in shapes]
        self.driver.prepare(self._shapes)

    def write_input(self, index: int, data: memoryview | list[str]) -> None:
        if isinstance(data, list):
            array = np.array(data, object).reshape(self._shapes[index])
        else:
            array = np.ndarray(self._shapes[index], _numpy_type(self._inputs[index].dtype), data)
        self.driver.write_input(index, array if self.driver.copies_inputs else array.copy())

    def take_outputs(self, returned: object) -> None:
        outputs, infos = self.driver.read_outputs(returned), self.driver.outputs
        named = name_outputs(outputs, self._request.device)
        self._outputs = list(named.values()) if infos is None else in_order_of(infos, named, goes_by_position(outputs))

    def list_layers(self) -> bytes:
        return _encode(self._layers.layers)

    def take_layer(self, name: str) -> bool:
        """Makes the layer the only output, if the last run kept it."""
        self._outputs = list(name_outputs(self._layers.kept.get(name), self._request.device).values())
        return bool(self._outputs)

    def output_header(self, index: int) -> bytes:
        """The type's name and the sizes, with spaces between them."""
        array = self._outputs[index]
        return " ".join([type_name(array.dtype), *map(str, array.shape)]).encode()

    def copy_output(self, index: int, memory: memoryview) -> None:
        array = self._outputs[index]
        np.ndarray(array.shape, array.dtype.newbyteorder("="), memory)[...] = array

    def output_string(self, index: int, position: int) -> bytes:
        item = self._outputs[index].flat[position]
        return item.encode(errors="surrogateescape") if isinstance(item, str) else bytes(item)

    def drop_outputs(self) -> None:
        self._outputs = []

    def keeps_state(self) -> bool:
        return self._request.keeps_state or self.driver.keeps_state()

    def reset_state(self) -> bool:
        return self.driver.reset_state()

    def read_back(self) -> bytes:
        return _encode({"version": self.driver.version, **vars(self.driver.read_back())})

    def take_notices(self) -> bytes:
        notices = _encode(self._request.notices)
        self._request.notices.clear()
        return notices
