"""The general reader: sorted fields to a `Receipt`. Every dialect but the native one passes through it."""

import re
from typing import Any

from receipt_tui.core.receipt import Dialect, Evidence, Item, Progress, Receipt, Section
from receipt_tui.formats import actions
from receipt_tui.formats.evidence import read_evidence, share_overall_result, stated_results
from receipt_tui.formats.fields import Fields
from receipt_tui.formats.items import as_item, does_not_block, is_closed, item_text, members
from receipt_tui.formats.outline import Node
from receipt_tui.formats.results import result_of
from receipt_tui.formats.times import AmbiguousTime, find_time
from receipt_tui.formats.vocabulary import child_text, detail_text, key_of
from receipt_tui.formats.wording import bare, is_nothing, is_placeholder, progress_of, truth

_TEXTS = ("trace_id", "run_id", "policy_version", "risk_reason", "workspace", "branch")
_LISTS = (
    "artifacts",
    "changed",
    "links",
    "attachments",
    "unsafe_actions",
    "boundaries",
    "scope",
    "not_done",
    "resume",
)
_TIER = r"(?i)\W{0,4}(auto[ _-]then[ _-]verify|human[ _-]approval|auto|low|medium|moderate|high|critical)(?:\W*+$|\W{0,2}\s?[(,.:;–—-]\s*+(.*))"
_TO_DO = r"open|todo|to do|pending|not started|planned|next|queued|in progress|ready|remaining"
_UNDO_SENTENCE = (
    r"(?i)(?:^|[.;] )(?:roll ?back(?: plan| strategy| path)? ?[:=]|to (?:roll ?back|revert|undo)[,:]) ?(.+)"
)


