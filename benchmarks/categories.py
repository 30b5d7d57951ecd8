"""How often the categoriser is right, beside a plain n-gram model.

python -m benchmarks.categories labelled FILE... [--merchants FOLDER]   with description, amount, role, spending_group
python -m benchmarks.categories toronto FOLDER                          five folds by merchant
"""

import argparse
import zlib
from pathlib import Path

import polars as pl

from benchmarks import measure
from benchmarks.peers import plain_ngrams
from tools.text_model import examples
from tools.text_model.fit import fit
from txscore_core.categories.categoriser import MODEL_FILE, Categoriser
from txscore_core.categories.kinds import KINDS
from txscore_core.settings import FeatureSettings

BUILT_IN = Categoriser.from_settings(FeatureSettings())
FOLDS = 5
# Servicing a debt is "loan" or "repayment" by the words used, and counts the same in every input.
FAMILIES = {"gambling": ["gambling"], "debt": ["loan", "repayment"], "collections": ["collections"]}


def answered(rows, categoriser=BUILT_IN):
    found = categoriser.apply(rows.select("description", "amount")).columns("role", "spending_group", "understood")
    return rows.hstack(
        found.select(found_role=pl.col("role").cast(pl.String), found_group="spending_group", understood="understood")
    )


def with_groups(merchants):
    groups = {name: kind.group for name, kind in KINDS.items()}
    return merchants.with_columns(spending_group=pl.col("kind").replace_strict(groups), amount=-1.0)


def plain_model(*sources):
    merchants = with_groups(pl.concat(sources))
    return plain_ngrams.fitted(merchants["description"].to_list(), merchants["spending_group"].to_list())


def labelled(options):
    """A blank role or group is not judged."""
    folder = options.merchants
    peer = folder and plain_model(examples.toronto(folder), examples.brands(folder))
    for path in options.files:
        print(f"### {path.name}\n")
        rows = answered(pl.read_csv(path, schema_overrides={"role": pl.String, "spending_group": pl.String}))
        if len(judged := rows.drop_nulls("role")):
            role_tables(judged)
        if len(judged := rows.drop_nulls("spending_group")):
            group_table(judged.with_columns(plain=peer.predict(judged["description"].to_list()) if peer else None))
        if options.mistakes:
            wrong = (pl.col("role") != pl.col("found_role")) | pl.col("spending_group").is_not_null() & pl.col(
                "spending_group"
            ).ne_missing(pl.col("found_group"))
            print(rows.filter(wrong).write_csv())


def role_tables(rows):
    given, found = rows["role"], rows["found_role"]
    right, both_debt = given == found, given.is_in(FAMILIES["debt"]) & found.is_in(FAMILIES["debt"])
    measure.print_table(
        ["Rows", "role right", "with loan and repayment as one"],
        [[len(rows), right.mean(), (right | both_debt).mean()]],
    )
    table = []
    for name, roles in (FAMILIES | {role: [role] for role in given.unique().sort()}).items():
        is_given, is_found = given.is_in(roles), found.is_in(roles)
        table.append([name, is_given.sum(), is_given.filter(is_found).mean(), is_found.filter(is_given).mean()])
    measure.print_table(["Role", "rows", "precision", "recall"], table)


def group_table(rows):
    """A row with no group counts as wrong."""
    right = rows["found_group"].eq_missing(rows["spending_group"])
    plain = (rows["plain"] == rows["spending_group"]).mean()
    measure.print_table(
        ["Merchants", "group right", "plain n-grams", "understood", "right where understood"],
        [[len(rows), right.mean(), plain, rows["understood"].mean(), right.filter(rows["understood"]).mean()]],
    )


def toronto(options):
    """Each merchant counts once. Neither model learns from a descriptor or a brand that starts as a tested one does."""
    cards, brands, parts = examples.toronto(options.folder), examples.brands(options.folder), []
    for fold in range(FOLDS):
        tested = [
            pl.Series([zlib.crc32(name.encode()) % FOLDS == fold for name in source["merchant"]])
            for source in (cards, brands)
        ]
        seen = cards.filter(~tested[0]), brands.filter(~tested[1])
        model = fit(examples.training_examples(*seen))
        unseen = with_groups(cards.filter(tested[0]).unique("merchant", keep="first", maintain_order=True))
        found = answered(unseen, Categoriser(BUILT_IN.to_files() | {MODEL_FILE: model.to_bytes()}))
        parts.append(found.with_columns(plain=plain_model(*seen).predict(unseen["description"].to_list())))
    group_table(pl.concat(parts))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {command: commands.add_parser(command.__name__) for command in (labelled, toronto)}
    for command, each in parsers.items():
        each.set_defaults(command=command)
    parsers[labelled].add_argument("files", type=Path, nargs="+")
    parsers[labelled].add_argument("--merchants", type=Path, help="the folder to train the plain model on")
    parsers[labelled].add_argument(
        "--mistakes", action="store_true", help="list them; the file is then no longer a test"
    )
    parsers[toronto].add_argument("folder", type=Path)
    options = parser.parse_args()
    options.command(options)


if __name__ == "__main__":
    main()
