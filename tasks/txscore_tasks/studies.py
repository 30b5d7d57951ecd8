"""Tasks of the two studies. The learners are imported only when there is something to compute."""

from pathlib import Path

from txscore_core import studies
from txscore_core.features.table import FeatureTable
from txscore_core.ingest.ledger.stored import Shard
from txscore_core.settings import FeatureSettings, InputSettings, Settings
from txscore_core.store import Artifact, Contents, Store
from txscore_core.studies.grid import Cell, Representation, Study
from txscore_core.studies.portfolio import Portfolio, study_sums
from txscore_tasks.ledger import APPLICATIONS_FILE, cached_from_file
from txscore_tasks.step import step


@step
def sum_categories(
    store: Store, shard: Shard, applications: Artifact, study: Study, settings: FeatureSettings
) -> Artifact:
    def compute() -> Contents:
        chosen = shard.select(applications.frame(APPLICATIONS_FILE))
        return study_sums(shard.read(), chosen, study, settings).contents()

    return store.cached("study-sums", [shard.key, applications, study, settings], compute)


@step
def gather_portfolio(store: Store, shards: list[Artifact]) -> Artifact:
    def compute() -> Contents:
        return Portfolio.of_transactions([FeatureTable.load(shard.folder) for shard in shards]).contents()

    return store.cached("study-portfolio", shards, compute)


@step
def read_vectors(store: Store, path: Path, settings: InputSettings) -> Artifact:
    def read(digest: str) -> Contents:
        from txscore_core.outcomes.applications import read_vectors

        return Portfolio.of_vectors(read_vectors(path, settings)).contents()

    return cached_from_file(store, "study-portfolio", path, settings, read)


@step
def plan_study(store: Store, portfolio: Artifact, study: Study, settings: Settings, as_published: bool) -> Artifact:
    inputs = [portfolio, study, settings.seed, settings.study, settings.filter, as_published]
    return store.cached("study-plan", inputs, lambda: studies.plan(portfolio, study, settings, as_published))


@step
def learn_features(store: Store, portfolio: Artifact, wanted: Representation) -> Artifact:
    return store.cached("study-features", [portfolio, wanted], lambda: studies.represent(portfolio, wanted))


@step
def fit_cell(
    store: Store, cell: Cell, features: Artifact, screen: Artifact | None, baseline: Artifact | None
) -> Artifact:
    inputs = cell, features, screen, baseline
    return store.cached("study-cell", inputs, lambda: studies.fit(*inputs))


@step
def compare_results(
    store: Store, portfolio: Artifact, plan: Artifact, learned: list[Artifact], cells: list[Artifact]
) -> Artifact:
    inputs = portfolio, plan, learned, cells
    return store.cached("study-findings", inputs, lambda: studies.conclude(*inputs))


@step
def write_report(store: Store, study: Study, findings: Artifact) -> Artifact:
    def compute() -> Contents:
        from txscore_core.reports.study import report_contents

        return report_contents(study, findings)

    return store.cached("study-report", [study, findings], compute)
