"""Portfolio -> plan -> features per fold -> cells -> findings."""

from txscore_core.features.table import FeatureTable
from txscore_core.ingest.ledger.stored import Ledger, Shard
from txscore_core.keys import InputFile
from txscore_core.outcomes.pipeline import applications_of
from txscore_core.runner import Pending, Runner, Stored
from txscore_core.settings import FeatureSettings, InputSettings, Settings
from txscore_core.store import Artifact, Contents, step
from txscore_core.studies.grid import Representation, Study, StudyPlan
from txscore_core.studies.portfolio import Portfolio, study_sums
from txscore_core.studies.wording import features_name, treatment_name


def portfolio_of(
    run: Runner, study: Study, ledger: Pending[Ledger], applications: Stored, settings: FeatureSettings
) -> Stored:
    sums = [
        run.submit(sum_categories, shard, applications, study, settings, of=number, after=[ledger])
        for number, shard in enumerate(ledger.result().shards, start=1)
    ]
    return run.submit(gather_portfolio, sums)


def run_study(run: Runner, study: Study, portfolio: Stored, settings: Settings, published: bool) -> Stored:
    """One stage. The baselines go first, and the autoencoders train while they do, so no thread sits waiting."""
    from txscore_core.studies import steps  # Here, so that threads never import the learners against each other.

    portfolio.result()  # Its own error is the one to show.
    used = Settings(seed=settings.seed, study=settings.study, filter=settings.filter)
    planned = run.submit(steps.plan_study, portfolio, study, used, published)
    learned: dict[Representation | None, Stored] = {}
    cells: list[Stored] = []
    for wave in planned.result().record("plan.json", StudyPlan).waves():
        for wanted in wave.representations():
            if wanted not in learned:
                name = features_name(wanted)
                learned[wanted] = run.submit(steps.learn_features, portfolio, wanted, of=name, after=[planned])
        for each in wave.cells:
            treatment = each.cell.treatment
            baseline = None if each.baseline is None else cells[each.baseline]
            needs = learned[treatment.inputs], learned.get(treatment.screen), baseline
            cells.append(run.submit(steps.fit_cell, each.cell, *needs, of=treatment_name(treatment)))
    run.wait("Fitting models", [*learned.values(), *cells])
    return run.submit(steps.compare_results, portfolio, planned, list(learned.values()), cells)


@step
def sum_categories(shard: Shard, applications: Artifact, study: Study, settings: FeatureSettings) -> Contents:
    return study_sums(shard.read(), applications_of(shard, applications), study, settings).contents()


@step
def gather_portfolio(shards: list[Artifact]) -> Contents:
    return Portfolio.of_transactions([*map(FeatureTable.load, shards)]).contents()


@step
def read_vectors(file: InputFile, settings: InputSettings) -> Contents:
    from txscore_core.outcomes.applications import read_vectors

    with file.reading() as path:
        return Portfolio.of_vectors(read_vectors(path, settings)).contents()
