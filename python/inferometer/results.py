"""The commands' results. Their attributes are the fields of the program's JSON."""
# `make generate` writes this file from the program's tables.

from typing import Any, Literal

from inferometer._record import Comparison, Outcome, Record, SavedTensors


class Setting(Record):
    requested: int | str
    effective: int | str | None


class CoreKind(Record):
    kind: str
    cpus: str


class LoadedLibrary(Record):
    path: str
    digest: str | None


class Host(Record):
    name: str
    kernel: str
    architecture: str
    cpu_model: str | None
    cpus: int
    usable_cpus: int
    governor: str | None
    core_kinds: list[CoreKind]
    allowed_cpus: str
    libraries: list[LoadedLibrary]


class Failure(Record):
    kind: Literal["usage", "file", "unavailable", "runtime", "crash", "timeout"]
    message: str


class Notice(Record):
    code: str
    message: str


class File(Record):
    role: str
    path: str
    digest: str | None


class Model(Record):
    format: str
    files: list[File]
    entry: str | None
    entry_is_a_choice: bool
    commit: str | None


class Library(Record):
    name: str
    version: str | None
    library: str
    lacks_instructions: str | None


class Cache(Record):
    path: str
    hit: bool | None
    bytes: int


class Accelerator(Record):
    name: str | None
    driver: str | None
    device_operators: int | None
    cpu_operators: int | None
    memory_bytes: int | None


class Subject(Record):
    label: str
    model: Model
    runtime: Library
    device: str
    settings: dict[str, Setting]
    cache: Cache | None
    state: str | None
    through_python: bool
    accelerator: Accelerator | None
    instances: int
    sizes: dict[str, int]


class Quantization(Record):
    scales: list[float | None]
    zero_points: list[int]
    axis: int | None


class Tensor(Record):
    name: str
    dtype: str
    shape: list[int | None] | None
    dim_names: list[str | None] | None
    quantization: Quantization | None
    source: str | None


class Load(Record):
    total_ms: float
    phases_ms: dict[str, float]
    first_run_ms: float
    unload_ms: float
    ranges_ms: dict[str, tuple[float, float]]
    cold: bool


class Histogram(Record):
    high_ms: float
    counts: list[int]


class Stretch(Record):
    process: int
    runs: int
    min_ms: float
    mean_ms: float
    max_ms: float


class Latency(Record):
    timed: Literal["compute", "end-to-end"]
    runs: int
    processes: int
    converged: bool
    median_ms: float
    median_interval_ms: tuple[float, float] | None
    mean_ms: float
    stddev_ms: float | None
    min_ms: float
    max_ms: float
    percentiles_ms: dict[str, float]
    rough_percentiles: list[str]
    median_launch_ms: float
    mean_cpu_ms: float
    process_medians_ms: list[float]
    histogram: Histogram
    series: list[Stretch] | None
    median_device_ms: float | None
    mean_waiting_ms: float | None


class Memory(Record):
    peak_bytes: int
    steady_bytes: int
    model_bytes: int
    phases_bytes: dict[str, int]
    device_bytes: int | None
    needed_peak_bytes: int | None


class BudgetCheck(Record):
    budget: str
    verdict: Literal["met", "undecided", "missed"]
    unit: Literal["ms", "bytes", "ratio"]
    limit: float
    value: float
    low: float | None
    high: float | None
    doubt: str | None


class Generation(Record):
    prompt_tokens: int
    shortest_prompt: int
    longest_prompt: int
    new_tokens: int
    first_token: Latency
    per_token: Latency | None
    tokens_per_s: float | None
    tokens: list[int]
    least_depth: int
    most_depth: int
    has_encoder: bool
    cache_precision: str | None
    logits_for: str | None
    prompt_text: str | None
    text: str | None


class TimedCase(Record):
    name: str
    latency: Latency
    shapes: str | None


class Instance(Record):
    instance: int
    cpus: str
    load_ms: float
    latency: Latency


class Traffic(Record):
    offered_per_s: float
    achieved_per_s: float
    utilisation: float
    unserved: int
    held: bool
    service: Latency
    queue: Latency


