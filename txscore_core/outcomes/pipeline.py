"""The step that reads the targets or applications file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from txscore_core.keys import InputFile
from txscore_core.runner import Runner, Stored
from txscore_core.settings import InputSettings
from txscore_core.store import Contents, step

APPLICATIONS_FILE, DIGEST_FILE = "applications.parquet", "digest.txt"
Use = Sequence[str] | Mapping[str, str]


def applications_from(
    run: Runner,
    path: Path,
    settings: InputSettings,
    *,
    labelled: bool,
    use: Use = (),
    audit: Sequence[str] = (),
    numbers: Mapping[str, str] | None = None,
) -> Stored:
    applications = run.submit(read_applications, InputFile(path), settings, labelled, use, audit, numbers)
    applications.result()  # A mistake here should not wait for the transactions.
    return applications


@step
def read_applications(
    file: InputFile,
    settings: InputSettings,
    labelled: bool,
    use: Use,
    audit: Sequence[str],
    numbers: Mapping[str, str] | None,
) -> Contents:
    from txscore_core.outcomes.applications import read_applications

    with file.reading() as path:
        table = read_applications(path, settings, labelled=labelled, use=use, audit=audit, numbers=numbers)
    return {APPLICATIONS_FILE: table, DIGEST_FILE: file.key}
