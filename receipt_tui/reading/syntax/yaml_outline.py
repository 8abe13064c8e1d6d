"""YAML to an outline, from the parser's events: scalars stay as written and limits apply as it reads."""

import re
from collections.abc import Iterator

import yaml

from receipt_tui.errors import Unreadable
from receipt_tui.reading.syntax.outline import Budget, Malformed, Node, refuse_duplicate_keys, split_lines
from receipt_tui.receipt.limits import MAX_BYTES

_NULLS = ("", "~", "null", "Null", "NULL")


def yaml_outlines(text: str, budget: Budget, first_line: int = 1) -> list[Node]:
    """One outline for each document that isn't empty."""
    events = yaml.parse(text, Loader=yaml.CSafeLoader)
    try:
        documents = [
            _Document(events, budget, first_line).value(next(events), 0)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.line if error.problem_mark else 0
        raise Malformed(f"not valid YAML: {_cause(error, text, index)}", first_line + index) from None
    except yaml.YAMLError:
        raise Malformed("not valid YAML: it holds a control character; remove or escape it") from None
    return [document for document in documents if document.kind != "literal"]


def _cause(error: yaml.MarkedYAMLError, text: str, index: int) -> str:
    lines = split_lines(text)[max(0, index - 1) : index + 1]
    line = "".join(lines[-1:])
    if line.lstrip(" ").startswith("\t"):
        return "a tab in the indentation; use spaces"
    if line.startswith("```"):
        return "remove the code fence, or name the file .md"
    # The parser notices only on the line after.
    if any(re.match(r"[\w ]*+:?\xa0", each) for each in lines):
        return "a no-break space after a key or in the indentation; use a plain space"
    if "mapping values" in (error.problem or ""):
        return "a colon inside a value, or a wrong indent; put the value in quotes"
    return " ".join(filter(None, (error.problem, error.context)))


class _Document:
    def __init__(self, events: Iterator[yaml.Event], budget: Budget, first_line: int) -> None:
        self.events = events
        self.budget = budget
        self.first_line = first_line
        self.anchors: dict[str | None, Node] = {}

    def value(self, event: yaml.Event, depth: int) -> Node:
        line = self.first_line + (event.start_mark.line if event.start_mark else 0)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, depth, line)
        self.budget.spend(depth, line)
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in _NULLS
            node = Node("literal", line) if is_null else Node("string", line, text=event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node("list", line, children=[self.value(item, depth + 1) for item in self._members()])
        else:
            node = self._mapping(depth, line)
        if isinstance(event, yaml.NodeEvent) and event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _members(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int, line: int) -> Node:
        mapping = Node("map", line)
        for event in self._members():
            key = self.value(event, depth + 1)
            value = self.value(next(self.events), depth + 1)
            value.label, value.line = key.inline(), key.line
            mapping.children.append(value)
        refuse_duplicate_keys(mapping)
        return _with_merges(mapping)

    def _alias(self, anchor: str | None, depth: int, line: int) -> Node:
        if anchor not in self.anchors:
            raise Malformed(f"not valid YAML: *{anchor} names no earlier value; put it in quotes", line)
        self.budget.spend_alias(line)
        return self._copy(self.anchors[anchor], depth, line).unlabelled()

    def _copy(self, node: Node, depth: int, line: int) -> Node:
        self.budget.spend(depth, line)
        self.budget.aliased_characters += len(node.label) + len(node.text)
        if self.budget.aliased_characters > MAX_BYTES:
            raise Unreadable("its YAML aliases expand past the limit on a file's size: remove them", line)
        return node.with_children([self._copy(child, depth + 1, line) for child in node.children])


def _with_merges(mapping: Node) -> Node:
    """Apply the `<<` key: the mapping's own keys win, then the earlier of the merged ones."""
    keys = {child.label: child for child in mapping.children}
    if "<<" not in keys:
        return mapping
    sources = keys["<<"].children if keys["<<"].kind == "list" else [keys["<<"]]
    if any(source.kind != "map" for source in sources):
        return mapping
    del keys["<<"]
    for source in sources:
        for child in source.children:
            keys.setdefault(child.label, child)
    return mapping.with_children(list(keys.values()))
