"""Multinomial logistic regression on the text model's features, pruned and rounded to fit in the package."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import softmax

from tools.text_model.examples import MODEL_KINDS
from txscore_core.categories.text_model import KEY_BITS, TextModel, features

MOST_FEATURES = 140_000
EPOCHS, BATCH, LEARNING_RATE, DAMPING, DROPOUT = 6, 256, 0.6, 0.02, 0.3


def fit(examples: pl.DataFrame) -> TextModel:
    inputs = _inputs(examples["text"])
    labels = examples["kind"].replace_strict(MODEL_KINDS, range(len(MODEL_KINDS))).to_numpy()
    importance = examples["weight"].to_numpy().astype(np.float32)
    keys = np.unique(inputs.indices)
    weights, _ = _descend(inputs[:, keys], labels, importance, epochs=2)
    keys = np.sort(keys[np.argsort(-np.abs(weights).max(axis=1), kind="stable")[:MOST_FEATURES]])
    weights, bias = _descend(inputs[:, keys], labels, importance, EPOCHS)
    unit = np.abs(weights).max() / 127
    return TextModel(
        np.array(MODEL_KINDS), keys.astype(np.uint32), np.round(weights / unit).astype(np.int8), unit, bias
    )


def _inputs(texts: pl.Series) -> sparse.csr_array:
    families = [
        sparse.csr_array(
            (1 / np.sqrt(np.bincount(owner))[owner], (owner, keys)), (len(texts), 1 << KEY_BITS), np.float32
        )
        for owner, keys in features(texts)
    ]
    return sum(families[1:], families[0])


def _descend(
    inputs: sparse.csr_array, labels: np.ndarray, importance: np.ndarray, epochs: int
) -> tuple[np.ndarray, np.ndarray]:
    """AdaGrad on the features that each batch holds. Dropping some keeps a rare one from explaining a whole name."""
    rng = np.random.default_rng(0)
    weights = np.zeros((inputs.shape[1], len(MODEL_KINDS)), dtype=np.float32)
    squares = np.full(len(weights), DAMPING, dtype=np.float32)
    bias = np.zeros(len(MODEL_KINDS), dtype=np.float32)
    for _ in range(epochs):
        for rows in np.array_split(rng.permutation(len(labels)), len(labels) // BATCH):
            batch = inputs[rows]
            used, columns = np.unique(batch.indices, return_inverse=True)
            values = batch.data * (rng.random(batch.nnz) > DROPOUT) / np.float32(1 - DROPOUT)
            batch = sparse.csr_array((values, columns, batch.indptr), (len(rows), len(used)))
            error = softmax(batch @ weights[used] + bias, axis=1)
            error[np.arange(len(rows)), labels[rows]] -= 1
            error *= importance[rows, None]
            gradient = batch.T @ error
            squares[used] += np.square(gradient).sum(axis=1)
            weights[used] -= LEARNING_RATE * gradient / np.sqrt(squares[used, None])
            bias -= LEARNING_RATE * error.mean(axis=0)
    return weights, bias
