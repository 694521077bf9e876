"""What every runtime must do. Each brings tests/adapters/<name>/conformance.py; see docs/adding-a-runtime.md."""

import functools
import importlib
import os
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from conformance.driver import Driver, SessionError, decode, encode, value_of
from models import network
from support import QUICK, ROOT, infer, network_runtimes, require_runtime, result, runtimes

X = network.example_input()
OTHER_X = -X[:, ::-1].copy()
BATCH = network.example_input(3)
BLANK_Y = np.zeros((1, network.SIZES[-1]), "f4")


def assert_right(y, x):
    assert y.dtype == np.float32
    assert y.shape == (len(x), network.SIZES[-1])
    np.testing.assert_allclose(y, network.evaluate(x), rtol=1e-4, atol=1e-5)


def adapter_of(name):
    folder = name.replace("-", "_")
    assert (ROOT / "tests/adapters" / folder / "conformance.py").exists(), f"{name} has no conformance.py"
    adapter = importlib.import_module(f"adapters.{folder}.conformance")
    assert name == adapter.RUNTIME
    return adapter


def declared_options(name):
    return sorted(option["name"] for option in runtimes()[name]["options"])


class Subject:
    """A runtime and its tiny model."""

    def __init__(self, name, folder):
        self.name, self.adapter = name, adapter_of(name)
        require_runtime(name)
        self.model = Path(self.adapter.tiny_model(folder))
        self.record = self.run(*QUICK)

    def run(self, *args, model=None, **options):
        return result("run", model or self.model, "--runtime", self.name, *args, **options)

    def infer(self, folder, x, *args):
        inputs = {self.record["inputs"][0]["name"]: x}
        outputs, record = infer(folder, self.model, inputs, "--runtime", self.name, *args)
        (y,) = outputs.values()
        return y, record

    def open(self, driver, **settings):
        return driver.open(self.model, runtime=self.name, **settings)

    def copy_to(self, folder):
        """Returns the path to run, and all the model's files."""
        root = self.model.parent
        originals = {Path(file["path"]) for file in self.record["subject"]["model"]["files"]}
        copies = [folder / os.path.relpath(path, root) for path in sorted(originals)]
        for original, copy in zip(sorted(originals), copies, strict=True):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
        return folder / self.model.name, copies


@pytest.fixture(scope="module")
def subject_for(tmp_path_factory):
    return functools.cache(lambda name: Subject(name, tmp_path_factory.mktemp(name)))


# Each of PyTorch's processes takes seconds to start.
@pytest.fixture(
    params=[pytest.param(name, marks=[pytest.mark.slow] * (name == "pytorch")) for name in network_runtimes()]
)
def subject(request, subject_for):
    return subject_for(request.param)


@pytest.mark.parametrize("name", network_runtimes())
def test_every_declared_option_has_a_test(name):
    assert sorted(adapter_of(name).OPTION_EFFECTS) == declared_options(name)


@pytest.mark.parametrize(
    ("name", "option"), [(name, each) for name in network_runtimes() for each in declared_options(name)]
)
def test_option_has_an_effect(name, option, subject_for, tmp_path):
    subject = subject_for(name)
    subject.adapter.OPTION_EFFECTS[option](tmp_path, subject.model)


def test_an_undeclared_option_is_refused(subject):
    assert "warp_drive" in subject.run(*QUICK, "--option", "warp_drive=on", code=2)["error"]["message"]


def test_describe(subject, driver):
    inspected = result("inspect", subject.model)
    assert subject.name in inspected["runtimes"]
    assert inspected["format"] in runtimes()[subject.name]["formats"]

    driver.cpu_seconds()  # its answer shows that the driver has started
    start = time.monotonic_ns()
    described = subject.open(driver).describe()
    assert sum(described["phases_ns"].values()) <= time.monotonic_ns() - start, "the phases overlap"
    (x,), (y,) = described["inputs"], described["outputs"]
    assert x["name"]
    assert y["name"]
    assert (x["dtype"], y["dtype"]) == ("float32", "float32")
    assert x["shape"] in ([1, 16], [-1, 16])
    assert x["byte_size"] == (64 if x["shape"][0] == 1 else None)
    assert y["shape"] in ([1, 4], [-1, 4], [-1, -1], None)
    assert described["phases_ns"]["library"] > 0


