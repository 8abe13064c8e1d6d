"""A file edit as unified-diff lines."""

_MAX_COMPARED_LINES = 4_000


def diff_texts(old: str, new: str) -> str:
    """Comparing is quadratic at worst, so a very long text is shown as wholly replaced."""
    before, after = _lines(old), _lines(new)
    if before and after and len(before) + len(after) <= _MAX_COMPARED_LINES:
        import difflib

        lines = list(difflib.unified_diff(before, after, lineterm="\n"))[2:]
    else:
        heading = f"@@ -{min(len(before), 1)},{len(before)} +{min(len(after), 1)},{len(after)} @@"
        lines = [heading, *(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return "\n".join(line.removesuffix("\n") for line in lines)


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line: other separators are content that the operator has to see."""
    return text.removesuffix("\n").split("\n") if text else []
