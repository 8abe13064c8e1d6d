"""The end of a turn: writes its receipt, and settles what it has mended of earlier turns."""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.errors import ReceiptError, Unreadable
from receipt_tui.gate import runs
from receipt_tui.gate.redaction import value_hider
from receipt_tui.gate.turns import opening
from receipt_tui.gate.turns.opening import Agent
from receipt_tui.gate.turns.turn_record import TurnRecord, turn_in
from receipt_tui.receipt.calls import Call
from receipt_tui.receipt.terms import Ending
from receipt_tui.review.in_step import send
from receipt_tui.storage.files import diff_path
from receipt_tui.storage.inbox.own_files import write_own_file
from receipt_tui.storage.inbox.run_logs import TURNS_FOLDER
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import for_file_name
from receipt_tui.text.hashing import digest_of, sha256_of
from receipt_tui.text.json_texts import with_texts
from receipt_tui.workspace.changes import Changes, changes_since
from receipt_tui.workspace.diff_files import stored_form

if TYPE_CHECKING:
    from receipt_tui.receipt.receipt import Receipt

_MOST_UNSETTLED = 50
_failed_runs: set[str] = set()
"""A console looks for dead agents every few seconds, and would otherwise meet the same fault each time."""


class Written(NamedTuple):
    path: Path
    digest: str
    asks: bool


def finish(store: Store, agent: Agent, message: str, model: str | None) -> Written | None:
    """None for a turn that changed and asked nothing."""
    with _closing(store, agent) as folder:
        return _finish(store, agent, folder, "finished", message, model)


def finish_from_record(store: Store, agent: Agent, ending: Ending) -> None:
    with _closing(store, agent) as folder:
        # Another process may have written it while this one waited for the lock.
        if folder:
            _finish(store, agent, folder, ending, "", None)


def finish_for_dead_agent(store: Store, agent: Agent) -> None:
    """A fault leaves the turn open for the next try, and never stops whoever came upon it."""
    if agent.run_id not in _failed_runs:
        try:
            finish_from_record(store, agent, "died")
        except Exception as error:
            _failed_runs.add(agent.run_id)
            if not isinstance(error, ReceiptError | OSError):
                from receipt_tui.storage.debug_log import log_bug

                log_bug(error, store.home)


@contextmanager
def _closing(store: Store, agent: Agent) -> Iterator[Path | None]:
    """Locks and yields the open turn's folder, if there is one, and removes it once the receipt is written."""
    folder = runs.folder_of(store.home, agent.run_id)
    try:
        lock = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        yield None
        return
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        is_open = os.fstat(lock).st_nlink > 0 and opening.open_turn_in(folder)
        yield folder if is_open else None
        if is_open:
            shutil.rmtree(folder, ignore_errors=True)
    finally:
        os.close(lock)


def _finish(
    store: Store, agent: Agent, folder: Path | None, ending: Ending, message: str, model: str | None
) -> Written | None:
    record = turn_in(runs.notes_of(store.notes, agent.run_id))
    message_digest = digest_of(message)
    if record.is_empty and (not message or record.previous_end.get("message") == message_digest):
        return None
    # Git looks at the work tree while the reader is imported.
    with ThreadPoolExecutor(1) as pool:
        looking = pool.submit(lambda: changes_since(folder / opening.START_FOLDER) if folder else None)
        from receipt_tui.gate.turns.closing_message import read_closing_message
        from receipt_tui.gate.turns.turn_receipt import account_of

        closing = read_closing_message(message)
        changes, git_fault = _outcome_of(looking.result)
    account = account_of(
        agent, record._replace(model=model or record.model), changes, git_fault, closing, ending
    )
    unsettled = _settle_earlier(store, record, account.proven)
    written = None
    if account.receipt:
        path, digest = _write(store, account.receipt, changes, agent.project)
        written = Written(path, digest, account.asks)
        if account.asks or account.awaits:
            unsettled.append(
                {"digest": digest, "location": str(path), "asks": account.asks, "awaits": account.awaits}
            )
    facts = {"task": record.task, "unsettled": unsettled[-_MOST_UNSETTLED:], "message": message_digest}
    runs.add_note(store.notes, agent.run_id, "end", facts)
    return written


def _outcome_of(look: Callable[[], Changes | None]) -> tuple[Changes | None, str | None]:
    try:
        return look(), None
    except Unreadable as error:
        return None, str(error)


def _settle_earlier(store: Store, record: TurnRecord, proven: list[str]) -> list[runs.Note]:
    """Checks that pass now also speak for the run's earlier turns. Returns those that are still unsettled."""
    still = []
    for receipt in record.unsettled:
        if met := [check for check in receipt["awaits"] if check in proven]:
            opening.note_later(store, receipt, event="checked", proven=met)
        awaits = [check for check in receipt["awaits"] if check not in met]
        if awaits or receipt["asks"]:
            still.append(receipt | {"awaits": awaits})
    return still


def _write(store: Store, receipt: "Receipt", changes: Changes | None, project: str) -> tuple[Path, str]:
    """Tells the ledger before it writes the file, or a console would first show the receipt as a claim."""
    diff, hide = None, value_hider(Call("turn", project=project))
    if changes and changes.patch:
        diff, receipt.diff_sha256 = stored_form(hide(changes.patch))
    shown = with_texts(receipt.model_dump(mode="json", exclude_defaults=True), hide)
    data = (json.dumps(shown, indent=2) + "\n").encode()
    digest = sha256_of(data)
    words = for_file_name(40, shown["title"]) or "turn"
    path = store.inbox / TURNS_FOLDER / f"{receipt.handed_off_at:%Y%m%d-%H%M%S}-{words}-{digest[:8]}.json"
    opening.note_later(store, {"digest": digest, "location": str(path)}, event="written")
    if diff is not None:
        write_own_file(diff_path(path), diff, store.inbox)
    write_own_file(path, data, store.inbox)
    send(store, path)
    return path, digest
