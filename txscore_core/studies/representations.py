"""A feature set for every application, learned from one fold's training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from sklearn.decomposition import PCA

from txscore_core.autoencoder.checks import TooFewDefaulters
from txscore_core.autoencoder.sampler import DefaulterFilter
from txscore_core.autoencoder.scaling import Scaler
from txscore_core.errors import InputError, setting
from txscore_core.evaluation.clients import Array, Clients, client_numbers
from txscore_core.settings import FilterSettings
from txscore_core.store import Artifact, Contents
from txscore_core.studies.grid import Representation, StudySplit
from txscore_core.studies.portfolio import Columns, Portfolio
from txscore_core.studies.records import FilterTraining, Snapshot
from txscore_core.studies.rows import Rows, standardized
from txscore_core.studies.thesis_features import Budget, aggregated
from txscore_core.training.splits import assign_folds, hold_out

DRAWN_DEFAULTERS = 400


@dataclass(frozen=True)
class Inputs:
    """Every application's standardised features, client number and fold."""

    rows: Rows
    clients: Array
    folds: Array

    @classmethod
    def load(cls, stored: Artifact) -> Self:
        table = stored.frame("inputs.parquet")
        values, labels, clients, folds = (column.to_numpy() for column in table)
        return cls(Rows(values, labels, np.arange(len(table))), clients, folds)


def fold_of_each(labels: Array, clients: Clients, split: StudySplit) -> Array:
    if split.test_share is None:
        return assign_folds(labels, clients, split.folds, split.seed)
    return np.where(hold_out(labels, clients, split.test_share, split.seed), 0, -1)


def learn_representation(portfolio: Portfolio, wanted: Representation) -> Contents:
    """The inputs; for an autoencoder also which training defaulters it removes, and how it trained."""
    seed, labels = wanted.split.seed, portfolio.labels
    if wanted.labels == "shuffled":
        labels = np.random.default_rng(seed).permutation(labels)
    clients = client_numbers(portfolio.clients, len(labels))
    folds = fold_of_each(labels, clients, wanted.split)
    training = portfolio.everyone if wanted.fold is None else np.flatnonzero(folds != wanted.fold)

    values = varying(_columns(portfolio, wanted, training), training)
    extras: Contents = {}
    if wanted.autoencoder:
        sampler = _fit_filter(wanted.autoencoder, values[training], labels[training], seed)
        values = sampler.encode(values)
        extras = {"screen.parquet": _screen(sampler, training), "training.json": _training(sampler)}
    elif wanted.features in ("original", "PCA"):
        # The autoencoder's own scale, so that the three feature sets differ only in their axes.
        values = Scaler.fit(values[training])(values)
    if wanted.features == "PCA":
        values = standardized(values, training)
        values = _axes(values[training], wanted.width).transform(values)
    table = {"values": standardized(values, training), "default": labels, "client": clients, "fold": folds}
    return {"inputs.parquet": pl.DataFrame(table), **extras}


def _fit_filter(settings: FilterSettings, values: Array, labels: Array, seed: int) -> DefaulterFilter:
    try:
        return DefaulterFilter(**settings.model_dump(exclude={"mode"}), random_state=seed).fit(values, labels)
    except TooFewDefaulters:  # Its own remedy is an option of `train`.
        raise InputError(
            f"The filter needs more defaulters than its {settings.neighbors} neighbors, and a fold's training "
            f"rows have {labels.sum()}. Lower {setting('filter.neighbors')}, or raise {setting('study.folds')}."
        ) from None


def _columns(portfolio: Portfolio, wanted: Representation, training: Array) -> Columns:
    if wanted.features == "AG":
        return aggregated(portfolio, training)
    if wanted.features not in ("FCR", "FCRC"):
        return portfolio.vectors(training)
    budget = Budget.of(portfolio, training, wanted.income, wanted.expenses)
    if wanted.features == "FCR":
        return budget.ratios()
    return budget.ratios() | budget.clusters(training, wanted.split.seed)


def varying(columns: Columns, training: Array) -> Array:
    """A matrix of the columns that vary among the training rows; one of zeros where none does."""
    kept = [each for each in columns.values() if np.fmax.reduce(each[training]) > np.fmin.reduce(each[training])]
    return np.column_stack(kept or [np.zeros(len(next(iter(columns.values()))))])


def _axes(values: Array, width: int | None) -> PCA:
    return PCA(min(width or 1, *values.shape), svd_solver="covariance_eigh").fit(values.astype(np.float64))


def _screen(sampler: DefaulterFilter, training: Array) -> pl.DataFrame:
    rows = training[sampler.defaulter_indices_]
    return pl.DataFrame({"row": rows, "distance": sampler.distances_, "removed": ~sampler.inside_})


def _training(sampler: DefaulterFilter) -> FilterTraining:
    """Some defaulters' paths through the latent space, seen along the two main axes of where they end."""
    history = sampler.history_
    drawn = np.unique(np.linspace(0, len(history.rows) - 1, DRAWN_DEFAULTERS).astype(int))
    latent = np.pad(history.latent[:, drawn], ((0, 0), (0, 0), (0, 1)))
    with np.errstate(invalid="ignore"):  # Identical defaulters leave no variance to share out.
        axes = _axes(latent[-1], 2)
    ranked = np.sort(sampler.distances_)
    return FilterTraining(
        device=sampler.device_,
        radius=sampler.radius_,
        distances=np.quantile(ranked, np.linspace(0, 1, 201), method="nearest").tolist(),
        inside=sampler.inside_[np.searchsorted(sampler.defaulter_indices_, history.rows[drawn])].tolist(),
        snapshots=[
            Snapshot(step=step, points=axes.transform(points).round(4).tolist())
            for step, points in zip(history.snapshot_steps, latent, strict=True)
        ],
    )
