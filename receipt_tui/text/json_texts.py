"""The texts inside a value that JSON can hold."""

from collections.abc import Callable
from typing import Any


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy in which each text has been changed, however deep it lies. Keys stay as they are."""
    if isinstance(value, dict):
        return {name: with_texts(member, change) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(member, change) for member in value]
    return change(value) if isinstance(value, str) else value


def valid_unicode(text: str) -> str:
    """Spells out half a surrogate pair, which can't be stored or printed. Cut strings and file names have them."""
    return text.encode(errors="backslashreplace").decode()
