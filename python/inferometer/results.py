"""The commands' results. Their attributes are the fields of the program's JSON, under the same names."""

from typing import TYPE_CHECKING, Any, Literal

from inferometer._record import Record

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Gate = Literal["pass", "fail", "undecided"]


class Host(Record):
    name: str
    kernel: str
    architecture: str
    cpu_model: str | None
    cpus: int
    usable_cpus: int


class Notice(Record):
    code: str
    message: str


class Failure(Record):
    kind: Literal["usage", "file", "unavailable", "runtime", "crash", "timeout"]
    message: str


class File(Record):
    role: str
    path: str
    digest: str | None


class Model(Record):
    format: str
    entry: str | None
    files: list[File]


class Library(Record):
    name: str
    version: str | None
    library: str


class Setting(Record):
    requested: int | str
    effective: int | str | None


class Subject(Record):
    label: str
    model: Model
    runtime: Library
    device: str
    settings: dict[str, Setting]
    state: str | None


class Tensor(Record):
    name: str
    dtype: str
    shape: list[int | None] | None
    dim_names: list[str | None] | None
    source: str | None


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
    median_launch_ms: float
    mean_cpu_ms: float


class Memory(Record):
    peak_bytes: int
    steady_bytes: int


class Load(Record):
    total_ms: float
    phases_ms: dict[str, float]
    first_run_ms: float
    unload_ms: float


class Score(Record):
    correct: int
    total: int


class OutputCheck(Record):
    name: str
    passed: bool
    problem: str | None
    elements: int
    mismatches: int
    max_abs_error: float | None
    max_rel_error: float | None
    cosine: float | None
    mean_bias: float | None


class CheckSummary(Record):
    passed: bool
    total_cases: int
    failed_cases: int
    worst_case: str | None
    scores: str | None
    ignored: list[str]
    outputs: list[OutputCheck]
    top1: Score | None
    top5: Score | None
    top1_agreement: Score | None


class CheckedCase(Record):
    name: str
    passed: bool
    outputs: list[OutputCheck]
    label: int | None
    predicted: int | None


class TimedCase(Record):
    name: str
    latency: Latency


class Traffic(Record):
    offered_per_s: float
    achieved_per_s: float
    held: bool
    service: Latency
    queue: Latency


class Step(Traffic):
    latency: Latency


class OutputPair(Record):
    baseline: str
    output: str
    matched_by: str


class InputPair(Record):
    baseline: str
    input: str
    matched_by: str


class CaseRatio(Record):
    name: str
    ratio: float
    rounds: int
    worse: bool


class Agreement(Record):
    verdict: Literal["agree", "differ", "not-comparable"]
    reason: str | None
    input_mapping: list[InputPair]
    mapping: list[OutputPair]
    scores: str | None
    ignored: list[str]
    max_abs_error: float | None
    top1_agreement: Score | None
    outputs: list[OutputCheck]


class Entry(Record):
    """One subject of a comparison. With an `error` it has no figures."""

    subject: Subject
    baseline: int
    error: Failure | None
    inputs: list[Tensor]
    latency: Latency
    memory: Memory
    load: Load
    cases: list[CaseRatio]
    could_miss_one_in: int
    ratio: float | None
    ratio_interval: tuple[float, float] | None
    speed: Literal["baseline", "faster", "slower", "equivalent", "inconclusive"]
    doubt: str | None
    agreement: Agreement
    top1: Score | None
    gate: _Gate | None

    def _why_absent(self, name: str) -> str:
        return f"{self.subject.label} failed: {self.error.message}" if self.error else super()._why_absent(name)


class OperatorType(Record):
    type: str
    calls: float
    mean_ms: float
    share: float


class Operator(OperatorType):
    name: str
    opaque: bool


class Difference(Record):
    type: str
    baseline_ms: float
    mean_ms: float
    difference_ms: float


class Profile(Record):
    subject: Subject
    operators: list[Operator]
    types: list[OperatorType]
    explained: float
    slowdown: float


class OtherProfile(Profile):
    differences: list[Difference]


class Job(Record):
    name: str
    command: str
    status: Literal["done", "failed", "undecided", "error"]
    result: str
    reused: bool


class RuntimeOption(Record):
    name: str
    values: list[str]
    default: str
    help: str


class Runtime(Record):
    name: str
    installed: bool
    version: str | None
    library: str | None
    devices: list[str]
    formats: list[str]
    precisions: list[str]
    options: list[RuntimeOption]


class Result(Record):
    """What a command gave. It is true if the program's `exit_code` is 0, and prints as the program's text."""

    schema: str
    version: str
    host: Host
    notices: list[Notice]

    def __init__(self, json: dict[str, Any], exit_code: int, text: str) -> None:
        super().__init__(json)
        self.exit_code = exit_code
        self._text = text

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __str__(self) -> str:
        return self._text.rstrip("\n")


class _Saving(Result):
    if TYPE_CHECKING:  # one dict for each case
        saved_inputs: list[dict[str, NDArray[Any]]]
        saved_outputs: list[dict[str, NDArray[Any]]]

    def _why_absent(self, name: str) -> str:
        if name in ("saved_inputs", "saved_outputs"):
            return f"ask for them with {name.replace('saved', 'save')}=True"
        return super()._why_absent(name)


class RunResult(_Saving):
    """If a `check` that was asked for failed, nothing was timed, and only `subject` and `inputs` are beside it."""

    subject: Subject
    inputs: list[Tensor]
    outputs: list[Tensor]
    load: Load
    latency: Latency
    runs_per_s: float | None
    memory: Memory
    cases: list[TimedCase] | None
    traffic: Traffic | None
    check: CheckSummary | None
    steering: str | None

    def _why_absent(self, name: str) -> str:
        untimed = "latency" not in self.json and name in RunResult.__annotations__
        return "the check failed, so nothing was timed" if untimed else super()._why_absent(name)


class CheckResult(_Saving, CheckSummary):
    subject: Subject
    inputs: list[Tensor]
    cases: list[CheckedCase]


class InspectResult(Result):
    format: str
    files: list[File]
    runtimes: list[str]
    inputs: list[Tensor] | None
    outputs: list[Tensor] | None


class CompareResult(Result):
    conclusion: str
    margin: float
    gate: _Gate | None
    entries: list[Entry]


class TuneResult(CompareResult):
    best: int
    command: str


class ProfileResult(Result, Profile):
    others: list[OtherProfile] | None


class CapacityResult(Result):
    subject: Subject
    rate_per_s: float
    steps: list[Step]


class SuiteResult(Result):
    jobs: list[Job]


class ReportResult(Result):
    rows: list[dict[str, Any]]


class RuntimesResult(Result):
    runtimes: list[Runtime]
