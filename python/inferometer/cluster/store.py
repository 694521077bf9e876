"""The files that a machine keeps by their digests, and their layout for one job. --via keeps the same files."""

import json
import os
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from inferometer._home import home
from inferometer.cluster.records import Job, JobError, Piece, SourceFile


def _kept_path(digest: str) -> Path:
    return home() / "via/files" / digest.partition(":")[2]


def digest_of(path: Path) -> str:
    """Empty if the file cannot be read."""
    digest = xxhash.xxh128()
    with suppress(OSError), path.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)
        return f"xxh128:{digest.hexdigest()}"
    return ""


def discard_altered(files: Iterable[SourceFile]) -> None:
    """A kept file that is no longer what its name says must travel again."""
    for digest in {file.digest for file in files}:
        if digest_of(_kept_path(digest)) != digest:
            _kept_path(digest).unlink(missing_ok=True)


def lacking(files: Iterable[SourceFile]) -> list[SourceFile]:
    def is_kept(file: SourceFile) -> bool:
        path = _kept_path(file.digest)
        return path.exists() and path.stat().st_size == file.size

    return [file for file in {file.digest: file for file in files}.values() if not is_kept(file)]


def receive(scratch: str, pieces: list[Piece]) -> str | None:
    """A file gets its name once it is whole. Returns what went wrong, since Dask raises OSError for a lost link."""
    try:
        for piece in pieces:
            partial = Path(scratch, piece.digest.partition(":")[2])
            with partial.open("r+b" if piece.offset else "wb") as file:
                file.seek(piece.offset)
                file.write(piece.content)
                file.flush()
                os.fdatasync(file.fileno())  # otherwise the disk would be busy with it during the timing
            if piece.is_last:
                partial.replace(_kept_path(piece.digest))
    except OSError as error:
        return f"cannot keep the job's files in {home()} on {socket.gethostname()}: {error.strerror}"
    return None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Only for the holder of the machine's lock, since it clears what a killed job left. Machines may share a home."""
    own = home() / "via"
    own.mkdir(mode=0o700, parents=True, exist_ok=True)
    (own / "files").mkdir(exist_ok=True)
    parent = own.resolve() / "cluster" / socket.gethostname()
    shutil.rmtree(parent, ignore_errors=True)
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


class Mirror:
    """A copy of what the job reads, laid out as on the suite's machine."""

    def __init__(self, job: Job, scratch: Path) -> None:
        self._job = job
        self._root = scratch / "root"
        self.working_folder = self._copy_of(".")
        for folder in (".", *job.folders, *(str(Path(path).parent) for path in job.written)):
            self._copy_of(folder).mkdir(parents=True, exist_ok=True)
        for file in job.files:
            copy = self._copy_of(file.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if not copy.exists():
                os.link(_kept_path(file.digest), copy)
            elif not copy.samefile(_kept_path(file.digest)):
                raise JobError("file", f"only a link tells {file.path} from another file. Name it without '..'")
        (self.working_folder / job.layout.root_link).symlink_to(self._root)
        (self.working_folder / job.layout.start_link).symlink_to(Path.cwd())

    def written_files(self) -> dict[str, bytes]:
        found = {}
        for typed in self._job.written:
            copy = self._copy_of(typed)
            for path in copy.rglob("*") if copy.is_dir() else [copy]:
                if path.is_file() and path.stat().st_nlink == 1:  # the others are the job's inputs
                    found[str(typed / path.relative_to(copy))] = self._as_typed(path)
        return found

    def _as_typed(self, written: Path) -> bytes:
        """All but saved tensors are text that names the model."""
        content = written.read_bytes()
        if written.suffix.lower() in (".npy", ".npz"):
            return content
        layout = self._job.layout
        return content.replace(layout.root_link.encode(), b"").replace(f"{layout.start_link}/".encode(), b"")

    def without_own_paths(self, result: str) -> str:
        """Runtimes make paths absolute."""
        layout = self._job.layout
        for here, there in (
            (self.working_folder / layout.start_link, Path.cwd()),
            (self.working_folder / layout.root_link, ""),
            (self._root, ""),
        ):
            result = result.replace(_as_json(here), _as_json(there))
        return result

    def _copy_of(self, typed: str) -> Path:
        copy = self._root / Path(self._job.layout.folder, typed).relative_to("/")
        if not Path(os.path.normpath(copy)).is_relative_to(self._root):
            raise JobError("file", f"{typed} has more '..' than folders to leave. Name it without them")
        return copy


def _as_json(path: str | Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)[1:-1]
