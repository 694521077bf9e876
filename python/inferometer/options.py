"""The keyword arguments of each command: the program's options, with `_` for `-`. None leaves one out."""

import os
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, runtime_checkable


@runtime_checkable
class Array(Protocol):
    """A NumPy array, or anything that offers itself as one."""

    def __array__(self) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
Duration: TypeAlias = str | timedelta
"""Text has its unit, as in "500ms"."""
Tensors: TypeAlias = Mapping[str, Array | FilePath] | Mapping[int, Array | FilePath]
"""By name or by position."""
Data: TypeAlias = Array | FilePath | Tensors | Sequence[FilePath]
Cases: TypeAlias = Data | Sequence[Mapping[str, Array]] | Sequence[Mapping[int, Array]]
"""Arrays have the cases along their first axis. A list of dicts has one case in each."""
_Shape: TypeAlias = str | Sequence[int]
_Range: TypeAlias = str | tuple[float, float]
_Variations: TypeAlias = Mapping[str, Sequence[FilePath | int | bool]]


class ReportOptions(TypedDict, total=False):
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    quiet: bool


class _General(ReportOptions, total=False):
    timeout: Duration | None
    verbose: bool


class SuiteOptions(_General, total=False):
    out: FilePath
    scheduler: str | None


class RuntimesOptions(_General, total=False):
    via: str | None


class InspectOptions(RuntimesOptions, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None


class _SubjectAndInput(InspectOptions, total=False):
    device: str | None
    threads: int | Literal["all"] | None
    precision: Literal["f32", "f16", "bf16"] | None
    cpus: str | int | Sequence[int] | None
    cache: FilePath | None
    option: Mapping[str, str | int | bool] | None

    input: Data | None
    cases: Cases | None
    shape: _Shape | Mapping[str, _Shape] | Mapping[int, _Shape] | None
    dim: Mapping[str, int] | None
    layout: Literal["nchw", "nhwc"] | None
    resize: int | None
    channel_order: Literal["rgb", "bgr"] | None
    range: _Range | Mapping[str, _Range] | Mapping[int, _Range] | None
    seed: int | None
    state: Literal["reset", "keep"] | None
    carry: Mapping[str, str] | None
    input_mean: float | Sequence[float] | None
    input_std: float | Sequence[float] | None


class _Checking(_SubjectAndInput, total=False):
    labels: Array | Sequence[int] | FilePath | None
    label_offset: int | None
    rtol: float | None
    atol: float | None
    require: str | Sequence[str] | None
    scores: str | None
    ignore_output: str | Sequence[str] | None


class _Time(TypedDict, total=False):
    time: Duration | None
    timed: Literal["compute", "end-to-end"] | None
    pause: Duration | None


class _Counts(TypedDict, total=False):
    runs: int | None
    warmup: int | None
    processes: int | None
    samples: FilePath | None


class CheckOptions(_Checking, total=False):
    expect: Cases | None
    save_inputs: FilePath | bool | None
    save_outputs: FilePath | bool | None


class RunOptions(CheckOptions, _Time, _Counts, total=False):
    instances: int | None
    rate: float | None
    cold: bool


class TuneOptions(_Checking, _Time, total=False):
    vary: _Variations | None
    margin: str | None


class CompareOptions(TuneOptions, _Counts, total=False):
    gate: bool


class ProfileOptions(_SubjectAndInput, total=False):
    time: Duration | None
    runs: int | None
    warmup: int | None
    vary: _Variations | None
    trace: FilePath | None


class CapacityOptions(_SubjectAndInput, total=False):
    bound: str
    time: Duration | None
    warmup: int | None
    timed: Literal["compute", "end-to-end"] | None
    instances: int | None
