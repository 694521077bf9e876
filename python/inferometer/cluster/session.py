"""One suite's use of a cluster: connect, survey the machines, run the jobs."""

import asyncio
from collections.abc import Callable
from typing import Any

import dask.config
import dask.utils
import distributed

from inferometer.cluster import machine
from inferometer.cluster.dispatch import Dispatcher, Send, check_release
from inferometer.cluster.encryption import refuse_unencrypted
from inferometer.cluster.records import ClusterError, Job, JobError, Layout, SourceFile
from inferometer.cluster.roster import Roster

INSTALL = "Every machine, the scheduler's too, needs this release of inferometer[dask]"
SLOW_SURVEY_S = 10


async def serve(receive: Callable[[], dict[str, Any] | None], send: Send) -> None:
    request = receive()
    if request is None:
        return
    patience_s = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    refuse_unencrypted(request["address"])
    client = await _connect(request["address"], patience_s)
    roster = Roster(client, patience_s, lambda text: send({"note": text}))
    await roster.wait_for({(), *map(tuple, request["labels"])})
    if not roster.workers:
        raise ClusterError(roster.explain_absence(()).replace("ADDRESS", request["address"]))
    send({"machines": await _survey(client, roster, request, send)})
    if order := await asyncio.to_thread(receive):
        await Dispatcher(client, roster, request["release"], send).run(_read_jobs(order))


async def _connect(address: str, patience_s: float) -> Any:
    try:
        client = distributed.Client(address, asynchronous=True, name="inferometer")  # type: ignore[no-untyped-call]
        return await asyncio.wait_for(client, 2 * patience_s)  # what listens there may never answer
    except Exception as error:  # a bad address, certificate or greeting each has a type of its own
        reason = str(error.__cause__ or error) or "no answer"
        raise ClusterError(
            f"--scheduler: cannot connect to {address}: {reason}. Expected the address that `dask scheduler` prints"
        ) from error


async def _survey(client: Any, roster: Roster, request: dict[str, Any], send: Send) -> list[dict[str, Any]]:
    workers = roster.workers
    questions = (request["runtimes"], request["libraries"])
    asking = asyncio.ensure_future(client.run(machine.describe, *questions, workers=[*workers], on_error="return"))
    while not (await asyncio.wait([asking], timeout=SLOW_SURVEY_S))[0]:
        send({"note": "waiting for a machine that is busy, perhaps with another suite's job"})
        await roster.refresh([])
    machines = []
    for address, answer in asking.result().items():
        if isinstance(answer, OSError):
            continue  # it has just been lost
        if isinstance(answer, BaseException):
            raise ClusterError(f"the worker at {address} cannot run jobs: {answer}. {INSTALL}")
        try:
            check_release(answer["runtimes"], request["release"])
        except JobError as error:
            raise ClusterError(error.message) from error
        machines.append({"labels": sorted(workers[address]), **answer})
    return machines


def _read_jobs(order: dict[str, Any]) -> list[Job]:
    layout = Layout(order["folder"], order["root_link"], order["start_link"])
    files = [[SourceFile(*fields) for fields in each["files"]] for each in order["sets"]]
    return [
        Job(
            words=job["words"],
            labels=tuple(job["labels"]),
            layout=layout,
            files=[file for index in job["sets"] for file in files[index]],
            folders=[folder for index in job["sets"] for folder in order["sets"][index]["folders"]],
            written=job["written"],
        )
        for job in order["jobs"]
    ]