class General:
    """Collects the values of one receipt. Whatever a step doesn't use goes to `sections`."""

    def __init__(self, fields: Fields, dialect: Dialect) -> None:
        self.fields = fields
        self.dialect = dialect
        self.values: dict[str, Any] = {"dialect": dialect}
        self.conflicts: list[Item] = []
        self.progress: list[Progress] = []
        self.unused: list[Node] = []
        self.lines = {
            name: entries[0].node.line for name, entries in fields.found.items() if name in _KEPT_LINES
        }

    def read(self) -> dict[str, Any]:
        self._texts()
        self._status()
        self._time()
        self._risk()
        self._commit()
        self._lists()
        self._open_matters()
        self._actions()
        self._approvals()
        self._rollback()
        self._work_items()
        self._evidence()
        self.values.update(
            conflicts=self.conflicts, progress=list(dict.fromkeys(self.progress)), lines=self.lines
        )
        return self.values

    def _add(self, name: str, item: Item | Evidence) -> None:
        self.values.setdefault(name, []).append(item)
        if item.line:
            self.lines.setdefault(name, item.line)

    def _single(self, name: str, *, whole: bool = False) -> Node | None:
        """The outermost one that has a value, which is its first line or, with `whole`, all its text."""
        chosen = None
        for entry in self.fields.ranked(name):
            node = entry.node
            value, left = _value_of(node, whole=whole)
            if chosen or not value or is_placeholder(value):
                self.unused.append(node)
                continue
            chosen = Node("string", node.line, node.label, value)
            self.lines[name] = node.line
            if left:
                self.unused.append(Node(node.kind, left[0].line, node.label, children=left, level=node.level))
        return chosen

    def _texts(self) -> None:
        for name in _TEXTS:
            node = self._single(name) if name in self.fields.found else None
            if node and (name == "risk_reason" or not is_nothing(node.text)):
                self.values[name] = _unquoted(node.text)
        if summary := self._single("summary", whole=True):
            self.values["summary"] = summary.text
        for entry in self.fields.ranked("owner"):
            node = entry.node
            name = child_text(node, "name") or child_text(node, "id") or _value_of(node)[0]
            if "owner" in self.values or is_nothing(name):
                self.unused.append(node)
                continue
            self.values["owner"], self.lines["owner"] = _unquoted(name), node.line
            if len(node.children) > 1:
                self.unused.append(node)

    def _status(self) -> None:
        if any(truth(node.text) for node in self.fields.nodes("review_needed")):
            self.progress.append("needs-review")
        status = self._single("status")
        summary = self.values.get("summary", "")
        if not status:
            if summary and self.dialect != "card" and len(summary.split()) <= 2 and progress_of(summary):
                self.values["status"] = summary
                self.progress += progress_of(summary)
            return
        self.values["status"] = _unquoted(status.text)
        meant = progress_of(_status_words(status.text))
        self.progress += meant
        chosen, *others = self.fields.ranked("status")
        for other in others:
            differs = progress_of(_status_words(other.node.text))
            if other.rank == chosen.rank and other.depth <= chosen.depth + 1 and differs and differs != meant:
                self.progress += differs
                text = f"two statuses: '{status.text[:80]}' (line {status.line}) and '{other.node.text[:80]}'"
                self.conflicts.append(Item(text=text, line=other.node.line))

    def _time(self) -> None:
        for entry in self.fields.ranked("handed_off_at"):
            node, moment = entry.node, None
            if "handed_off_at" not in self.values:
                try:
                    moment = find_time(_value_of(node)[0])
                except AmbiguousTime as error:
                    self.conflicts.append(Item(text=str(error), line=node.line))
            if moment:
                self.values["handed_off_at"], self.lines["handed_off_at"] = moment, node.line
            if not moment or node.children:
                self.unused.append(node)

    def _risk(self) -> None:
        declared = self._single("declared_risk")
        for node in self.fields.nodes("risks"):
            tier = key_of(node.label) == key_of("risk") and re.fullmatch(_TIER, _value_of(node)[0])
            if tier and not declared:
                declared = Node("string", node.line, text=tier[0])
                self.lines["declared_risk"] = node.line
                node = Node(node.kind, node.line, children=_value_of(node)[1])
            for member in members(node):
                self._add("risks", as_item(member))
        if not declared:
            return
        self.values["declared_risk"] = declared.text
        if " " in declared.text and (tier := re.fullmatch(_TIER, declared.text)) and tier[2]:
            self.values["declared_risk"] = tier[1]
            self.values.setdefault("risk_reason", tier[2].removesuffix(")"))
            self.lines.setdefault("risk_reason", declared.line)

    def _commit(self) -> None:
        commit, pushed = self._single("commit"), self._single("pushed")
        said = f"{commit.text if commit else ''} {self.values.get('branch', '')}".replace("`", "")
        if branch := self.values.get("branch"):
            self.values["branch"] = branch.split()[0].strip("`,;")
            if " " in branch:
                self.unused.append(Node("string", self.lines["branch"], "Branch", branch))
        if commit:
            if digits := re.search(r"(?i)\b[0-9a-f]{7,40}\b", commit.text):
                self.values["commit"] = digits[0].lower()
            if on := re.search(r"(?i)\bon (?:branch )?([\w./-]*\w)(?=$|[,;.]| \(| [-–—] )", said.strip()):
                self.values.setdefault("branch", on[1])
                self.lines.setdefault("branch", commit.line)
            if not re.fullmatch(r"(?i)`?[0-9a-f]{7,40}`?(?: on \S+)?(?:,? pushed)?", commit.text):
                self.unused.append(commit)
        if pushed:
            self.values["pushed"] = truth(re.split(r"\W", pushed.text)[0])
            if truth(pushed.text) is None:
                self.unused.append(pushed)
        elif "pushed" in said.lower() or "local" in said.lower():
            if re.search(
                r"(?i)unpushed|(?:not|never|n't|to be) (?:yet |been )?pushed|\blocal(?: only|ly)?\b(?![/-])",
                said,
            ):
                self.values["pushed"] = False
            elif re.search(r"(?i)\bpushed\b", said):
                self.values["pushed"] = True

    def _lists(self) -> None:
        for name in _LISTS:
            for node in self.fields.nodes(name):
                for member in members(node):
                    item = as_item(member)
                    item.text = _unquoted(item.text)
                    self._add(name, item)

    def _open_matters(self) -> None:
        for name in ("blockers", "publish_blockers", "open_questions", "next_actions"):
            for node in self.fields.nodes(name):
                over = []
                for member in members(node):
                    if self._is_over(name, member):
                        over.append(member)
                        continue
                    self._add(name, as_item(member))
                    if name == "publish_blockers":
                        self._add("blockers", as_item(member))
                if over:
                    self.unused.append(
                        Node("list", over[0].line, f"{node.label} (no longer open)", children=over)
                    )
        for node in self.fields.nodes("review_notes"):
            for each in node.walk():
                if each.text.endswith(("?", "？")):
                    self._add("open_questions", Item(text=each.full, line=each.line))

    def _is_over(self, name: str, member: Node) -> bool:
        if self.dialect in ("card", "note") and name == "open_questions":
            return False
        return is_closed(member) or (name.endswith("blockers") and does_not_block(member))

    def _actions(self) -> None:
        for name in ("intended", "performed"):
            for node in self.fields.nodes(name):
                is_one = node.text and node.children
                for member in [node.unlabelled()] if is_one else members(node):
                    self.values.setdefault(name, []).append(actions.read_action(member, self.conflicts))
        for node in self.fields.nodes("actions"):
            calls = [
                each
                for each in node.children
                if child_text(each, "tool") or detail_text(each, "action_class")
            ]
            if not calls and self.dialect == "run":
                calls = list(members(node))
            for call in calls:
                self.values.setdefault("performed", []).append(actions.read_action(call, self.conflicts))
                self.lines.setdefault("performed", node.line)
            if len(calls) < len(node.children) or not calls:
                self.unused.append(node)
        confirmation = self._single("confirmation")
        performed = self.values.get("performed", [])
        if confirmation and len(performed) == 1 and not is_nothing(confirmation.text):
            performed[0].confirmation = performed[0].confirmation or confirmation.text
        elif confirmation:
            self.unused.append(confirmation)

    def _approvals(self) -> None:
        for node in self.fields.nodes("claimed_approvals"):
            claims = actions.approvals_in(node)
            if not claims and "decision" in node.label.lower():
                claims = [node]
            for claim in claims:
                if self.dialect != "card" and actions.is_awaited(claim):
                    self.progress.append("awaiting-approval")
                    self.unused.append(Node("string", claim.line, node.label, claim.inline()))
                else:
                    approval = actions.read_approval(claim, self.conflicts)
                    self.values.setdefault("claimed_approvals", []).append(approval)
        approvals = self.values.get("claimed_approvals", [])
        if len(approvals) == 1 and not approvals[0].amount:
            limits = [
                item
                for item in self.values.get("scope", [])
                if re.search(r"(?i)at most|up to|max|limit", item.text)
            ]
            if len(limits) == 1:
                approvals[0].amount = actions.amount_in(limits[0].text, limits[0].line, self.conflicts)

    def _rollback(self) -> None:
        for entry in sorted(self.fields.found.get("rollback", ()), key=lambda entry: entry.rank):
            node = entry.node
            # Under a risk, a mitigation lessens that risk; it doesn't undo the work.
            is_undo = key_of(node.label) != key_of("mitigation") or self.dialect != "general"
            rollback = actions.read_rollback(node, card=self.dialect == "card") if is_undo else None
            if rollback and "rollback" not in self.values:
                self.values["rollback"], self.lines["rollback"] = rollback, node.line
            else:
                self.unused.append(node)
        if "rollback" not in self.values:
            for item in self.values.get("risks", []):
                if said := re.search(_UNDO_SENTENCE, item.text):
                    self.values["rollback"] = actions.read_rollback(
                        Node("string", item.line, text=said[1]), card=False
                    )
                    self.lines["rollback"] = item.line

    def _work_items(self) -> None:
        """Nested items with a status of their own. They also stay in their section."""
        for node, status in self.fields.work_items:
            said, item = bare(status.text).replace("_", " "), Item(text=item_text(node), line=node.line)
            if "blocked" in progress_of(_status_words(said)):
                self._add("blockers", item)
            elif re.match(r"(?:pass|fail)(?:ed|ing)?\b", said):
                check = detail_text(node, "text") or node.full or item.text
                self._add(
                    "evidence",
                    Evidence(
                        check=check, result=result_of(said) or "unclear", detail=status.text, line=node.line
                    ),
                )
            elif re.fullmatch(_TO_DO, said):
                self._add("next_actions", item)

    def _evidence(self) -> None:
        found = [each for node in self.fields.nodes("evidence") for each in read_evidence(node)]
        found += [each for node in self.fields.nodes("failed_checks") for each in read_evidence(node, "fail")]
        found += [
            each for node in self.fields.nodes("skipped_checks") for each in read_evidence(node, "skipped")
        ]
        checks = share_overall_result([each for each in found if isinstance(each, Evidence)])
        for each in [*checks, *(each for each in found if isinstance(each, Item))]:
            self._add("evidence" if isinstance(each, Evidence) else "attachments", each)
        if self.dialect != "general":
            return
        self._loose_boxes()
        if not any(check.result in ("pass", "fail") for check in self.values.get("evidence", [])):
            for name in ("summary", "status", "checklist", "changed"):
                self._add_stated(self.fields.nodes(name))
            self._add_stated(self.fields.rest)

    def _add_stated(self, nodes: list[Node]) -> None:
        for node in nodes:
            for check in stated_results(node):
                self._add("evidence", check)

    def _loose_boxes(self) -> None:
        """An unticked box outside any field is work that remains."""
        for node in [*self.fields.rest, *self.fields.nodes("risks"), *self.fields.nodes("status")]:
            for each in node.walk():
                if each.ticked is False and not is_nothing(each.full):
                    self._add("next_actions", Item(text=each.full, line=each.line))


