"""What every learner does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from txscore_core.arrays import Floats, InputMatrix, Ints
from txscore_core.model.members.member import Member
from txscore_core.training.inner_folds import InnerFolds


class Lesson(NamedTuple):
    """What a learner is given."""

    values: InputMatrix
    folds: InnerFolds
    directions: Ints  # The only way that each input may move risk as it rises: 1 or -1.
    seed: int
    threads: int


class Fit(ABC):
    """A learner's result in its own form, which is quick to test. Only one that is saved becomes a member."""

    kind: str  # Of its member.

    @abstractmethod
    def margin(self, inputs: InputMatrix) -> Floats: ...

    @abstractmethod
    def member(self) -> Member: ...

    @abstractmethod
    def summary(self) -> str: ...

    def lightgbm_texts(self) -> list[str]:
        return []


F = TypeVar("F", bound=Fit)


class Learner(ABC, Generic[F]):
    """Made from a Lesson."""

    @abstractmethod
    def cross_fit(self) -> Sequence[F]:
        """A fit without each held-out inner fold."""

    @abstractmethod
    def refit(self) -> F:
        """A fit to all inner folds, which may build on those of `cross_fit`."""
