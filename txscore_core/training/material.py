"""One split's training rows with every candidate input, from which inputs are selected and learners fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from txscore_core.arrays import Flags, InputMatrix
from txscore_core.training.blend import Blender
from txscore_core.training.eligibility import Candidate
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.learners.learner import Lesson
from txscore_core.training.selection import Selection, select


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
        folds, selection = self.folds, self._on_all_rows
        if kept is not None and not kept.all():
            selection = self._selected(folds := folds.keeping(kept)).joined(selection)
        places, directions = selection
        lesson = Lesson(self.values[places], folds, directions, self.seed, self.threads)
        return Blender(model_type, lesson, [self.names[place] for place in places], places)

    def pilot(self) -> Self | None:
        """The rows for a first look at the filter, if they are many enough for that to save time."""
        few = self.folds.pilot()
        return replace(self, values=self.values.take(few.used, axis=1), folds=few) if few else None

    @cached_property
    def _on_all_rows(self) -> Selection:
        return self._selected(self.folds)

    def _selected(self, folds: InnerFolds) -> Selection:
        sample = folds.sample
        return select(self.values.take(sample, axis=1), folds.labels[sample], folds.clients[sample], self.candidates)
