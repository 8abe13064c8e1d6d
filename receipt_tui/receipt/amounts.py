"""Amounts, and whether one stays within a limit."""

import re
from decimal import Decimal
from typing import NamedTuple

from receipt_tui.errors import BadInput

_SYMBOLS = {"€": "EUR", "£": "GBP", "$": "USD"}
_AMOUNT = re.compile(r"([^\d\s.,+-]*) ?([0-9][0-9.,]{0,40}) ?([^\d.,+-]*)")
# Each spelling with its thousands separator.
_SPELLINGS = {
    r"\d+(\.\d+)?": ",",
    r"\d+,\d+": ".",
    r"\d{1,3}(,\d{3})+(\.\d+)?": ",",
    r"\d{1,3}(\.\d{3})+(,\d+)?": ".",
}


class Amount(NamedTuple):
    value: Decimal
    unit: str


def parse_amount(text: str) -> Amount:
    """Read `18.00 EUR`, `€18,50` or `40 rows`. A number with two readings is refused."""
    match = _AMOUNT.fullmatch(" ".join(text.split()))
    if not match or (match[1] and match[3] and _unit(match[1]) != _unit(match[3])):
        raise BadInput(f"'{text}' is not an amount: write it as in 18.00 EUR")
    digits = match[2]
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}|[1-9]\d*,\d{3}", digits):
        raise BadInput(
            f"the amount '{text}' could be thousands or a fraction: leave out the separator or add a 0"
        )
    for spelling, thousands in _SPELLINGS.items():
        if re.fullmatch(spelling, digits):
            return Amount(
                Decimal(digits.replace(thousands, "").replace(",", ".")), _unit(match[1] or match[3])
            )
    raise BadInput(f"'{text}' is not an amount: write it as in 18.00 EUR")


def exceeds(amount: str, limit: str) -> bool:
    """Raises `BadInput` when the two can't be compared."""
    spent, allowed = parse_amount(amount), parse_amount(limit)
    if spent.unit != allowed.unit:
        raise BadInput(f"'{amount}' and the limit '{limit}' are in different units")
    return spent.value > allowed.value


def _unit(written: str) -> str:
    return _SYMBOLS.get(written, written.upper())
