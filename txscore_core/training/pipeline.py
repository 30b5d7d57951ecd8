"""Features -> per split: filter -> classifier -> validation. A step loads its libraries only when it has work."""

from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.summary import IngestSummary
from txscore_core.keys import library_versions
from txscore_core.model.folder import MODEL_FILES
from txscore_core.model.reading import READING_FILE, SavedReading
from txscore_core.outcomes.pipeline import DIGEST_FILE
from txscore_core.runner import CORES, Runner, Stored, in_threads
from txscore_core.settings import FilterSettings, ModelSettings, Settings
from txscore_core.store import Artifact, Contents, MemoryArtifact, step
from txscore_core.tables import csv_text
from txscore_core.training.recipe import Recipe
from txscore_core.training.summary import FINAL, Split, TrainingSummary

if TYPE_CHECKING:
    from txscore_core.model.scoring import ScoringModel
    from txscore_core.training.filtering import Screening
    from txscore_core.training.training_set import TrainingSet

METRICS_FILE, BASELINE_FILE, HELD_OUT_FILE = "metrics.json", "baseline.json", "held_out.csv"
MODEL_FOLDER = MODEL_FILES | {METRICS_FILE, BASELINE_FILE, HELD_OUT_FILE, READING_FILE}


class Threads:
    """A step's share of the cores. It changes no result, and so no key."""

    key = ""

    def __init__(self, count: int) -> None:
        self.count = max(1, count)


class Fits(NamedTuple):
    training: Stored
    summary: TrainingSummary
    model: Stored
    screening: Stored | None  # That of the saved model's rows.
    tests: list[Stored]  # For each of the summary's test splits.


def fit_splits(
    run: Runner,
    features: list[Stored] | list[Artifact],
    unreadable: tuple[str, ...],
    settings: Settings,
    *,
    tested: bool = True,
    threads: int = CORES,
) -> Fits:
    """One stage: the whole procedure for the saved model and, if it is to be `tested`, on each test split."""
    training = run.submit(split_into_folds, features, unreadable, settings.model.folds, settings.seed)
    summary = training.result().record("summary.json", TrainingSummary)
    splits = summary.test_splits if tested else ()
    autoencoder = settings.filter.model_copy(update={"mode": "auto"})
    filters = {
        split: run.submit(filter_defaulters, training, split, autoencoder, settings.seed, of=split)
        for split in (FINAL, *splits)
        if settings.filter.mode != "never"
    }
    recipe, share = Recipe.of(settings), Threads(threads // (1 + len(splits)))
    model = run.submit(fit_final_model, training, filters.get(FINAL), recipe, settings.model, share)
    tests = [run.submit(fit_classifier, training, each, filters.get(each), recipe, share, of=each) for each in splits]
    run.wait("Fitting models", [*filters.values(), model, *tests])
    return Fits(training, summary, model, filters.get(FINAL), tests)


def validate(run: Runner, fits: Fits, ledger: Ledger, applications: Stored, settings: Settings, note: str) -> Stored:
    """The result holds the files of MODEL_FOLDER."""
    used = Settings(**{name: getattr(settings, name) for name in ("seed", "input", "features", "filter", "model")})
    fitted = fits.training, fits.model, fits.tests, fits.screening
    return run.submit(validate_model, *fitted, ledger.summary.withheld(), applications, used, note)


def fit_model(
    ledger: pl.DataFrame, applications: pl.DataFrame, settings: Settings | None = None, threads: int = CORES
) -> "ScoringModel":
    """The model that `txscore train` would save, in this process and without its validation."""
    from txscore_core.features.build import build_features
    from txscore_core.model.scoring import ScoringModel

    settings = settings or Settings()
    features: Artifact = MemoryArtifact(build_features(ledger, applications, settings.features).contents())
    with in_threads() as run:
        return ScoringModel(
            fit_splits(run, [features], (), settings, tested=False, threads=threads).model.result().files()
        )


@step
def split_into_folds(shards: list[Artifact], unreadable: tuple[str, ...], folds: int, seed: int) -> Contents:
    from txscore_core.features.table import FeatureTable
    from txscore_core.training.training_set import TrainingSet

    return TrainingSet.build(FeatureTable.concat([*map(FeatureTable.load, shards)]), folds, seed, unreadable).contents()


@step
def filter_defaulters(training: Artifact, split: Split, settings: FilterSettings, seed: int) -> Contents:
    from txscore_core.training.filtering import screen_defaulters
    from txscore_core.training.training_set import TrainingSet

    return screen_defaulters(TrainingSet.load(training), split, settings, seed).contents()


@step
def fit_classifier(
    training: Artifact, split: Split, filtered: Artifact | None, recipe: Recipe, threads: Threads
) -> Contents:
    from txscore_core.training.procedure import fit_and_test

    return fit_and_test(*_loaded(training, filtered), split, recipe, threads.count).contents()


@step
def fit_final_model(
    training: Artifact, filtered: Artifact | None, recipe: Recipe, settings: ModelSettings, threads: Threads
) -> Contents:
    from txscore_core.training.procedure import fit_final

    return fit_final(*_loaded(training, filtered), recipe, settings, threads.count).files


@step
def validate_model(
    training: Artifact,
    fitted: Artifact,
    classifiers: list[Artifact],
    filtered: Artifact | None,
    ingest: IngestSummary,
    applications: Artifact,
    settings: Settings,
    note: str,
) -> Contents:
    from txscore_core.evaluation.validation_record import Provenance
    from txscore_core.model.scoring import ScoringModel
    from txscore_core.training.held_out import held_out_listing, validate_model
    from txscore_core.training.procedure import Tested

    digests = {"transactions": ingest.digest, "targets": applications.text(DIGEST_FILE)}
    provenance = Provenance(ingest=ingest, digests=digests, settings=settings, versions=library_versions(), note=note)
    model, (training_set, screening) = ScoringModel(fitted.files()), _loaded(training, filtered)
    tests = dict(zip(training_set.summary.test_splits, map(Tested.load, classifiers), strict=True))
    validation, baseline = validate_model(model, training_set, tests, screening, provenance)
    beside: Contents = {
        METRICS_FILE: validation,
        BASELINE_FILE: baseline,
        HELD_OUT_FILE: csv_text(held_out_listing(model, training_set, tests, screening)),
        READING_FILE: SavedReading(settings=settings.input, conventions=ingest.conventions),
    }
    return model.contents(beside)


def _loaded(training: Artifact, filtered: Artifact | None) -> tuple["TrainingSet", "Screening | None"]:
    from txscore_core.training.filtering import Screening
    from txscore_core.training.training_set import TrainingSet

    return TrainingSet.load(training), Screening.load(filtered) if filtered else None
