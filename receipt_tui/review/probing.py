"""Checking a case's claims against the disk, under the roots that the operator configured."""

from dataclasses import replace

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.errors import Unreadable
from receipt_tui.receipt.receipt import Item, Receipt
from receipt_tui.review.cases import Case
from receipt_tui.storage.store import Store
from receipt_tui.workspace.findings import Finding
from receipt_tui.workspace.probes import Prober


def probe(store: Store, case: Case) -> list[Finding]:
    """Blocks while git runs."""
    return list(prober_for(store, case).findings())


def contradictions(findings: list[Finding], receipt: Receipt) -> list[Problem]:
    return [
        replace(
            problem("claim-contradicted", f"contradicted: {finding.claim}: {finding.why}"),
            listed=not receipt.traits.own_checker,
        )
        for finding in findings
        if finding.verdict == "contradicted"
    ]


def read_attachment(store: Store, case: Case, item: Item) -> str:
    try:
        return prober_for(store, case).read_attachment(item.text)
    except Unreadable as error:
        raise Unreadable(f"can't open {item.text}: {error}") from None


def prober_for(store: Store, case: Case) -> Prober:
    return Prober(case.receipt, store.settings.roots, case.path.parent, store.inbox)
