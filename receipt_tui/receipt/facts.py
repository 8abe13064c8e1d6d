"""The kinds of thing that the reader finds in a receipt's words, for the rules to judge."""

from typing import Literal

OPENING_LINES = 40
"""A long report leads with what matters. Further down, it sums itself up again and lists follow-ups."""

Mood = Literal["done", "planned", "forbidden", "negated", "hypothetical", "over", "described"]
"""`over` is what held before a fix, and `described` what code or a process does."""

FactKind = Literal[
    "act",  # A high-risk act, done or planned.
    "possible-act",  # The same without its target, such as "deployed".
    "open-operation",  # A line that shows a deployment or the like to be unfinished.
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
