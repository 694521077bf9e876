"""The keyword arguments of each command: the program's options, with `_` for `-`. None leaves one out."""
# `make generate` writes this file from the program's tables.

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from inferometer._values import Array as Array
from inferometer._values import Cases as Cases
from inferometer._values import Data as Data
from inferometer._values import Duration as Duration
from inferometer._values import FilePath as FilePath
from inferometer._values import Model as Model
from inferometer._values import Ranges as Ranges
from inferometer._values import Shapes as Shapes
from inferometer._values import Tensors as Tensors

SWITCHES = ("cold", "gate", "layers", "quiet", "verbose")
REPEATED = (
    "carry",
    "cases",
    "dim",
    "expect",
    "ignore_output",
    "input",
    "option",
    "part",
    "range",
    "require",
    "shape",
    "tag",
    "vary",
)


class RunOptions(TypedDict, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None
    device: str | None
    threads: int | Literal["all"] | None
    precision: Literal["f32", "f16", "bf16"] | None
    cpus: str | int | Sequence[int] | None
    cache: FilePath | None
    option: Mapping[str, FilePath | int | bool] | None
    prompt_tokens: int | None
    new_tokens: int | None
    input: Data | None
    cases: Cases | None
    prompt: FilePath | None
    shape: Shapes | None
    dim: Mapping[str, int] | None
    layout: Literal["nchw", "nhwc"] | None
    range: Ranges | None
    seed: int | None
    resize: int | None
    channel_order: Literal["rgb", "bgr"] | None
    input_mean: float | Sequence[float] | None
    input_std: float | Sequence[float] | None
    state: Literal["reset", "keep"] | None
    carry: Mapping[str, str] | None
    save_inputs: FilePath | bool | None
    save_outputs: FilePath | bool | None
    expect: Cases | None
    labels: Array | Sequence[int] | FilePath | None
    label_offset: int | None
    rtol: float | None
    atol: float | None
    scores: str | None
    ignore_output: str | Sequence[str] | None
    require: str | Sequence[str] | None
    time: Duration | None
    runs: int | None
    warmup: int | None
    processes: int | None
    timed: Literal["compute", "end-to-end"] | None
    pause: Duration | None
    samples: FilePath | None
    instances: int | None
    rate: float | None
    cold: bool
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class InspectOptions(TypedDict, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class CheckOptions(TypedDict, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None
    device: str | None
    threads: int | Literal["all"] | None
    precision: Literal["f32", "f16", "bf16"] | None
    cpus: str | int | Sequence[int] | None
    cache: FilePath | None
    option: Mapping[str, FilePath | int | bool] | None
    prompt_tokens: int | None
    new_tokens: int | None
    input: Data | None
    cases: Cases | None
    prompt: FilePath | None
    shape: Shapes | None
    dim: Mapping[str, int] | None
    layout: Literal["nchw", "nhwc"] | None
    range: Ranges | None
    seed: int | None
    resize: int | None
    channel_order: Literal["rgb", "bgr"] | None
    input_mean: float | Sequence[float] | None
    input_std: float | Sequence[float] | None
    state: Literal["reset", "keep"] | None
    carry: Mapping[str, str] | None
    save_inputs: FilePath | bool | None
    save_outputs: FilePath | bool | None
    expect: Cases | None
    labels: Array | Sequence[int] | FilePath | None
    label_offset: int | None
    rtol: float | None
    atol: float | None
    scores: str | None
    ignore_output: str | Sequence[str] | None
    require: str | Sequence[str] | None
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class CompareOptions(TypedDict, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None
    device: str | None
    threads: int | Literal["all"] | None
    precision: Literal["f32", "f16", "bf16"] | None
    cpus: str | int | Sequence[int] | None
    cache: FilePath | None
    option: Mapping[str, FilePath | int | bool] | None
    prompt_tokens: int | None
    new_tokens: int | None
    input: Data | None
    cases: Cases | None
    prompt: FilePath | None
    shape: Shapes | None
    dim: Mapping[str, int] | None
    layout: Literal["nchw", "nhwc"] | None
    range: Ranges | None
    seed: int | None
    resize: int | None
    channel_order: Literal["rgb", "bgr"] | None
    input_mean: float | Sequence[float] | None
    input_std: float | Sequence[float] | None
    state: Literal["reset", "keep"] | None
    carry: Mapping[str, str] | None
    labels: Array | Sequence[int] | FilePath | None
    label_offset: int | None
    rtol: float | None
    atol: float | None
    scores: str | None
    ignore_output: str | Sequence[str] | None
    require: str | Sequence[str] | None
    time: Duration | None
    runs: int | None
    warmup: int | None
    processes: int | None
    timed: Literal["compute", "end-to-end"] | None
    pause: Duration | None
    samples: FilePath | None
    vary: Mapping[str, Sequence[FilePath | int | bool]] | None
    margin: str | None
    gate: bool
    layers: bool
    instances: int | None
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class TuneOptions(TypedDict, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None
    device: str | None
    threads: int | Literal["all"] | None
    precision: Literal["f32", "f16", "bf16"] | None
    cpus: str | int | Sequence[int] | None
    cache: FilePath | None
    option: Mapping[str, FilePath | int | bool] | None
    prompt_tokens: int | None
    new_tokens: int | None
    input: Data | None
    cases: Cases | None
    prompt: FilePath | None
    shape: Shapes | None
    dim: Mapping[str, int] | None
    layout: Literal["nchw", "nhwc"] | None
    range: Ranges | None
    seed: int | None
    resize: int | None
    channel_order: Literal["rgb", "bgr"] | None
    input_mean: float | Sequence[float] | None
    input_std: float | Sequence[float] | None
    state: Literal["reset", "keep"] | None
    carry: Mapping[str, str] | None
    labels: Array | Sequence[int] | FilePath | None
    label_offset: int | None
    rtol: float | None
    atol: float | None
    scores: str | None
    ignore_output: str | Sequence[str] | None
    require: str | Sequence[str] | None
    time: Duration | None
    timed: Literal["compute", "end-to-end"] | None
    pause: Duration | None
    vary: Mapping[str, Sequence[FilePath | int | bool]] | None
    margin: str | None
    instances: int | None
    bound: str | None
    for_: Literal["latency", "throughput"] | None
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class ProfileOptions(TypedDict, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None
    device: str | None
    threads: int | Literal["all"] | None
    precision: Literal["f32", "f16", "bf16"] | None
    cpus: str | int | Sequence[int] | None
    cache: FilePath | None
    option: Mapping[str, FilePath | int | bool] | None
    prompt_tokens: int | None
    new_tokens: int | None
    input: Data | None
    cases: Cases | None
    prompt: FilePath | None
    shape: Shapes | None
    dim: Mapping[str, int] | None
    layout: Literal["nchw", "nhwc"] | None
    range: Ranges | None
    seed: int | None
    resize: int | None
    channel_order: Literal["rgb", "bgr"] | None
    input_mean: float | Sequence[float] | None
    input_std: float | Sequence[float] | None
    state: Literal["reset", "keep"] | None
    carry: Mapping[str, str] | None
    time: Duration | None
    runs: int | None
    warmup: int | None
    vary: Mapping[str, Sequence[FilePath | int | bool]] | None
    trace: FilePath | None
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class CapacityOptions(TypedDict, total=False):
    runtime: str | None
    library: FilePath | None
    entry: str | None
    part: Mapping[str, FilePath] | None
    device: str | None
    threads: int | Literal["all"] | None
    precision: Literal["f32", "f16", "bf16"] | None
    cpus: str | int | Sequence[int] | None
    cache: FilePath | None
    option: Mapping[str, FilePath | int | bool] | None
    prompt_tokens: int | None
    new_tokens: int | None
    input: Data | None
    cases: Cases | None
    prompt: FilePath | None
    shape: Shapes | None
    dim: Mapping[str, int] | None
    layout: Literal["nchw", "nhwc"] | None
    range: Ranges | None
    seed: int | None
    resize: int | None
    channel_order: Literal["rgb", "bgr"] | None
    input_mean: float | Sequence[float] | None
    input_std: float | Sequence[float] | None
    state: Literal["reset", "keep"] | None
    carry: Mapping[str, str] | None
    time: Duration | None
    warmup: int | None
    timed: Literal["compute", "end-to-end"] | None
    instances: int | None
    bound: str | None
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class SuiteOptions(TypedDict, total=False):
    out: FilePath | None
    scheduler: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool


class ReportOptions(TypedDict, total=False):
    over: str | None
    export: Literal["bencher", "bencher-v0", "github-action-benchmark"] | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    quiet: bool


class RuntimesOptions(TypedDict, total=False):
    via: str | None
    json: FilePath | None
    csv: FilePath | None
    markdown: FilePath | None
    html: FilePath | None
    tag: Mapping[str, str | int | float] | None
    timeout: Duration | None
    quiet: bool
    verbose: bool
