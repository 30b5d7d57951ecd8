"""Refuse to train on a protected attribute, unless the settings allow it by name."""

import re
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from txscore_core.errors import InputError, option, setting
from txscore_core.features.use_columns import name_words
from txscore_core.schema import USE

# Words in a column's name, in English and then the main European languages. A star stands for any ending.
NAMES: Mapping[str, str] = {
    "sex or gender": "sex gender* male female woman women salutation geschlecht sexe sexo sesso geslacht kön płeć",
    "race": "race racial ethnic* caste hispanic indigenous aboriginal raza raça etnia",
    "origin": "nationalit* citizen* immigra* foreigner birthplace staatsangeh* nacionalidad* nazionalit* herkunft",
    "religion": "religi* faith konfession",
    "age": "age birth* dob yob born alter geburt* âge edad idade età leeftijd naissance nacimiento nascita",
    "family status": "marital* spouse marriage married divorced widow* pregnan* maternity familienstand civil",
    "health": "disab* handicap* health behinder* discapacidad",
    "sexual orientation": "sexual* orientation lgbt* transgender",
    "politics or union membership": "politic* union gewerkschaft",
}
# The same, in a name whose words are run together or are harmless one by one.
PHRASES: Mapping[str, str] = {
    "sex or gender": r"gender|(applicant|borrower|client|customer)sex|^sex(code|flag)",
    "origin": r"foreignworker|countryoforigin",
    "age": r"ofbirth|(applicant|borrower|client|customer)age(?!n)|^age(at|band|group|years)",
    "family status": r"(family|personal|marital)status",
}
# A name with one of these words is about a thing: the age of an account, or a credit union.
THINGS = frozenset(
    {
        *("account", "loan", "credit", "file", "bureau", "trade", "tradeline", "debt", "judgments"),
        *("car", "vehicle", "property", "business", "company", "financial"),
    }
)
ABOUT_THINGS = frozenset({"age", "civil", "union", "health"})
# Values that give a column away whatever its name.
VALUES: Mapping[str, tuple[set[str], ...]] = {
    "sex or gender": (
        *({"m", "f"}, {"male", "female"}, {"man", "woman"}, {"mr", "mrs"}, {"mr", "ms"}, {"mr", "miss"}),
        *({"männlich", "weiblich"}, {"herr", "frau"}, {"homme", "femme"}, {"hombre", "mujer"}, {"man", "vrouw"}),
    ),
    "family status": ({"married", "single"}, {"married", "divorced"}),
    "race": ({"white", "black", "asian"}, {"white", "hispanic"}),
    "religion": ({"christian", "muslim"}, {"hindu", "muslim"}, {"catholic", "protestant"}),
}
MOST_LEVELS = 5  # With more, “m” and “f” are likely to be grades.


def refuse_protected(columns: Iterable[str], allowed: Collection[str], rows: pl.DataFrame | None = None) -> None:
    """By the names of the `columns` that a model is to use, and by their values if `rows` are at hand."""
    for name in columns:
        if name_words(name) in map(name_words, allowed):
            continue
        if attribute := _by_name(name) or (rows is not None and _by_values(rows[USE + name])):
            raise InputError(
                f"The column {name!r} looks like a protected attribute ({attribute}), so a model may not use it. "
                f"Use {option('audit', name)} to check the results by it. If the law lets you score on it, or it is "
                f"something else, set {setting('model.allow_protected', [name])}."
            )


def _by_name(name: str) -> str | None:
    words = set(name_words(name))
    if words & THINGS:
        words -= ABOUT_THINGS
    for attribute, patterns in NAMES.items():
        for pattern in patterns.split():
            if any(word.startswith(pattern[:-1]) if pattern[-1] == "*" else word == pattern for word in words):
                return attribute
    joined = "".join(name_words(name))
    return next((attribute for attribute, pattern in PHRASES.items() if re.search(pattern, joined)), None)


def _by_values(column: pl.Series) -> str | None:
    if column.dtype.is_numeric():
        return None
    levels = {text.casefold().strip(" .") for text in column.drop_nulls().unique().cast(pl.String)}
    if len(levels) > MOST_LEVELS:
        levels -= {"m", "f"}
    return next((attribute for attribute, signs in VALUES.items() if any(sign <= levels for sign in signs)), None)
