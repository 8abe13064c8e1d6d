"""The handoff card: nine keys that a pipeline checks."""

from receipt_tui.reading.dialects.dialect import Dialect, Labels
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.receipt.receipt import Section

CARD_KEYS = (
    *("task", "claimed_result", "risk_tier", "risk_reason", "evidence"),
    *("changed", "rollback", "open_items", "approved_by"),
)


class Card(Dialect):
    name = "card"

    def detects(self, labels: Labels) -> bool:
        own_keys = labels.count("claimed_result", "risk_tier", "risk_reason", "open_items", "approved_by")
        return bool(labels.get("claimed_result")) or (own_keys >= 2 and labels.count(*CARD_KEYS) >= 6)

    def add_structure(self, draft: Draft, labels: Labels) -> None:
        for key in CARD_KEYS:
            if node := labels.get(key):
                draft.lines[key] = node.line
        # The card's checker reports a blank task or result, so nothing else may stand in for them.
        for name, key in (("title", "task"), ("summary", "claimed_result")):
            node = labels.get(key)
            said = node.body() if node else ""
            if node and said and (said == draft.values.get(name) or node.kind == "map"):
                draft.lines.setdefault(name, node.line)
                continue
            line = draft.lines.pop(name, None)
            if line and not (node and node.line == line):
                draft.add(
                    "sections", Section(label=name.title(), text=draft.values.get(name) or "", line=line)
                )
            if node and said:
                draft.set(name, " ".join(said.split()) if name == "title" else said, node.line)
        if "summary" not in draft.lines:
            draft.values["summary"] = None
