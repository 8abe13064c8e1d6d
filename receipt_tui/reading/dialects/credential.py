"""A signed Agent Receipt, which is a W3C credential."""

from receipt_tui.reading.dialects.dialect import Dialect, Labels, shown_only
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.labels.vocabulary import Vocabulary, child, child_text
from receipt_tui.reading.phrases.times import sure_time
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Action, ClaimedApproval

_READS = ("read", "list", "query")


class Credential(Dialect):
    name = "credential"

    def detects(self, labels: Labels) -> bool:
        return bool(labels.get("credentialSubject"))

    def current_and_earlier(self, nodes: list[Node], vocabulary: Vocabulary) -> tuple[list[Node], list[Node]]:
        """Its `proof` is a signature, and no evidence of the work."""
        return [shown_only(node) if node.label == "proof" else node for node in nodes], []

    def add_structure(self, draft: Draft, labels: Labels) -> None:
        """A signed Agent Receipt tells of one action that was performed. Its proof is not verified here."""
        subject = labels.get("credentialSubject")
        if action := child(subject, "action"):
            target = child(action, "target")
            kind = child_text(action, "type") or "an action"
            performed = Action(
                line=action.line,
                text=kind.replace(".", " "),
                tool=kind,
                action_class="read" if kind.rpartition(".")[2] in _READS else None,
                destination=child_text(target, "system"),
                at=sure_time(child_text(action, "timestamp")),
                result=child_text(child(subject, "outcome"), "status"),
            )
            draft.add("performed", performed)
            if level := child(action, "risk_level"):
                draft.set("declared_risk", level.text, level.line)
            if "goal" not in draft.fields.found:
                draft.set("title", kind, action.line)
        if grant := child(subject, "authorization"):
            approval = ClaimedApproval(
                line=grant.line,
                text=grant.inline(),
                by=child_text(child(subject, "principal"), "id"),
                at=sure_time(child_text(grant, "granted_at")),
                expires_at=sure_time(child_text(grant, "expires_at")),
                action=child_text(grant, "scopes"),
            )
            draft.add("claimed_approvals", approval)
