"""What no field stands for, kept under its own label."""

from receipt_tui.core.receipt import Section
from receipt_tui.formats.outline import Node


def sections_of(nodes: list[Node]) -> list[Section]:
    """One section for each label. A heading over other headings gives way to them."""
    sections: list[Section] = []
    loose: list[Node] = []
    for node in nodes:
        if not node.label:
            loose.append(node)
            continue
        inner = [child for child in node.children if child.kind == "heading" or node.level == 1]
        own = [child for child in node.children if child.kind != "heading" and node.level != 1]
        if text := node.with_children(own).body():
            sections.append(Section(label=node.label, text=text, line=node.line))
        elif node.kind in ("item", "prose"):
            loose.append(node)
        sections += sections_of(inner)
    if loose and (text := Node("list", 0, children=loose).body()):
        sections.append(Section(label="Notes", text=text, line=loose[0].line))
    return sorted(sections, key=lambda section: section.line or 0)