class Element(Record):
    case: str
    position: list[int]
    actual: float | None
    expected: float | None
    actual_text: str | None
    expected_text: str | None


class OutputCheck(Record):
    name: str
    passed: bool
    expected_name: str | None
    matched_by: str | None
    problem: str | None
    rtol: float
    atol: float
    elements: int
    mismatches: int
    max_abs_error: float | None
    max_abs_error_at: Element | None
    max_rel_error: float | None
    max_rel_error_at: Element | None
    cosine: float | None
    mean_bias: float | None
    reordered: bool


class RequirementCheck(Record):
    requirement: str
    value: float | None
    passed: bool


class Score(Record):
    correct: int
    total: int


class CheckSummary(Record):
    passed: bool
    total_cases: int
    failed_cases: int
    worst_case: str | None
    outputs: list[OutputCheck]
    requirements: list[RequirementCheck]
    first_failures: list[str]
    ignored: list[str]
    scores: str | None
    top1: Score | None
    top5: Score | None
    top1_agreement: Score | None


class CheckedCase(Record):
    name: str
    passed: bool
    outputs: list[OutputCheck]
    cosine: float | None
    mean_bias: float | None
    label: int | None
    predicted: int | None
    shapes: str | None


class SlowRuns(Record):
    mean_ratio: float | None
    rounds: int
    spikes: int
    baseline_spikes: int
    worse: bool


class OutputPair(Record):
    baseline: str
    output: str
    matched_by: str


class InputPair(Record):
    baseline: str
    input: str
    matched_by: str


class Agreement(Record):
    verdict: Literal["agree", "differ", "not-comparable"]
    reason: str | None
    mapping: list[OutputPair]
    cases: int
    max_abs_error: float | None
    top1_agreement: Score | None
    outputs: list[OutputCheck]
    input_mapping: list[InputPair]
    scores: str | None
    requirements: list[RequirementCheck]
    ignored: list[str]
    kl: float | None
    perplexity: float | None


class CaseRatio(Record):
    name: str
    ratio: float
    rounds: int
    worse: bool
    shapes: str | None


class Layer(Record):
    name: str
    operator: str
    cosine: float | None
    max_abs_error: float | None
    passed: bool
    relative_error: float | None
    excuse: Literal["vanishes", "rounding", "ignored"] | None
    counterpart: str
    matched_by: str
    after: list[str]
    own_after: list[str]


class LayerSummary(Record):
    unpaired: int
    own_unpaired: int
    fused: list[str]
    doubt: str | None


class PhaseRatio(Record):
    ratio: float
    ratio_interval: tuple[float, float] | None
    speed: Literal["baseline", "faster", "slower", "equivalent", "inconclusive"]


class Entry(Record):
    subject: Subject
    baseline: int
    stage: str | None
    error: Failure | None
    inputs: list[Tensor]
    latency: Latency
    memory: Memory
    ratio: float | None
    ratio_interval: tuple[float, float] | None
    speed: Literal["baseline", "faster", "slower", "equivalent", "inconclusive"]
    doubt: str | None
    more_time_s: float | None
    slow_runs: SlowRuns | None
    agreement: Agreement
    top1: Score | None
    gate: Literal["pass", "undecided", "fail"] | None
    load: Load
    could_miss_one_in: int | None
    cases: list[CaseRatio]
    layers: list[Layer]
    first_divergent: str | None
    largest_jump: str | None
    layer_summary: LayerSummary | None
    items_per_run: float
    items_per_s: float | None
    budgets: list[BudgetCheck]
    generation: Generation | None
    first_token_ratio: PhaseRatio | None
    per_token_ratio: PhaseRatio | None


class OperatorType(Record):
    type: str
    opaque: bool
    calls: float
    mean_ms: float
    share: float


class Operator(Record):
    name: str
    type: str
    opaque: bool
    calls: float
    mean_ms: float
    share: float


class Difference(Record):
    type: str
    baseline_ms: float
    mean_ms: float
    difference_ms: float
    baseline_types: list[str]
    types: list[str]


