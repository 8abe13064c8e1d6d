"""A field's content as a list of items."""

from collections.abc import Iterator

from receipt_tui.reading.labels.vocabulary import detail, detail_text
from receipt_tui.reading.phrases.statuses import progress_of
from receipt_tui.reading.phrases.wording import is_blank, is_not_blocking, is_nothing, is_settled, truth
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Item


def members(field: Node, *, literal: bool = False) -> Iterator[Node]:
    """The things that a field lists, without those that say "nothing" or, when `literal`, that are blank."""
    if field.kind == "map" and detail(field, "text"):
        yield field.unlabelled()
        return
    is_empty = is_blank if literal else is_nothing
    for text in _own_texts(field):
        if not is_empty(text):
            yield Node("item", field.line, field.label if truth(text) else "", text, ticked=field.ticked)
    for node in field.children:
        if _is_group(node):
            yield from (_under(node, member) for member in members(node, literal=literal))
        elif not (is_blank(node.inline()) if literal else _says_nothing(node)):
            yield node


def _own_texts(field: Node) -> list[str]:
    """A string may itself be a Markdown list."""
    if "\n" in field.text:
        lines = [line.strip() for line in field.text.splitlines() if line.strip()]
        if all(line.startswith(("- ", "* ")) for line in lines):
            return [line[2:] for line in lines]
    return [field.text.strip()] if field.text else []


def _is_group(node: Node) -> bool:
    """A subheading or label over a list."""
    if node.kind == "list":
        return True
    if node.text or not node.children or node.kind not in ("heading", "prose"):
        return False
    return all(child.kind in ("item", "row", "heading") for child in node.children) and not detail(
        node, "result"
    )


def _under(group: Node, member: Node) -> Node:
    if not group.label or is_closed(member):
        return member
    return Node("item", member.line, group.label[:80], item_text(member))


def _says_nothing(node: Node) -> bool:
    if node.children:
        return is_nothing(node.full) and all(_says_nothing(child) for child in node.children)
    if node.label and node.text:
        return is_nothing(node.full) or (is_nothing(node.text) and len(node.text.split()) < 4)
    return is_nothing(node.full) or (bool(node.label) and node.kind not in ("item", "heading"))


def item_text(node: Node) -> str:
    """An object leads with its main text, and its other keys follow in brackets."""
    main = detail(node, "text") if node.is_record else None
    if not main:
        return node.inline()
    others = "; ".join(child.inline() for child in node.children if child is not main and child.body())
    lead = main.unlabelled().inline()
    return f"{lead} ({others})" if others else lead


def as_item(node: Node) -> Item:
    return Item(text=item_text(node), line=node.line)


def is_closed(node: Node) -> bool:
    """Ticked, struck out, or marked as resolved or done."""
    if node.ticked is not None:
        return node.ticked
    if node.children:
        if truth(detail_text(node, "resolved") or ""):
            return True
        if status := detail_text(node, "result"):
            return progress_of(status) == ("finished",) or is_settled(status)
    return is_settled(node.full or node.inline())


def does_not_block(node: Node) -> bool:
    flag = detail(node, "blocking")
    if flag and truth(flag.text) is not None:
        return not truth(flag.text)
    return is_not_blocking(node.inline())
