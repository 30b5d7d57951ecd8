"""The three arms that tell whether the defaulter filter helps."""

from typing import Literal, get_args

import numpy as np

from txscore_core.arrays import Flags, Ints

# `random` is the control: it removes as many defaulters as the filter, but by lot.
Arm = Literal["unfiltered", "filtered", "random"]
ARMS: tuple[Arm, ...] = get_args(Arm)


def kept_rows(arm: Arm, labels: Ints, removed: Flags, seed: int) -> Flags:
    """The training rows that `arm` learns from, when the filter has marked some as `removed`."""
    kept = ~removed if arm == "filtered" else np.ones(len(labels), dtype=np.bool_)
    if arm == "random":
        kept[np.random.default_rng(seed).choice(np.flatnonzero(labels), removed.sum(), replace=False)] = False
    return kept
