"""A linear model that tells a merchant's trade from the letters and words of its name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from txscore_core.arrays import Flags, Floats, Ints, opens_run

KEY_BITS = 23
LETTER_RUNS = (3, 4, 5)
NAMES_AT_ONCE = 4_000
# The hash is our own, because a library's may change with its version. A saved model depends on these numbers.
BASE, MIXER = 0x100000001B3, np.uint64(0x9E3779B97F4A7C15)
SPACE, LINE_END = ord(" "), ord("\n")


@dataclass(frozen=True)
class TextModel:
    kinds: NDArray[np.str_]
    keys: NDArray[np.uint32]  # The features that have weights, in ascending order.
    weights: NDArray[np.int8]  # A row for each key and a column for each kind.
    unit: Floats  # What a weight of 1 is worth.
    bias: Floats

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        with np.load(BytesIO(saved), allow_pickle=False) as arrays:
            return cls(**arrays)

    def to_bytes(self) -> bytes:
        saved = BytesIO()
        np.savez(saved, kinds=self.kinds, keys=self.keys, weights=self.weights, unit=self.unit, bias=self.bias)
        return saved.getvalue()

    def likeliest(self, names: pl.Series, groups: Sequence[str | None]) -> tuple[Ints, Floats]:
        """For each name, the likeliest kind in the likeliest of the kinds' `groups`, and three rows of chances.

        They are the chances of that kind, of its group, and of any group at all.
        """
        together = np.array([[group == other is not None for other in groups] for group in groups])
        kinds, chances = [], []
        for start in range(0, len(names), NAMES_AT_ONCE):
            chance = self._probabilities(names.slice(start, NAMES_AT_ONCE))
            of_any = chance[:, together.diagonal()].sum(axis=1)
            of_group = np.column_stack([chance[:, members].sum(axis=1) for members in together])
            chance *= together[of_group.argmax(axis=1)]
            kinds.append(chance.argmax(axis=1))
            chances.append([chance.max(axis=1), of_group.max(axis=1), of_any])
        return np.concatenate(kinds), np.concatenate(chances, axis=1)

    def _probabilities(self, names: pl.Series) -> Floats:
        """A row for each name and a column for each kind. Weights are summed as integers, so the batch has no say."""
        scores = np.tile(self.bias, (len(names), 1))
        for owner, keys in features(names):
            scale = self.unit / np.sqrt(np.bincount(owner).clip(1), dtype=np.float32)
            known, rows = self._find(keys)
            owner = owner[known]
            first = np.flatnonzero(opens_run(owner))
            totals = np.add.reduceat(self.weights.take(rows, axis=0), first, dtype=np.int32)
            scores[owner[first]] += totals.astype(np.float32) * scale[owner[first], None]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _find(self, keys: Ints) -> tuple[Flags, Ints]:
        """Which keys have weights, and the rows of those. A key's row is the number of keys below it."""
        blocks, before = self._bitmap
        block = keys >> 6
        bits = blocks.take(block) << (63 - (keys & 63)).astype(np.uint64)
        known = bits.view(np.int64) < 0
        return known, before.take(block[known]) + np.bitwise_count(bits[known]) - 1

    @cached_property
    def _bitmap(self) -> tuple[NDArray[np.uint64], Ints]:
        """A bit for each possible key, in blocks of 64, and the number of keys before each block."""
        blocks = np.zeros(1 << (KEY_BITS - 6), dtype=np.uint64)
        np.add.at(blocks, self.keys >> 6, np.uint64(1) << (self.keys & 63))
        counts = np.bitwise_count(blocks)
        return blocks, np.cumsum(counts, dtype=np.int32) - counts


def features(names: pl.Series) -> Iterator[tuple[Ints, Ints]]:
    """Two families, runs of letters and then words: for each feature, the position of its name, and its key."""
    text = np.frombuffer("".join(f" {name} \n" for name in names.to_list()).encode(), dtype=np.uint8)
    ends_name = text == LINE_END
    owner = np.cumsum(ends_name) - ends_name
    stop = np.flatnonzero(ends_name).take(owner)
    spans = _Spans(text)

    place = np.arange(len(text))[:, None]
    start, run = np.nonzero(place + LETTER_RUNS <= stop[:, None])
    yield owner.take(start), spans.keys(start, start + np.take(LETTER_RUNS, run), 0)

    spaces = np.flatnonzero(text == SPACE)
    is_word = spaces + 1 < stop.take(spaces)
    start, end = spaces[is_word], spaces[np.roll(is_word, 1)]
    first, last = opens_run(owner.take(start)), end + 1 == stop.take(start)
    keys = [
        spans.keys(start, end, 1),
        spans.keys(start, np.where(last, end, np.roll(end, -1)), 2),  # With the next word; the last stands alone.
        spans.keys(start, end, 3),
        spans.keys(start, stop.take(start), 4),
    ]
    word, variant = np.nonzero(np.column_stack([start >= 0, start >= 0, first, first]))
    yield owner.take(start.take(word)), np.column_stack(keys)[word, variant]


class _Spans:
    """Hashes any part of a text in a few steps, from running sums of a polynomial modulo 2**64."""

    def __init__(self, text: NDArray[np.uint8]) -> None:
        powers, self._inverses = (
            np.cumprod(np.full(len(text), base, dtype=np.uint64)) for base in (BASE, pow(BASE, -1, 2**64))
        )
        self._sums = np.concatenate([np.zeros(1, dtype=np.uint64), np.cumsum(text * powers)])

    def keys(self, start: Ints, end: Ints, salt: int) -> Ints:
        value = (self._sums.take(end) - self._sums.take(start)) * self._inverses.take(start) + np.uint64(salt)
        mixed = (value ^ (value >> np.uint64(31))) * MIXER
        return np.asarray(mixed >> np.uint64(64 - KEY_BITS), dtype=np.int32)
