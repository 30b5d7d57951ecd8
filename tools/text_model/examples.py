"""What the text model learns from: frames of a `text`, its `kind`, and a `weight`."""

import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import polars as pl

from txscore_core.categories.kinds import KINDS
from txscore_core.categories.payees import Cleaning
from txscore_core.categories.roles import RoleTables
from txscore_core.categories.word_lists import built_in_sections, sections
from txscore_core.settings import FeatureSettings

CLEANING = Cleaning.built_in()
GENERAL_KINDS = {
    "cars and fuel": "cars",
    "utilities and housing": "telecom",
    "education and public services": "public services",
}
ENGLISH_SPEAKING = r"\b(001|us|gb|ca|au|in|ie|nz)\b"
DESCRIPTOR_LENGTHS = (13, 15, 18, 20, 22, 25)  # Where banks cut a merchant's name.
CONTEXTS = [*["{}"] * 90, "sq *{}", "sq *{}", "sumup *{}", "zettle *{}", "paypal *{}", "{} ltd", "{} llc", "{} inc"]
NAMES_PER_WORD, NAMES_PER_BRAND, PEOPLE, SCRAMBLES = 14, 3, 5_000, 3_000


def listed(name: str) -> dict[str, list[str]]:
    return dict(sections((Path(__file__).parent / f"{name}.txt").read_text(encoding="utf-8")))


LABELS = {label: kind for kind, labels in listed("labels").items() for label in labels}
MODEL_KINDS = [*listed("labels"), "unknown"]


def with_text(names: pl.DataFrame) -> pl.DataFrame:
    """Each `description`'s `payee`, and the `text` that the model would be shown."""
    plain = CLEANING.without_numbers(CLEANING.spelled(CLEANING.without_references(names["description"])))
    payees = CLEANING.payees(plain)
    return names.with_columns(text=CLEANING.with_context(payees, plain), payee=payees).filter(payees != "")


def training_examples(cards: pl.DataFrame, known_brands: pl.DataFrame) -> pl.DataFrame:
    """Real descriptors count most, and made-up names least."""
    sources = (cards, 2.0), (known_brands, 0.8), (written(), 0.5)
    return pl.concat(source.select("text", "kind", pl.col("weight") * share) for source, share in sources)


def toronto(folder: Path) -> pl.DataFrame:
    """A row for each payee, with its commonest code."""
    cards, tables = pl.read_parquet(folder / "toronto_cards.parquet"), RoleTables.of(FeatureSettings())
    groups = {code: tables.mcc_group(code) for code in cards["mcc"].unique()}
    kinds = {code: LABELS.get(code) or GENERAL_KINDS.get(group, group) for code, group in groups.items()}
    return (
        _by_merchant(cards.with_columns(kind=pl.col("mcc").replace_strict(kinds)))
        .filter(pl.col("kind").is_in(MODEL_KINDS))
        .sort("transactions", "description", "mcc", descending=True)
        .unique("payee", keep="first", maintain_order=True)
        .select("text", "kind", "description", "merchant", weight=1 / pl.len().over("merchant").sqrt())
    )


def brands(folder: Path) -> pl.DataFrame:
    kind = pl.col("kind").str.split("/").list.last().replace_strict(LABELS, default=None)
    weight = pl.when(pl.col("countries").str.contains(ENGLISH_SPEAKING)).then(1.0).otherwise(0.4)
    return (
        _by_merchant(pl.read_parquet(folder / "brands.parquet").with_columns(kind, description="name"))
        .filter(pl.col("kind").is_not_null(), pl.col("text").str.contains("^[ -~]+$"))
        .unique(["text", "kind"], keep="first", maintain_order=True)
        .select("text", "kind", "description", "merchant", weight=weight)
    )


def _by_merchant(names: pl.DataFrame) -> pl.DataFrame:
    """Payees count as one merchant if they share their first word, or their first two if that is short."""
    return with_text(names).with_columns(merchant=pl.col("payee").str.extract(r"^(\S{4,}|\S+ \S+|\S+)"))


