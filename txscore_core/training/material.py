"""One split's training rows with every candidate input, from which inputs are selected and learners fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from txscore_core.arrays import Flags, InputMatrix, Ints
from txscore_core.lazy import cached_property
from txscore_core.training.blend import Blender
from txscore_core.training.eligibility import Candidate
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.learners.learner import Lesson
from txscore_core.training.selection import Selection, select, widened


@dataclass(frozen=True)
class Material:
    values: InputMatrix
    names: Sequence[str]  # One for each row of `values`.
    candidates: Sequence[Candidate]
    folds: InnerFolds
    seed: int
    threads: int

    def blender(self, model_type: str, kept: Flags | None = None) -> Blender:
        """Rows that are not `kept` may have drowned the evidence for some inputs. Those are most of a filter's gain."""
        folds, (places, directions) = self.folds, self._usual
        if kept is not None and not kept.all():
            further = select(*self._sampled(folds := folds.keeping(kept)), self.candidates)
            places, directions = widened(self._usual, further, *self._sampled(self.folds))
        lesson = Lesson(self.values[places], folds, directions, self.seed, self.threads)
        return Blender(model_type, lesson, [self.names[place] for place in places], places)

    def pilot(self, removed: Flags) -> tuple[Self, Flags]:
        """The rows for a first look at the filter, and which of those it `removed`."""
        if few := self.folds.few():
            return replace(self, values=self.values.take(few.used, axis=1), folds=few), removed[few.used]
        return self, removed

    @cached_property
    def _usual(self) -> Selection:
        return select(*self._sampled(self.folds), self.candidates)

    def _sampled(self, folds: InnerFolds) -> tuple[InputMatrix, Ints, Ints]:
        return self.values.take(folds.sample, axis=1), folds.labels[folds.sample], folds.clients[folds.sample]
