"""Checking a case's claims against the disk, under the roots."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.errors import Unreadable
from receipt_tui.receipt.receipt import Item, Receipt
from receipt_tui.review.cases import Case
from receipt_tui.storage.entries import NewEntry, new_id
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.decisions import WorkspaceReport
from receipt_tui.workspace.findings import Finding
from receipt_tui.workspace.roots import root_folders

if TYPE_CHECKING:
    from receipt_tui.storage.interfaces import Ledger
    from receipt_tui.workspace.probes import Prober

_RECENT_SECONDS = 7 * 86_400
_LONGEST_MESSAGE = 300
_MOST_REPORTED = 100
_MOST_CALLS_READ = 10_000


def probe(store: Store, case: Case) -> list[Finding]:
    """Blocks while git runs."""
    if case.sender and case.history.reports:
        reported = case.history.reports[-1].findings
        return [Finding(claim, verdict, _by(case, why)) for claim, verdict, why in reported]
    return list(prober_for(store, case).findings())


def _by(case: Case, text: str) -> str:
    return f"{text} (reported by {case.sender}'s machine)"


def report_claims(store: Store, case: Case) -> bool:
    """Tells a fleet's operators what the probes find on this machine. True while a claim is contradicted."""
    if not is_probed_unasked(case):
        return False
    found = [(mask_secrets(claim), verdict, mask_secrets(why)) for claim, verdict, why in probe(store, case)]
    report, body = WorkspaceReport(
        id=new_id(),
        at=store.clock.now(),
        findings=found[:_MOST_REPORTED],
        contradiction=unasked_contradiction(store, case),
    ).as_stored()
    if not case.history.reports or case.history.reports[-1].findings != report.findings:
        store.ledger.note(NewEntry(report.id, "report", body, case.digest, case.reference.location))
    return bool(report.contradiction)


def contradictions(findings: list[Finding], receipt: Receipt) -> list[Problem]:
    return [_problem(message, receipt) for message in _contradicted(findings)]


def is_probed_unasked(case: Case) -> bool:
    """An undecided receipt in an agent's own words, recent enough for the disk to be as it tells."""
    receipt = case.receipt
    claims = receipt.commit or (receipt.workspace and receipt.artifacts)
    is_recent = time.time() - case.modified < _RECENT_SECONDS
    return (
        bool(claims)
        and is_recent
        and case.state in ("done", "review", "held")
        and not (case.board or case.history.recorded)
        and bool(case.history.reports or not case.sender)
    )


def unasked_contradiction(store: Store, case: Case) -> str:
    """The first that is sure enough to call an operator for, or "". Blocks while git runs."""
    if not is_probed_unasked(case):
        return ""
    if case.sender:
        reported = case.history.reports[-1].contradiction[:_LONGEST_MESSAGE]
        return reported and _by(case, reported)
    return mask_secrets(next(_contradicted(prober_for(store, case).lasting_findings()), ""))[
        :_LONGEST_MESSAGE
    ]


def with_contradiction(case: Case, message: str) -> Case:
    if not message:
        return case
    return case.with_problems(
        [_problem(message, case.receipt)], "review" if case.state == "done" else case.state
    )


def _contradicted(findings: Iterable[Finding]) -> Iterator[str]:
    return (f"contradicted: {each.claim}: {each.why}" for each in findings if each.verdict == "contradicted")


def _problem(message: str, receipt: Receipt) -> Problem:
    return replace(problem("claim-contradicted", message), listed=not receipt.traits.own_checker)


def read_attachment(store: Store, case: Case, item: Item) -> str:
    try:
        return prober_for(store, case).read_attachment(item.text)
    except Unreadable as error:
        raise Unreadable(f"can't open {item.text}: {error}") from None


def prober_for(store: Store, case: Case) -> "Prober":
    """The paths in a receipt from another machine mean nothing on this one."""
    from receipt_tui.workspace.probes import Prober

    if case.sender:
        return Prober(
            case.receipt, [], case.path.parent, store.inbox, f"it was written on {case.sender}'s machine"
        )
    roots, recorded = root_folders(store.settings.roots, store.home), partial(_commands_run_in, store.notes)
    return Prober(case.receipt, roots, case.path.parent, store.inbox, recorded=recorded)


def _commands_run_in(notes: "Ledger", work_tree: Path, since: float) -> Iterator[str]:
    """What the hooks let through in that work tree, or in a project that holds it."""
    for entry in islice(notes.newest("call"), _MOST_CALLS_READ):
        note = json.loads(entry.body)
        if datetime.fromisoformat(note["at"]).timestamp() < since:
            return
        if note.get("project") and "push" in note.get("text", "") and "refusal" not in note:
            project = Path(note["project"]).resolve()
            if project.is_relative_to(work_tree) or work_tree.is_relative_to(project):
                yield note["text"]
