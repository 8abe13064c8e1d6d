"""What is known of a held call before it runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from receipt_tui.receipt.bindings import Binding
from receipt_tui.text.brevity import counted

MOST_LISTED = 10


class Preview(NamedTuple):
    lines: Sequence[str] = ()
    patch: str = ""
    way_back: Sequence[str] = ()
    bindings: Sequence[Binding] = ()


def joined(previews: Sequence[Preview]) -> Preview:
    return Preview(
        [line for preview in previews for line in preview.lines],
        "".join(dict.fromkeys(preview.patch for preview in previews)),
        # The last step is undone first.
        list(dict.fromkeys(step for preview in reversed(previews) for step in preview.way_back)),
        list(dict.fromkeys(binding for preview in previews for binding in preview.bindings)),
    )


def listing(heading: str, items: Iterable[object], most: int = MOST_LISTED) -> list[str]:
    every = list(items)
    more = [f"  … and {len(every) - most:,} more"] if len(every) > most else []
    return [f"{heading}:", *(f"  {item}" for item in every[:most]), *more]


def counted_up_to(limit: int, count: int, noun: str) -> str:
    return f"{limit:,} {noun}s or more" if count >= limit else counted(count, noun)
