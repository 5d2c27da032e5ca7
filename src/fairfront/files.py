"""Atomic writes and checked reads of everything that fairfront stores. Nothing here pickles."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from fairfront.errors import InputError

FORMAT = 2
T = TypeVar("T")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, record: object) -> None:
    """Write a dataclass or dictionary with the format version. NaN becomes null."""
    write_bytes(path, msgspec.json.format(msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(record)})))


def read_json(path: Path, kind: type[T]) -> T:
    with _reading(path):
        content = msgspec.json.decode(path.read_bytes())
        _check_format(path, content["format"])
        return msgspec.convert(content, kind)


def write_arrays(path: Path, record: object) -> None:
    """Write nested dataclasses that hold NumPy arrays as one safetensors file, with a checksum."""
    arrays: dict[str, np.ndarray] = {}
    names: dict[int, str] = {}

    def store(array: np.ndarray) -> str:
        name = names.setdefault(id(array), str(len(names)))
        arrays[name] = np.asarray(array, order="C")
        return name

    layout = msgspec.json.encode(record, enc_hook=store).decode()
    header = json.dumps({"format": FORMAT, "layout": layout, "checksum": _checksum(layout, arrays)})
    write_bytes(path, safetensors.numpy.save(arrays, {"fairfront": header}))


def read_arrays(path: Path, kind: type[T]) -> T:
    with _reading(path), safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["fairfront"])
        _check_format(path, header["format"])
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dictionary)
        if _checksum(header["layout"], arrays) != header["checksum"]:
            raise ValueError("its checksum does not match")
        return msgspec.json.decode(header["layout"], type=kind, dec_hook=lambda _, name: arrays[name])


def format_of(path: Path) -> int:
    """The format of a JSON or safetensors file. `migration` reads what format 1 stored differently."""
    with _reading(path):
        if path.suffix == ".json":
            return _check_format(path, msgspec.json.decode(path.read_bytes())["format"])
        with safetensors.safe_open(path, "numpy") as file:
            return _check_format(path, json.loads(file.metadata()["fairfront"])["format"])


def _checksum(layout: str, arrays: dict[str, np.ndarray]) -> int:
    total = zlib.crc32(layout.encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].ravel().data, total)
    return total


def _check_format(path: Path, version: Any) -> int:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {version}, and this fairfront reads formats up to {FORMAT}. Upgrade fairfront."
        )
    return int(version)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"{path} is missing. Check the folder's name, or restore the file.")
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, msgspec.MsgspecError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a copy, or make it again.") from error
