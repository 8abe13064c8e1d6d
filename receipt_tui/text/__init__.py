"""Outside text: secrets, safe display, durations and diffs."""
