"""The store that holds each step's result, under a key made of the step's code and all of its arguments.

On disk, an artifact is a folder of files with a manifest of their checksums. It appears by one
rename, and one that fails its checksums counts as absent.
"""

import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, ParamSpec, Protocol, TypeVar

from filelock import FileLock
from pydantic import BaseModel
from xxhash import xxh3_128_hexdigest

from txscore_core.errors import writing
from txscore_core.keys import code_key, content_key, file_digest

if TYPE_CHECKING:
    import polars as pl  # Prefect's server imports this module too, and reads no frame.
    from numpy.typing import NDArray

# File name -> content: a frame becomes Parquet, a Pydantic model JSON, an array .npy, and text UTF-8.
Contents = Mapping[str, "pl.DataFrame | BaseModel | NDArray[Any] | str | bytes"]
Record = TypeVar("Record", bound=BaseModel)
P = ParamSpec("P")

MANIFEST = "manifest.json"
LOCKS = "locks"
UNFINISHED = "unfinished"
# Small enough that a reader of one shard skips most of a file.
ROW_GROUP_ROWS = 32_768


def as_bytes(content: Any) -> bytes:
    if isinstance(content, BaseModel):
        content = content.model_dump_json(indent=1)
    if isinstance(content, str | bytes):
        return content.encode() if isinstance(content, str) else content
    buffer = io.BytesIO()
    if hasattr(content, "write_parquet"):
        content.write_parquet(buffer, compression="lz4", row_group_size=ROW_GROUP_ROWS)
    else:
        from numpy import save

        save(buffer, content, allow_pickle=False)
    return buffer.getvalue()


def write_contents(folder: Path, contents: Contents) -> dict[str, str]:
    """Gives each file's digest."""
    digests = {}
    for name, content in contents.items():
        with writing(path := folder / name):
            path.write_bytes(data := as_bytes(content))
        digests[name] = xxh3_128_hexdigest(data)
    return digests


class Artifact:
    """A reference to one stored result. Not a dataclass, so that only its key enters other keys."""

    def __init__(self, folder: Path, *, reused: bool = False) -> None:
        self.folder, self.key, self.reused = folder, folder.name, reused

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if path.name != MANIFEST)

    def scan(self, name: str) -> "pl.LazyFrame":
        from polars import scan_parquet

        return scan_parquet(self.folder / name, glob=False, hive_partitioning=False)

    def frame(self, name: str) -> "pl.DataFrame":
        from polars import read_parquet

        return read_parquet(self.folder / name, glob=False, hive_partitioning=False)

    def array(self, name: str) -> "NDArray[Any]":
        """Mapped, so that the steps that load it share one copy in memory."""
        from numpy import asarray, load

        return asarray(load(self.folder / name, mmap_mode="r"))

    def record(self, name: str, kind: type[Record]) -> Record:
        return kind.model_validate_json(self.bytes(name))

    def text(self, name: str) -> str:
        return self.bytes(name).decode()

    def files(self, names: Collection[str] | None = None) -> dict[str, bytes]:
        """All of the artifact's files, or those of `names` that it has."""
        return {name: self.bytes(name) for name in self.names() if names is None or name in names}

    def bytes(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()


class MemoryArtifact(Artifact):
    """Contents as they were made, never written out."""

    def __init__(self, contents: Contents, key: str = "") -> None:
        self._contents: Mapping[str, Any] = contents
        self.key, self.reused = key, False

    def names(self) -> list[str]:
        return sorted(self._contents)

    def scan(self, name: str) -> "pl.LazyFrame":
        return self.frame(name).lazy()

    def frame(self, name: str) -> "pl.DataFrame":
        frame: pl.DataFrame = self._contents[name]
        return frame

    def array(self, name: str) -> "NDArray[Any]":
        array: NDArray[Any] = self._contents[name]
        return array

    def bytes(self, name: str) -> bytes:
        return as_bytes(self._contents[name])


class Store(Protocol):
    lasting: ClassVar[bool]  # Whether a later run can use the results, and so whether keys are worth making.

    def put(self, step: str, key: str, contents: Contents) -> Artifact: ...

    def find(self, step: str, key: str) -> Artifact | None:
        """The result if it is there and whole. This counts as a use of it."""

    def peek(self, step: str, key: str) -> Artifact:
        """A reference that is not checked, and that does not count as a use."""

    def keys(self, step: str) -> Iterable[str]: ...


def step(compute: Callable[P, Contents]) -> Callable[Concatenate[Store, P], Artifact]:
    """Makes a function a stored step. Its key holds all of its arguments, so it must read nothing else."""

    @wraps(compute)
    def stored(store: Store, /, *arguments: P.args, **named: P.kwargs) -> Artifact:
        name = compute.__name__
        if not store.lasting:
            return MemoryArtifact(compute(*arguments, **named))
        key = content_key(code_key(compute.__module__), name, arguments, named)
        return store.find(name, key) or store.put(name, key, compute(*arguments, **named))

    return stored


class MemoryStore:
    lasting: ClassVar[bool] = False

    def __init__(self) -> None:
        self._results: dict[tuple[str, str], Artifact] = {}

    def put(self, step: str, key: str, contents: Contents) -> Artifact:
        self._results[step, key] = MemoryArtifact(contents, key)
        return self._results[step, key]

    def find(self, step: str, key: str) -> Artifact | None:
        return self._results.get((step, key))

    def peek(self, step: str, key: str) -> Artifact:
        return self._results[step, key]

    def keys(self, step: str) -> Iterable[str]:
        return [key for name, key in self._results if name == step]


@dataclass(frozen=True)
class DiskStore:
    root: Path
    lasting: ClassVar[bool] = True

    def put(self, step: str, key: str, contents: Contents) -> Artifact:
        folder = self.root / step / key
        with tempfile.TemporaryDirectory(dir=self.folder(UNFINISHED)) as scratch:
            draft = Path(scratch, key)
            draft.mkdir()
            (draft / MANIFEST).write_text(json.dumps(write_contents(draft, contents)))
            self.folder(step)
            with self.lock():
                if not _is_whole(folder):  # Otherwise another run got there first.
                    shutil.rmtree(folder, ignore_errors=True)
                    draft.rename(folder)
                os.utime(folder)
        return Artifact(folder)

    def find(self, step: str, key: str) -> Artifact | None:
        folder = self.root / step / key
        try:
            with self.lock():
                os.utime(folder)  # The time of last use, which pruning goes by.
        except FileNotFoundError:
            return None
        return Artifact(folder, reused=True) if _is_whole(folder) else None

    def peek(self, step: str, key: str) -> Artifact:
        return Artifact(self.root / step / key, reused=True)

    def keys(self, step: str) -> Iterable[str]:
        return (folder.name for folder in self.folder(step).iterdir())

    def folder(self, name: str) -> Path:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds personal data.
        (self.root / name).mkdir(exist_ok=True)
        return self.root / name

    def lock(self) -> FileLock:
        return FileLock(self.folder(LOCKS) / "store.lock", poll_interval=0.002)


def _is_whole(folder: Path) -> bool:
    try:
        digests = {name: file_digest(folder / name) for name in Artifact(folder).names()}
        return bool(digests) and json.loads((folder / MANIFEST).read_bytes()) == digests
    except (FileNotFoundError, IsADirectoryError, ValueError):
        return False
