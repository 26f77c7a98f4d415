"""Sums of money: decimal, with their currency."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

CENT = Decimal("0.01")
_WRITTEN = r"^\s*(\d{1,9}(?:\.\d{1,2})?)\s*([A-Za-z]{3})\s*$"


@dataclass(frozen=True)
class Money:
    amount: Decimal
    currency: str

    @classmethod
    def parse(cls, written: object) -> "Money":
        if match := re.match(_WRITTEN, str(written)):
            return cls(Decimal(match[1]).quantize(CENT), match[2].upper())
        raise ValueError(
            f"{written!r} is not a sum of money. "
            'Write it in quotes with at most two decimals and a currency, like "2.50 USD".'
        )

    def __mul__(self, factor: Decimal | int) -> "Money":
        return Money((self.amount * factor).quantize(CENT, ROUND_HALF_UP), self.currency)

    def __str__(self) -> str:
        return f"{self.amount:.2f} {self.currency}"


WrittenMoney = Annotated[
    Money,
    PlainValidator(Money.parse),
    PlainSerializer(str, return_type=str),
    WithJsonSchema({"type": "string", "pattern": _WRITTEN}),
]
