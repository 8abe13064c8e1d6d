"""Commands, diffs, tool calls and whole files, exactly as they are."""

import json
from collections.abc import Iterator

from receipt_tui.console.content.paragraphs import Paragraph
from receipt_tui.receipt.calls import Call
from receipt_tui.text.secrets import mask_secrets

_SELF_EVIDENT = {"command", "cmd", "file_path", "path"}
_DIFF_TONES = {"+": "good", "-": "bad", "@": "accent"}


def numbered_text(text: str) -> Iterator[Paragraph]:
    lines = _masked_lines(text.replace("\r\n", "\n").removesuffix("\n"))
    digits = len(str(len(lines)))
    for number, line in enumerate(lines, 1):
        yield Paragraph(f"{number:>{digits}} │", line, line=number, literal=True)


def diff_text(diff: str) -> Iterator[Paragraph]:
    """The sign stands apart, so that a folded line can't pass for one that is added or removed."""
    for line in _masked_lines(diff):
        tone = _DIFF_TONES.get(line[:1], "")
        sign, text = (line[0], line[1:]) if line.startswith(("+", "-", " ")) else (" ", line)
        yield Paragraph(sign, text, tone, tone, literal=True)


def call_text(call: Call) -> Iterator[Paragraph]:
    """Shows the whole call. An argument is left out only when its value is already shown."""
    if call.command is not None:
        yield Paragraph("   $", call.command, "accent strong", "strong", literal=True)
    else:
        yield Paragraph("TOOL", call.tool, "accent strong", "strong")
    for edit in call.edits:
        yield Paragraph(
            "DELETE" if edit.deletes else "EDIT", edit.path, "warn strong", "strong", literal=True
        )
        yield from diff_text(edit.diff) if edit.diff else ()
    if call.cwd:
        yield Paragraph("in  ", call.cwd, literal=True)
    yield from _argument_text(call)


def _argument_text(call: Call) -> Iterator[Paragraph]:
    shown = {call.command, *(edit.path for edit in call.edits)}
    in_diffs = {line[1:] for edit in call.edits for line in edit.diff.split("\n")}
    for name, value in call.arguments.items():
        if not isinstance(value, str) or not value:
            yield Paragraph("arg ", f"{name}: {json.dumps(value, ensure_ascii=False)}", literal=True)
        elif "\n" in value and in_diffs.issuperset(value.removesuffix("\n").split("\n")):
            yield Paragraph("arg ", f"{name}: each of its lines is in the diff above", tone="found")
        elif value not in shown or name not in _SELF_EVIDENT:
            yield Paragraph("arg ", f"{name}: {value}", literal=True)


def _masked_lines(text: str) -> list[str]:
    """The text is masked before it is split, since a private key is recognised only with its first line."""
    return mask_secrets(text).split("\n")
