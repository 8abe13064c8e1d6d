"""Bytes to text, and text to data."""

import json
import re
from os.path import splitext

from receipt_tui.errors import Unreadable
from receipt_tui.reading.syntax.json_outline import json_outline
from receipt_tui.reading.syntax.outline import Budget, Node, split_lines
from receipt_tui.receipt.limits import require_within_size
from receipt_tui.receipt.terms import Syntax

_SUFFIXES: dict[str, Syntax] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".yaml": "yaml",
    ".yml": "yaml",
}
_OPENING_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+) ?[\w-]*+[ \t]*+(?=[\r\n])")
_OPENS_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
# In a single JSON document, a comma stands between two objects.
_OBJECT_AFTER_OBJECT = re.compile(r"\s*+\{[^\r\n]*\}[ \t]*+[\r\n]\s*+\{")


def decode_text(data: bytes) -> str:
    """The text without its byte-order mark. Line ends stay as they are."""
    require_within_size(len(data))
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"byte 0x{error.object[error.start]:02x} is not {error.encoding.upper()} text"
        raise Unreadable(
            f"{cause}: the file is binary or in another encoding; save it as UTF-8", line
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Unreadable("a NUL byte, so this is a binary file: save the receipt as UTF-8 text", line)
    return text


def unfenced(text: str) -> str:
    """Models wrap a whole JSON or YAML file in a code fence. Blanking its two lines keeps the others' numbers."""
    opening = _OPENING_FENCE.match(text)
    if not opening or not (body := text.rstrip()).endswith(opening[1]) or len(body) < opening.end() + 3:
        return text
    end = len(body.rstrip(opening[1][0]))
    return text[: opening.start(1)] + text[opening.end() : end].rstrip(" ") + text[len(body) :]


def syntax_of(name: str, text: str) -> Syntax:
    """By the name's suffix; where that says nothing, as on standard input, by how the text starts."""
    suffix = splitext(name)[1].lower()
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if suffix == ".json" or _OPENS_JSON.match(text):
        return "jsonl" if _OBJECT_AFTER_OBJECT.match(unfenced(text)) else "json"
    if not suffix and _looks_like_yaml(text):
        return "yaml"
    return "text"


def _looks_like_yaml(text: str) -> bool:
    """Every line at the margin is a lower-case key, and some key is in snake case."""
    margin = [line for line in text.splitlines() if line[:1].strip() and line[0] not in "#-"]
    keys = [re.match(r"[a-z][a-z_0-9]*+(?=:( |$))", line) for line in margin]
    return all(keys) and any(key and "_" in key[0] for key in keys)


def data_outlines(text: str, syntax: Syntax, budget: Budget, first_line: int = 1) -> list[Node]:
    """One outline for each JSON line or YAML document."""
    if syntax == "yaml":
        from receipt_tui.reading.syntax.yaml_outline import yaml_outlines

        return yaml_outlines(text, budget, first_line)
    if syntax == "jsonl":
        numbered = enumerate(split_lines(text), first_line)
        return [json_outline(line, budget, number) for number, line in numbered if line.strip()]
    return [json_outline(text, budget, first_line)]


def plain_data(text: str, syntax: Syntax) -> object:
    """JSON or YAML as dicts, lists and scalars; several documents as a list. YAML scalars stay as written."""
    documents = [plain(outline) for outline in data_outlines(unfenced(text), syntax, Budget())]
    return documents[0] if len(documents) == 1 else documents


def plain(node: Node) -> object:
    if node.kind == "map":
        return {child.label: plain(child) for child in node.children}
    if node.kind == "list":
        return [plain(child) for child in node.children]
    if node.kind == "literal":
        return json.loads(node.text or "null")
    return node.text
