"""Bring an older model folder up to today's format, as plain data, before anything is validated.

A migration spells out its own file names and values: it must not change when today's code does.
"""

import io
import json
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

Files = dict[str, bytes]


def _from_format_1(files: Files) -> Files:
    old = json.loads(files["model.json"])
    settings = old["settings"]
    for each in old["plan"]["inputs"]:
        each["unit"] = "days" if each["name"].startswith("days_covered") else each["unit"]
    record = {
        "kept_id": xxh3_64_hexdigest(files["model.json"] + files["scorecard.npz"]),
        "scale": {name: settings[name] for name in ("base_points", "base_odds", "points_to_double", "grade_limits")},
        "thin": {
            "days": settings["thin_days"],
            "transactions": settings["thin_transactions"],
            "needs_balances": len(old["choices"]) > 1,
        },
        "blends": [_format_1_blend(choices, old["plan"]["inputs"]) for choices in old["choices"]],
        "model_type": "blend",
        "plan": old["plan"],
    }
    tables = {name: old["features"][name] for name in ("category_roles", "mcc_roles", "mcc_groups")}
    categoriser = {
        "tables": tables | {"own_words": [], "pay_words": ["pay", "allowance", "krankengeld"]},
        "fold_sensitive": old["features"]["fold_sensitive"],
        "fold_income": False,
        "merchants_refund": False,
        "text": None,
    }
    definitions = {
        "not_income": ["loan", "transfer", "gambling"],
        "not_spending": ["transfer"],
        **dict.fromkeys(["finds_patterns", "evens_out_cycles", "skips_unobserved", "pools_income"], False),
        **dict.fromkeys(["deficit_margin", "opening_days", "least_recency"], 0),
    }
    reading = json.loads(files.get("reading.json", '{"settings": {}}'))
    reading["settings"]["trust_names"] = True
    return files | {
        "reading.json": json.dumps(reading).encode(),
        "model.json": json.dumps(record).encode(),
        "features.json": json.dumps(definitions).encode(),
        "categoriser.json": json.dumps(categoriser).encode(),
        "members.npz": _format_1_arrays(files["scorecard.npz"]),
    }


def _format_1_blend(choices: dict[str, Any], inputs: list[dict[str, Any]]) -> dict[str, Any]:
    """Format 1 had the intercept and the weights inside its tables."""
    members = {kind: {"kind": kind, "weight": 1, "summary": "Saved with its weight"} for kind in ("trees", "bands")}
    directions = {each["name"]: direction for each, direction in zip(inputs, choices["directions"], strict=True)}
    return {"intercept": 0, "floor": 0, "members": members, "directions": directions, "filtered": choices["filtered"]}


def _format_1_arrays(saved: bytes) -> bytes:
    arrays: dict[str, Any] = {}
    with np.load(io.BytesIO(saved)) as old:
        for key, array in old.items():
            blend, name = key.split(".")
            member = "bands" if name in ("edges", "values") else "trees"
            arrays[f"{blend}.{member}.{name}"] = array * 2.0**-24 if name == "values" else array
            arrays[f"{blend}.bands.base"] = 0.0
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


MIGRATIONS = (_from_format_1,)  # The nth turns format n into the next.
FORMAT_VERSION = len(MIGRATIONS) + 1


def migrated(files: Files, version: int) -> Files:
    for migration in MIGRATIONS[version - 1 :]:
        files = migration(files)
    return files
