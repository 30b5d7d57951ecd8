"""The objects of a JSON document, with names that are spelled one way and values that are checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from txscore_core.ingest.formats import entries

DIRECTIONS = {"credit": 1, "crdt": 1, "debit": -1, "dbit": -1}


@lru_cache(maxsize=4_096)
def _key(name: str) -> str:
    """Client libraries write `bookingDate` as `booking_date` or `BookingDate`."""
    return name.replace("_", "").lower()


@dataclass(slots=True)
class JsonObject:
    """An object, the name that it stands `under`, and the list of which it is item `number`."""

    fields: dict[str, Any]
    under: str
    parent: "JsonObject | None"
    siblings: list[Any] | None
    number: int

    @property
    def place(self) -> str:
        return f"transaction {self.number:,}"

    def get(self, path: str) -> Any:
        """The value at a path such as `transactionamount.currency`."""
        first, *inner = path.split(".")
        value = self.fields.get(first)
        for name in inner:
            value = next((v for k, v in value.items() if _key(k) == name), None) if isinstance(value, dict) else None
        return value

    def text(self, *paths: str) -> str | None:
        """The first of the values that is filled. A list of texts is joined."""
        for value in map(self.get, paths):
            if isinstance(value, list):
                value = " ".join(line for line in value if isinstance(line, str))
            if type(value) in (str, int, float) and (text := str(value).strip()):
                return text.encode(errors="replace").decode()  # JSON can spell half of a character.
        return None

    def amount(self, *paths: str) -> float:
        return entries.number(self.text(*paths), self.place)

    def directed(self, amount: str, indicator: str) -> float:
        """An amount whose sign stands beside it."""
        if (sign := DIRECTIONS.get((self.text(indicator) or "").lower())) is None:
            raise entries.damaged(self.place, "no mark of credit or debit")
        return sign * abs(self.amount(amount)) + 0.0

    def day(self, status: str, *paths: str) -> date | None:
        """Only a booked transaction must have one."""
        text = self.text(*paths)
        return entries.day(text, self.place) if status == entries.BOOKED else entries.optional_day(text)

    def inherited(self, *paths: str) -> str | None:
        """The text in this object, or in the nearest of those that hold it."""
        record: JsonObject | None = self
        while record and not (text := record.text(*paths)):
            record = record.parent
        return text if record else None


def check_all_or_none(records: Sequence[JsonObject], name: str) -> None:
    """Where transactions say whether they are booked, one that does not may be pending."""
    lacking = [record for record in records if name not in record.fields]
    if 0 < len(lacking) < len(records):
        raise entries.damaged(lacking[0].place, f"no field {name!r}, unlike the others")


def records_in(documents: list[Any]) -> Iterator[JsonObject]:
    """Every object in the order written, except the parts of one that has an amount."""
    waiting: list[tuple[Any, str, JsonObject | None, list[Any] | None, int]] = [(documents, "", None, None, 1)]
    while waiting:
        value, under, parent, siblings, number = waiting.pop()
        if isinstance(value, list):
            inner = [(item, under, parent, value, n) for n, item in enumerate(value, 1) if type(item) in (dict, list)]
            waiting += reversed(inner)
            continue
        record = JsonObject({_key(name): field for name, field in value.items()}, under, parent, siblings, number)
        yield record
        if "amount" not in record.fields and "transactionamount" not in record.fields:
            named = reversed(record.fields.items())
            waiting += [(field, name, record, None, 1) for name, field in named if type(field) in (dict, list)]
