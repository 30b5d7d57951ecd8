"""The model folder: plain files under a format version, each with a checksum."""

from pathlib import Path

from pydantic import BaseModel, PositiveInt, ValidationError
from xxhash import xxh3_128_hexdigest

from txscore_core.categories.categoriser import FILE_NAMES as CATEGORISER_FILES
from txscore_core.errors import InputError
from txscore_core.features.definitions import DEFINITIONS_FILE
from txscore_core.model.migrations import FORMAT_VERSION, migrated
from txscore_core.model.reason_codes import WORDING_FILE
from txscore_core.store import Contents, as_bytes

MODEL_RECORD, MODEL_ARRAYS, CHECKSUMS = "model.json", "members.npz", "checksums.json"
TREES_FILE, SCORECARD_FILE = "trees.json", "scorecard.csv"
FORMAT_1_FILES = ("scorecard.npz", "trees.txt", "trees_without_balances.txt")
MODEL_FILES = frozenset(
    {
        MODEL_RECORD,
        MODEL_ARRAYS,
        CHECKSUMS,
        TREES_FILE,
        SCORECARD_FILE,
        WORDING_FILE,
        DEFINITIONS_FILE,
        *CATEGORISER_FILES,
        *FORMAT_1_FILES,
    }
)
FOR_PEOPLE = (".html", ".csv")  # Such files are not checked: people may move or annotate them.


class Version(BaseModel):
    format_version: PositiveInt


class Checksums(Version):
    xxh3_128: dict[str, str]


def sealed(contents: Contents) -> dict[str, bytes]:
    """The files as bytes, and their checksums beside them."""
    files = {name: as_bytes(content) for name, content in contents.items()}
    digests = {name: xxh3_128_hexdigest(files[name]) for name in sorted(files) if not name.endswith(FOR_PEOPLE)}
    checksums = Checksums(format_version=FORMAT_VERSION, xxh3_128=digests)
    return {**files, CHECKSUMS: checksums.model_dump_json(indent=1).encode()}


def read_sealed(folder: Path) -> dict[str, bytes]:
    """Every file that has a checksum, in today's format, or an InputError that names the one at fault."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give the folder that training wrote.")
    if not (folder / CHECKSUMS).is_file():
        raise InputError(f"{folder} is not a model: it has no {CHECKSUMS}. Give the folder that training wrote.")
    listing = (folder / CHECKSUMS).read_bytes()
    try:
        if (version := Version.model_validate_json(listing).format_version) > FORMAT_VERSION:
            raise InputError(
                f"{folder} was saved by a newer txscore (format {version}; this one reads {FORMAT_VERSION}). "
                "Upgrade txscore."
            )
        digests = Checksums.model_validate_json(listing).xxh3_128
    except ValidationError as error:
        raise _damaged(folder / CHECKSUMS, "cannot be read") from error
    if MODEL_RECORD not in digests or any(Path(name).name != name for name in digests):
        raise _damaged(folder / CHECKSUMS, "does not list the model's files")
    files = {}
    for name, digest in digests.items():
        if not (folder / name).is_file():
            raise _damaged(folder / name, "is missing")
        files[name] = (folder / name).read_bytes()
        if xxh3_128_hexdigest(files[name]) != digest:
            raise _damaged(folder / name, "has changed since it was saved")
    return migrated(files, version)


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(f"The model is damaged: {path} {fault}. Restore the folder from a copy, or train again.")
