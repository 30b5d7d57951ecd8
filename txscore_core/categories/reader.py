"""What a text says by itself: its payee, and its kind for money out and for money in."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints, distinct
from txscore_core.categories.kinds import FINANCE, KINDS, OTHER, ROLES, Kind
from txscore_core.categories.payees import Cleaning
from txscore_core.categories.phrases import Phrases, Tier, anywhere, longest_match, searchable, whole_payee
from txscore_core.categories.text_model import TextModel
from txscore_core.records import Record
from txscore_core.settings.features import Role, SpendingGroup

ROLE, KIND = pl.Enum(ROLES), pl.Enum(list(KINDS))
# `own_role` and `own_group` are the settings' entries for the payee.
READING = pl.Schema(
    {
        "payee": pl.String,
        "kind": KIND,
        "role": ROLE,
        "group": pl.String,
        "tier": pl.Int8,
        "sensitive": pl.Boolean,
        "own_role": ROLE,
        "own_group": pl.String,
    }
)
SAMPLE = 20_000
PAYEES_AT_ONCE = 100_000


class TextRules(Record):
    cleaning: Cleaning
    kinds: dict[str, Kind]
    group_confidence: float  # What the text model needs before it names a spending group.
    role_confidence: float
    payee_roles: dict[str, Role]
    payee_groups: dict[str, SpendingGroup]


def sells(role: pl.Expr, group: pl.Expr) -> pl.Expr:
    """Whether the counterparty sells goods or services, as opposed to handling money."""
    trades = (role == "ordinary") & group.is_not_null() & ~group.is_in([FINANCE, "cash", OTHER])
    return role.is_in(["bills", "essentials"]) | trades


@dataclass(frozen=True)
class Reader:
    rules: TextRules
    phrases: Phrases
    model: TextModel | None

    def plain(self, texts: pl.Series) -> tuple[Ints, pl.Series]:
        """Each text's position among the distinct plain texts, and those. Each step works on what the last left."""
        cleaning, sample = self.rules.cleaning, texts.gather_every(len(texts) // SAMPLE + 1)
        repeats = texts.dtype != pl.String or sample.n_unique() < 0.9 * len(sample)
        row, texts = _distinct(texts) if repeats else (np.arange(len(texts)), texts)
        stripped, texts = _distinct(cleaning.without_references(texts))
        plain, texts = _distinct(cleaning.without_numbers(cleaning.spelled(texts), self.phrases.with_digits))
        order = texts.arg_sort()
        return np.argsort(order.to_numpy()).take(plain).take(stripped).take(row), texts[order]

    def read(self, plain: pl.Series) -> pl.DataFrame:
        """A `READING` with a row for each text as money out, and then a row for each as money in."""
        texts = pl.DataFrame({"plain": plain, "payee": self.rules.cleaning.payees(plain)})
        hits = self.phrases.find(texts.select(searchable(pl.col("plain"), pl.col("payee"))).to_series())
        entries = self._entries

        def best(eligible: str) -> pl.DataFrame:
            rows = np.full(len(plain), len(entries) - 1, dtype=np.uint32)
            counted = hits.filter(entries[eligible][hits["row"]])
            np.minimum.at(rows, counted["text"].to_numpy(), counted["row"].to_numpy())
            return entries.select("kind", "role", "group", "tier", "name", "start")[rows]

        spent, received, merchant = best("for_out"), best("for_in"), best("is_merchant")
        guess = self._guesses(
            texts["payee"],
            (spent["tier"] == Tier.NONE)
            | spent["role"].is_in(["refund", "sensitive"]) & spent["group"].is_null()
            | (received["role"] == "refund"),
        )
        texts = self._named(texts, best("is_named"))
        both = pl.concat([spent.with_columns(money_in=False), received.with_columns(money_in=True)])
        seller = merchant.select(seller_role="role", seller_group="group").hstack(guess).hstack(texts)
        return _decided(both.hstack(pl.concat([seller, seller])))

    def _named(self, texts: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
        """A known name replaces the payee, unless it only comes after the payee, as a remark does."""
        plain, payee = pl.col("plain"), pl.col("payee")
        end = plain.str.find(payee, literal=True) + payee.str.len_bytes()
        leads = plain.str.find(pl.col("start"), literal=True) < end
        shown = pl.when(payee != "").then(payee.str.normalize("NFKC").str.to_uppercase())
        texts = texts.hstack(known.select("name", "start")).with_columns(
            shown=pl.when(leads).then("name").otherwise(shown)
        )
        return texts.select(
            payee="shown",
            own_role=self._own(texts, self._own_roles).cast(ROLE),
            own_group=self._own(texts, self._own_groups),
        )

    def _own(self, texts: pl.DataFrame, entries: Mapping[str, str]) -> pl.Series:
        if not entries:
            return pl.repeat(None, len(texts), dtype=pl.String, eager=True)
        shown = self.rules.cleaning.spelled(texts["shown"].fill_null("")).str.strip_chars()
        return longest_match(
            texts.select(searchable(pl.col("plain"), pl.col("payee"), pl.lit(shown))).to_series(), entries
        )

    def _guesses(self, payees: pl.Series, wanted: pl.Series) -> pl.DataFrame:
        """The text model's `guess_kind`, `guess_role` and `guess_group`. All are null where it is in doubt."""
        position, names = _distinct(pl.select(pl.when(wanted).then(payees).otherwise(pl.lit(""))).to_series())
        found = np.full(len(names), -1, dtype=np.int32)
        sure = np.zeros(len(names), dtype=np.bool_)
        for start in range(0, len(names), PAYEES_AT_ONCE) if self.model and wanted.any() else ():
            part = slice(start, start + PAYEES_AT_ONCE)
            found[part], sure[part] = self._likeliest(names[part])
        found[(names == "").to_numpy()] = -1
        return self._outcomes[np.where(found < 0, len(self._outcomes) - 1, 2 * found + sure).take(position)]

    def _likeliest(self, names: pl.Series) -> tuple[Ints, Flags]:
        """The likeliest kind within the likeliest group, or -1, and whether its role is beyond doubt."""
        assert self.model
        chance = self.model.probabilities(names)
        kinds = [self.rules.kinds[kind] for kind in self.model.kinds]
        in_group = np.array([[kind.group == other.group for other in kinds] for kind in kinds])
        of_group = np.column_stack([chance[:, members].sum(axis=1) for members in in_group])
        best = np.where(in_group[of_group.argmax(axis=1)], chance, 0).argmax(axis=1)
        sure = chance[np.arange(len(best)), best] >= self.rules.role_confidence
        return np.where(of_group.max(axis=1) >= self.rules.group_confidence, best, -1), sure

    @cached_property
    def _outcomes(self) -> pl.DataFrame:
        """Two rows for each of the model's kinds, in doubt and sure, and a last row for no guess."""
        rows: list[tuple[str | None, ...]] = []
        for name in self.model.kinds.tolist() if self.model else []:
            role, group = self.rules.kinds[name]
            sure = (name, role, group) if group else (None,) * 3
            # The group "health" would give away what folding hides, so that guess is always sensitive.
            rows += [("purchase", "ordinary", group) if group and group != "health" else sure, sure]
        schema = pl.Schema({"guess_kind": KIND, "guess_role": ROLE, "guess_group": pl.String})
        return pl.DataFrame([*rows, (None,) * 3], schema, orient="row")

    @cached_property
    def _entries(self) -> pl.DataFrame:
        """The phrases with what each can be the answer to, and a last row for no phrase."""
        table = pl.concat([self.phrases.table, self.phrases.table.clear(1)])
        kind, tier, money = pl.col("kind").fill_null("unknown").cast(KIND), pl.col("tier"), pl.col("money")
        kinds = [self.rules.kinds.get(name, Kind("ordinary")) for name in KINDS]
        role = pl.lit(pl.Series([kind.role for kind in kinds], dtype=ROLE)).gather(kind.to_physical())
        group = pl.lit(pl.Series([kind.group for kind in kinds])).gather(kind.to_physical())
        tier = tier.fill_null(Tier.NONE)
        return table.select(
            "name",
            kind=kind,
            role=role,
            group=group,
            tier=tier,
            start=" "
            + pl.col("phrase")
            .str.replace_many({"=": "", "+": "_"})
            .str.strip_chars("_")
            .str.split_exact("_", 1)
            .struct[0],
            for_out=(tier < Tier.NONE) & money.ne_missing("in"),
            for_in=(tier < Tier.NONE) & money.ne_missing("out"),
            is_merchant=group.is_not_null() & (sells(role, group) | (role == "sensitive")),
            is_named=pl.col("name").is_not_null(),
        )

    @cached_property
    def _own_roles(self) -> dict[str, str]:
        return self._as_phrases(self.rules.payee_roles)

    @cached_property
    def _own_groups(self) -> dict[str, str]:
        return self._as_phrases(self.rules.payee_groups)

    def _as_phrases(self, entries: Mapping[str, str]) -> dict[str, str]:
        """An entry matches texts that hold its words. One that has lost a number must be the whole payee."""
        if not entries:
            return {}
        cleaning, phrases = self.rules.cleaning, {}
        position, plain = self.plain(pl.Series(list(entries)))
        plain = plain[position]
        texts = zip(plain.str.replace(cleaning.legal_form, " "), cleaning.payees(plain), strict=True)
        for (entry, meaning), (text, payee) in zip(entries.items(), texts, strict=True):
            words = text.replace("/", " ").split()
            if sum(map(str.isdigit, text)) == sum(map(str.isdigit, entry)):
                phrases |= dict.fromkeys([anywhere(words), whole_payee(words)], meaning)
            elif payee:
                phrases[whole_payee(payee.split())] = meaning
        return phrases


def _decided(clues: pl.DataFrame) -> pl.DataFrame:
    kind, role, group, tier, money_in = map(pl.col, ("kind", "role", "group", "tier", "money_in"))
    guessed = (tier == Tier.NONE) & pl.col("guess_kind").is_not_null()
    seller_group = pl.coalesce("seller_group", "guess_group")
    is_private = (
        pl.when(pl.col("seller_group").is_null()).then("guess_role").otherwise("seller_role").eq_missing("sensitive")
    )
    # Money in from a brand is mostly a refund. From a lesser business it is as likely to be pay.
    returned = money_in & sells(role, group) & (tier <= Tier.BRANDS)
    doubtful = money_in & ~returned & ((tier == Tier.MODEL) | sells(role, group))
    return (
        clues.lazy()
        .with_columns(
            *(pl.when(guessed).then(f"guess_{name}").otherwise(name).alias(name) for name in ("kind", "role", "group")),
            tier=pl.when(guessed).then(Tier.MODEL).otherwise(tier),
        )
        .with_columns(
            kind=pl.when(returned)
            .then(pl.lit("merchant credit", KIND))
            .when(doubtful)
            .then(pl.lit("unknown", KIND))
            .otherwise(kind),
            role=pl.when(returned)
            .then(pl.lit("refund", ROLE))
            .when(doubtful)
            .then(pl.lit("ordinary", ROLE))
            .otherwise(role),
            group=pl.when(doubtful)
            .then(None)
            .when(role.is_in(["refund", "sensitive"]))
            .then(group.fill_null(seller_group))
            .otherwise(group),
            tier=pl.when(doubtful).then(Tier.NONE).otherwise(tier),
            sensitive=(role == "sensitive") & ~doubtful | (role == "refund") & is_private,
        )
        .select(pl.col(name).cast(dtype) for name, dtype in READING.items())
        .collect(engine="in-memory")
    )


def _distinct(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each text's position among the distinct texts, and those, in no set order. Null counts as empty."""
    if texts.dtype == pl.String:
        texts = texts.cast(pl.Categorical(pl.Categories.random()))
    position, codes = distinct((texts.to_physical().cast(pl.Int32) + 1).fill_null(0).to_numpy())
    example = np.empty(len(codes), dtype=np.uint32)
    example[position] = np.arange(len(texts), dtype=np.uint32)
    return position, texts[example].cast(pl.String).fill_null("")
