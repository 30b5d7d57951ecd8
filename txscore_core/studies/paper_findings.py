"""What the autoencoder study shows: its tables, who the outliers were, and whether filtering helped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from txscore_core.evaluation.records import Judgement, Tone
from txscore_core.store import Artifact
from txscore_core.studies.classifiers import fit_forest
from txscore_core.studies.conclusion import Answer, study_findings
from txscore_core.studies.designs import PAPER_FEATURES, crossed
from txscore_core.studies.grid import BEST_BASELINE, Configuration, Features, Representation, StudyPlan
from txscore_core.studies.portfolio import Columns, Portfolio
from txscore_core.studies.records import (
    AutoencoderTable,
    FeatureRow,
    FilterTraining,
    Outlier,
    PaperFindings,
    PortfolioSummary,
    Result,
)
from txscore_core.studies.results import Results
from txscore_core.studies.rows import Rows
from txscore_core.studies.wording import autoencoder_name, words

LISTED_OUTLIERS = 15


def paper_findings(
    plan: StudyPlan,
    portfolio: Portfolio,
    summary: PortfolioSummary,
    results: Results,
    learned: Mapping[Representation, Artifact],
) -> tuple[PaperFindings, pl.DataFrame]:
    """The findings, and outliers.csv."""
    grid = results.rankings
    autoencoders = [each for each in grid if (each.features, each.filter) == ("original", "filtered")]
    screens = {each: _screens(plan, each, learned) for each in autoencoders}
    tables = [_table(each, results, screens[each], len(autoencoders)) for each in autoencoders]
    outliers = pl.concat(_outliers(portfolio, each, screens[each]) for each in autoencoders)
    furthest = outliers.filter(pl.col("removed") > 0, autoencoder=autoencoder_name(autoencoders[0]))

    swept = crossed(autoencoders[0], "encoder", "filtered")
    sweep = [results.of[each] for each in grid if replace(each, width=swept.width) == swept]
    baselines = [results.of[each] for each in grid if each.classifier != BEST_BASELINE]
    chosen, inputs = results.of[crossed(swept, "original", "none")], portfolio.vectors(portfolio.everyone)
    findings = PaperFindings(
        **dict(study_findings(plan, portfolio, summary, results, inputs, _answer(results, chosen, tables))),
        baselines=baselines,
        chosen=chosen,
        tables=tables,
        sweep=sorted(sweep, key=lambda result: result.configuration.width or 0),
        importances=_importances(portfolio, inputs, plan.split.seed),
        outliers=[Outlier(**row) for row in furthest.drop("autoencoder").head(LISTED_OUTLIERS).to_dicts()],
    )
    return findings, outliers


def _screens(plan: StudyPlan, each: Configuration, learned: Mapping[Representation, Artifact]) -> list[Artifact]:
    """The configuration's autoencoder in each fold."""
    screens = (planned.cell.treatment.screen for planned in plan.cells if each in planned.configurations)
    return [learned[screen] for screen in screens if screen]


def _table(each: Configuration, results: Results, screens: Sequence[Artifact], tables: int) -> AutoencoderTable:
    comparisons = tables * len(PAPER_FEATURES)

    def row(features: Features) -> FeatureRow:
        everyone, random = crossed(each, features, "none"), crossed(each, features, "random")
        filtered = crossed(each, features, "filtered")
        return FeatureRow(
            everyone=results.of[everyone],
            random=results.of[random],
            filtered=results.of[filtered],
            over_everyone=results.gain([filtered], [everyone], comparisons),
            over_random=results.gain([filtered], [random], comparisons),
        )

    encoder, pca = crossed(each, "encoder", "none"), crossed(each, "PCA", "none")
    return AutoencoderTable(
        configuration=each,
        rows=[row(features) for features in PAPER_FEATURES],
        encoder_over_pca=results.gain([encoder], [pca], tables),
        removed_share=pl.concat(screen.frame("screen.parquet") for screen in screens)["removed"].mean(),
        training=screens[0].record("training.json", FilterTraining),
    )


