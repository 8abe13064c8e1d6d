"""What is failed, open, unproven or at odds with itself."""

import re
from collections.abc import Iterator

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.receipt.receipt import Evidence, Receipt
from receipt_tui.receipt.terms import Risk
from receipt_tui.text.secrets import find_secrets

_BOAST = (
    r"(?i)(?<!not )\b(?:(?:tests?|checks?) (?:all |are |now )?(?:pass\w*|green)|verified"
    r"|(?:fully|thoroughly) tested|confident|should (?:work|be fine)|(?:it|everything|all) works"
    r"|works (?:now|fine|as expected)|looks good)\b"
)
_ONLY_A_BOAST = (
    r"(?i)\W*(?:i am |i'm |it |all |everything |the )*(?:(?:tests?|checks?) ?)?(?:is |are )?"
    r"(?:pass(?:ed|es|ing)?|green|verified|tested|confident|works?|should work"
    r"|looks (?:good|fine)|lgtm|ok|fine|good)\W*"
)
_DOUBT = (
    r"(?i)\b(?:unverified|unconfirmed|from memory|hearsay|second-?hand|could not (?:be )?(?:verif|confirm)\w+"
    r"|(?:is|was|be|looks|seems|possibly|probably) (?:stale|outdated|out of date|unreliable)"
    r"|sources? (?:disagree|conflict)s?|conflicting sources)\b|\((?:stale|outdated)\)"
)
_A_CHECK = r"(?i)`|\b(?:ran|runs?|running|lint|build|not?|none)\b|test"
_DECISION = r"(?i)\b(?:decid|decision|approv|confirm|cho[oi]|whether|sign|review|provid|grant|must|need|wait)"
_OWNER = (
    r"@\w|\b(?:[Bb]y|from|on|[Aa]sk) [A-Z]|\b[A-Z][a-z]+ (?:must|has|needs|to|should)\b"
    r"|(?i:\b(?:on-?call|team|owner|lead|manager|maintainer|admin|legal"
    r"|finance|security|operator|reviewer|customer|user|human)s?\b)"
)


def check_problems(receipt: Receipt, risk: Risk) -> Iterator[Problem]:
    """Failed and unclear checks, and their absence. A card's own checker stands in for this."""
    checks = [item for item in receipt.evidence if not _is_citation(item, receipt)]
    for item in checks:
        if item.result == "fail":
            age = {True: " (already failing)", False: " (a new failure)", None: ""}[item.preexisting]
            yield problem("check-failed", f"check failed{age}: {_worded(item)}", item.line)
        elif item.result == "unclear":
            yield problem(
                "check-unclear", f"check has no clear result, so add one: {_worded(item)}", item.line
            )
    if (
        risk == "low"
        or "checks" not in receipt.traits.places
        or any(item.result != "skipped" for item in checks)
    ):
        return
    line = receipt.lines.get("evidence")
    if not receipt.attachments and len(checks) == len(receipt.evidence):
        yield problem("no-evidence", "no evidence: add the commands that were run and their results", line)
    else:
        yield problem(
            "no-checks", "sources are cited but nothing was checked: do they bear out the claim?", line
        )


def question_problems(receipt: Receipt) -> Iterator[Problem]:
    for item in receipt.open_questions or (receipt.note and receipt.note.open_questions) or ():
        yield problem("open-question", f"open question: {item.text}", item.line)


