"""One inbox, one home, and the storage behind them. Hooks make one for each call, so it must stay cheap."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from receipt_tui.errors import Refused
from receipt_tui.storage.clock import MachineClock
from receipt_tui.storage.local.pipes import PipeWakeUps
from receipt_tui.storage.local.sqlite_ledger import SqliteLedger
from receipt_tui.storage.settings import default_home, read_settings, read_toml

if TYPE_CHECKING:
    from receipt_tui.storage.interfaces import Clock, Feed, Ledger, OwedCopies, Upkeep, WakeUps


class Store:
    def __init__(self, inbox: Path | None = None, home: Path | None = None, read_only: bool = False) -> None:
        self.home = (home or default_home()).expanduser().resolve()
        self.settings = read_settings(self.home)
        chosen = inbox or os.environ.get("RECEIPT_TUI_INBOX") or self.settings.inbox or "inbox"
        self.inbox = Path(chosen).expanduser().resolve()
        self.archive = (self.settings.archive or self.home / "archive").resolve()
        self.policy_file = self.home / "policy.toml"
        self.signers_file = self.home / "allowed_signers"
        self.read_only = read_only

    def __reduce__(self) -> tuple[type["Store"], tuple[Path, Path, bool]]:
        """A worker process gets one of its own, with its own connection to the ledger."""
        return Store, (self.inbox, self.home, self.read_only)

    @cached_property
    def _backend(self) -> SqliteLedger:
        return SqliteLedger(self.home, self.clock)

    @property
    def ledger(self) -> "Ledger":
        return self._backend

    @property
    def feed(self) -> "Feed":
        return self._backend

    @property
    def upkeep(self) -> "Upkeep":
        return self._backend

    @property
    def owed(self) -> "OwedCopies":
        return self._backend

    @cached_property
    def wake_ups(self) -> "WakeUps":
        return PipeWakeUps(self.home)

    @cached_property
    def clock(self) -> "Clock":
        return MachineClock()

    def policy_table(self) -> dict[str, Any]:
        """Read anew each time, so that a tightened policy binds gates that are already running."""
        return read_toml(self.policy_file)

    def require_writable(self) -> None:
        if self.read_only:
            raise Refused("read-only mode: start without --read-only to change anything")