def test_run_with_no_options(subject):
    record = subject.record
    assert record["subject"]["runtime"]["name"] == subject.name
    assert record["subject"]["device"] == "cpu"
    assert [(each["dtype"], each["shape"]) for each in record["inputs"]] == [("float32", [1, 16])]
    assert [(each["dtype"], each["shape"]) for each in record["outputs"]] == [("float32", [1, 4])]
    assert record["latency"]["runs"] == 2
    assert record["latency"]["median_ms"] > 0
    assert len(record["load"]["phases_ms"]) >= 2
    assert sum(record["load"]["phases_ms"].values()) + record["load"]["first_run_ms"] <= record["span_ms"]


@pytest.mark.parametrize("timed", ["compute", "end-to-end"])
def test_right_values(subject, tmp_path, timed):
    y, record = subject.infer(tmp_path, X, "--timed", timed)
    assert_right(y, X)
    assert record["latency"]["timed"] == timed


def test_the_hundredth_run_equals_the_first(subject, driver):
    session = subject.open(driver)
    first = session.infer(X)
    assert_right(first, X)
    session.run(times=99)
    np.testing.assert_array_equal(session.output(), first)
    assert_right(session.infer(OTHER_X), OTHER_X)


def test_state_is_reset_or_kept(subject, driver, tmp_path):
    assert subject.record["subject"]["state"] is None
    assert hasattr(subject.adapter, "running_sum") == subject.adapter.RESETS
    if not subject.adapter.RESETS:
        return
    model, rows = subject.adapter.running_sum(tmp_path), np.arange(12, dtype="f4").reshape(3, 1, 4)
    np.save(tmp_path / "x.npy", rows)
    for state, expected in (("reset", 2 * rows), ("keep", 2 * rows.cumsum(0))):
        np.save(tmp_path / "y.npy", expected)
        data = ("--cases", tmp_path / "x.npy", "--expect", tmp_path / "y.npy", "--state", state)
        assert subject.run(*QUICK, *data, model=model)["subject"]["state"] == state

    session = driver.open(model, runtime=subject.name)
    session.reset_state()
    assert [session.infer(rows[1]).tolist() for _ in range(2)] == [(2 * rows[1]).tolist(), (4 * rows[1]).tolist()]
    session.reset_state()
    session.run()
    np.testing.assert_array_equal(session.output(), 2 * rows[1])


def test_cases_of_changing_shapes(subject, tmp_path):
    inputs = {f"{batch}/{subject.record['inputs'][0]['name']}": BATCH[:batch] for batch in (3, 1, 2)}
    np.savez(tmp_path / "x.npz", **inputs)
    command = (*QUICK, "--cases", tmp_path / "x.npz", "--save-outputs", tmp_path / "y.npz")
    if not subject.adapter.RESIZES or result("inspect", subject.model)["inputs"][0]["shape"][0] == 1:
        assert "expected" in subject.run(*command, code=2)["error"]["message"]
        return
    assert subject.run(*command)["latency"]["runs"] == 6
    with np.load(tmp_path / "y.npz") as outputs:
        for y, x in zip(outputs.values(), inputs.values(), strict=True):
            assert_right(y, x)


def test_resize(subject, driver, tmp_path):
    session = subject.open(driver)
    assert_right(session.infer(X), X)
    if subject.adapter.RESIZES:
        assert_right(session.infer(BATCH), BATCH)
        assert_right(subject.infer(tmp_path, BATCH, "--shape", "3x16")[0], BATCH)
    else:
        with pytest.raises(SessionError, match=r"^usage: "):
            session.infer(BATCH)
        assert subject.run(*QUICK, "--shape", "3x16", code=2)["error"]["kind"] == "usage"
    assert_right(session.infer(OTHER_X), OTHER_X)


def test_threads(subject, driver, tmp_path):
    y, record = subject.infer(tmp_path, X, "--threads", "2")
    assert_right(y, X)
    threads = record["subject"]["settings"]["threads"]
    assert threads["requested"] == 2
    assert subject.record["subject"]["settings"]["threads"] in ({"requested": 1, "effective": n} for n in (1, None))
    if threads["effective"] is not None:
        assert threads["effective"] == 2
        return
    # The runtime cannot say, so the process must show it.
    assert_right(subject.open(driver, threads=1).infer(X), X)
    alone = driver.thread_count()
    with Driver() as other:
        assert_right(subject.open(other, threads=2).infer(X), X)
        assert other.thread_count() > alone


