"""The paper's algorithms as plain float64 loops, which share no code with the package."""

import math

TINY = 1e-6


def neighbor_sums(points, k):
    return [
        sum(sorted(math.dist(point, other) for j, other in enumerate(points) if j != i)[:k])
        for i, point in enumerate(points)
    ]


def barycenter(points, k):
    sums = neighbor_sums(points, k)
    return sums.index(min(sums))


def lowest_ratio(distances, boundary, sizes, margin, previous=None):
    """The ratio, the cluster's size and the ratio's numerator, at the best of `sizes`."""
    ascending, candidates = sorted(distances), []
    for size in sizes:
        if boundary == "gaps":
            inner = ascending[size - 1] - ascending[size - 2] + TINY
            outer = ascending[size] - ascending[size - 1] + TINY
        else:
            inner = sum(ascending[size - margin : size]) / margin + TINY
            outer = sum(ascending[size : size + margin]) / margin + TINY
        hysteresis = 1 if previous is None else math.exp(abs(math.log(previous / inner)))
        candidates.append((inner / outer * hysteresis, size, inner))
    return min(candidates)
