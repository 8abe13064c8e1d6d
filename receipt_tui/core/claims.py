"""A receipt's claim, compared with the disk."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    claim: str
    verdict: Literal["confirmed", "contradicted", "not checkable"]
    why: str
