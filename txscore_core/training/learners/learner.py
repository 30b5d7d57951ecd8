"""What every learner does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from txscore_core.arrays import Flags, Floats, InputMatrix
from txscore_core.model.members.member import Member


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
    """Made for one split's training rows, of which `kept` marks those that it may learn from."""

    prior_weight: float  # In the blend, before the inner folds have their say.
    least_weight = 0.0

    @abstractmethod
    def cross_fit(self, kept: Flags) -> Sequence[F]:
        """A fit without each held-out inner fold."""

    @abstractmethod
    def refit(self, kept: Flags, inner: Sequence[F]) -> F:
        """A fit to all inner folds, which may build on what `cross_fit` gave."""
