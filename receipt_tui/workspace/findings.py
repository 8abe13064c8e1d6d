"""A receipt's claim, compared with the disk."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from receipt_tui.errors import Unreadable


class Finding(NamedTuple):
    claim: str
    verdict: Literal["confirmed", "contradicted", "not checkable"]
    why: str


def finding(claim: str, test: Callable[[], tuple[bool, str]]) -> Finding:
    """`test` says whether the claim holds, and why. It raises `Unreadable` when that can't be told."""
    try:
        holds, why = test()
    except Unreadable as cause:
        return Finding(claim, "not checkable", str(cause))
    return Finding(claim, "confirmed" if holds else "contradicted", why)