_KEPT_LINES = frozenset(Receipt.model_fields)


def _value_of(node: Node, *, whole: bool = False) -> tuple[str, list[Node]]:
    """A single field's value, which stands after its label or below it, and the children that aren't part of it."""
    if not node.children or node.kind == "map":
        return node.text.strip(), node.children
    if whole and node.level != 1:
        return node.body(), []
    if node.text or node.children[0].kind in ("heading", "row", "code"):
        return node.text.strip(), node.children
    if node.kind == "list":
        return ", ".join(child.inline() for child in node.children), []
    return node.children[0].inline(), node.children[1:]


def _status_words(status: str) -> str:
    """Of a status that runs on into prose, only the start is the status."""
    return " ".join(re.split(r"\. |\n", status[:200], maxsplit=1)[0].split()[:12])


def _unquoted(text: str) -> str:
    return text[1:-1] if text.count("`") == 2 and text[0] == text[-1] == "`" else text


def sections_of(nodes: list[Node]) -> list[Section]:
    """One section for each label. A heading over other headings gives way to them."""
    sections: list[Section] = []
    loose: list[Node] = []
    for node in sorted(nodes, key=lambda node: node.line):
        if not node.label:
            loose.append(node)
            continue
        inner = [child for child in node.children if child.kind == "heading" or node.level == 1]
        own = node.with_children(
            [child for child in node.children if child.kind != "heading" and node.level != 1]
        )
        if text := own.body():
            sections.append(Section(label=node.label, text=text, line=node.line))
        elif not inner and node.kind in ("item", "prose"):
            loose.append(node)
        sections += sections_of(inner)
    if loose and (text := Node("list", 0, children=loose).body()):
        sections.append(Section(label="Notes", text=text, line=loose[0].line))
    return sorted(sections, key=lambda section: section.line or 0)
