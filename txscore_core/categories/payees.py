"""From a bank's description to plain words, and from those to the counterparty's name.

    CARD PAYMENT TO Joe's Café 0042 LEEDS ON 12/03   as printed
    card payment to joes cafe / leeds on /           plain: a slash stands for a separator or a number
    joes cafe                                        the payee

The patterns are data, which a model saves, so that a later release cannot change what its payees were.
"""

from collections.abc import Sequence
from typing import Self

import polars as pl

from txscore_core.categories.word_lists import built_in_sections
from txscore_core.records import Record

Steps = tuple[tuple[str, str], ...]  # Patterns and their replacements, in order.

MOST_CHARACTERS = 300
# The digits in a name such as "bet365" are set in these wide forms, so that they are not taken for a reference.
DIGITS, NAME_DIGITS = list("0123456789"), [chr(0xFF10 + digit) for digit in range(10)]

# Every row goes through this one pattern, and only what differs afterwards goes further.
REFERENCES = "(?i-u)" + "|".join(
    [
        r"[0-9]{1,2}[ -]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[0-9]+|\b)",
        r"\b[a-z]{4}0[0-9]{4}[0-9a-z]{2}\b",  # An Indian bank branch.
        r"(?:\b[a-z]{1,4})?[0-9]+[a-z]{1,4}[0-9][0-9a-z]*",
        r"[0-9]+(?:[/:.,-][0-9]+)+",
        r"(?:\b[a-z]|\bx+)?[0-9]{4,}(?:[a-z]{1,3}\b)?",
        r"# ?[0-9]+",
    ]
)
LETTERS = {"ß": "ss", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "\u0131": "i", "ς": "\u03c3"}
CHARACTERS = {
    **LETTERS,
    **dict.fromkeys([*"'`\u2019\u00ad\u200b\ufeff", *map(chr, range(0x300, 0x370))], ""),
    **dict.fromkeys('.-_+=!?"$£€₹%^<>{}\t\r\n', " "),
    **dict.fromkeys("/*,:;#()[]|\\~\u2013\u2014•", " / "),
    **dict.fromkeys(["&", "&amp;", " and "], " & "),
}
SEPARATORS = r"@[a-z0-9.]*| -|- "
HYPHENATED = r"^(?:upi|neft|imps|rtgs|n?ach|ecs|mmt|atw|nwd|bil|ib|inb)\b"  # Indian banks separate with hyphens.
NUMBERS: Steps = (
    (r"(?-u)\b[a-z]{1,3}[0-9]+[a-z]+|\b[0-9]+[a-z]{1,3}\b|[0-9]+[a-z]{1,2}\b|[0-9]+|\bx{3,}\b", "/"),
    (r"[ /]*/[ /]*", " / "),
)
# Words around a name that tell something of its trade: who processed the payment, and what follows the name.
CONTEXT = (" (?:sq|sp|tst|paypal|pp|wpy|sumup|zettle) ", " (?:com|org|net|inc|ltd|limited|llc|corp|store|stores) ")


class Cleaning(Record):
    references: str
    hyphenated: str
    separators: str
    characters: dict[str, str]
    numbers: Steps
    to_payee: Steps
    to_any_words: Steps  # For a text that is all banks' words, such as "ATM WITHDRAWAL".
    legal_form: str
    context: tuple[str, ...]

    @classmethod
    def built_in(cls) -> Self:
        listed: dict[str, list[str]] = {}
        for heading, entries in built_in_sections("payees"):
            listed.setdefault(heading, []).extend(entries)

        def any_of(*headings: str) -> str:
            entries = {entry for heading in headings for entry in listed[heading]}
            return f"(?:{'|'.join(sorted(entries, key=lambda entry: (-len(entry), entry)))})"

        region, country = any_of("region", "region or word"), f"(?: {any_of('country')})?"
        return cls(
            references=REFERENCES,
            hyphenated=HYPHENATED,
            separators=SEPARATORS,
            characters=CHARACTERS,
            numbers=NUMBERS,
            to_payee=(
                (f"^.*? {any_of('label')} ", " "),
                (rf"^ (?:{any_of('before', 'before or after', 'month')} |/ |[a-z]{{1,2}} / )*", ""),
                (rf" (?:/|{any_of('after', 'before or after', 'month', 'legal form')}) .*| $", ""),
                (" of ", " of_"),  # The place in "city of leeds" is part of the name.
                (f" (?:{any_of('city')}(?: {region})?|{any_of('city or name')} {region}){country}$", " /"),
                (f"^([^ ]+ .+) [^ ]+ {any_of('region')}{country}$", "$1 /"),
                (f"(?: {any_of('region', 'country', 'last')})*(?: /)?$", ""),
                ("_", " "),
            ),
            to_any_words=((rf" (?:(?:/|{any_of('month')}) )+", " "), ("^ +| +$", "")),
            legal_form=f"(?: {any_of('legal form')})+ $",
            context=CONTEXT,
        )

    def without_references(self, texts: pl.Series) -> pl.Series:
        return texts.to_frame().lazy().select(pl.first().str.replace_all(self.references, "/")).collect().to_series()

    def spelled(self, texts: pl.Series) -> pl.Series:
        """In lower case, without accents or punctuation, and with one space on each side of every word."""
        text = pl.first()
        texts = _select(
            texts, text.str.head(MOST_CHARACTERS).str.strip_chars().str.normalize("NFKD").str.to_lowercase()
        )
        if len(hyphenated := texts.str.contains(self.hyphenated).arg_true()):
            texts.scatter(hyphenated, texts[hyphenated].str.replace_all("-", "/", literal=True))
        longest_first = dict(sorted(self.characters.items(), key=lambda pair: -len(pair[0])))
        text = text.str.replace_all(self.separators, "/").str.replace_many(longest_first, leftmost=True)
        return _select(texts, (" " + text + " ").str.replace_all("  +", " "))

    def without_numbers(self, spelled: pl.Series, names: Sequence[str] = ()) -> pl.Series:
        """`names` keep their digits. They are given as `with_name_digits` writes them."""
        if names:
            narrow = str.maketrans("".join(NAME_DIGITS), "".join(DIGITS))
            spelled = spelled.str.replace_many({name.translate(narrow): name for name in names}, leftmost=True)
        return _replaced(spelled, self.numbers)

    def payees(self, plain: pl.Series) -> pl.Series:
        """Empty where there are no words."""
        payees = _replaced(plain, self.to_payee)
        if len(empty := (payees == "").arg_true()):
            payees.scatter(empty, _replaced(plain[empty], self.to_any_words))
        return payees

    def with_context(self, payees: pl.Series, plain: pl.Series) -> pl.Series:
        """What the text model reads: the payee, and then the first match of each `context` pattern."""
        found = (pl.lit(plain).str.extract(pattern, 0).str.strip_chars_end() for pattern in self.context)
        return pl.select(pl.concat_str(pl.lit(payees), *found, ignore_nulls=True)).to_series()


def with_name_digits(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(DIGITS, NAME_DIGITS)


def _replaced(texts: pl.Series, steps: Steps) -> pl.Series:
    text = pl.first()
    for pattern, replacement in steps:
        text = text.str.replace_all(pattern, replacement)
    return _select(texts, text)


def _select(texts: pl.Series, expression: pl.Expr) -> pl.Series:
    return texts.to_frame().select(expression).to_series()
