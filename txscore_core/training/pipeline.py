"""Features -> per split: filter -> classifier -> validation. A step loads its libraries only when it has work."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.summary import IngestSummary
from txscore_core.keys import library_versions
from txscore_core.model.reading import READING_FILE, SavedReading
from txscore_core.model.records import FINAL, MODEL_FILES, TrainingSummary
from txscore_core.outcomes.pipeline import DIGEST_FILE
from txscore_core.runner import Runner, Stored, in_threads
from txscore_core.settings import ModelSettings, Settings
from txscore_core.store import Artifact, Contents, MemoryArtifact, step
from txscore_core.tables import csv_text

if TYPE_CHECKING:
    from txscore_core.model.scoring import ScoringModel

METRICS_FILE, BASELINE_FILE, HELD_OUT_FILE = "metrics.json", "baseline.json", "held_out.csv"
MODEL_FOLDER = MODEL_FILES | {METRICS_FILE, BASELINE_FILE, HELD_OUT_FILE, READING_FILE}


class Fits(NamedTuple):
    training: Stored
    summary: TrainingSummary
    filters: dict[str, Stored]
    classifiers: dict[str, Stored]


def fit_splits(
    run: Runner,
    features: list[Stored] | list[Artifact],
    unreadable: tuple[str, ...],
    settings: Settings,
    only: Collection[str] = (),
) -> Fits:
    """One stage: the whole procedure on each split, or on those in `only`."""
    seed, model = settings.seed, settings.model
    training = run.submit(split_into_folds, features, unreadable, Settings(seed=seed, model={"folds": model.folds}))
    summary = training.result().record("summary.json", TrainingSummary)
    splits = sorted(only or summary.splits, key=lambda split: split != FINAL)  # The longest first.
    filtering = Settings(seed=seed, filter=settings.filter.model_copy(update={"mode": "auto"}))
    filters = {
        split: run.submit(filter_defaulters, training, split, filtering, of=split)
        for split in splits
        if settings.filter.mode != "never"
    }
    classifiers = {}
    for split in splits:  # Only the saved model carries points, grades and the thin-file rule.
        own = model if split == FINAL else ModelSettings(max_categories=model.max_categories)
        fitting = Settings(seed=seed, features=settings.features, filter={"mode": settings.filter.mode}, model=own)
        classifiers[split] = run.submit(fit_classifier, training, split, filters.get(split), fitting, of=split)
    run.wait("Fitting models", [*filters.values(), *classifiers.values()])
    return Fits(training, summary, filters, classifiers)


def validate(run: Runner, fits: Fits, ledger: Ledger, applications: Stored, settings: Settings, note: str) -> Stored:
    """The result holds the files of MODEL_FOLDER."""
    used = Settings(**{name: getattr(settings, name) for name in ("seed", "input", "features", "filter", "model")})
    fitted = fits.training, fits.classifiers, fits.filters.get(FINAL)
    return run.submit(validate_model, *fitted, ledger.summary, applications, used, note)


def fit_model(ledger: pl.DataFrame, applications: pl.DataFrame, settings: Settings | None = None) -> "ScoringModel":
    """The model that `txscore train` would save, in this process and without its validation."""
    from txscore_core.features.build import build_features
    from txscore_core.training.procedure import SplitFit

    settings = settings or Settings()
    features: Artifact = MemoryArtifact(build_features(ledger, applications, settings.features).contents())
    with in_threads() as run:
        return SplitFit.load(
            fit_splits(run, [features], (), settings, only=[FINAL]).classifiers[FINAL].result().folder
        ).model


@step
def split_into_folds(shards: list[Artifact], unreadable: tuple[str, ...], settings: Settings) -> Contents:
    from txscore_core.features.table import FeatureTable
    from txscore_core.training.training_set import TrainingSet

    return TrainingSet.build(FeatureTable.concat([*map(FeatureTable.load, shards)]), settings, unreadable).contents()


@step
def filter_defaulters(training: Artifact, split: str, settings: Settings) -> Contents:
    from txscore_core.training.filtering import screen_defaulters
    from txscore_core.training.training_set import TrainingSet

    return screen_defaulters(TrainingSet.load(training.folder), split, settings).contents()


@step
def fit_classifier(training: Artifact, split: str, filtered: Artifact | None, settings: Settings) -> Contents:
    from txscore_core.training.filtering import Screening
    from txscore_core.training.procedure import fit_split
    from txscore_core.training.training_set import TrainingSet

    return fit_split(
        TrainingSet.load(training.folder), split, Screening.load(filtered.folder) if filtered else None, settings
    ).contents()


@step
def validate_model(
    training: Artifact,
    classifiers: Mapping[str, Artifact],
    filtered: Artifact | None,
    ingest: IngestSummary,
    applications: Artifact,
    settings: Settings,
    note: str,
) -> Contents:
    from txscore_core.evaluation.validation_record import Provenance
    from txscore_core.training.filtering import Screening
    from txscore_core.training.held_out import held_out_listing, validate_model
    from txscore_core.training.procedure import SplitFit
    from txscore_core.training.training_set import TrainingSet

    digests = {"transactions": ingest.digest, "targets": applications.text(DIGEST_FILE)}
    provenance = Provenance(ingest=ingest, digests=digests, settings=settings, versions=library_versions(), note=note)
    training_set, screening = TrainingSet.load(training.folder), Screening.load(filtered.folder) if filtered else None
    fits = {split: SplitFit.load(fit.folder) for split, fit in classifiers.items()}
    validation, baseline = validate_model(training_set, fits, screening, provenance)
    beside: Contents = {
        METRICS_FILE: validation,
        BASELINE_FILE: baseline,
        HELD_OUT_FILE: csv_text(held_out_listing(training_set, fits, screening)),
        READING_FILE: SavedReading(settings=settings.input, conventions=ingest.conventions),
    }
    return fits[FINAL].model.contents(beside)
