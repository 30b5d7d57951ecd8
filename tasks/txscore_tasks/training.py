"""Tasks that fit and validate a model. Each loads its libraries only when there is work to do."""

from collections.abc import Mapping

from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.model.reading import READING_FILE, SavedReading
from txscore_core.model.records import FINAL, MODEL_FILES
from txscore_core.settings import Settings
from txscore_core.store import Artifact, Contents, Store, library_versions
from txscore_core.tables import csv_text
from txscore_tasks.ledger import DIGEST_FILE
from txscore_tasks.step import step

METRICS_FILE, BASELINE_FILE, REPORT_FILE = "metrics.json", "baseline.json", "report.html"
HELD_OUT_FILE = "held_out.csv"
# For the dashboard and the terminal; they stay in the store.
HEADLINES_FILE, SUMMARY_FILE = "headlines.md", "summary.txt"
MODEL_FOLDER = MODEL_FILES | {METRICS_FILE, BASELINE_FILE, HELD_OUT_FILE, READING_FILE, REPORT_FILE}


@step
def split_into_folds(store: Store, shards: list[Artifact], ledger: Ledger, settings: Settings) -> Artifact:
    def compute() -> Contents:
        from txscore_core.features.table import FeatureTable
        from txscore_core.training.training_set import TrainingSet

        table = FeatureTable.concat([FeatureTable.load(shard.folder) for shard in shards])
        return TrainingSet.build(table, settings, ledger.unreadable).contents()

    return store.cached("training-set", [shards, settings.seed, settings.model.folds], compute)


@step
def filter_defaulters(store: Store, training: Artifact, split: str, settings: Settings) -> Artifact:
    def compute() -> Contents:
        from txscore_core.training.filtering import screen_defaulters
        from txscore_core.training.training_set import TrainingSet

        return screen_defaulters(TrainingSet.load(training.folder), split, settings).contents()

    return store.cached("filter", [training, split, settings.filter.model_dump(exclude={"mode"})], compute)


@step
def fit_classifier(
    store: Store, training: Artifact, split: str, filtered: Artifact | None, settings: Settings, threads: int
) -> Artifact:
    def compute() -> Contents:
        from txscore_core.training.filtering import Screening
        from txscore_core.training.procedure import fit_split
        from txscore_core.training.training_set import TrainingSet

        screening = Screening.load(filtered.folder) if filtered else None
        return fit_split(TrainingSet.load(training.folder), split, screening, settings, threads).contents()

    # Only the saved model carries points, grades and the thin-file rule.
    model = settings.model if split == FINAL else settings.model.max_categories
    return store.cached("classifier", [training, split, filtered, settings.filter.mode, model], compute)


@step
def validate_model(
    store: Store,
    training: Artifact,
    fits: Mapping[str, Artifact],
    filtered: Artifact | None,
    ledger: Ledger,
    applications: Artifact,
    settings: Settings,
    note: str,
) -> Artifact:
    """The result is the model folder."""
    used = Settings(**{name: getattr(settings, name) for name in ("seed", "input", "features", "filter", "model")})

    def compute() -> Contents:
        from txscore_core.evaluation.validation_record import Provenance
        from txscore_core.reports.validation import render_validation, validation_markdown
        from txscore_core.training.filtering import Screening
        from txscore_core.training.held_out import held_out_listing, validate_model
        from txscore_core.training.procedure import SplitFit
        from txscore_core.training.training_set import TrainingSet

        digests = {"transactions": ledger.summary.digest, "targets": applications.text(DIGEST_FILE)}
        provenance = Provenance(
            ingest=ledger.summary, digests=digests, settings=used, versions=library_versions(), note=note
        )
        training_set = TrainingSet.load(training.folder)
        loaded = {split: SplitFit.load(fit.folder) for split, fit in fits.items()}
        screening = Screening.load(filtered.folder) if filtered else None
        validation, baseline = validate_model(training_set, loaded, screening, provenance)
        beside: Contents = {
            METRICS_FILE: validation,
            BASELINE_FILE: baseline,
            HELD_OUT_FILE: csv_text(held_out_listing(training_set, loaded, screening)),
            READING_FILE: SavedReading(settings=settings.input, conventions=ledger.conventions),
            REPORT_FILE: render_validation(validation),
        }
        shown = {HEADLINES_FILE: validation_markdown(validation), SUMMARY_FILE: "\n".join(validation.lines())}
        return {**loaded[FINAL].model.contents(beside), **shown}

    return store.cached("model", [dict(fits), ledger.summary, used, note], compute)
