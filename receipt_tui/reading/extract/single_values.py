"""The values that a receipt has one of: who, when, in what state, at what risk, and where the work lives."""

import re

from receipt_tui.reading.extract.draft import Draft, value_of
from receipt_tui.reading.extract.items import as_item, members
from receipt_tui.reading.labels.vocabulary import child_text, key_of
from receipt_tui.reading.phrases.statuses import progress_of
from receipt_tui.reading.phrases.times import AmbiguousTime, find_time
from receipt_tui.reading.phrases.wording import is_nothing, truth, without_backticks
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Item

_TEXTS = ("trace_id", "run_id", "policy_version", "workspace", "branch")
_TIER = (
    r"(?i)\W{0,4}(auto[ _-]then[ _-]verify|human[ _-]approval|auto|low|medium|moderate|high|critical)"
    r"(?:\W*+$|\W{0,2}\s?[(,.:;–—-]\s*+(.*))"
)
_HASH = r"(?i)\b[0-9a-f]{7,40}\b"
_ON_BRANCH = r"(?i)\bon (?:branch )?([\w./-]{0,200}\w)(?=$|[,;.]| \(| [-–—] )"
_UNPUSHED = r"unpushed|(?:not|never|n't|to be) (?:yet |been )?pushed|(?<![/-])\blocal(?: only|ly)?\b(?![/-])"


def read_header(draft: Draft) -> None:
    found = draft.fields.found
    for name in _TEXTS:
        if name in found and (node := draft.single(name)) and not is_nothing(node.text):
            draft.set(name, without_backticks(node.text), node.line)
    for name in ("summary", "risk_reason"):
        if node := draft.single(name, whole=True):
            draft.set(name, node.text, node.line)
    _owner(draft)
    _status(draft)
    _time(draft)
    _risk(draft)
    if "commit" in found or "branch" in found or "pushed" in found:
        _commit(draft)


def _owner(draft: Draft) -> None:
    for entry in draft.fields.ranked("owner"):
        node = entry.node
        name = child_text(node, "name") or child_text(node, "id") or value_of(node)[0]
        is_named = "owner" not in draft.values and not is_nothing(name)
        if is_named:
            draft.set("owner", without_backticks(name), node.line)
        if not is_named or len(node.children) > (0 if node.text else 1):
            draft.unused.append(node)


def _status(draft: Draft) -> None:
    if any(truth(node.text) for node in draft.fields.nodes("review_needed")):
        draft.progress.append("needs-review")
    status = draft.single("status")
    if not status:
        # `Outcome: partial` is a status, and `Outcome: Moved the table` a summary.
        outcome = draft.values.get("summary", "")
        if outcome and not draft.traits.own_checker and len(outcome.split()) <= 2 and progress_of(outcome):
            draft.set("status", outcome, draft.lines["summary"])
            draft.progress += progress_of(outcome)
        return
    draft.set("status", without_backticks(status.text), status.line)
    draft.progress += progress_of(status.text)
    _second_statuses(draft, status)


def _second_statuses(draft: Draft, status: Node) -> None:
    first, *others = draft.fields.ranked("status")
    for other in others:
        if other.rank != first.rank or other.depth > first.depth + 1:
            continue
        said = value_of(other.node)[0]
        meant = progress_of(said)
        if meant and set(meant).isdisjoint(progress_of(status.text)):
            draft.progress += meant
            text = f"two statuses, '{status.text[:80]}' and '{said[:80]}': keep one"
            draft.conflicts.append(Item(text=text, line=other.node.line))


def _time(draft: Draft) -> None:
    for entry in draft.fields.ranked("handed_off_at"):
        node, moment = entry.node, None
        said, left = value_of(node)
        if "handed_off_at" not in draft.values:
            try:
                moment = find_time(said)
            except AmbiguousTime as error:
                draft.conflicts.append(Item(text=str(error), line=node.line))
        if moment:
            draft.set("handed_off_at", moment, node.line)
        if not moment or left or len(said) > 45:
            draft.unused.append(node)


def _risk(draft: Draft) -> None:
    declared = draft.single("declared_risk")
    for node in draft.fields.nodes("risks"):
        said, left = value_of(node)
        if not declared and key_of(node.label) == key_of("risk") and re.fullmatch(_TIER, said):
            declared = Node("string", node.line, text=said)
            node = Node(node.kind, node.line, children=left)
        for member in members(node):
            draft.add("risks", as_item(member))
    if not declared:
        return
    draft.set("declared_risk", declared.text, declared.line)
    if " " in declared.text and (tier := re.fullmatch(_TIER, declared.text)) and tier[2]:
        draft.values["declared_risk"] = tier[1]
        if "risk_reason" in draft.values:
            draft.unused.append(declared)
        else:
            draft.set("risk_reason", tier[2].removesuffix(")"), declared.line)


def _commit(draft: Draft) -> None:
    commit, branch = draft.single("commit"), draft.values.get("branch", "")
    if branch:
        draft.values["branch"] = branch.split()[0].strip("`,;")
        if " " in branch:
            draft.unused.append(Node("string", draft.lines["branch"], "Branch", branch))
    said = commit.text.replace("`", "") if commit else ""
    if commit:
        if digits := re.search(_HASH, said):
            draft.set("commit", digits[0].lower(), commit.line)
        if not branch and (on := re.search(_ON_BRANCH, said)):
            draft.set("branch", on[1], commit.line)
        if not re.fullmatch(rf"{_HASH}(?: on [\w./-]+)?(?:,? pushed)?", said):
            draft.unused.append(commit)
    _pushed(draft, f"{said} {branch.partition(' ')[2]}".lower())


def _pushed(draft: Draft, beside_commit: str) -> None:
    if pushed := draft.single("pushed"):
        draft.set("pushed", truth(re.split(r"\W", pushed.text)[0]), pushed.line)
        if truth(pushed.text) is None:
            draft.unused.append(pushed)
    elif re.search(_UNPUSHED, beside_commit):
        draft.values["pushed"] = False
    elif re.search(r"\bpushed\b", beside_commit):
        draft.values["pushed"] = True
