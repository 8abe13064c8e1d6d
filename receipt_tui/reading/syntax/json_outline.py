"""JSON to an outline. `json` judges the syntax; a second pass finds the lines, which it doesn't report."""

import json
import re

from receipt_tui.errors import Unreadable
from receipt_tui.reading.syntax.outline import Budget, Malformed, Node, refuse_duplicate_keys
from receipt_tui.receipt.limits import MAX_DEPTH
from receipt_tui.text.json_texts import valid_unicode

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|\r\n?|[\n{}\[\]]|[^\s,:"{}\[\]]++')
_LONGEST_NUMBER = 1_000
_DECODER = json.JSONDecoder(parse_int=str)


def json_outline(text: str, budget: Budget, first_line: int = 1) -> Node:
    _check_syntax(text, first_line)
    line = first_line
    top = parent = Node("list", line)
    above: list[Node] = []
    key: str | None = None
    key_line = line
    for token in _TOKEN.findall(text):
        first = token[0]
        if first in "\r\n":
            line += 1
        elif first in "}]":
            if first == "}":
                refuse_duplicate_keys(parent)
            parent = above.pop()
        elif key is None and parent.kind == "map":
            key, key_line = _string(token), line
        else:
            budget.spend(len(above), line)
            node = _value(token, line if key is None else key_line, key or "")
            parent.children.append(node)
            key = None
            if first in "{[":
                above.append(parent)
                parent = node
    return top.children[0]


def _check_syntax(text: str, first_line: int) -> None:
    try:
        _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            cause = "the JSON ends early: it is cut off, or still being written"
        elif text.startswith("```", error.pos):
            cause = "not valid JSON: remove the code fence and the text around it, or name the file .md"
        elif text.startswith(("//", "/*"), error.pos):
            cause = "not valid JSON: remove the comment"
        elif text[error.pos] in "}]" and text[: error.pos].rstrip().endswith(","):
            cause = "not valid JSON: remove the trailing comma"
        else:
            cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        raise Malformed(cause, first_line + text.rstrip().count("\n", 0, error.pos)) from None
    except RecursionError:
        raise Unreadable(f"nested deeper than the limit of {MAX_DEPTH} levels: flatten it") from None


def _value(token: str, line: int, label: str) -> Node:
    if token[0] == '"':
        return Node("string", line, label, _string(token))
    if token in ("{", "["):
        return Node("map" if token == "{" else "list", line, label)
    if len(token) > _LONGEST_NUMBER:
        raise Unreadable(f"a number is over the limit of {_LONGEST_NUMBER:,} digits: quote it", line)
    return Node("literal", line, label, "" if token == "null" else token)


def _string(token: str) -> str:
    if "\\" not in token:
        return token[1:-1]
    return valid_unicode(json.loads(token))
