"""One inbox, one home, and the storage behind them. Hooks make one for each call, so it must stay cheap."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from receipt_tui.errors import BadInput, Refused
from receipt_tui.storage.clock import MachineClock, server_clock
from receipt_tui.storage.local.pipes import PipeWakeUps
from receipt_tui.storage.settings import (
    default_home,
    default_inbox,
    path_named,
    read_settings,
    read_toml,
    saved_invitation,
)

if TYPE_CHECKING:
    from receipt_tui.storage.interfaces import Clock, Feed, Ledger, OwedCopies, Upkeep, WakeUps
    from receipt_tui.storage.local.sqlite_ledger import SqliteLedger
    from receipt_tui.storage.postgres.fleet_link import Fleet
    from receipt_tui.storage.postgres.membership import Membership


class Store:
    def __init__(
        self,
        inbox: Path | None = None,
        home: Path | None = None,
        read_only: bool = False,
        alone: bool = False,
    ) -> None:
        """One that is `alone` uses the home's own ledger, even where a database is set."""
        self.home = path_named(home or default_home(), "the home").resolve()
        self.settings = read_settings(self.home)
        chosen = inbox or os.environ.get("RECEIPT_TUI_INBOX") or self.settings.inbox or default_inbox()
        self.inbox = self._main_inbox = path_named(chosen, "the inbox").resolve()
        self.archive = (self.settings.archive or self.home / "archive").resolve()
        self.policy_file = self.home / "policy.toml"
        self.read_only = read_only
        self._is_alone, self._fleet_line = alone, self.settings.fleet
        self.database = None if alone else os.environ.get("RECEIPT_TUI_DATABASE") or self.settings.database
        if not (alone or self.database) and (saved := saved_invitation(self.home)):
            self.database, self._fleet_line = saved

    def __reduce__(self) -> tuple[type["Store"], tuple[Path, Path, bool, bool], dict[str, Path]]:
        """A worker process gets one of its own, with its own connection to the ledger."""
        return Store, (self._main_inbox, self.home, self.read_only, not self.database), {"inbox": self.inbox}

    def alone(self) -> "Store":
        return Store(self.inbox, self.home, self.read_only, alone=True)

    def looking_at(self, folder: Path, read_only: bool) -> "Store":
        """With another folder in the inbox's place, such as the archive, and the same ledger."""
        other = Store(self._main_inbox, self.home, read_only, alone=not self.database)
        other.inbox = folder.resolve()
        return other

    @cached_property
    def membership(self) -> "Membership | None":
        from receipt_tui.storage.postgres.membership import read_membership

        return read_membership(self.home, os.environ.get("RECEIPT_TUI_FLEET"), self._fleet_line)

    @cached_property
    def fleet(self) -> "Fleet | None":
        if not self.database:
            return None
        from receipt_tui.storage.postgres.fleet_link import join

        if not self.membership:
            raise BadInput(
                "a database is set, but not RECEIPT_TUI_FLEET: use both lines that `receipt-tui fleet invite` "
                "printed or, as the database's owner, run `receipt-tui fleet init`"
            )
        place = self.home, self._main_inbox, self.archive
        return join(self.database, self.membership, *place, self.read_only)

    @cached_property
    def notes(self) -> "SqliteLedger":
        """The home's own ledger. Calls that policy lets through are noted here in a fleet too, and wait for nothing."""
        from receipt_tui.storage.local.sqlite_ledger import SqliteLedger

        return SqliteLedger(self.home, self._main_inbox, MachineClock() if self.database else self.clock)

    @cached_property
    def _backend(self) -> "SqliteLedger":
        return self.fleet.ledger if self.fleet else self.notes

    @property
    def signers_file(self) -> Path:
        return self._backend.signers_file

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
        return self.fleet or PipeWakeUps(self.home)

    @cached_property
    def clock(self) -> "Clock":
        return server_clock(self.database) if self.database else MachineClock()

    def catch_up(self) -> None:
        """Before granting or spending. A fleet's home must not do that in a ledger that nobody else sees."""
        if not (self.database or self._is_alone) and self.membership:
            raise BadInput(
                f"this home belongs to a fleet, but RECEIPT_TUI_DATABASE is not set here: set it, or `database` "
                f"in config.toml. To leave the fleet, unset RECEIPT_TUI_FLEET and move {self.home / 'fleet'} away"
            )
        self.feed.catch_up()

    def policy_table(self) -> dict[str, Any]:
        """Read anew each time, so that a tightened policy binds gates that are already running."""
        return read_toml(self.policy_file)

    def require_writable(self) -> None:
        if self.read_only:
            raise Refused("read-only mode: start without --read-only to change anything")