class OtherProfile(Record):
    subject: Subject
    inputs: list[Tensor]
    runs: int
    profiled_ms: float
    unprofiled_ms: float
    slowdown: float | None
    explained: float | None
    types: list[OperatorType]
    operators: list[Operator]
    baseline: int
    matched_by: Literal["type", "kind"]
    differences: list[Difference]


class LatencyBound(Record):
    percent: float
    ms: float


class Step(Record):
    offered_per_s: float
    achieved_per_s: float
    utilisation: float
    unserved: int
    held: bool
    service: Latency
    queue: Latency
    kept_up: bool
    percentile_ms: float
    latency: Latency
    confirms: bool


class ModelEntry(Record):
    name: str | None
    inputs: list[Tensor]
    outputs: list[Tensor]


class RuntimeOption(Record):
    name: str
    values: list[str]  # type: ignore[assignment]
    default: str
    help: str
    worth_tuning: bool


class RuntimeRelease(Record):
    package: str
    version: str
    folder: str


class Runtime(Record):
    name: str
    installed: bool
    version: str | None
    library: str | None
    devices: list[str]
    supported_devices: list[str]
    tried_devices: list[str]
    formats: list[str]
    precisions: list[str]
    uses_cache: bool
    options: list[RuntimeOption]
    in_python: bool
    releases: list[RuntimeRelease]
    cuda_library: str | None


class Job(Record):
    name: str
    command: str
    status: Literal["done", "failed", "undecided", "error", "missing"]
    exit_code: int
    result: str
    reused: bool
    summary: str


class Result(Outcome):
    schema: str
    version: str
    started: str
    host: Host
    tags: dict[str, str]
    work: dict[str, str]
    notices: list[Notice]


class RunResult(Result, SavedTensors):
    subject: Subject
    inputs: list[Tensor]
    outputs: list[Tensor]
    load: Load
    warmup_runs: int
    span_ms: float
    latency: Latency
    runs_per_s: float
    memory: Memory
    joules_per_run: float | None
    steering: str | None
    items_per_run: float
    items_per_s: float | None
    budgets: list[BudgetCheck]
    generation: Generation | None
    cases: list[TimedCase] | None
    instances: list[Instance] | None
    traffic: Traffic | None
    check: CheckSummary | None


class InspectResult(Result):
    format: str
    files: list[File]
    runtimes: list[str]
    inputs: list[Tensor] | None
    outputs: list[Tensor] | None
    entries: list[ModelEntry]
    embedded_cases: int
    path: str


class CheckResult(Result, SavedTensors):
    subject: Subject
    inputs: list[Tensor]
    passed: bool
    total_cases: int
    failed_cases: int
    worst_case: str | None
    outputs: list[OutputCheck]
    requirements: list[RequirementCheck]
    first_failures: list[str]
    ignored: list[str]
    scores: str | None
    top1: Score | None
    top5: Score | None
    top1_agreement: Score | None
    cases: list[CheckedCase]


class CompareResult(Result, Comparison):
    conclusion: str
    margin: float
    gate: Literal["pass", "undecided", "fail"] | None
    confidence: float
    statistic: str
    entries: list[Entry]
    best: int | None
    command: str | None
    goal: str | None
    sets: int | None


class TuneResult(CompareResult):
    best: int
    command: str
    goal: str
    sets: int


class ProfileResult(Result):
    subject: Subject
    inputs: list[Tensor]
    runs: int
    profiled_ms: float
    unprofiled_ms: float
    slowdown: float | None
    explained: float | None
    types: list[OperatorType]
    operators: list[Operator]
    others: list[OtherProfile] | None


class CapacityResult(Result):
    subject: Subject
    inputs: list[Tensor]
    instances: int
    bound: LatencyBound
    rate_per_s: float
    failing_per_s: float | None
    most_per_s: float
    steps: list[Step]


class SuiteResult(Result):
    out: str
    jobs: list[Job]


class ReportResult(Result):
    rows: list[dict[str, Any]]


class RuntimesResult(Result):
    runtimes: list[Runtime]