def written() -> pl.DataFrame:
    """Names made up from this project's own lists. Some get a context, or the model would take that for Toronto's."""
    rng = random.Random(0)
    rows = [(rng.choice(CONTEXTS).format(name), kind, weight) for name, kind, weight in _made_up(rng)]
    return with_text(pl.DataFrame(rows, ["description", "kind", "weight"], orient="row"))


def _made_up(rng: random.Random) -> Iterator[tuple[str, str, float]]:
    stock = listed("people")
    first_names, surnames, describing = stock["first name"], stock["surname"], stock["describing word"]
    places = [place for heading, places in built_in_sections("payees") if "city" in heading for place in places]

    def coined() -> str:
        """A word that the model has never seen, as most of a small business's name is."""
        start, end = rng.choice(surnames + places), rng.choice(surnames + first_names + places)
        return start[: rng.randint(2, 4)] + end[-rng.randint(2, 5) :]

    def owner() -> str:
        pools = first_names, surnames, describing, describing, places
        word = rng.choice(rng.choice(pools))
        return rng.choice([word, word, word + "s", coined(), coined(), f"{rng.choice(describing)} {coined()}"])

    def printed(name: str) -> str:
        return name.replace(" ", "") if rng.random() < 0.08 else name[: rng.choice(DESCRIPTOR_LENGTHS[2:])]

    for kind, word in _entries("words", "trades", "sensitive"):
        yield word, kind, 1.0
        for _ in range(NAMES_PER_WORD):
            name = rng.choice([f"{owner()} {word}"] * 4 + [f"{word} {owner()}", f"{owner()} {word} {coined()}"])
            cut = printed(name) if rng.random() < 0.85 else name[: -rng.randint(1, 4)]
            yield cut if word[:4] in cut else name, kind, 0.35
    for kind, brand in _entries("merchants", "brands"):
        yield brand, kind, 1.5
        for _ in range(NAMES_PER_BRAND):
            yield f"{brand} {rng.choice([coined(), rng.choice(places)])}"[: rng.choice(DESCRIPTOR_LENGTHS)], kind, 0.3
    for _ in range(PEOPLE):
        first, last = rng.choice(first_names), rng.choice([rng.choice(surnames)] * 3 + [coined()])
        forms = [f"{first} {last}"] * 4 + [f"{first[0]} {last}", f"{last} {first}", f"{first} {last[0]}", first + last]
        forms += [
            f"{rng.choice(['mr', 'mrs', 'ms', 'miss'])} {first[0]} {last}",
            f"{first} {rng.choice(first_names)[0]} {last}",
        ]
        yield rng.choice(forms), "unknown", 0.5
    for word, _ in product(stock["says nothing"], range(NAMES_PER_WORD)):
        yield f"{owner()} {word}", "unknown", 0.3
        yield f"{rng.choice(surnames)} & {rng.choice([rng.choice(surnames), coined()])}", "unknown", 0.5
    for _ in range(SCRAMBLES):
        yield "".join(rng.choices("abcdefghijklmnopqrstuvwxyz  ", k=rng.randint(4, 14))), "unknown", 1.0
    for word in stock["jargon"]:
        yield word, "unknown", 4.0
        yield f"{word} {rng.choice(stock['jargon'])}", "unknown", 1.0


def _entries(own_list: str, *tables: str) -> Iterator[tuple[str, str]]:
    """Each spelling in one of our lists and in the package's tables, with its kind."""
    found = [*listed(own_list).items(), *(section for table in tables for section in built_in_sections(table))]
    for heading, entries in found:
        if (kind := heading.split(",")[0]) in MODEL_KINDS and KINDS[kind].group:
            yield from ((kind, spelling.strip("*=()")) for entry in entries for spelling in entry.split(" / "))
