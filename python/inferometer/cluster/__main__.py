"""Exchanges lines of JSON with the program, on stdin and stdout. src/cli/suite/cluster.cpp is the other side."""

import asyncio
import importlib.util
import json
import os
import sys
from typing import Any

from inferometer.cluster.records import ClusterError


def main() -> int:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Dask prints what workers ask it to

    def send(message: dict[str, Any]) -> None:
        """The program writes a job's files itself, as it does all others. Their bytes follow the line."""
        files: dict[str, bytes] = message.get("written", {})
        line = json.dumps(message | {"written": [(name, len(content)) for name, content in files.items()]})
        answers.writelines((line.encode(), b"\n", *files.values()))
        answers.flush()

    def receive() -> dict[str, Any] | None:
        line = sys.stdin.buffer.readline()
        return json.loads(line) if line else None

    if not all(map(importlib.util.find_spec, ("distributed", "xxhash"))):
        install = f"{sys.executable} -m pip install 'inferometer[dask]'"
        send({"failure": f"--scheduler needs Dask and xxhash. Install them with: {install}"})
        return 1
    from inferometer.cluster.session import serve

    async def serve_and_report() -> int:
        try:
            await serve(receive, send)
        except ClusterError as error:
            send({"failure": str(error)})  # before the loop winds down, which waits for a scheduler that is gone
            return 1
        return 0

    return asyncio.run(serve_and_report())
