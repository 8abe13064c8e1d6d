"""Where the operations work: one inbox and one home. Cheap to import and to make, for the hooks' sake."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from receipt_tui.errors import Refused
from receipt_tui.storage.local.sqlite_ledger import Ledger
from receipt_tui.storage.settings import default_home, read_settings, read_toml


class Store:
    def __init__(self, inbox: Path | None = None, home: Path | None = None, read_only: bool = False) -> None:
        self.home = (home or default_home()).expanduser().resolve()
        self.settings = read_settings(self.home)
        chosen = inbox or os.environ.get("RECEIPT_TUI_INBOX") or self.settings.inbox or "inbox"
        self.inbox = Path(chosen).expanduser().resolve()
        self.archive = (self.settings.archive or self.home / "archive").resolve()
        self.policy_file = self.home / "policy.toml"
        self.read_only = read_only

    def __reduce__(self) -> tuple[type["Store"], tuple[Path, Path, bool]]:
        """A worker process gets one of its own, with its own connection to the ledger."""
        return Store, (self.inbox, self.home, self.read_only)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.home)

    def policy_table(self) -> dict[str, Any]:
        """Read anew each time, so that a tightened policy binds gates that are already running."""
        return read_toml(self.policy_file)

    def require_writable(self) -> None:
        if self.read_only:
            raise Refused("read-only mode: start without --read-only to change anything")