@pytest.mark.parametrize("offset", [0, 4], ids=["aligned", "unaligned"])
def test_bind(subject, driver, offset):
    session = subject.open(driver)
    session.set(0, np.zeros_like(X))
    x, y = driver.memory(X, offset), driver.memory(BLANK_Y, offset)
    zero_copy = [session.bind_input(0, x), session.bind_output(0, y)]
    assert offset == 0 or not any(zero_copy)
    session.run(times=2)
    assert_right(y.read(), X)
    np.testing.assert_array_equal(x.read(), X)

    x.write(OTHER_X)
    session.run()
    assert_right(y.read(), OTHER_X)
    assert_right(session.output(), OTHER_X)

    # Setting the input, and binding other memory, let go of the old blocks.
    second_y = driver.memory(BLANK_Y, 4 - offset)
    session.bind_output(0, second_y)
    assert_right(session.infer(X), X)
    assert_right(second_y.read(), X)
    assert_right(y.read(), OTHER_X)
    np.testing.assert_array_equal(x.read(), OTHER_X)


def test_a_dlpack_tensor_is_read_in_place_or_refused(subject, driver):
    session = subject.open(driver)
    session.set(0, X)
    x = driver.memory(X)
    if session.bind_input(0, driver.memory(OTHER_X)):
        session.bind_dlpack(0, X, x.address)
        session.run()
        assert_right(session.output(), X)
    else:
        with pytest.raises(SessionError, match=r"^unavailable: .*set_input"):
            session.bind_dlpack(0, X, x.address)
        session.run()
        assert_right(session.output(), OTHER_X)
    x.write(OTHER_X)
    session.run()
    assert_right(session.output(), OTHER_X)


def test_bound_memory_of_the_wrong_size_is_never_written(subject, driver):
    session = subject.open(driver)
    session.set(0, X)
    short = driver.memory(np.zeros(3, "f4"))
    with pytest.raises(SessionError, match=r"^usage: .*12"):
        session.bind_output(0, short)
        session.run()
    assert not short.read().any()


def test_two_sessions_keep_their_own_state(subject, driver):
    first, second = subject.open(driver), subject.open(driver)
    first.set(0, X)
    second.set(0, OTHER_X)
    first.run()
    second.run()
    assert_right(first.output(), X)
    assert_right(second.output(), OTHER_X)
    first.close()
    assert_right(second.infer(X), X)


def test_two_sessions_on_two_threads(subject, driver):
    def script(x):
        commands = [
            {"op": "open", "model": subject.model, "runtime": subject.name},
            {"op": "set", "name": "0", **encode(x)},
            *[{"op": "run", "times": 200}, {"op": "output", "name": "0"}] * 10,
        ]
        return [{"session": 0, **command} for command in commands]

    inputs = (X, OTHER_X)
    for x, replies in zip(inputs, driver.call("in_threads", scripts=[script(x) for x in inputs]), strict=True):
        outputs = [value for value in map(value_of, replies) if value]
        assert len(outputs) == 10
        for y in outputs:
            assert_right(decode(y), x)


def test_unloading_leaves_no_threads_or_files(subject, driver):
    def cycle():
        session = subject.open(driver, threads=2)
        assert_right(session.infer(X), X)
        session.close()
        return np.array([driver.thread_count(), driver.descriptor_count()])

    # A runtime may keep a pool for the life of the process, but must not add to it at each load.
    first, cycles = cycle(), 6
    *_, last = (cycle() for _ in range(cycles))
    assert (last - first < cycles / 2).all()
    assert subject.record["load"]["unload_ms"] > 0


DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "foreign": lambda content: b"These are notes on a model, and not the model.\n" * 100,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused(subject, driver, tmp_path, damage):
    model, files = subject.copy_to(tmp_path)
    for file in files:
        content = file.read_bytes()
        file.write_bytes(DAMAGE[damage](content))
        if damage == "foreign" and file != model and file.stat().st_size >= len(content):
            file.write_bytes(content)  # raw weights have no structure to tell them by
            continue
        record = subject.run(*QUICK, model=model, code=2)
        assert record["error"]["kind"] == "file", file
        assert "latency" not in record
        with pytest.raises(SessionError, match=r"^file: "):
            driver.open(model, runtime=subject.name)
        file.write_bytes(content)
    assert_right(driver.open(model, runtime=subject.name).infer(X), X)


def test_instances_use_all_of_their_cpus(subject):
    """Some runtimes move every thread that calls them to the cores of the first."""
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))[:2]]
    record = subject.run(*QUICK, "--instances", 2, "--cpus", ",".join(cpus))
    assert {cpu for instance in record["instances"] for cpu in re.split("[-,]", instance["cpus"])} == set(cpus)
