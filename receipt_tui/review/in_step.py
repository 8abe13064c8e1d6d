"""Keeping a home's files in step with its fleet. A home that is in no fleet has nothing to do here."""

import random
from contextlib import suppress
from pathlib import Path

from receipt_tui.errors import OutOfTouch
from receipt_tui.storage.store import Store

_FILES_AT_A_TIME = 50


def bring_in_step(store: Store, thorough: bool = False) -> list[str]:
    """Sends, mirrors and writes decisions back. Says what went wrong with single files; raises `OutOfTouch`."""
    if not store.fleet:
        return []
    faults = store.fleet.exchange(thorough)
    write_back_some(store, most=None)
    return faults


def report_workspaces(store: Store) -> None:
    """Probes the claims of what this machine has sent, since no operator's machine can."""
    from receipt_tui.workspace.roots import root_folders

    if not (store.fleet and root_folders(store.settings.roots, store.home)):
        return
    for file in store.fleet.outbox.unprobed():
        from receipt_tui.review.cases import read_cases
        from receipt_tui.review.probing import report_claims

        contradicted = []
        with suppress(FileNotFoundError):
            contradicted = [report_claims(store, case) for case in read_cases(store, file)]
        # An agent often writes its receipt just before it commits, so a contradiction is looked at again.
        if not any(contradicted):
            store.fleet.outbox.mark_probed(file)


def write_back_some(store: Store, most: int | None = _FILES_AT_A_TIME) -> None:
    """Copies decisions that were made on other machines into their receipts."""
    if owing := store.owed.owing():
        from receipt_tui.review.write_back import repair

        # At random, so that files which can't be written don't keep the others waiting.
        repair(store, random.sample(owing, most) if most and most < len(owing) else owing)


def send(store: Store, file: Path) -> None:
    """In an outage, the file goes when the database is back and something here waits or syncs."""
    if store.fleet:
        with suppress(OutOfTouch):
            store.fleet.outbox.send(file)
            store.fleet.outbox.send_lost()
