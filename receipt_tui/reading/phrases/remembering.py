"""A line is asked about by several readers in turn, and most files share their headings and short values."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")
_MOST_TEXTS, _LONGEST = 512, 200


def remembered(read: Callable[[str], T]) -> Callable[[str], T]:
    """Only for short texts, so that no large file stays in memory."""
    recall = lru_cache(_MOST_TEXTS)(read)

    @wraps(read)
    def read_once(text: str) -> T:
        return recall(text) if len(text) < _LONGEST else read(text)

    return read_once