def evidence_doubts(receipt: Receipt) -> Iterator[Problem]:
    for item in receipt.evidence:
        if item.result == "fail" and item.preexisting is None:
            yield problem(
                "failure-unmarked", f"say whether this failure is new or old: {item.check}", item.line
            )
        elif item.result == "skipped" and not _gives_reason(item.detail):
            yield problem("skip-unexplained", f"check skipped, so say why: {item.check}", item.line)
    backed = receipt.attachments or any(
        item.checked_by or not re.fullmatch(_ONLY_A_BOAST, item.check[:200]) for item in receipt.evidence
    )
    if not backed:
        claims = [receipt.summary, receipt.status, *(item.check for item in receipt.evidence)]
        if receipt.evidence or any(re.search(_BOAST, claim) for claim in claims if claim):
            message = "success is claimed with nothing behind it: add the command or source that shows it"
            yield problem(
                "claim-unbacked", message, receipt.lines.get("evidence") or receipt.lines.get("summary")
            )
    sources = [(item.text, item.line) for item in receipt.attachments]
    sources += [
        (_worded(item), item.line)
        for item in receipt.evidence
        if item.result == "pass" or _is_citation(item, receipt)
    ]
    if receipt.note:
        sources += [
            (f"{item.text} {item.value or ''}".strip(), item.line) for item in receipt.note.sources or ()
        ]
    for text, line in sources:
        if re.search(_DOUBT, text):
            yield problem("doubtful-source", f"can this source be relied on? {text}", line)
    for conflict in receipt.conflicts:
        yield problem("conflict", f"which is meant? {conflict.text}", conflict.line)


def blocker_problems(receipt: Receipt) -> Iterator[Problem]:
    yield from (problem("blocker-unclear", item.text, item.line) for item in receipt.possible_blockers)
    if not receipt.blockers:
        return
    for item in receipt.blockers:
        yield problem("blocker", f"blocked: {item.text}", item.line)
    line = receipt.blockers[0].line
    if receipt.progress == ["finished"] and len(receipt.blockers) > len(receipt.publish_blockers):
        message = f"the status is '{receipt.status}' but a blocker stands: which is right?"
        yield problem("blocker-under-finished", message, line)
    said = " ".join(item.text for item in receipt.blockers)
    parts = {
        "the decision that is needed": re.search(_DECISION, said),
        "who can take it": re.search(_OWNER, said),
        "what is safe to do meanwhile": receipt.next_actions
        or "meanwhile" in said
        or "next_actions" not in receipt.traits.places,
    }
    if missing := [part for part, given in parts.items() if not given]:
        yield problem("blocker-incomplete", f"add to the blocker: {', '.join(missing)}", line)


def status_problems(receipt: Receipt, approval_in_hand: bool) -> Iterator[Problem]:
    """An approval is in hand when one is signed, or a held action already asks for it."""
    progress, line = receipt.progress, receipt.lines.get("status")
    said = f"the status is '{receipt.status}'" if receipt.status else "the receipt says so"
    if "failed" in progress:
        yield problem("status-failed", f"the work failed: {said}", line)
    elif "blocked" in progress and not receipt.blockers:
        yield problem("status-blocked", f"blocked, so add what blocks it: {said}", line)
    elif "unfinished" in progress and not receipt.blockers:
        yield problem("status-unfinished", f"unfinished, so add what stands in the way: {said}", line)
    elif receipt.status and not progress:
        yield problem("status-unclear", f"is the work finished? {said}", line)
    if "needs-review" in progress:
        yield problem("review-asked", "it asks for review", line)
    if "awaiting-approval" in progress and not approval_in_hand:
        yield problem("approval-asked", "it asks for approval", line)


def secret_problems(text: str) -> Iterator[Problem]:
    """One for each kind, at its first line."""
    first_of_kind = {secret.kind: secret.start for secret in reversed(find_secrets(text))}
    for kind, start in sorted(first_of_kind.items()):
        message = f"a secret is in the text ({kind}): rotate it, and name where it is kept instead"
        yield problem("secret", message, text.count("\n", 0, start) + 1)


def _is_citation(item: Evidence, receipt: Receipt) -> bool:
    """The four fields cite a source, and have no place for a result."""
    return (
        "results" not in receipt.traits.places
        and item.result == "unclear"
        and not re.search(_A_CHECK, item.check)
    )


def _gives_reason(detail: str | None) -> bool:
    return bool(re.sub(r"(?i)skip(?:ped)?|not (?:run|executed|tested)|n/a|[\W_]", "", detail or ""))


def _worded(item: Evidence) -> str:
    return f"{item.check}: {item.detail}" if item.detail and item.detail not in item.check else item.check
