"""The regularised autoencoder, which tells a cluster of similar defaulters from the outliers around it."""

import os
from typing import TYPE_CHECKING

from txscore_core.lazy import lazy_exports

if TYPE_CHECKING:
    from txscore_core.autoencoder.checks import TooFewDefaulters
    from txscore_core.autoencoder.history import History
    from txscore_core.autoencoder.sampler import DefaulterFilter

__all__ = ["DefaulterFilter", "History", "TooFewDefaulters"]
__getattr__ = lazy_exports(
    __name__, {"DefaulterFilter": ".sampler", "History": ".history", "TooFewDefaulters": ".checks"}
)

# Otherwise the first process to reach a GPU claims three quarters of its memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
