"""The digests that name stored results: of a step's arguments, of its code, and of files."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path

import xxhash
from pydantic_core import to_json

from txscore_core.errors import InputError

CORE = Path(__file__).parent
# Any mention counts, so late imports and lazy exports do too.
MENTION = re.compile(rb"txscore_core(?:\.| import )(\w+)")
RESULT_LIBRARIES = (
    *("txscore", "polars", "fastexcel", "numpy", "scikit-learn", "lightgbm", "jax", "flax", "optax", "scipy"),
    *("pypdfium2", "imbalanced-learn", "xgboost" if sys.platform == "darwin" else "xgboost-cpu"),
)


class InputFile:
    """A user's file as a step's argument. Its content is its key."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file.")
        self._path, self.key = path, file_digest(path)

    @contextmanager
    def reading(self) -> Iterator[Path]:
        yield self._path
        if file_digest(self._path) != self.key:  # The result would be stored under the earlier content's key.
            raise InputError(f"{self._path}: it changed while it was being read. Run the command again.")


def content_key(*values: object) -> str:
    """A digest of JSON-like values, Pydantic models, and references that have a `key` of their own."""
    return xxhash.xxh3_128_hexdigest(to_json(values, fallback=lambda reference: reference.key))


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
def code_key(module: str) -> str:
    """A digest of the part of the core that holds `module`, of the parts that it uses, and of the libraries."""
    parts = module.split(".")[1:2]
    for part in parts:
        parts.extend(sorted(_part(part)[1].difference(parts)))
    return content_key([_part(part)[0] for part in parts], library_versions())


@cache
def _part(name: str) -> tuple[list[str], set[str]]:
    """The digests of the source and data in one folder or module of the core, and the others that it mentions."""
    files = [*CORE.glob(f"{name}.py"), *(path for path in CORE.glob(f"{name}/**/*.*") if path.suffix != ".pyc")]
    contents = [path.read_bytes() for path in sorted(files)]
    mentioned = {found.decode() for content in contents for found in MENTION.findall(content)}
    return [*map(xxhash.xxh3_128_hexdigest, contents)], mentioned