def _outliers(portfolio: Portfolio, each: Configuration, screens: Sequence[Artifact]) -> pl.DataFrame:
    """For each defaulter: in how many folds the filter saw and removed them, and their rank in distance."""
    percentile = pl.col("distance").rank() / pl.len()
    screened = pl.concat(screen.frame("screen.parquet").with_columns(distance=percentile) for screen in screens)
    rows = (
        screened.group_by("row")
        .agg(removed=pl.col("removed").sum(), screened=pl.len(), distance=pl.col("distance").mean().round(6))
        .sort("distance", "row", descending=[True, False])
    )
    clients = portfolio.clients.gather(rows["row"])
    return rows.select(pl.lit(autoencoder_name(each)).alias("autoencoder"), clients, pl.exclude("row"))


def _importances(portfolio: Portfolio, inputs: Columns, seed: int) -> dict[str, float]:
    """A description of the whole portfolio, on which no result depends."""
    # A tree takes values within 1e-7 of each other for equal, so narrow columns are stretched.
    columns = {name: values / min(np.ptp(values), 1) for name, values in inputs.items() if np.ptp(values)}
    rows = Rows(np.column_stack(list(columns.values())), portfolio.labels, portfolio.everyone)
    shares = fit_forest(rows, seed, n_estimators=50, min_samples_leaf=min(10, len(rows) // 10)).feature_importances_
    return dict(sorted(zip(columns, shares.tolist(), strict=True), key=lambda item: -item[1]))


def _answer(results: Results, chosen: Result, tables: Sequence[AutoencoderTable]) -> Answer:
    rows = [row for table in tables for row in table.rows]
    rows = [row for row in rows if not (row.everyone.constant or row.random.constant or row.filtered.constant)] or rows
    filtered = [row.filtered.configuration for row in rows]
    over_everyone = results.gain(filtered, [row.everyone.configuration for row in rows], 1)
    over_random = results.gain(filtered, [row.random.configuration for row in rows], 1)
    helped = [row for row in rows if row.over_everyone.judgement == row.over_random.judgement == "better"]
    hurt = [row for row in rows if row.over_everyone.judgement == "worse"]
    best = max((row.filtered for row in rows), key=lambda result: result.auc.value)
    over_baseline = results.gain([best.configuration], [chosen.configuration], len(rows))

    fitted = " or ".join(words(name) for name in chosen.fitted)
    chance = "" if results.beats_chance(chosen.configuration, 1) else ", not distinguishable from chance"
    relation = {"better": "better than", "worse": "worse than"}.get(over_baseline.judgement)
    sentences = [
        f"With every defaulter, the baseline ({fitted}) has an AUC of {chosen.auc:.3f}{chance}.",
        f"Averaged over {len(rows)} set-ups, filtering changes the AUC by {over_everyone.interval:+z.3f}, "
        f"and by {over_random.interval:+z.3f} against removing as many defaulters at random. "
        f"Taken one by one, {len(helped)} are better than both and {len(hurt)} worse than no filter.",
        f"The best filtered set-up ({best.configuration.features} features; "
        f"{autoencoder_name(best.configuration)}) has {best.auc.value:.3f}: "
        f"{relation or 'not distinguishable from'} the baseline. "
        "The best of many models is optimistic, because it was picked on the test rows.",
    ]
    return *filter_headline(over_everyone.judgement, over_random.judgement, len(helped), len(rows)), sentences


def filter_headline(over_everyone: Judgement, over_random: Judgement, helped: int, set_ups: int) -> tuple[str, Tone]:
    """From the judgements of the mean of all set-ups, and the number that helped by themselves."""
    if over_everyone == over_random == "better":
        return "Filtering defaulters helped", "good"
    if helped:
        return f"Filtering defaulters helped in {helped} of {set_ups} set-ups, but not on average", "plain"
    if over_everyone == "worse":
        return "Filtering defaulters did not help: it lowered the AUC", "warn"
    if over_random == "worse":
        return "Filtering defaulters did worse than removing as many at random", "warn"
    rival = "removing as many at random" if over_everyone == "better" else "keeping them all"
    return f"Filtering defaulters is not distinguishable from {rival}", "plain"
