"""Files to a saved model's scores: read as the model's own files were, build its features, score each shard."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl
from xxhash import xxh3_128_hexdigest

from txscore_core.errors import InputError, Origin, option, worded
from txscore_core.features.pipeline import BUILDING, start_features
from txscore_core.features.table import FeatureTable
from txscore_core.ingest.ledger.stored import Ledger, Shard
from txscore_core.ingest.pipeline import ingest
from txscore_core.keys import content_key
from txscore_core.model.folder import read_sealed
from txscore_core.model.policy import POLICY_FILE, wanted_columns
from txscore_core.model.reason_codes import with_wording
from txscore_core.model.scoring import ScoringModel
from txscore_core.outcomes.pipeline import applications_from, applications_of
from txscore_core.runner import Pending, Runner, Stored
from txscore_core.settings import InputSettings, PolicySettings
from txscore_core.store import Artifact, Contents, Store, as_bytes, step

SCORES_FILE, APPLICANT_FILE = "scores.parquet", "applicant.json"


class Applied(NamedTuple):
    model: Stored
    ledger: Ledger
    shards: list[Stored]


class ModelInputs(NamedTuple):
    stored: Stored
    model: ScoringModel
    ledger: Pending[Ledger]
    applications: Stored | None


def load_model(store: Store, folder: Path, wording: Mapping[str, str], policy: PolicySettings | None) -> Artifact:
    """A checked copy, which every worker can reach and which cannot change during the run."""
    files = with_wording(read_sealed(folder), wording) | ({POLICY_FILE: as_bytes(policy)} if policy else {})
    key = content_key({name: xxh3_128_hexdigest(content) for name, content in files.items()})
    return store.find(load_model.__name__, key) or store.put(load_model.__name__, key, files)


@step
def score_applications(model: Artifact, features: Artifact, unreadable: tuple[str, ...]) -> Contents:
    return {SCORES_FILE: ScoringModel(model.files()).score_table(FeatureTable.load(features), unreadable)}


@step
def explain_application(
    model: Artifact, shard: Shard, applications: Artifact | None, client_id: str, problems: list[str]
) -> Contents:
    wanted = applications_of(shard, applications) if applications else None
    figures = ScoringModel(model.files()).explain(shard.read(), wanted, client_id=client_id, problems=problems)
    return {APPLICANT_FILE: json.dumps(figures, indent=1, ensure_ascii=False)}


def read_for_model(
    run: Runner,
    folder: Path,
    paths: Sequence[Path],
    applications: Path | None,
    settings: InputSettings,
    *,
    exclude: Sequence[Path] = (),
    labelled: bool = False,
    wording: Mapping[str, str] | None = None,
    policy: PolicySettings | None = None,
) -> ModelInputs:
    """One stage."""
    stored = run.submit(load_model, folder, wording or {}, policy)
    model = ScoringModel(stored.result().files())
    reading = model.reading.overridden_by(settings)
    if model.use and not applications:
        raise InputError(
            f"The model uses {', '.join(model.use)}: give a file that has them with {option('applications')}."
        )
    wanted = None
    if applications:
        numbers = wanted_columns(model.policy, model.plan)
        wanted = applications_from(run, applications, reading, labelled=labelled, use=model.use, numbers=numbers)
    others = [folder, *filter(None, [applications]), *exclude]
    ledger = ingest(run, paths, reading, model.reading.conventions, exclude=others, skip_bad_files=True)
    return ModelInputs(stored, model, ledger, wanted)


def apply_model(
    run: Runner, inputs: ModelInputs, to_each_shard: Callable[..., Artifact] = score_applications
) -> Applied:
    """Two stages. They overlap, so that no core waits for the last shard's features."""
    ledger = inputs.ledger.result()
    tables = start_features(run, inputs.ledger, inputs.applications, inputs.model.features)
    shards = [
        run.submit(to_each_shard, inputs.stored, features, ledger.unreadable, of=f"shard {number}")
        for number, features in enumerate(tables, start=1)
    ]
    run.wait(BUILDING, tables)
    run.wait("Scoring", shards)
    return Applied(inputs.stored, ledger, shards)


def explain_client(run: Runner, inputs: ModelInputs, client_id: str) -> Stored:
    ledger, client = inputs.ledger.result(), pl.DataFrame({"client_id": [client_id]})
    shard = next(shard for shard in ledger.shards if client.filter(shard.holds()).height)
    problems = [worded(str(problem), Origin.COMMAND) for problem in ledger.problems_of(client_id)]
    if client_id in ledger.unreadable and not problems:
        problems = ["`txscore inspect` lists what is wrong with the files."]
    return run.submit(explain_application, inputs.stored, shard, inputs.applications, client_id, problems)
