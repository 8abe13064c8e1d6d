"""The limits on one file. Each is far above real use; past it the file is refused, not read in part."""

from receipt_tui.errors import Unreadable

MAX_BYTES = 4 * 1024 * 1024
MAX_LINES = 50_000
MAX_LINE_LENGTH = 100_000
"""Characters, in text and Markdown. JSON is often one line, so only the file's size limits it."""
MAX_DEPTH = 50
MAX_VALUES = 100_000
"""Keys, items and table cells, with YAML aliases expanded."""
MAX_ALIASES = 1_000
MAX_ENTRIES = 5_000
"""In a log. The calls of a run log count as lines, not as entries."""
MAX_REPEATED_PREAMBLE = 1_000_000
"""Characters above a log's entries, times its further tasks: each task's receipt is read with them."""


def require_within_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable(
            f"the file is over the limit of {MAX_BYTES // 2**20} MiB: link to long output instead"
        )
