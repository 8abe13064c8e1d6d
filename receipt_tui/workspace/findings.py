"""A receipt's claim, compared with the disk."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from receipt_tui.errors import Unreadable

_LONGEST_MENTION = 1_000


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


def path_in(text: str) -> str | None:
    """The file that `log: out/run.log` or `` `src/a.py:12` (new) `` names, if it names one."""
    text = text.strip()[:_LONGEST_MENTION]
    if "://" in text:
        return None
    if marked := re.search(r"\]\(([^()]+)\)", text) or re.search(r"`([^`]+)`", text):
        text = marked[1]
    name = re.sub(r"^(?:[\w -]{1,30}:|[AM]) +", "", text)
    name = re.split(r" \(| [-–—] |[:,;] ", name, maxsplit=1)[0]
    name = re.sub(r"(?::\d+(?:[-:]\d+)?|#[\w-]+)$", "", name.strip("\"'").removesuffix("."))
    is_path = re.fullmatch(r"[^\s*?{}<>|$:]+", name) and re.search(r"/|\.[A-Za-z]\w{0,9}$", name)
    has_spaces = (
        re.fullmatch(r"[^\s*?{}<>|$:/]*/[^*?{}<>|$:]+\.[A-Za-z]\w{0,9}", name) and name.count(".") == 1
    )
    return name if is_path or has_spaces else None
