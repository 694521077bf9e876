import os
from pathlib import Path

from conformance.driver import Driver
from models import network
from support import ROOT, refusal

RUNTIME = "mindspore-lite"
RESIZES = True
RESETS = False


def tiny_model(_folder):
    return ROOT / "tests/models/mindspore_lite/tiny.ms"


def bind(_folder, model):
    """With one thread, the runtime pins the one that calls it."""
    for value, cores in (("none", len(os.sched_getaffinity(0))), ("big", 1), ("mid", 1)):
        with Driver() as driver:
            driver.open(model, options={"bind": value}).infer(network.example_input())
            assert len(os.sched_getaffinity(driver.process.pid)) == cores, value


def inter_op(_folder, model):
    """The runtime takes another kind of pool, whose threads it does not name."""

    def thread_names(count):
        with Driver() as driver:
            driver.open(model, threads=2, options={"inter_op": count}).infer(network.example_input())
            return {path.read_text().strip() for path in Path(f"/proc/{driver.process.pid}/task").glob("*/comm")}

    assert "ActorThread_0" in thread_names("1") - thread_names("2")
    assert "expected 1 to 1, the number of threads" in refusal("run", model, "--option", "inter_op=2")


OPTION_EFFECTS = {"bind": bind, "inter_op": inter_op}
