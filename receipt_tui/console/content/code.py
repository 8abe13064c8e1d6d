"""Commands, diffs, tool calls and whole files, exactly as they are."""

import json
from collections.abc import Iterable, Iterator

from receipt_tui.console.content.sheet import Entry
from receipt_tui.core.calls import Call
from receipt_tui.core.secrets import mask_secrets

_DIFF_TONES = {"+": "good", "-": "bad", "@": "accent"}


def numbered_entries(text: str) -> Iterator[Entry]:
    lines = _masked_lines(text.replace("\r\n", "\n").removesuffix("\n"))
    digits = len(str(len(lines)))
    for number, line in enumerate(lines, 1):
        yield Entry(f"{number:>{digits}} │", line, line=number, literal=True)


def diff_entries(diff: str) -> Iterator[Entry]:
    """The sign stands apart, so that a folded line can't pass for one that is added or removed."""
    for line in _masked_lines(diff):
        tone = _DIFF_TONES.get(line[:1], "")
        sign, text = (line[0], line[1:]) if line.startswith(("+", "-", " ")) else (" ", line)
        yield Entry(sign, text, tone, tone, literal=True)


def call_entries(call: Call) -> Iterator[Entry]:
    """All of it: an argument is left out only when it is the command that is already shown."""
    if call.command is not None:
        yield Entry("$", call.command, "accent strong", "strong", literal=True)
    else:
        yield Entry("TOOL", call.tool, "accent strong", "strong")
    for edit in call.edits:
        yield Entry("DELETE" if edit.deletes else "EDIT", edit.path, "warn strong", "strong", literal=True)
        yield from diff_entries(edit.diff) if edit.diff else ()
    if call.cwd:
        yield Entry("in", call.cwd, literal=True)
    yield from _argument_entries(item for item in call.arguments.items() if not _is_shown(item[1], call))


def _is_shown(value: object, call: Call) -> bool:
    return call.command is not None and value == call.command


def _argument_entries(arguments: Iterable[tuple[str, object]]) -> Iterator[Entry]:
    for name, value in arguments:
        written = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
        yield Entry("arg", f"{name}: {written}", literal=True)


def _masked_lines(text: str) -> list[str]:
    """Masked as a whole first: a private key is recognised only with its first line."""
    return mask_secrets(text).split("\n")
