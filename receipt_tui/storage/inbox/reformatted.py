"""Telling a true copy that a formatter has re-saved from one that is forged."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.reading.syntax.decode import data_outlines, plain
from receipt_tui.reading.syntax.outline import Budget
from receipt_tui.receipt.terms import Syntax
from receipt_tui.storage.inbox.copies import KEY

_IMITATION = re.compile(rf"""{KEY}["']?[ \t]*:(?![ \t]*\[\])|# +Receipt (?:decision|outcome):""")
_ASIDE = ("#", "//", "<!--")


class TrueCopy(NamedTuple):
    data: object
    span: str
    """As it was written into the file."""


def imitates_copy(text: str) -> bool:
    """For text that the untouched copies have been taken out of."""
    return (KEY in text or "Receipt " in text) and bool(_IMITATION.search(text))


def holds_forged_copy(text: str, syntax: Syntax, true_copies: Sequence[TrueCopy]) -> bool:
    """Whether an imitation says anything other than a true copy does. Layout, quoting and key order don't count."""
    imitations = len(_IMITATION.findall(text))
    if imitations and syntax != "text":
        with suppress(Unreadable):
            documents = [plain(outline) for outline in data_outlines(text, syntax, Budget())]
            lists = [each[KEY] for each in documents if isinstance(each, dict) and each.get(KEY)]
            true = [_as_text(copy.data) for copy in true_copies]
            if any(
                not isinstance(each, list) or any(_as_text(item) not in true for item in each)
                for each in lists
            ):
                return True
            imitations -= len(lists)
    if imitations <= 0:
        return False
    # Outside the structure of JSON and YAML, a copy is a section or a comment.
    letters = _letters(text)
    written = (copy.span for copy in true_copies)
    return imitations > sum(_letters(each) in letters for each in written if each.lstrip().startswith(_ASIDE))


def _as_text(value: object) -> object:
    """YAML is read with every scalar as text, and a formatter may drop nulls."""
    if isinstance(value, dict):
        return {name: _as_text(member) for name, member in value.items() if member not in (None, "", "null")}
    if isinstance(value, list):
        return [_as_text(member) for member in value]
    return "".join((value if isinstance(value, str) else json.dumps(value)).split())


def _letters(text: str) -> str:
    """Formatters change spaces, bullets, quotes and escapes."""
    return re.sub(r"[\W_]+", "", text)
