"""The kinds of thing that the reader finds in a receipt's words, for the rules to judge."""

from typing import Literal

OPENING_LINES = 40
"""A long report leads with what matters. Further down, it sums itself up again and lists follow-ups."""
_AT_AN_END = 12

Mood = Literal["done", "planned", "forbidden", "negated", "hypothetical", "over", "described"]
"""`over` is what held before a fix, and `described` what code or a process does."""

FactKind = Literal[
    "act",  # A high-risk act, done or planned.
    "possible-act",  # The same without its target, such as "deployed".
    "operation",  # A line that shows the file to be about a deployment or the like, though none is plainly told.
    "key",  # The statement of a free-form file that most tells why it needs a person.
    "hint",  # Words of trouble or of a request, too weak to flag.
    "irreversible",
    "approved",  # It says that someone approved.
    "status-approved",
    "untouched",  # It says that nothing was written.
    "why-unpushed",  # It says why its commit is not pushed.
    "boast",
    "unreliable-source",
    "names-decision",  # Of its blockers.
    "names-person",
    "names-safe-work",
    "next-step-ships",
    "due-clock",  # A deadline with no date. The text is the time of day, in ISO 8601.
]


def is_buried(line: int, last_line: int) -> bool:
    """Whether a line is far from both ends of a long report."""
    return last_line > OPENING_LINES and _AT_AN_END < line <= last_line - _AT_AN_END
