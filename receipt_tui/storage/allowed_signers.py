"""Who may sign: read from the ledger's signed changes, and mirrored in `allowed_signers` for auditors."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from functools import lru_cache
from pathlib import Path

from receipt_tui.errors import Refused, StorageError
from receipt_tui.storage.entries import SIGNERS_KEY, LedgerEntry
from receipt_tui.storage.files import cause_of, read_text, replace_file
from receipt_tui.storage.home import shared_mode
from receipt_tui.storage.interfaces import Ledger
from receipt_tui.trust.decisions import SignerChange
from receipt_tui.trust.roster import Member, Roster
from receipt_tui.trust.signatures import NAMESPACE, signing_key


def enrolled(ledger: Ledger) -> Roster:
    """The signers as the ledger alone has them."""
    try:
        return _replay(tuple(ledger.keyed(SIGNERS_KEY)))
    except (Refused, ValueError):
        raise ledger.damaged("a change of signers is not signed by an administrator") from None


def read_roster(ledger: Ledger, file: Path) -> Roster:
    """A key counts only while it is in both places, so editing the file can shut someone out but not let them in."""
    roster = enrolled(ledger)
    in_force = [line for line in _without_comments(_lines_in(file)) if "valid-before=" not in line]
    return roster.limited_to({word for line in in_force for word in line.split()})


def write_allowed_signers(file: Path, roster: Roster) -> None:
    """A key that was taken out of the file by hand stays out until it is enrolled again."""
    kept = [member for member in roster.members if member.listed or member.removed_at]
    replace_file(file, "\n".join([*_lines_for(kept), ""]).encode(), mode=shared_mode(file.parent))


def allowed_signers_differs(file: Path, roster: Roster) -> bool:
    return _without_comments(_lines_in(file)) != _without_comments(_lines_for(roster.members))


def _lines_in(file: Path) -> list[str]:
    try:
        return read_text(file, errors="replace").splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StorageError(f"can't read {file}: {cause_of(error)}") from error


def _without_comments(lines: list[str]) -> set[str]:
    return {line for line in map(str.strip, lines) if line and not line.startswith("#")}


def _lines_for(members: Sequence[Member]) -> list[str]:
    lines = ["# Format 1. Written by `receipt-tui signers`. A key that is added by hand counts for nothing."]
    for member in members:
        options = f'namespaces="{NAMESPACE}"'
        if member.removed_at:
            # Rounded up, so that a decision from the same second stays verifiable.
            until = member.removed_at.astimezone(UTC) + timedelta(seconds=1)
            options += f',valid-before="{until:%Y%m%d%H%M%S}Z"'
        lines.append(f"{member.identity} {options} {member.public_key}")
    return lines


@lru_cache(maxsize=4)
def _replay(entries: tuple[LedgerEntry, ...]) -> Roster:
    roster = Roster()
    for entry in entries:
        key = signing_key(entry.body, entry.signature or "")
        roster = roster.after(SignerChange.model_validate_json(entry.body), key, entry.seq)
    return roster
