"""What can go wrong. Each message names the cause and, where there is one, the fix."""


class ReceiptError(Exception):
    """The base of every error that is shown to the user without a traceback."""


class BadInput(ReceiptError, ValueError):
    """A wrong call, or a setting that can't be used."""


class Unreadable(ReceiptError):
    """A file that can't be read as a receipt."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)


class StorageError(ReceiptError):
    """The home directory or the inbox can't be read or written."""


class LedgerDamaged(StorageError):
    """The ledger can't be trusted, so nothing is allowed."""


class OutOfTouch(StorageError):
    """The fleet's database can't be reached just now."""


class Busy(StorageError):
    """Another process keeps a lock that is needed."""


class Refused(ReceiptError):
    """A well-formed request whose answer is no."""


class WrongPassphrase(Refused):
    """The passphrase doesn't open the key."""


class Conflict(Refused):
    """The receipt changed, or somebody else decided, after it was shown."""


class Denied(Refused):
    """The gate stays closed: the action must not run."""


class Rejected(Denied):
    """An operator said no. The message holds their reason."""


class Answered(Rejected):
    """An operator answered the receipt's question, which allows no action. The message holds the answer."""


class Changed(Denied):
    """The receipt changed or vanished while the gate waited on it."""


class TimedOut(Denied):
    """Nobody decided in time."""
