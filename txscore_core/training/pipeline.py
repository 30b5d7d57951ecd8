"""Features -> per split: filter -> classifier -> validation. A step loads its libraries only when it has work."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from txscore_core.evaluation.pipeline import BASELINE_FILE, HELD_OUT_FILE, METRICS_FILE
from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.summary import IngestSummary
from txscore_core.keys import library_versions
from txscore_core.model.folder import MODEL_FILES, SCORECARD_FILE
from txscore_core.model.reading import READING_FILE, SavedReading
from txscore_core.model.reason_codes import check_codes
from txscore_core.model.trained_on import TRAINED_ON_FILE, training_loans
from txscore_core.outcomes.pipeline import APPLICATIONS_FILE, DIGEST_FILE, applications_from
from txscore_core.runner import CORES, Runner, Stored, in_threads
from txscore_core.schema import USE
from txscore_core.settings import FilterSettings, ModelSettings, ProfitSettings, Settings
from txscore_core.store import Artifact, Contents, MemoryArtifact, step
from txscore_core.tables import csv_text
from txscore_core.training.protected import refuse_protected
from txscore_core.training.recipe import Recipe
from txscore_core.training.summary import FINAL, Split, TrainingSummary

if TYPE_CHECKING:
    from txscore_core.model.scoring import ScoringModel
    from txscore_core.training.filtering import Screening
    from txscore_core.training.training_set import TrainingSet

MODEL_FOLDER = MODEL_FILES | {METRICS_FILE, BASELINE_FILE, HELD_OUT_FILE, READING_FILE, TRAINED_ON_FILE}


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


def read_targets(
    run: Runner, path: Path, settings: Settings, use: Sequence[str], audit: Sequence[str], incumbent: str | None
) -> Stored:
    refuse_protected(use, settings.model.allow_protected)
    check_codes(settings.reasons.wording)
    numbers = settings.profit.columns() | ({"incumbent": incumbent} if incumbent else {})
    targets = applications_from(run, path, settings.input, labelled=True, use=use, audit=audit, numbers=numbers)
    run.submit(check_targets, targets, settings.profit, incumbent).result()
    return targets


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
    folds, allowed = settings.model.folds, settings.model.allow_protected
    training = run.submit(split_into_folds, features, unreadable, folds, settings.seed, allowed)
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


def validate(
    run: Runner,
    fits: Fits,
    ledger: Ledger,
    applications: Stored,
    settings: Settings,
    note: str,
    incumbent: str | None = None,
) -> Stored:
    """The result holds the files of MODEL_FOLDER."""
    used = Settings(
        **{
            name: getattr(settings, name)
            for name in ("seed", "input", "features", "filter", "model", "profit", "reasons")
        }
    )
    fitted = fits.training, fits.model, fits.tests, fits.screening
    return run.submit(validate_model, *fitted, ledger.summary.withheld(), applications, used, note, incumbent)


def fit_model(
    ledger: pl.DataFrame, applications: pl.DataFrame, settings: Settings | None = None, threads: int = CORES
) -> "ScoringModel":
    """The model that `txscore train` would save, in this process and without its validation."""
    from txscore_core.features.build import build_features
    from txscore_core.model.scoring import ScoringModel

    settings = settings or Settings()
    features: Artifact = MemoryArtifact(build_features(ledger, applications, settings.features).contents())
    with in_threads() as run:
        fits = fit_splits(run, [features], (), settings, tested=False, threads=threads)
        return ScoringModel(fits.model.result().files()).reworded(settings.reasons.wording)


@step
def check_targets(targets: Artifact, profit: ProfitSettings, incumbent: str | None) -> Contents:
    """What only the validation would find, after all the training."""
    from txscore_core.evaluation.incumbent import check_incumbent
    from txscore_core.evaluation.profit import loan_terms

    loan_terms(rows := targets.frame(APPLICATIONS_FILE), profit)
    if incumbent:
        check_incumbent(rows, incumbent)
    return {"passed.txt": ""}


@step
def split_into_folds(
    shards: list[Artifact], unreadable: tuple[str, ...], folds: int, seed: int, allowed: tuple[str, ...]
) -> Contents:
    from txscore_core.features.table import FeatureTable
    from txscore_core.training.training_set import TrainingSet

    table = FeatureTable.concat([*map(FeatureTable.load, shards)])
    refuse_protected(
        [name.removeprefix(USE) for name in table.rows.columns if name.startswith(USE)], allowed, table.rows
    )
    return TrainingSet.build(table, folds, seed, unreadable).contents()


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
    incumbent: str | None,
) -> Contents:
    from txscore_core.evaluation.validation_record import Provenance
    from txscore_core.model.scoring import ScoringModel
    from txscore_core.training.description import scorecard_table
    from txscore_core.training.held_out import held_out_listing, validate_model
    from txscore_core.training.procedure import Tested

    digests = {"transactions": ingest.digest, "targets": applications.text(DIGEST_FILE)}
    provenance = Provenance(ingest=ingest, digests=digests, settings=settings, versions=library_versions(), note=note)
    model = ScoringModel(fitted.files()).reworded(settings.reasons.wording)
    training_set, screening = _loaded(training, filtered)
    tests = dict(zip(training_set.summary.test_splits, map(Tested.load, classifiers), strict=True))
    validation, baseline = validate_model(model, training_set, tests, screening, provenance, incumbent)
    listing = held_out_listing(model, training_set, tests, screening)
    beside: Contents = {
        METRICS_FILE: validation,
        BASELINE_FILE: baseline,
        HELD_OUT_FILE: csv_text(listing),
        TRAINED_ON_FILE: training_loans(listing, model.model_id, dated=not validation.as_of_inferred),
        READING_FILE: SavedReading(settings=settings.input, conventions=ingest.conventions),
    }
    if validation.profile and validation.profile.is_scorecard:
        beside = {**beside, SCORECARD_FILE: csv_text(scorecard_table(validation.profile))}
    return model.contents(beside)


def _loaded(training: Artifact, filtered: Artifact | None) -> tuple["TrainingSet", "Screening | None"]:
    from txscore_core.training.filtering import Screening
    from txscore_core.training.training_set import TrainingSet

    return TrainingSet.load(training), Screening.load(filtered) if filtered else None
