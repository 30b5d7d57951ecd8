"""Turn LightGBM's trees into tables of exact Shapley values.

A tree of at most eight leaves makes at most seven decisions, so its TreeSHAP values can be listed
for all 128 outcomes in advance. Explaining an applicant then costs about as much as scoring one.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from txscore_core.arrays import Floats
from txscore_core.model.members.member import in_units
from txscore_core.model.members.trees import NODES, Trees

Node = Mapping[str, Any]  # As in `Booster.dump_model`.
Step = tuple[Node, bool, float]  # A split, whether the path goes right, and the share of rows that did.

# Four Gauss-Legendre points on [0, 1] integrate a polynomial of degree seven exactly.
_points, _weights = np.polynomial.legendre.leggauss(4)
POINTS, WEIGHTS = (_points + 1) / 2, _weights / 2


def tabulate(roots: Sequence[Node], inputs: int, weight: float) -> Trees:
    """The member whose margin is `weight` times the sum of the trees'."""
    trees = [list(_leaves(root, ())) for root in roots]
    outcomes = 2 ** (max(map(len, trees), default=1) - 1)
    node_input = np.zeros((len(trees), NODES), dtype=np.int64)
    node_threshold = np.full((len(trees), NODES), np.inf, dtype=np.float32)
    slots: dict[tuple[int, int], Floats] = {}
    expected = 0.0
    for tree, leaves in enumerate(trees):
        for value, path in leaves:
            expected += value * np.prod([share for _, _, share in path])
            for node, _, _ in path:
                place = tree, node["split_index"]
                node_input[place] = node["split_feature"] + inputs * _missing_goes_right(node)
                node_threshold[place] = _rounded_down(node["threshold"])
            for feature, shapley in _shapley_values(path, outcomes):
                slots[feature, tree] = slots.get((feature, tree), 0) + value * shapley
    order = sorted(slots)
    slot_input, slot_tree = np.array(order, dtype=np.int64).reshape(-1, 2).T
    values = in_units(weight * np.array([slots[slot] for slot in order]).reshape(-1, outcomes))
    base = float(weight * expected)
    return Trees(base, node_input.ravel(), node_threshold.ravel(), slot_tree.copy(), slot_input.copy(), values)


def _leaves(node: Node, path: tuple[Step, ...]) -> Iterator[tuple[float, tuple[Step, ...]]]:
    if "split_index" not in node:
        yield node["leaf_value"], path
        return
    for right, child in ((False, node["left_child"]), (True, node["right_child"])):
        share = child.get("internal_count", child.get("leaf_count")) / node["internal_count"]
        yield from _leaves(child, (*path, (node, right, share)))


def _shapley_values(path: Sequence[Step], outcomes: int) -> Iterator[tuple[int, Floats]]:
    """Each input's share in reaching one leaf, for every outcome of the tree's decisions.

    A known input follows the path or not; an unknown one follows it as often as the training rows
    did. The Shapley value is the gain from knowing, averaged over every chance of knowing the others.
    """
    features = sorted({node["split_feature"] for node, _, _ in path})
    known, unknown = np.ones((len(features), outcomes)), np.ones((len(features), 1))
    for node, right, share in path:
        row = features.index(node["split_feature"])
        known[row] *= (np.arange(outcomes) >> node["split_index"] & 1) == right
        unknown[row] *= share
    reach = unknown + POINTS[:, None, None] * (known - unknown)
    by_others = reach.prod(axis=1, keepdims=True) / np.maximum(reach, 1e-300)
    yield from zip(features, (known - unknown) * np.einsum("p,pfo->fo", WEIGHTS, by_others), strict=True)


def _missing_goes_right(node: Node) -> bool:
    # An input that was never missing in training is read as zero.
    return bool(not node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] < 0)


def _rounded_down(threshold: float) -> np.float32:
    """The 32-bit threshold that splits 32-bit inputs as the 64-bit one does."""
    nearest = np.float32(min(threshold, float(np.finfo(np.float32).max)))
    return np.float32(np.nextafter(nearest, np.float32(-np.inf))) if float(nearest) > threshold else nearest
