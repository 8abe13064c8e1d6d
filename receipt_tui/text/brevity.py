"""Counts, lists and long texts, put briefly."""

import re
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cut_to(longest: int, text: str) -> str:
    """Mask the text first, since half a secret is no longer recognised."""
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def first_few(most: int, lines: Sequence[str]) -> list[str]:
    """The first lines, and one that says how many more there are."""
    return [*lines[:most], f"and {len(lines) - most:,} more"] if len(lines) > most else list(lines)


def for_file_name(longest: int, text: str) -> str:
    """Its lower-case letters and digits, joined by hyphens. Mask the text first."""
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:longest].strip("-")
