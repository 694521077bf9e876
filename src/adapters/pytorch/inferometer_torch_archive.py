"""Reads a .pt2 archive. torch.export.load would unpickle its example inputs and some weights, which runs any code."""

import io
import json
import pickle
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from inferometer_driver import Refusal

COMPILED = "data/aotinductor/"
LONE_PROGRAM = "serialized_exported_program.json"
USE_OWN_FILE = "If you trust it, load it in Python, and name that as FILE.py:NAME"


class Archive:
    """Names leave out the folder that newer releases put every member in."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._zip = zipfile.ZipFile(path)
        names = self._zip.namelist()
        root = names[0][: names[0].find("/") + 1]
        self._root = root if all(name.startswith(root) and not name.startswith(COMPILED) for name in names) else ""
        self.names = [name.removeprefix(self._root) for name in names if not name.endswith("/")]

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def read(self, name: str) -> bytes:
        try:
            return self._zip.read(self._root + name)
        except KeyError:
            raise Refusal("file", f"{self.path}: the archive is damaged: it lacks {name}") from None

    def compiled_models(self) -> list[str]:
        return sorted({name.split("/")[2] for name in self.names if name.startswith(COMPILED)})

    def program_text(self, program: str) -> bytes:
        return self.read(LONE_PROGRAM if LONE_PROGRAM in self.names else f"models/{program}.json")

    def tensors(self, program: str, kind: str, place: Callable[[str], Any]) -> dict[str, Any]:
        """`kind` is "weights" or "constants". `place` gives the device for a tensor that was saved from another."""
        oldest = f"serialized_{'state_dict' if kind == 'weights' else kind}"
        for name in (f"{oldest}.pt", f"{oldest}.json", f"data/{kind}/{program}.pt"):
            if name in self.names:
                return dict(self._unpickle_tensors(name, place))
        config = json.loads(self.read(f"data/{kind}/{program}_{kind}_config.json"))["config"]
        return dict(self._listed_tensors(f"data/{kind}/", config, place))

    def _listed_tensors(
        self, folder: str, config: Mapping[str, Any], place: Callable[[str], Any]
    ) -> Iterator[tuple[str, Any]]:
        from torch._export.serde.serialize import deserialize_scalar_type

        reader = torch._C.PyTorchFileReader(str(self.path))
        storages: dict[str, Any] = {}  # Tied weights share one.
        for name, payload in config.items():
            member, meta = folder + payload["path_name"], payload["tensor_meta"]
            if payload["use_pickle"]:
                yield name, self._unpickle_tensors(member, place)
                continue
            device = place(meta["device"]["type"])
            if member not in storages:
                size = self._zip.getinfo(self._root + member).file_size
                storage = reader.get_storage_from_record(member, size, torch.uint8).untyped_storage()
                storages[member] = torch.empty(0, dtype=torch.uint8).set_(storage).to(device).untyped_storage()
            flat = torch.empty(0, dtype=deserialize_scalar_type(meta["dtype"]), device=device).set_(storages[member])
            sizes, strides = ([each["as_int"] for each in meta[key]] for key in ("sizes", "strides"))
            # This fails if the file holds too few values, as that of a model exported without weights does.
            tensor = flat.as_strided(sizes, strides, meta["storage_offset"]["as_int"])
            yield name, torch.nn.Parameter(tensor, requires_grad=False) if payload["is_param"] else tensor

    def _unpickle_tensors(self, name: str, place: Callable[[str], Any]) -> Any:
        """With `weights_only`, PyTorch builds tensors and plain containers, and calls nothing that the file names."""
        content = self.read(name)
        if not content:
            return {}
        try:
            return torch.load(
                io.BytesIO(content),
                map_location=lambda storage, origin: storage.to(device=place(origin.partition(":")[0])),
                weights_only=True,
            )
        except pickle.UnpicklingError:
            raise Refusal(
                "file", f"{self.path}: {name} is a pickle of more than tensors, and is never loaded. {USE_OWN_FILE}"
            ) from None
