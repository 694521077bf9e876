"""Submits the jobs, gives machines the files that they ask for, and passes on each answer."""

import asyncio
import json
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import distributed

from inferometer.cluster import machine, store, transfer
from inferometer.cluster.records import Answer, Job, JobError
from inferometer.cluster.roster import Roster, lost_scheduler

Send = Callable[[dict[str, Any]], None]

ROSTER_INTERVAL_S = 1


def check_release(result: str, release: str) -> None:
    document = json.loads(result)
    if document["version"] != release:
        raise JobError(
            "unavailable",
            f"{document['host']['name']} has inferometer {document['version']}; expected {release}, as here. "
            "Install the same release on every machine",
        )


class Dispatcher:
    def __init__(self, client: Any, roster: Roster, release: str, send: Send) -> None:
        self._client = client
        self._roster = roster
        self._release = release
        self._send = send
        self._topic = f"inferometer-{uuid.uuid4().hex}"
        self._open: dict[str, tuple[int, Job, Any]] = {}
        """The position, job and future of each that has not ended, by its task's key."""
        self._uploads: dict[str, asyncio.Task[None]] = {}
        """By the folder that they go to."""

    async def run(self, jobs: Sequence[Job]) -> None:
        self._client.subscribe_topic(self._topic, self._on_request)
        for index, job in enumerate(jobs):
            key = f"{self._topic}-{index}"
            resources = dict.fromkeys(job.labels, 1) or None
            future = self._client.submit(
                machine.run_job, job, self._topic, key=key, resources=resources, priority=-index, retries=1
            )
            self._open[key] = (index, job, future)

        waiting = {asyncio.create_task(self._await_answer(key)) for key in self._open}
        while self._open:
            ended, waiting = await asyncio.wait(waiting, timeout=ROSTER_INTERVAL_S, return_when="FIRST_EXCEPTION")
            for each in ended:
                each.result()
            await self._roster.refresh({job.labels for _, job, _ in self._open.values()})
            for key, (_, job, future) in list(self._open.items()):
                if self._roster.is_overdue(job.labels) and not future.done():
                    self._fail(key, JobError("unavailable", self._roster.explain_absence(job.labels)))

    async def _await_answer(self, key: str) -> None:
        future = self._open[key][2]
        try:
            answer: Answer = await future
            check_release(answer.result, self._release)
        except (CancelledError, asyncio.CancelledError) as error:
            if key in self._open:
                raise lost_scheduler() from error
        except JobError as error:
            self._fail(key, error)
        except distributed.KilledWorker as error:
            self._fail(key, JobError("crash", f"{error.allowed_failures + 1} workers died while they had this job"))
        except Exception as error:  # whatever else happened on its machine costs only this job
            self._fail(key, JobError("unavailable", f"the job's machine could not run it: {error}"))
        else:
            self._end(key, {"result": answer.result, "printed": answer.printed, "written": answer.written})

    def _fail(self, key: str, error: JobError) -> None:
        self._end(key, {"kind": error.kind, "error": error.message})

    def _end(self, key: str, fields: dict[str, Any]) -> None:
        if key in self._open:
            index, _, future = self._open.pop(key)
            self._send({"job": index, **fields})
            future.release()

    def _on_request(self, event: tuple[float, dict[str, Any]]) -> None:
        request = event[1]
        earlier = self._uploads.get(request["to"])
        if request["key"] in self._open and (earlier is None or earlier.done()):
            self._uploads[request["to"]] = asyncio.create_task(self._upload(request))

    async def _upload(self, request: dict[str, Any]) -> None:
        key, worker, digests = request["key"], request["worker"], set(request["digests"])
        # If the link fails, the task asks again, from that machine or the next.
        with suppress(OSError, KeyError):
            job = self._open[key][1]
            asked = [file for file in job.files if file.digest in digests]
            try:
                # A repeated request may have crossed the files on their way.
                lacking = (await self._client.run(store.lacking, asked, workers=[worker]))[worker]
                for batch in transfer.batches(job, lacking):
                    problem = (await self._client.run(store.receive, request["to"], batch, workers=[worker]))[worker]
                    if problem:
                        raise JobError("file", problem)
            except JobError as error:
                self._fail(key, error)
