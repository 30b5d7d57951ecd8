"""Made-up held-out predictions and batches, for a model whose true PDs are known."""

from datetime import date

import numpy as np
import polars as pl
from scipy.special import expit

from txscore_core.evaluation.compare import Scored
from txscore_core.evaluation.compare_record import Contender
from txscore_core.evaluation.drift import ScoredBatch, freeze_baseline
from txscore_core.evaluation.facts import Driver, FilterFacts, Grade, ModelFacts, Population
from txscore_core.evaluation.records import Verdict
from txscore_core.evaluation.validation import validate
from txscore_core.evaluation.validation_record import Provenance
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.summary import IngestSummary
from txscore_core.settings import Settings
from txscore_core.training.splits import assign_folds

GRADES = [
    Grade(name=name, pd_low=low, pd_high=high)
    for name, low, high in [("A", 0, 0.03), ("B", 0.03, 0.1), ("C", 0.1, 0.3), ("D", 0.3, 1)]
]
MODEL = ModelFacts(
    model_id="0123abcd",
    choices={"Trees": "200 of 4 leaves"},
    drivers=[
        Driver(name="income", wording="Income per day", family="income", importance=0.2, direction=-1),
        Driver(name="strain", wording="Outflow over income", family="debt", importance=0.6, direction=1),
    ],
    grades=GRADES,
    filter=FilterFacts(mode="auto", used=False, folds_used=1, radius=1.5, device="cpu"),
)
INGEST = IngestSummary(
    layouts=[],
    conventions=Conventions(),
    files=1,
    bad_files=0,
    passed_over=[],
    clients=3000,
    unreadable_clients=0,
    first_date=date(2021, 1, 1),
    last_date=date(2023, 12, 31),
    rows_read=1000,
    rows_used=990,
    set_aside={"pending": 10},
    problems=[],
    digest="beef",
)


def graded(pd):
    return np.array([grade.name for grade in GRADES])[np.searchsorted([0.03, 0.1, 0.3], pd)]


def population(size, random, *, income=1.0, risk=0.0, sharpness=1.0, extra_inputs=0, days=range(700)):
    """A labelled batch. `risk` adds to the true log-odds; `sharpness` scales those that the model sees."""
    strain, earnings = random.normal(size=size), income * random.lognormal(4, 0.5, size)
    signal = 1.2 * strain - 0.6 * (np.log(earnings) - 4)
    pd = expit(sharpness * signal - 2.6)
    as_of = pl.Series(np.datetime64("2022-01-01") + np.sort(random.choice(days, size)))
    inputs = {"income": earnings, "strain": strain, "use:region": random.choice(["north", "south"], size)}
    inputs["since pay day"] = (as_of.dt.day().to_numpy() - random.choice([1, 15, 25], size)) % 31
    # Sparse, whole-numbered and partly missing, like most cash-flow features.
    for number in range(extra_inputs):
        values = random.poisson(0.02 * 1.5 ** (number % 15), size).astype(np.float32)
        inputs[f"count {number}"] = np.where(random.random(size) < 0.01 * (number % 4), np.nan, values)
    scores = {
        "client_id": np.arange(size).astype(str),
        "as_of": as_of,
        "status": np.where(random.random(size) < 0.03, "thin", "ok"),
        "as_of_inferred": False,
        "trained_on": False,
        "pd": pd,
        "grade": graded(pd),
        "unknown_share": 0.1 * (random.random(size) < 0.05),
        "unknown_money": np.full(size, 0.01),
        "default": (random.random(size) < expit(signal - 2.6 + risk)).astype(np.int8),
    }
    return ScoredBatch(pl.DataFrame(scores), pl.DataFrame(inputs))


def held_out_of(batch):
    rows = batch.scores.with_row_index("application")
    wobble = np.random.default_rng(0).uniform(0.7, 1, (2, len(rows)))
    return rows.with_columns(
        fold=assign_folds(rows["default"].to_numpy(), None, 5, seed=0),
        pd_unfiltered="pd",
        pd_filtered=pl.col("pd") * wobble[0],
        pd_random=pl.col("pd") * wobble[1],
    )


def baseline_of(training):
    """As from a final model that is surer of its own training rows than of new clients."""
    surer = training.scores.with_columns(pl.col("pd") ** pl.when(pl.col("default") == 1).then(0.6).otherwise(1.1))
    return freeze_baseline(ScoredBatch(surer, training.inputs), held_out_of(training), MODEL)


def validation_of(held_out, inputs, **changes):
    defaulters = held_out.filter(pl.col("default") == 1)
    arguments = {
        "unmodelled": held_out.clear(),
        "screened": defaulters.select("application", distance=-pl.col("pd").log(), removed=pl.col("pd") < 0.22),
        "out_of_time": held_out.tail(len(held_out) // 4).select("client_id", "as_of", "default", "pd"),
        "model": MODEL,
        "population": Population(
            as_of_inferred=False,
            statuses={"ok": len(held_out)},
            transactions_used=900,
            later_transactions=90,
            clients_without_application=0,
        ),
        "provenance": Provenance(
            ingest=INGEST, digests={"targets": "f00d"}, settings=Settings(), versions={"txscore": "1.0"}
        ),
    }
    return validate(held_out, inputs=inputs, **arguments | changes)


def written_too_early(scores, window=365):
    """Outcomes as at the last application: a default comes at any time in the window, and until then reads 0."""
    age = (scores["as_of"].max() - scores["as_of"]).dt.total_days().to_numpy()
    return scores.with_columns(pl.col("default") * (np.random.default_rng(0).uniform(0, window, len(scores)) < age))


def warnings_of(found):
    return " ".join(found.verdict.warnings())


def contender(model_id, loans, pd):
    sound = Verdict(headline="The model ranks risk well", tone="good", summary="", caveats=[])
    model = Contender(model_id=model_id, grades=GRADES, validation=sound, definition=None, applications=3000)
    return Scored(model, loans.with_columns(pd=pd, grade=graded(pd)))
