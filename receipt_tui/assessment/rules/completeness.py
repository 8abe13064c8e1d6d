"""What is failed, open, unproven or at odds with itself."""

from collections.abc import Iterator
from dataclasses import replace

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.receipt.terms import Risk
from receipt_tui.text.secrets import find_secrets, is_sample, stands_in


def check_problems(receipt: Receipt, risk: Risk) -> Iterator[Problem]:
    """Failed and unclear checks, and their absence. A card's own checker stands in for this."""
    checks = [item for item in receipt.evidence if not item.is_citation]
    for item in checks:
        if item.result == "fail":
            age = {True: " (already failing)", False: " (a new failure)", None: ""}[item.preexisting]
            failed = problem("check-failed", f"check failed{age}: {item.worded}", item.line)
            # Nearly every long handoff lists some old failure that is nobody's task now.
            is_quiet = receipt.traits.free_form and (item.preexisting or item.is_in_passing)
            yield replace(failed, needs_you=False) if is_quiet else failed
        elif item.result == "unclear":
            yield problem("check-unclear", f"check has no clear result, so add one: {item.worded}", item.line)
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
        elif item.result == "skipped" and item.lacks_reason:
            yield problem("skip-unexplained", f"check skipped, so say why: {item.check}", item.line)
    only_boasts = all(item.is_boast for item in receipt.evidence) and not receipt.attachments
    if only_boasts and (receipt.evidence or receipt.facts_of("boast")):
        message = "success is claimed with nothing behind it: add the command or source that shows it"
        yield problem(
            "claim-unbacked", message, receipt.lines.get("evidence") or receipt.lines.get("summary")
        )
    for source in receipt.facts_of("unreliable-source"):
        yield problem("doubtful-source", f"can this source be relied on? {source.text}", source.line)
    for conflict in receipt.conflicts:
        found = problem("conflict", f"which is meant? {conflict.text}", conflict.line)
        # A long handoff gives each of its parts a status. One that is blocked or failed is flagged as such.
        yield replace(found, needs_you=not receipt.traits.free_form)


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
    parts = {
        "the decision that is needed": receipt.facts_of("names-decision"),
        "who can take it": receipt.facts_of("names-person"),
        "what is safe to do meanwhile": receipt.next_actions
        or receipt.facts_of("names-safe-work")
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
    # Of each kind, a real secret is named before a sample.
    found = sorted(
        (is_sample(text[start:end]), start, kind)
        for start, end, kind in find_secrets(text)
        if not stands_in(text[start:end])
    )
    first_of_kind = {kind: (start, made_up) for made_up, start, kind in reversed(found)}
    for kind, (start, made_up) in sorted(first_of_kind.items()):
        message = f"a secret is in the text ({kind}): rotate it, and name where it is kept instead"
        yield replace(problem("secret", message, text.count("\n", 0, start) + 1), needs_you=not made_up)


def weak_doubts(receipt: Receipt) -> Iterator[Problem]:
    """What keeps a receipt from being done, though nothing else is flagged. A free-form one needs positive grounds."""
    acts = (*receipt.facts_of("possible-act"), *receipt.facts_of("act"))
    hints = [
        *receipt.facts_of("hint"),
        *(act for act in acts if receipt.traits.free_form or act.mood == "done"),
    ]
    if left := receipt.facts_of("operation"):
        message = f"it is about a deployment or the like, so is a step left for a person? {left[0].text}"
        yield problem("operation-unfinished", message, left[0].line)
    elif hints and receipt.traits.has_prose:
        yield problem("may-need-you", f"does this need a person? {hints[0].text}", hints[0].line)
    elif receipt.traits.free_form and not (receipt.progress or receipt.status) and not _is_checked(receipt):
        yield problem("status-unclear", "is the work finished? It has no status")


def _is_checked(receipt: Receipt) -> bool:
    return not receipt.next_actions and any(item.result == "pass" for item in receipt.evidence)
