"""The content-addressed store that holds each step's result.

An artifact is a folder of files (tables are Parquet) with a manifest of their checksums. Its key is
a digest of the step's name, its inputs and the code version. It appears by one rename, and one that
fails its checksums counts as absent.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import polars as pl
import xxhash
from filelock import FileLock
from pydantic import BaseModel
from pydantic_core import to_json

from txscore_core.errors import writing

# File name -> content: a frame becomes Parquet, a Pydantic model JSON, and text UTF-8.
Contents = Mapping[str, pl.DataFrame | BaseModel | str | bytes]
Record = TypeVar("Record", bound=BaseModel)

MANIFEST = "manifest.json"
LOCKS = "locks"
UNFINISHED = "unfinished"
RESULT_LIBRARIES = (
    "txscore",
    "polars",
    "fastexcel",
    "numpy",
    "scikit-learn",
    "lightgbm",
    "jax",
    "flax",
    "optax",
    "scipy",
    "imbalanced-learn",
    "xgboost" if sys.platform == "darwin" else "xgboost-cpu",
)
# Small enough that a reader of one shard skips most of a file.
ROW_GROUP_ROWS = 32_768


def file_digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in RESULT_LIBRARIES}


@cache
def code_version() -> str:
    """A digest of the core's source and tables, and of the libraries that shape its results."""
    files = sorted(Path(__file__).parent.rglob("*.*"))
    sources = [file_digest(path) for path in files if path.suffix != ".pyc"]
    return xxhash.xxh3_128_hexdigest(to_json([sources, library_versions()]))


def content_key(*inputs: object) -> str:
    """A digest of JSON-like values, Pydantic models and artifacts, and of the code version."""
    named = to_json([code_version(), inputs], fallback=lambda artifact: artifact.key)
    return xxhash.xxh3_128_hexdigest(named)


def write_contents(folder: Path, contents: Contents) -> None:
    for name, content in contents.items():
        with writing(path := folder / name):
            if isinstance(content, pl.DataFrame):
                content.write_parquet(path, compression="lz4", row_group_size=ROW_GROUP_ROWS)
            elif isinstance(content, BaseModel):
                path.write_bytes(content.model_dump_json(indent=1).encode())
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)


class Artifact:
    """A reference to one stored result. Not a dataclass, so that only its key enters other keys."""

    def __init__(self, folder: Path, *, reused: bool) -> None:
        self.folder = folder
        self.key = folder.name
        self.reused = reused

    def scan(self, name: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.folder / name, glob=False)

    def frame(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.folder / name, glob=False)

    def record(self, name: str, kind: type[Record]) -> Record:
        return kind.model_validate_json((self.folder / name).read_bytes())

    def text(self, name: str) -> str:
        return (self.folder / name).read_bytes().decode()

    def files(self, names: Collection[str]) -> dict[str, bytes]:
        """Those of `names` that the artifact has."""
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.name in names}


@dataclass(frozen=True)
class Store:
    root: Path

    def cached(self, step: str, inputs: object, compute: Callable[[], Contents]) -> Artifact:
        """The stored result of `step` on `inputs`, computed only when it is absent or damaged."""
        key = content_key(step, inputs)
        return self.find(step, key) or self.put(step, key, compute())

    def find(self, step: str, key: str) -> Artifact | None:
        folder = self.root / step / key
        try:
            with self.lock():
                os.utime(folder)  # The time of last use, which pruning goes by.
        except FileNotFoundError:
            return None
        return Artifact(folder, reused=True) if _is_whole(folder) else None

    def put(self, step: str, key: str, contents: Contents) -> Artifact:
        folder = self.root / step / key
        with tempfile.TemporaryDirectory(dir=self.folder(UNFINISHED)) as scratch:
            draft = Path(scratch, key)
            draft.mkdir()
            write_contents(draft, contents)
            (draft / MANIFEST).write_text(json.dumps({name: file_digest(draft / name) for name in contents}))
            self.folder(step)
            with self.lock():
                if not _is_whole(folder):  # Otherwise another run got there first.
                    shutil.rmtree(folder, ignore_errors=True)
                    draft.rename(folder)
                os.utime(folder)
        return Artifact(folder, reused=False)

    def keys(self, step: str) -> Iterator[str]:
        """The keys stored for `step`, unchecked: pass each to `find` before use."""
        return (folder.name for folder in self.folder(step).iterdir())

    def folder(self, name: str) -> Path:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds personal data.
        (self.root / name).mkdir(exist_ok=True)
        return self.root / name

    def lock(self) -> FileLock:
        return FileLock(self.folder(LOCKS) / "store.lock", poll_interval=0.002)


def _is_whole(folder: Path) -> bool:
    try:
        digests = json.loads((folder / MANIFEST).read_bytes())
        return all(file_digest(folder / name) == digest for name, digest in digests.items())
    except (FileNotFoundError, ValueError):
        return False
