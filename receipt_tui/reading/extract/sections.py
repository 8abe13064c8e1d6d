"""What no field stands for, kept under its own label."""

from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Section


def sections_of(nodes: list[Node], title: str) -> list[Section]:
    """One section for each label. A heading over other headings gives way to them."""
    sections: list[Section] = []
    loose: list[Node] = []
    for node in nodes:
        if node.kind == "heading" and node.full == title:
            sections += sections_of(node.children, title)
            continue
        inner = [child for child in node.children if child.kind == "heading"]
        own = node.with_children([child for child in node.children if child.kind != "heading"])
        if node.label and (text := own.body()):
            sections.append(Section(label=node.label, text=text, line=node.line))
        elif not node.label or (not inner and node.kind in ("heading", "item", "prose")):
            loose.append(own)
        sections += sections_of(inner, title)
    if loose and (text := Node("list", 0, children=loose).body()).strip():
        sections.append(Section(label="Notes", text=text, line=loose[0].line))
    return sorted(sections, key=lambda section: section.line or 0)
