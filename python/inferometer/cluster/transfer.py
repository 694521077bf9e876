"""Reads a job's files on the suite's machine."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from inferometer.cluster.records import Job, JobError, Piece, SourceFile

BATCH_BYTES = 8 << 20
BATCH_PIECES = 256


def _pieces(job: Job, file: SourceFile) -> Iterator[Piece]:
    try:
        with Path(job.layout.folder, file.path).open("rb") as source:
            for offset in range(0, max(file.size, 1), BATCH_BYTES):
                content = source.read(BATCH_BYTES)
                now = os.fstat(source.fileno())
                # The machine would keep other bytes under this digest for good.
                if (now.st_size, now.st_mtime_ns) != (file.size, file.modified_ns):
                    raise JobError("file", f"{file.path} changed while the suite ran. Run the suite again")
                yield Piece(file.digest, offset, content, offset + BATCH_BYTES >= file.size)
    except OSError as error:
        raise JobError("file", f"cannot read {file.path}: {error.strerror}") from error


def batches(job: Job, files: Iterable[SourceFile]) -> Iterator[list[Piece]]:
    """Large files go in pieces, so that no process holds one whole, and small ones together."""
    batch: list[Piece] = []
    size = 0
    for file in files:
        for piece in _pieces(job, file):
            batch.append(piece)
            size += len(piece.content)
            if size >= BATCH_BYTES or len(batch) == BATCH_PIECES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
