"""What the model adds to the score that the lender uses now."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from txscore_core.errors import InputError, option
from txscore_core.evaluation.book_record import Incumbent
from txscore_core.evaluation.calibration import fit_logistic, log_odds_of, slope_of
from txscore_core.evaluation.clients import Array, require_clients
from txscore_core.evaluation.default_rates import segment
from txscore_core.evaluation.metrics import auc
from txscore_core.evaluation.paired import compare_scores, swap_sets
from txscore_core.evaluation.ranking import has_auc, share_below
from txscore_core.schema import BOOK, LABEL

INCUMBENT = BOOK + "incumbent"
MIN_CLIENTS = 10  # Of each class.
NO_SCORE_CODES = (0, -1, *(sign * (10**digits - 1) for digits in range(2, 10) for sign in (1, -1)))
LEAST_DISTINCT_SCORES = 10
RIDGE = 0.1
BENDS = ndtri([0.2, 0.5, 0.7, 0.8, 0.9, 0.96])  # Closer together where the defaults are.
SMALLEST_GAIN = 0.005  # Of AUC. A large book can prove a smaller gain, but nobody would pay for it.


def check_incumbent(rows: pl.DataFrame, column: str) -> None:
    rows = rows.drop_nulls([LABEL, INCUMBENT])
    remedy = f"Fill in the column {column!r}, or leave out {option('incumbent')}."
    require_clients(rows[LABEL].to_numpy(), rows["client_id"], MIN_CLIENTS, "the incumbent's comparison needs", remedy)
    if (code := _no_score_code(np.unique(rows[INCUMBENT].to_numpy()))) is not None:
        raise InputError(
            f"The incumbent's column {column!r} has the value {code:.0f}, far from all its others. "
            f"If that stands for no score, leave those cells blank. If it is a real score, write {code + 0.1:.1f}."
        )


def _no_score_code(scores: Array) -> float | None:
    """Taken for the best or the worst score, such a code would make the incumbent look weaker than it is."""
    real = scores[~np.isin(scores, NO_SCORE_CODES)]
    if len(real) < LEAST_DISTINCT_SCORES:
        return None
    room = np.ptp(real) / 3
    far = scores[(scores < real[0] - room) | (scores > real[-1] + room)]
    return float(far[0]) if len(far) else None


def against_incumbent(held_out: pl.DataFrame, column: str) -> Incumbent:
    check_incumbent(held_out, column)
    rows = held_out.select("client_id", LABEL, "fold", "pd", INCUMBENT)
    rows, unscored = rows.drop_nulls(INCUMBENT), rows.filter(pl.col(INCUMBENT).is_null())
    labels, folds, pd, score = (rows[name].to_numpy() for name in (LABEL, "fold", "pd", INCUMBENT))
    if not has_auc(labels, folds) or np.ptp(folds) == 0:
        raise InputError(f"Too few of the modelled applications have a value in the incumbent's column {column!r}.")
    higher_is_riskier = auc(labels, score, folds) >= 0.5
    risk = score if higher_is_riskier else -score
    rows = rows.with_columns(incumbent=risk, combined=_combined(risk, pd, labels, folds))
    alone, together = (compare_scores(rows, "incumbent", new) for new in ("pd", "combined"))
    return Incumbent(
        column=column,
        higher_is_riskier=higher_is_riskier,
        applications=len(rows),
        auc=alone.old,
        model_auc=alone.new,
        combined_auc=together.new,
        gain=together.gain,
        model_gain=alone.gain,
        adds=together.gain.value >= SMALLEST_GAIN and (together.gain.low > 0 or _tells_more(rows)),
        swaps=swap_sets(rows, "incumbent", "pd"),
        combined_swaps=swap_sets(rows, "incumbent", "combined"),
        unscored=segment("No incumbent score", unscored) if len(unscored) else None,
    )


def _combined(risk: Array, pd: Array, labels: Array, folds: Array) -> Array:
    """Log-odds from a logistic fit to both scores on the other folds."""
    combined = np.empty(len(labels))
    for fold in np.unique(folds):
        own = folds == fold
        design = np.column_stack([np.ones(len(own)), _standing(risk, among=risk[~own]), log_odds_of(pd)])
        combined[own] = design[own] @ fit_logistic(design[~own], labels[~own], RIDGE)[0]
    return combined


def _tells_more(rows: pl.DataFrame) -> bool:
    """Whether the PD predicts default among applicants with the same incumbent score.

    This is a far sharper test than the AUC's interval. The incumbent's effect may bend, or the PD would be
    credited for straightening it.
    """
    labels, pd, risk = (rows[name].to_numpy() for name in (LABEL, "pd", "incumbent"))
    standing = _standing(risk, among=risk)
    others = np.column_stack([np.ones(len(rows)), standing, np.maximum(standing[:, None] - BENDS, 0)])
    slope = slope_of(log_odds_of(pd), others, labels, rows["client_id"], RIDGE)
    # Cross-validation can double the variance; see `ranking`.
    return slope is not None and slope.value > 2**0.5 * (slope.value - slope.low)


def _standing(risk: Array, among: Array) -> Array:
    """Each score's rank as a normal deviate, so that points and PDs serve alike."""
    return np.asarray(ndtri((share_below(risk, among) * len(among) + 0.5) / (len(among) + 1)))
