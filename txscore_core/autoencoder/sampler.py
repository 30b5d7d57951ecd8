"""`DefaulterFilter`: the autoencoder as an imbalanced-learn sampler."""

from operator import itemgetter
from typing import Any, Self

import jax
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, _safe_indexing, check_random_state, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from txscore_core.autoencoder import checks, training
from txscore_core.autoencoder.boundary import READINGS, Window
from txscore_core.autoencoder.devices import describe, find_device, tile_size
from txscore_core.autoencoder.history import History
from txscore_core.autoencoder.neighbors import neighbor_sums
from txscore_core.autoencoder.network import encode_rows, initial_weights, pad, padded_columns
from txscore_core.autoencoder.regularizers import KINDS, Regularizer, twins_last
from txscore_core.autoencoder.scaling import Scaler
from txscore_core.errors import InputError

_neighbor_sums = jax.jit(neighbor_sums, static_argnames=["k", "tile"])


class DefaulterFilter(BaseEstimator):  # type: ignore[misc]  # scikit-learn has no annotations
    """Removes the defaulters who lie outside the defaulters' main cluster, and nobody else.

    X holds raw client vectors, which the filter scales itself; y is 1, true or yes for a default.
    The parameters are those of `FilterSettings`, and `docs/autoencoder.md` explains them.

    Attributes:
        sample_indices_: the rows kept, ascending.
        defaulter_indices_: the rows with y = 1, with which the next two align.
        distances_: latent distance from the centre; for `neighbor`, summed over each one's neighbours.
        inside_: whether that distance is at most `radius_`.
        radius_: the boundary.
        center_index_: the row of the defaulter at the centre.
        history_: losses, radius, cluster size and latent snapshots.
        device_: where training ran, with a GPU's name.
    """

    _estimator_type, _sampling_type = "sampler", "bypass"  # To imbalanced-learn: a sampler with no `sampling_strategy`.

    def __init__(
        self,
        regularizer: str = "stabilized",
        *,
        boundary: str = "radii",
        margin: float = 0.05,
        alpha: float = 0.1,
        neighbors: int = 10,
        min_share: float = 0.2,
        max_share: float = 0.8,
        latent_width: int | None = None,
        depth: int = 1,
        steps: int = 300,
        max_defaulters: int = 8192,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.regularizer = regularizer
        self.boundary = boundary
        self.margin = margin
        self.alpha = alpha
        self.neighbors = neighbors
        self.min_share = min_share
        self.max_share = max_share
        self.latent_width = latent_width
        self.depth = depth
        self.steps = steps
        self.max_defaulters = max_defaulters
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_parameters()
        device = find_device(self.device)
        vectors, labels = self._validated(X, y)
        defaulters = checks.find_defaulters(labels, self.neighbors)
        regularizer = Regularizer(
            KINDS[self.regularizer], self.boundary, self.margin, int(self.neighbors), tile_size(device)
        )
        with jax.default_device(device), jax.enable_x64(False):
            center = self._train(vectors, defaulters, regularizer)
            self._judge(vectors, defaulters, regularizer, center)
        self.sample_indices_ = np.delete(np.arange(len(vectors)), defaulters[~self.inside_])
        self.device_ = describe(device)
        return self

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        """The kept rows of X and y, in their order and their container."""
        kept = self.fit(X, y).sample_indices_
        vectors, labels = indexable(X, y)
        return _safe_indexing(vectors, kept), _safe_indexing(labels, kept)

    def encode(self, X: ArrayLike) -> NDArray[np.float32]:
        """Latent positions. Not named `transform`, because a pipeline refuses a sampler that has one."""
        check_is_fitted(self, "sample_indices_")
        with jax.default_device(find_device(self.device)):
            return self._encode(self._validated(X, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _train(self, vectors: NDArray[np.floating], defaulters: NDArray[np.intp], regularizer: Regularizer) -> int:
        """Learns the scaler and the weights, records the history, and gives the row of the centre."""
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        pool = vectors[random.choice(len(vectors), min(len(vectors), training.POOL), replace=False)]
        rows = np.sort(random.permutation(defaulters)[: self.max_defaulters])
        self.scaler_ = Scaler.fit(pool)
        clients, sample = self.scaler_(pool), self.scaler_(vectors[rows])
        columns = vectors.shape[1]
        self.latent_width_ = min(self.latent_width or max(1, columns - 1), columns)

        window = Window.of(len(rows), self.min_share, self.max_share, self.margin)
        order, window = twins_last(sample, window, self.neighbors)
        problem = training.Problem.padded(clients, sample[order], regularizer, window, self.alpha)
        stacked, anchors, trace = jax.device_get(
            training.train(
                initial_weights(clients, self.latent_width_, self.depth),
                problem,
                regularizer,
                int(self.steps),
            )
        )
        due = training.snapshot_steps(self.steps)
        snapshots = [jax.tree.map(itemgetter(index), stacked) for index in range(len(due))]
        latent = np.stack([encode_rows(weights, sample, self.latent_width_) for weights in snapshots])
        self.weights_ = snapshots[-1]
        self.history_ = History(**trace._asdict(), rows=rows, snapshot_steps=due, latent=latent)
        return int(rows[order[anchors[0, 0]]])

    def _judge(
        self,
        vectors: NDArray[np.floating],
        defaulters: NDArray[np.intp],
        regularizer: Regularizer,
        center: int,
    ) -> None:
        """Applies the last step's boundary to every defaulter, also to those outside the training sample."""
        latent = self._encode(vectors[defaulters])
        count, width = latent.shape
        if regularizer.kind.centered:
            distances = np.linalg.norm(latent - latent[np.searchsorted(defaulters, center)], axis=1)
        else:
            padded = pad(latent.T, padded_columns(width), training.capacity(count, quadratic=True))
            sums = _neighbor_sums(padded, count, regularizer.neighbors, regularizer.tile)
            distances = np.array(sums)[:count]
            center = int(defaulters[distances.argmin()])
        trained = np.sort(distances[np.searchsorted(defaulters, self.history_.rows)])
        self.defaulter_indices_, self.center_index_, self.distances_ = defaulters, center, distances
        self.radius_ = float(trained[self.history_.cluster_size[-1] - 1])
        self.inside_ = distances <= self.radius_

    def _encode(self, vectors: NDArray[np.floating]) -> NDArray[np.float32]:
        return encode_rows(self.weights_, self.scaler_(vectors), self.latent_width_)

    def _validated(self, X: Any, *y: ArrayLike, reset: bool = True) -> Any:
        try:
            dense = X.toarray() if issparse(X) else X
            return validate_data(self, dense, *y, reset=reset, dtype=[np.float64, np.float32])
        except (TypeError, ValueError) as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise InputError(f"The filter needs a table of finite numbers, a row per client: {cause}") from error

    def _check_parameters(self) -> None:
        checks.check_choice("regularizer", self.regularizer, KINDS)
        checks.check_choice("boundary", self.boundary, READINGS)
        checks.check_range("margin", self.margin, 0, 0.25)
        checks.check_range("alpha", self.alpha, 0, 1000)
        checks.check_range("max_share", self.max_share, 0, 1)
        checks.check_range("min_share", self.min_share, 0, self.max_share)
        checks.check_count("neighbors", self.neighbors, 2)
        checks.check_count("depth", self.depth, 1)
        checks.check_count("steps", self.steps, 1)
        checks.check_count("max_defaulters", self.max_defaulters, self.neighbors + 1)
        if self.latent_width is not None:
            checks.check_count("latent_width", self.latent_width, 1)
