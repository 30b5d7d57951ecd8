"""How well the filter finds a cluster of defaulters planted in synthetic noise, over five seeds."""

import numpy as np

from benchmarks.measure import print_table
from txscore_core.autoencoder import DefaulterFilter

SEEDS = range(5)
METHODS = {
    "default": {},
    "alpha = 0": {"alpha": 0},
    "radii, margin = 0": {"margin": 0},
    "gaps": {"boundary": "gaps"},
    "barycenter": {"regularizer": "barycenter"},
    "barycenter, gaps": {"regularizer": "barycenter", "boundary": "gaps"},
    "neighbor": {"regularizer": "neighbor"},
    "neighbor, gaps": {"regularizer": "neighbor", "boundary": "gaps"},
}
OTHER_DATA = {
    "heavy-tailed": {"money": True},
    "looser cluster": {"deviation": 0.85},
    "no cluster": {"share": 0},
}


def planted(seed, clients=10_000, columns=16, deviation=0.5, share=0.55, money=False):
    """Standard normal clients, a tenth of them defaulters, `share` of whom cluster 1.5 from the origin.

    `money` turns the values into log-normal amounts of which about a third are zero, and a few enormous.
    Gives the vectors, the labels, and for each defaulter whether it belongs to the cluster.
    """
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(clients, columns))
    defaulters = random.permutation(clients)[: clients // 10]
    members = defaulters[: round(share * len(defaulters))]
    direction = random.normal(size=columns)
    vectors[members] = 1.5 * direction / np.linalg.norm(direction) + deviation * vectors[members]
    if money:
        vectors = np.where(vectors > -0.5, 100 * np.exp(1.5 * vectors), 0)
        vectors[random.random(vectors.shape) < 1e-3] = 1e9
    labels = np.isin(np.arange(clients), defaulters).astype(int)
    return vectors, labels, np.isin(np.sort(defaulters), members)


def outcome(seed, data, settings):
    vectors, labels, members = planted(seed, **data)
    fitted = DefaulterFilter(**settings, random_state=seed).fit(vectors, labels)
    last_tenth = slice(-fitted.steps // 10, None)
    return (
        np.mean(fitted.inside_ == members),
        np.mean(fitted.inside_),
        np.ptp(fitted.history_.cluster_size[last_tenth]) / len(members),
        fitted.history_.penalty[-1],
        fitted.history_.reconstruction[last_tenth].mean(),
    )


def summary(data, settings):
    correct, kept, drift, penalty, error = np.transpose([outcome(seed, data, settings) for seed in SEEDS])
    return [
        f"{correct.mean():.1%} ({correct.min():.1%})" if data.get("share") != 0 else "n/a",
        f"{kept.min():.0%} to {kept.max():.0%}",
        f"{drift.max():.1%}",
        f"{penalty.mean():.2f}",
        f"{error.mean():.3f}",
    ]


def main():
    header = ["Correct, mean (worst)", "Kept", "Drift", "Final ratio", "Reconstruction error"]
    print_table(["Method", *header], [[name, *summary({}, settings)] for name, settings in METHODS.items()])
    print_table(
        ["Data", "Method", *header],
        [
            [name, method, *summary(data, METHODS[method])]
            for name, data in OTHER_DATA.items()
            for method in ["default", "alpha = 0"]
        ],
    )


if __name__ == "__main__":
    main()
