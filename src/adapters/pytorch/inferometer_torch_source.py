"""Reads the C++ that AOTInductor packs beside a compiled model, which is the only description that it has."""

import re
from dataclasses import dataclass

from inferometer_driver import OPEN_SIZE, Shape


@dataclass(frozen=True)
class CompiledInput:
    """The dicts go by axis, and hold only what the compiler knew."""

    dtype: str
    sizes: dict[int, int]
    strides: dict[int, int]
    least: dict[int, int]
    most: dict[int, int]

    @property
    def shape(self) -> Shape:
        rank = 1 + max([*self.sizes, *self.strides, *self.least, *self.most], default=-1)
        return tuple(self.sizes.get(axis, OPEN_SIZE) for axis in range(rank))


def _by_axis(pattern: str, check: str) -> dict[int, int]:
    return {int(each["axis"]): int(each["value"]) for each in re.finditer(pattern, check)}


def read_inputs(source: str) -> list[CompiledInput] | None:
    """Each input has a function that checks it. None if the source lacks them."""
    checks = re.findall(r"^\S.* void check_input_\d+\(\n(?:.*\n)*?\}", source, re.MULTILINE)
    types = [re.search(r"_expected_dtype = aoti_torch_dtype_(\w+)\(", check) for check in checks]
    if not source or len(checks) != len(re.findall(r"inputs_info_\[\d+\]\.name", source)) or not all(types):
        return None
    return [
        CompiledInput(
            dtype[1],
            sizes=_by_axis(r"if \((?P<value>\d+) != \w+_size\[(?P<axis>\d+)\]", check),
            strides=_by_axis(r"if \((?P<value>\d+) != \w+_stride\[(?P<axis>\d+)\]", check),
            least=_by_axis(r"_size\[(?P<axis>\d+)\] < (?P<value>\d+)", check),
            most=_by_axis(r"_size\[(?P<axis>\d+)\] > (?P<value>\d+)", check),
        )
        for dtype, check in zip(filter(None, types), checks, strict=True)
    ]


def fixed_thread_counts(source: str) -> set[int]:
    return {int(count) for count in re.findall(r"#pragma omp parallel num_threads\((\d+)\)", source)}


def writes_stored_tensor(source: str) -> bool:
    """Whether a kernel for the CPU gets a buffer or a weight through a pointer that is not const."""
    stored = set(re.findall(r"auto&? (\w+) = constants_->at\(", source))
    return not stored.isdisjoint(re.findall(r"\([\w:]+\*\)\((\w+)\.data_ptr\(\)\)", source))


def stored_bytes(source: str) -> dict[str, int]:
    """The bytes of stored tensors, by the name of their type."""
    counts: dict[str, int] = {}
    pattern = r"\.dtype = \S*dtype_(\w+)\W.*?\.data_size = (\d+)"
    for dtype, size in re.findall(pattern, source, re.DOTALL):
        counts[dtype] = counts.get(dtype, 0) + int(size)
    return counts
