"""Which fleet a home belongs to. It comes from the home's own settings, so the database can't change it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import BadInput
from receipt_tui.text.hashing import sha256_of

FOUNDING_LOGIN = "admin"
"""The name of the database's owner, to whom the founding home's receipts belong."""
LOGIN_NAME = r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,47}"
_WRITTEN = re.compile(rf"(agent|operator),({LOGIN_NAME}),([0-9a-f]{{32}}),(SHA256:[A-Za-z0-9+/]{{43}})?")


class Membership(NamedTuple):
    operator: bool
    login: str
    fleet: str
    """8 random digits, then the start of the hash that ends the founding home's history."""
    founder: str
    """The fingerprint of the first signer's key. Empty only for operators who join before there is one."""

    def __str__(self) -> str:
        return ",".join(["operator" if self.operator else "agent", self.login, self.fleet, self.founder])

    def replica_folder(self, home: Path, inbox: Path) -> Path:
        """Operators all see the same, so they share one. A replica knows its files by their paths in one inbox."""
        view = os.fsencode(f"{'' if self.operator else self.login}\0{inbox}")
        return home / "fleet" / f"{self.fleet[:8]}-{sha256_of(view)[:12]}"


def parse_membership(text: str, source: str) -> Membership:
    match = _WRITTEN.fullmatch(text.strip())
    if not match or not (match[4] or match[1] == "operator"):
        raise BadInput(f"{source} is not as `receipt-tui fleet invite` printed it: copy the whole line again")
    return Membership(match[1] == "operator", match[2], match[3], match[4] or "")


def membership_file(home: Path) -> Path:
    """Only the home that ran `fleet init` has one."""
    return home / "fleet" / "membership"


def read_membership(home: Path, from_environment: str | None, from_settings: str | None) -> Membership | None:
    if from_environment:
        return parse_membership(from_environment, "RECEIPT_TUI_FLEET")
    if from_settings:
        return parse_membership(from_settings, f"`fleet` in {home / 'config.toml'}")
    try:
        return parse_membership(membership_file(home).read_text(), str(membership_file(home)))
    except FileNotFoundError:
        return None
