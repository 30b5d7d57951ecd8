"""An AUC's uncertainty, allowing for few defaulters, repeat clients and cross-validation.

Cross-validated scores come from several models, each on its own scale, and pooling them biases an AUC
downwards. So only rows of one fold are compared, and the AUC is the mean over folds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

from txscore_core.evaluation.clients import Array, Clients, client_numbers
from txscore_core.evaluation.records import Gain, Interval, Judgement

Z_95 = 1.959964
# A variance measured on few defaulters is erratic. The textbook variance weighs as much as this many.
PRIOR_CLIENTS = 15
# About how many directions a flexible learner can fit noise in; see `Ranking._reuse_factor`.
NOISE_DIRECTIONS = 100


@dataclass(frozen=True)
class Ranking:
    """An AUC, and how far each client moves it: the squares of `influence` sum to DeLong's variance."""

    auc: float
    influence: Array
    defaulters: int  # Clients, not rows.
    others: int
    cross_validated: bool

    @classmethod
    def of(cls, labels: Array, scores: Array, *, folds: Array | None = None, clients: Clients = None) -> Self:
        """DeLong's placements, summed by client as Obuchowski does for clustered data."""
        parts = comparable_rows(labels, folds)
        placement, weight = np.zeros(len(labels)), np.zeros(len(labels))
        for bad, good in parts:
            placement[bad] = share_below(scores[bad], scores[good])
            placement[good] = 1 - share_below(scores[good], scores[bad])
            weight[bad], weight[good] = 1 / (len(bad) * len(parts)), 1 / (len(good) * len(parts))
        auc = float(np.mean([placement[bad].mean() for bad, _ in parts]))
        numbers = client_numbers(clients, len(labels))

        def influence_of(class_weight: Array) -> tuple[Array, int]:
            size = int(np.count_nonzero(np.bincount(numbers, class_weight)))
            unbiased = np.sqrt(size / max(size - 1, 1))
            return np.bincount(numbers, class_weight * (placement - auc)) * unbiased, size

        of_defaulters, defaulters = influence_of(weight * (labels == 1))
        of_others, others = influence_of(weight * (labels == 0))
        return cls(auc, of_defaulters + of_others, defaulters, others, cross_validated=folds is not None)

    @classmethod
    def mean(cls, rankings: Sequence[Self]) -> Self:
        """The mean AUC of several models that were tested on the same rows."""
        auc = float(np.mean([each.auc for each in rankings]))
        return replace(rankings[0], auc=auc, influence=np.mean([each.influence for each in rankings], axis=0))

    def variance(self, at: float) -> float:
        """The AUC's variance, were its true value `at`: Newcombe's formula, scaled to what was measured."""
        return self._textbook_variance(at) * self._measured_scale * self._reuse_factor(at)

    def interval(self) -> Interval:
        """The 95% interval. As in Wilson's for a proportion, each end uses the variance that holds there.

        So a perfect ranking of five defaulters still has a wide interval.
        """

        def end(outside: float) -> float:
            inside = self.auc
            for _ in range(40):
                middle = (inside + outside) / 2
                fits = (middle - self.auc) ** 2 <= Z_95**2 * self.variance(middle)
                inside, outside = (middle, outside) if fits else (inside, middle)
            return inside

        return Interval(value=self.auc, low=end(0.0), high=end(1.0))

    def gain_over(self, other: Self, level: float = 0.95) -> Interval:
        """This AUC less another on the same rows, with a paired interval."""
        # Two procedures may differ only in the noise that they fit, which takes the full reuse factor.
        variance = np.sum((self.influence - other.influence) ** 2) * (2 if self.cross_validated else 1)
        freedom = max(min(self.defaulters, self.others) - 1, 1)
        margin = stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance)
        gain = self.auc - other.auc
        return Interval(value=gain, low=max(gain - margin, -1), high=min(gain + margin, 1))

    def judged_against(self, other: Self, comparisons: int = 1) -> Gain:
        """To be better or worse, the gain must survive Bonferroni's allowance for the number of `comparisons`."""
        plain, strict = (self.gain_over(other, 1 - 0.05 / count) for count in (1, comparisons))
        judgement: Judgement = "could be chance" if plain.excludes(0) else "not distinguishable"
        if strict.excludes(0):
            judgement = "better" if strict.value > 0 else "worse"
        return Gain(interval=plain, judgement=judgement)

    def _textbook_variance(self, auc: float) -> float:
        """Newcombe's symmetric form of Hanley and McNeil's variance."""
        half = (self.defaulters + self.others) / 2
        spread = 1 + (half - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return auc * (1 - auc) * spread / (self.defaulters * self.others)

    @cached_property
    def _measured_scale(self) -> float:
        """The measured variance over the textbook one, drawn towards 1 where few clients inform it."""
        textbook = self._textbook_variance(self.auc)
        if textbook <= 0:
            return 1.0
        # Near a perfect ranking, only the few clients who are out of place say anything of the variance.
        informative = (min(self.defaulters, self.others) - 1) * 2 * min(self.auc, 1 - self.auc)
        measured = float(np.sum(self.influence**2)) / textbook
        return (informative * measured + PRIOR_CLIENTS) / (informative + PRIOR_CLIENTS)

    def _reuse_factor(self, auc: float) -> float:
        """How much cross-validation's reuse of rows adds to the variance.

        Each of two clients in different folds trains the model that scores the other, so a chance
        likeness between them counts twice. That doubles the variance for a learner that fits only
        noise, and matters less the further the signal stands above the noise.
        """
        signal = (auc - 0.5) ** 2 / self._textbook_variance(0.5)
        return 1 + NOISE_DIRECTIONS / (NOISE_DIRECTIONS + signal) if self.cross_validated else 1.0


def has_auc(labels: Array, folds: Array | None = None) -> bool:
    """Whether some fold holds both classes."""
    return bool(_classes_by_fold(labels, folds))


def comparable_rows(labels: Array, folds: Array | None) -> list[tuple[Array, Array]]:
    """The rows of the defaulters and of the others, for each fold that has both."""
    if parts := _classes_by_fold(labels, folds):
        return parts
    raise ValueError("An AUC needs defaulters and non-defaulters in the same fold.")


def share_below(values: Array, others: Array) -> Array:
    """For each value, the share of `others` below it, ties counting half."""
    ranked, order = np.sort(others), np.argsort(values)
    ascending = values[order]  # Searching in order is several times quicker.
    if np.isnan(ranked[-1]) or np.isnan(ascending[-1]):
        raise ValueError("An AUC cannot rank NaN scores.")
    twice_below = np.empty(len(values))
    twice_below[order] = ranked.searchsorted(ascending, "left") + ranked.searchsorted(ascending, "right")
    return twice_below / (2 * len(ranked))


def _classes_by_fold(labels: Array, folds: Array | None) -> list[tuple[Array, Array]]:
    bad, good = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    parts = [(bad, good)]
    if folds is not None:
        bad_folds, good_folds = folds[bad], folds[good]
        parts = [(bad[bad_folds == fold], good[good_folds == fold]) for fold in np.unique(bad_folds)]
    return [part for part in parts if all(map(len, part))]
