"""What a driver is written against. A worker has this module built in; docs/python-drivers.md describes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
OPEN_SIZE = -1


class Refusal(Exception):
    """A failure whose message is written for the user, and is shown without a traceback."""

    def __init__(self, kind: Literal["usage", "file", "unavailable", "runtime"], message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Quantization:
    scales: Sequence[float]
    zero_points: Sequence[int]
    axis: int = 0


@dataclass(frozen=True)
class TensorInfo:
    name: str
    dtype: str = "float32"
    """NumPy's name for the type, or "string"."""
    shape: Shape | None = None
    """A size may be OPEN_SIZE. For an input with no shape, the other subjects or the data give one."""
    dim_names: Sequence[str] = ()
    quantization: Quantization | None = None


@dataclass(frozen=True)
class Parameters:
    """What a callable takes, when it cannot list its inputs."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    more_by_position: bool = False
    more_by_name: bool = False


@dataclass(frozen=True)
class Request:
    """The settings have been checked against what the driver declares."""

    model: Path
    format: str
    parts: Mapping[str, Path]
    entry: str
    device: str
    device_index: int
    threads: int
    precision: str
    options: Mapping[str, str]
    inputs: Sequence[TensorInfo] | None
    """What the file says, or else what the other subjects or the data say. None until either is known."""
    outputs: Sequence[TensorInfo] | None
    keeps_state: bool
    notices: list[tuple[str, str]] = field(default_factory=list)
    """A driver adds its doubts here, each as a code and a message."""


@dataclass(frozen=True)
class Layer:
    """A tensor inside the model, for `compare --layers`."""

    name: str
    operator: str
    sources: Sequence[int]
    """The positions of the nearest layers that it is computed from."""
    elements: int
    outputs: list[str]
    """The model's outputs that follow from it with no layer between."""


@dataclass(frozen=True)
class Accelerator:
    """A device other than the CPU, and how the model is shared between the two. None means unknown."""

    name: str | None = None
    driver: str | None = None
    device_operators: int | None = None
    """If it is 0 after the first run, the model is refused."""
    cpu_operators: int | None = None
    """Only 0 lets a result say that the device ran the model alone."""


@dataclass(frozen=True)
class ReadBack:
    """What the runtime says that it did. It never repeats the request."""

    threads: int | None = None
    precision: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    accelerator: Accelerator = Accelerator()


class Driver:
    """One loaded model. The constructor loads it; `prepare`, `write_input` for each input, and `run` follow."""

    version: ClassVar[str] = ""
    load_phase: ClassVar[str] = "read"
    # A built-in driver declares these three in its RuntimeSpec instead.
    devices: ClassVar[Sequence[str]] = ("cpu",)
    precisions: ClassVar[Sequence[str]] = ("f32",)
    options: ClassVar[Mapping[str, Sequence[str]]] = {}
    """The values of each option, the default first."""
    copies_inputs: ClassVar[bool] = False
    """If so, `write_input` gets a read-only view that ends with the call, which saves a copy."""

    inputs: Sequence[TensorInfo] | None
    outputs: Sequence[TensorInfo] | None
    """If they are None, a trial run finds them."""
    parameters: Parameters | None = None
    channels_first = False
    """The model takes pictures as NCHW, even if the subject that describes its inputs has them as NHWC."""
    overwrites_inputs = True
    """If so, the inputs are written again before each run, outside the clock."""
    wait: Callable[[], object] | None = None
    """For a device that goes on working after `run` has returned. It is timed."""
    cuda_stream: int | None = None
    """The handle of the CUDA stream in which `run` queues its work, for the GPU's own time. 0 is the default stream."""

    def __init__(self, request: Request) -> None:
        self.inputs, self.outputs = request.inputs, request.outputs

    @classmethod
    def usable_devices(cls) -> Sequence[str]:
        return ("cpu",)

    def prepare(self, shapes: Sequence[Shape]) -> None:
        """Resizes for inputs of these shapes, or raises a usage Refusal."""

    def write_input(self, index: int, array: Array) -> None:
        raise NotImplementedError("a driver must define write_input")

    def restore_input(self, index: int) -> bool:
        """Puts back what `write_input` last wrote, if the driver has a quicker way than writing it again."""
        return False

    def run(self) -> object:
        """The timed call. It is looked up after the inputs have been written, so it may be a vendor's own method."""
        raise NotImplementedError("a driver must define run")

    def read_outputs(self, returned: object) -> object:
        """Turns what `run` returned into an array, a tuple in the order of `outputs`, or a dict by name."""
        return returned

    def keeps_state(self) -> bool:
        """Whether a run leaves something that the next one reads, beyond what the file has shown."""
        return False

    def reset_state(self) -> bool:
        """Goes back to the first state, or returns False."""
        return False

    def read_back(self) -> ReadBack:
        return ReadBack()
