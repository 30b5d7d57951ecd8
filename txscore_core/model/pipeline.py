"""Files to a saved model's scores: read as the model's own files were, build its features, score each shard."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from txscore_core.errors import InputError, option
from txscore_core.features.pipeline import features_of
from txscore_core.features.table import FeatureTable
from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.pipeline import ingest
from txscore_core.keys import content_key
from txscore_core.model.folder import read_sealed
from txscore_core.model.reason_codes import with_wording
from txscore_core.model.scoring import ScoringModel
from txscore_core.outcomes.pipeline import applications_from
from txscore_core.runner import Runner, Stored
from txscore_core.settings import InputSettings
from txscore_core.store import Artifact, Contents, Store, step

SCORES_FILE = "scores.parquet"


class Applied(NamedTuple):
    model: Stored
    ledger: Ledger
    shards: list[Stored]


def load_model(store: Store, folder: Path, wording: Mapping[str, str]) -> Artifact:
    """A checked copy, which every worker can reach and which cannot change during the run."""
    files = with_wording(read_sealed(folder), wording)
    key = content_key({name: xxh3_128_hexdigest(content) for name, content in files.items()})
    return store.find(load_model.__name__, key) or store.put(load_model.__name__, key, files)


@step
def score_applications(model: Artifact, features: Artifact, unreadable: tuple[str, ...]) -> Contents:
    return {SCORES_FILE: ScoringModel(model.files()).score_table(FeatureTable.load(features), unreadable)}


def apply_model(
    run: Runner,
    folder: Path,
    paths: Sequence[Path],
    applications: Path | None,
    settings: InputSettings,
    *,
    exclude: Sequence[Path] = (),
    labelled: bool = False,
    wording: Mapping[str, str] | None = None,
    to_each_shard: Callable[..., Artifact] = score_applications,
) -> Applied:
    """Three stages."""
    stored = run.submit(load_model, folder, wording or {})
    model = ScoringModel(stored.result().files())
    reading = model.reading.overridden_by(settings)
    if model.use and not applications:
        raise InputError(
            f"The model uses {', '.join(model.use)}: give a file that has them with {option('applications')}."
        )
    wanted = None
    if applications:
        wanted = applications_from(run, applications, reading, labelled=labelled, use=model.use)
    others = [folder, *filter(None, [applications]), *exclude]
    ledger = ingest(run, paths, reading, model.reading.conventions, exclude=others, skip_bad_files=True)
    shards = [
        run.submit(to_each_shard, stored, features, ledger.result().unreadable, of=f"shard {number}")
        for number, features in enumerate(features_of(run, ledger, wanted, model.features), start=1)
    ]
    run.wait("Scoring", shards)
    return Applied(stored, ledger.result(), shards)
