"""Describe a fitted model for its report: its inputs, their shapes, its reasons and its scorecard."""

from itertools import pairwise

import numpy as np
import polars as pl

from txscore_core.arrays import Floats, Ints, sample_of
from txscore_core.evaluation.calibration import jeffreys_interval
from txscore_core.evaluation.facts import Driver
from txscore_core.evaluation.model_profile import InputBand, InputShape, ModelProfile, ReasonFrequency
from txscore_core.features.catalogue import Input
from txscore_core.features.inputs import SAMPLE_ROWS
from txscore_core.model.members.bands import Bands
from txscore_core.model.reason_codes import OTHER, reason_for
from txscore_core.model.scale import probability
from txscore_core.model.scoring import ScoringModel
from txscore_core.model.wording import CODES, WORDINGS, band_in_words
from txscore_core.training.limits import round_limits
from txscore_core.training.logistic import base_log_odds
from txscore_core.training.training_set import TrainingSet

MOST_SHAPES = 6
QUANTILES = np.array([0, 7, 20, 40, 60, 80, 93, 100]) / 100
DECLINED_SHARE = 0.2


def describe(model: ScoringModel, training: TrainingSet, held_out_pd: Floats) -> tuple[list[Driver], ModelProfile]:
    """`held_out_pd` has an entry for each modelled application."""
    rows, inputs = training.modelled["row"].to_numpy(), model.plan.inputs
    sample = sample_of(np.arange(len(rows)), SAMPLE_ROWS)
    contributions = model.contributions(training.table, rows[sample]).to_numpy().T[1:]
    contributions = contributions - contributions.mean(axis=1, keepdims=True)
    directions = {name: way for blend in reversed(model.record.blends) for name, way in blend.directions.items()}
    drivers = [
        Driver(
            name=each.name,
            wording=model.wording[each.name],
            family=each.family,
            importance=np.abs(own).mean(),
            direction=directions[each.name],
            reason_code=(reason_for(each, "high" if directions[each.name] > 0 else "low") or (OTHER,))[0],
        )
        for each, own in zip(inputs, contributions, strict=True)
    ]
    card = _card(model)
    values, labels = model.plan.matrix(training.table, rows), training.labels(rows)
    shapes = []
    for place in _leading(drivers, everything=bool(card)):
        limits, points = card[place] if card else (round_limits(values[place], QUANTILES), None)
        band = np.where(np.isnan(values[place]), len(limits) + 1, np.searchsorted(limits, values[place]))
        effects = [contributions[place, band[sample] == number] for number in range(len(limits) + 2)]
        bands = _bands(inputs[place], limits, band, labels, held_out_pd, effects, points)
        shapes.append(InputShape(**drivers[place].model_dump(include={"name", "wording", "reason_code"}), bands=bands))
    reasons = _reasons(model, training, rows[sample])
    return drivers, ModelProfile(is_scorecard=bool(card), shapes=shapes, declined_share=DECLINED_SHARE, reasons=reasons)


def scorecard_table(profile: ModelProfile) -> pl.DataFrame:
    return pl.DataFrame(
        [
            {
                "characteristic": shape.name,
                "wording": shape.wording,
                "band": band.label,
                **band.model_dump(include={"lower", "upper", "missing", "applications", "defaults", "points"}),
                "reason_code": shape.reason_code,
            }
            for shape in profile.shapes
            for band in shape.bands
        ],
        infer_schema_length=None,
    )


def _card(model: ScoringModel) -> list[tuple[Floats, Ints]]:
    """Each characteristic's limits, and its bands' points. The best score is shared out, so points simply add up."""
    [blend, *_] = model.blends
    if not isinstance(card := blend.members.get("scorecard"), Bands):
        return []
    each, spare = divmod(model.record.scale.points(np.array([blend.base])).item(), len(card.edges))
    return [
        (
            limits := edges[edges < np.inf],
            each + (place < spare) - np.append(lost[: len(limits) + 1], lost[-1]).astype(int),
        )
        for place, (edges, lost) in enumerate(zip(card.edges, card.values, strict=True))
    ]


def _leading(drivers: list[Driver], *, everything: bool) -> list[int]:
    """Like inputs have like shapes, so each reason code's strongest comes before any second one."""
    ranked = sorted(range(len(drivers)), key=lambda place: -drivers[place].importance)
    if everything:
        return ranked
    firsts = {drivers[place].reason_code: place for place in reversed(ranked)}.values()
    chosen = sorted((place for place in ranked if drivers[place].importance), key=lambda place: place not in firsts)
    return sorted(chosen[:MOST_SHAPES], key=ranked.index)


def _bands(
    input_: Input, limits: Floats, band: Ints, labels: Ints, pd: Floats, effects: list[Floats], points: Ints | None
) -> list[InputBand]:
    ends = [None, *(float(str(limit)) for limit in limits), None]  # By way of text, a 32-bit 0.1 stays 0.1.
    bands = []
    for number, (lower, upper) in enumerate([*pairwise(ends), (None, None)]):
        inside, missing = band == number, number > len(limits)
        count, defaults = int(inside.sum()), int(labels[inside].sum())
        if count or points is not None:
            bands.append(
                InputBand(
                    label="missing" if missing else band_in_words(lower, upper, input_.unit),
                    lower=lower,
                    upper=upper,
                    missing=missing,
                    applications=count,
                    defaults=defaults,
                    default_rate=jeffreys_interval(defaults, count) if count else None,
                    mean_pd=pd[inside].mean() if count else None,
                    own_pd=float(probability(base_log_odds(labels) + effects[number].mean()))
                    if len(effects[number])
                    else None,
                    points=None if points is None else points[number],
                )
            )
    return bands


def _reasons(model: ScoringModel, training: TrainingSet, rows: Ints) -> list[ReasonFrequency]:
    log_odds, reasons = model.assess(training.table, rows)
    columns = pl.DataFrame([*reasons.columns(CODES), *reasons.columns(WORDINGS)])
    declined = columns.filter(log_odds >= np.nanquantile(log_odds, 1 - DECLINED_SHARE))
    given = pl.concat(
        declined.select(code=code, wording=wording, first=code == CODES[0])
        for code, wording in zip(CODES, WORDINGS, strict=True)
    )
    counts = given.drop_nulls().group_by("code", "wording").agg(first=pl.sum("first"), anywhere=pl.len())
    shares = counts.with_columns(pl.col("first", "anywhere") / len(declined))
    ordered = shares.sort("anywhere", "first", "wording", descending=[True, True, False])
    return [ReasonFrequency(**row) for row in ordered.iter_rows(named=True)]
