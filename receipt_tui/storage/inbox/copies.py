"""Where each format keeps the copies of its decisions, and how they come out again.

A copy is one inserted span of text, which the ledger keeps. Taking the spans out gives back exactly what the
producer wrote.
"""

import codecs
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from textwrap import indent
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.reading.syntax.decode import plain_data, unfenced
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.receipt.terms import Syntax
from receipt_tui.storage.inbox.text_formats import comment_for, is_prose
from receipt_tui.text.indented_json import indented_json
from receipt_tui.text.strict_json import without_repeats

if TYPE_CHECKING:
    from receipt_tui.storage.inbox.copy_text import Copy

KEY = "receipt_decisions"
_RECORD_ID = re.compile(r"rt-[0-9a-f]{24}")
_JSON_LIST = re.compile(rf'"{KEY}"\s*:\s*(?=\[)')
_YAML_LIST = re.compile(rf"^{KEY}:[ \t]*\r?\n(?:[ -].*\n|\r?\n)*", re.MULTILINE)
_MOST_LISTS_TRIED = 4
# Later copies go inside the list that the first one brought.
_MOST_NESTED = 2
_MARKED_CODECS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class Encoding(NamedTuple):
    """How a file spells its text, so that a span is spelled the same way."""

    mark: bytes
    codec: str

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        marked = (cls(mark, codec) for mark, codec in _MARKED_CODECS.items() if data.startswith(mark))
        return next(marked, None) or cls(b"", json.detect_encoding(data))

    def file_bytes(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def record_ids(text: str) -> set[str]:
    return set(_RECORD_ID.findall(text))


def without_spans(text: str, spans: Mapping[str, str]) -> tuple[str, set[str]]:
    """Takes each span out once, and says which were there. `spans` are by the record id that each holds."""
    absent = {id: (span, span.find(id)) for id, span in spans.items()}
    for _ in range(_MOST_NESTED if spans else 0):
        cuts: list[tuple[int, int]] = []
        for match in _RECORD_ID.finditer(text) if absent else ():
            span, id_at = absent.get(match[0], ("", 0))
            start = match.start() - id_at
            if span and start >= (cuts[-1][1] if cuts else 0) and text.startswith(span, start):
                cuts.append((start, start + len(span)))
                del absent[match[0]]
        text = _cut_out(text, cuts)
    return text, spans.keys() - absent.keys()


def _cut_out(text: str, cuts: list[tuple[int, int]]) -> str:
    """A span that was moved into the middle of a line leaves a line break there, so that counts as an edit."""
    pieces: list[str] = []
    position, broke_line = 0, False
    for start, end in [*cuts, (len(text), len(text))]:
        if piece := text[position:start]:
            if broke_line and pieces and pieces[-1][-1] not in "\r\n" and piece[0] not in "\r\n":
                pieces.append("\n")
            pieces.append(piece)
            broke_line = False
        position, broke_line = end, broke_line or text.endswith("\n", start, end)
    return "".join(pieces)


def draft_span(text: str, name: str, syntax: Syntax, copy: "Copy") -> str | None:
    """A span for the copy that fits this text; None when the format has no safe place for one."""
    first_line_end = text.find("\n")
    line_end = "\r\n" if first_line_end > 0 and text[first_line_end - 1] == "\r" else "\n"
    spans = (span.replace("\n", line_end) for span in _spans(text, name, syntax, copy))
    return next((span for span in spans if place_for(text, syntax, span) is not None), None)


@lru_cache(maxsize=1)  # Asked once when the span is drafted, and again when it is written.
def place_for(text: str, syntax: Syntax, span: str) -> int | None:
    """Where the span can go so that it comes out cleanly and the file still says the same."""
    if syntax in ("text", "jsonl"):
        return len(text) if text.endswith("\n") or span.startswith(("\n", "\r\n")) else None
    with suppress(Unreadable):
        content, copies = _original_data(text, syntax)
        added = 0 if span.lstrip().startswith("#") else 1
        if added and not isinstance(content, dict):
            return None
        for offset in _places(text, syntax):
            written = text[:offset] + span + text[offset:]
            with suppress(Unreadable):
                new_content, new_copies = _as_data(written, syntax)
                kept = new_content == content and new_copies[: len(copies)] == copies
                restored = without_spans(written, dict.fromkeys(_RECORD_ID.findall(span)[:1], span))[0]
                if kept and len(new_copies) == len(copies) + added and restored == text:
                    return offset
    return None


def _as_data(text: str, syntax: Syntax) -> tuple[object, list[object]]:
    """The producer's content, and the list of copies. Raises `Unreadable`."""
    try:
        data = (
            json.loads(unfenced(text), object_pairs_hook=without_repeats)
            if syntax == "json"
            else plain_data(text, syntax)
        )
    except (ValueError, RecursionError) as error:
        raise Unreadable(str(error)) from None
    if isinstance(data, dict) and isinstance(data.get(KEY), list):
        return {name: value for name, value in data.items() if name != KEY}, data[KEY]
    return data, []


_original_data = lru_cache(maxsize=1)(_as_data)  # Several spans are tried in one text.


def _spans(text: str, name: str, syntax: Syntax, copy: "Copy") -> Iterator[str]:
    new_line = "" if text.endswith("\n") else "\n"
    if syntax == "text":
        if is_prose(name, text):
            yield f"{new_line}\n{copy.as_prose()}\n"
        elif comment := comment_for(name, text, f"{KEY}: {json.dumps(copy.data)}"):
            yield f"{new_line}{comment}\n"
        return
    if syntax == "jsonl":
        yield new_line + json.dumps({KEY: [copy.data]}) + "\n"
        return
    if syntax == "yaml":
        import yaml

        item = yaml.safe_dump([copy.data], sort_keys=False, width=MAX_BYTES)
        yield from (new_line + block for block in (f"{KEY}:\n{indent(item, '  ')}", indent(item, "  "), item))
    yield from _json_spans(text, copy)  # They suit YAML in flow style too.
    if syntax == "yaml":
        yield f"{new_line}# {KEY}: {json.dumps(copy.data)}\n"


def _json_spans(text: str, copy: "Copy") -> Iterator[str]:
    """Laid out as `json.dump` would in this file's style, so that they outlive the producer's round trip."""
    if indented := re.match(r"\s*\{\r?\n([ \t]{1,8})", text):
        step = indented[1]
        record = step * 2 + indented_json(copy.data, step).replace("\n", "\n" + step * 2)
        for comma in (",", ""):
            yield f'{comma}\n{step}"{KEY}": [\n{record}\n{step}]'
            yield f"{comma}\n{record}"
        return
    space = "" if re.match(r'\s*\{"[^"]*":[^ ]', text) else " "
    record = json.dumps(copy.data, separators=(f",{space}", f":{space}"))
    for comma in (f",{space}", ""):
        yield f'{comma}"{KEY}":{space}[{record}]'
        yield f"{comma}{record}"


def _places(text: str, syntax: Syntax) -> Iterator[int]:
    """The end first: an append can't lose anything that the producer writes meanwhile."""
    if syntax == "yaml":
        yield len(text)
        yield from (match.end() for match in islice(_YAML_LIST.finditer(text), 1))
        if (document_end := text.rstrip()).endswith("\n..."):
            yield len(document_end) - len("...")
        if document_end.endswith(("```", "~~~")):
            yield document_end.rfind("\n") + 1
    if (brace := text.rfind("}")) >= 0:
        yield len(text[:brace].rstrip())
    for match in islice(_JSON_LIST.finditer(text), _MOST_LISTS_TRIED):
        with suppress(ValueError, RecursionError):
            _, end = json.JSONDecoder().raw_decode(text, match.end())
            yield len(text[: end - 1].rstrip())
    if syntax == "yaml":
        yield 0  # Nothing can follow a final block scalar that lacks its line end without changing it.
