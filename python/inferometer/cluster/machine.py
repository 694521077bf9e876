"""What runs on a Dask worker."""

import asyncio
import ctypes
import fcntl
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import dask.config
import distributed

from inferometer._home import home
from inferometer._program import _find_program
from inferometer.cluster import store
from inferometer.cluster.records import Answer, Job, JobError

# The same for every worker and user, whatever their TMPDIR. It is a folder so that all of them may open it.
LOCK = Path("/tmp/inferometer-machine.lock")
PR_SET_PDEATHSIG = 1
ASK_AGAIN_S = 5


@contextmanager
def _whole_machine() -> Iterator[None]:
    LOCK.mkdir(exist_ok=True)
    lock = os.open(LOCK, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def _environment() -> dict[str, str]:
    """Without what Dask sets for its own workers, which would change how a runtime allocates and starts threads."""
    own = {name: str(value) for name, value in dask.config.get("distributed.nanny.pre-spawn-environ").items()}
    return {name: value for name, value in os.environ.items() if own.get(name) != value} | {
        "INFEROMETER_HOME": str(home())
    }


def _run_program(words: Sequence[str], folder: Path, check: Callable[[], None]) -> tuple[str, str]:
    """Its JSON result, and what else it printed. It dies with this worker, or when `check` raises."""
    prctl = ctypes.CDLL(None).prctl
    with subprocess.Popen(
        [_find_program(), *words],
        cwd=folder,
        env=_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL)),
    ) as program:
        try:
            while program.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    result, printed = program.communicate(timeout=1)
                check()
        finally:
            program.kill()
    if program.returncode < 0 or not result:
        code = program.returncode
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        message = f"the job's process on {socket.gethostname()} {ending} before it wrote a result. {printed[-1000:]}"
        raise JobError("crash", message.strip())
    return result, printed


async def describe(runtimes: Sequence[str], libraries: Sequence[str]) -> dict[str, object]:
    """The result of `inferometer runtimes`, and the libraries' digests. Dask's event loop must not wait for them."""

    def ask() -> dict[str, object]:
        with _whole_machine():
            return {
                "runtimes": _run_program(["runtimes", "--json=-", "--quiet", *runtimes], Path.cwd(), lambda: None)[0],
                "libraries": {path: store.digest_of(Path(path)) for path in libraries},
            }

    return await asyncio.to_thread(ask)


def run_job(job: Job, topic: str) -> Answer:
    """The task. It asks for the files that this machine lacks once it has the machine, so they disturb no timing."""
    worker = distributed.get_worker()
    key = worker.get_current_task()

    def check_wanted() -> None:
        # Dask cannot stop a task's thread when its suite has gone.
        task = worker.state.tasks.get(key)
        if task is None or task.state == "cancelled" or worker.status.name in ("closing", "closed"):
            raise JobError("crash", "the job was cancelled")

    with _whole_machine(), store.scratch_folder() as scratch:
        check_wanted()
        store.discard_altered(job.files)
        missing, next_request = job.files, 0.0
        while missing := store.lacking(missing):
            if time.monotonic() >= next_request:
                digests = [file.digest for file in missing]
                worker.log_event(topic, {"key": key, "worker": worker.address, "to": str(scratch), "digests": digests})
                next_request = time.monotonic() + ASK_AGAIN_S
            time.sleep(0.05)
            check_wanted()
        mirror = store.Mirror(job, scratch)
        result, printed = _run_program(job.words, mirror.working_folder, check_wanted)
        return Answer(mirror.without_own_paths(result), printed, mirror.written_files())
