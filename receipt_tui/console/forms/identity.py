"""Setting up an identity, and unlocking its key."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.widget import Widget

from receipt_tui.console.content.paragraphs import Paragraph
from receipt_tui.console.forms.form import Form, Subject, Unfinished
from receipt_tui.console.widgets.form_fields import TextField
from receipt_tui.review import operators
from receipt_tui.review.operators import Signer
from receipt_tui.storage.store import Store

_WHY = (
    "Decisions are signed, so that an agent can't forge one. This makes you a key, locked with a passphrase "
    "that is asked for once each time you open the console."
)


class _KeyForm(Form[Signer]):
    """Stays open until the key is unlocked. A pasted Enter counts here, since a stray paste has no passphrase."""

    guarded = False

    def opener(self) -> Callable[[], Signer]:
        raise NotImplementedError

    async def submit(self, send: bool) -> None:
        opener = self.opener()
        self.tell("Unlocking…", "dim")
        self.dismiss(await asyncio.to_thread(opener))


class UnlockForm(_KeyForm):
    def __init__(self, store: Store, identity: str) -> None:
        about = Paragraph("", f"Sign as {identity}. The key stays unlocked until you quit.")
        super().__init__("Unlock your key", "Sign", Subject.of((), [about]), "small")
        self._store = store
        self.last_field = self._passphrase = TextField(secret=True)
        self.add_row(("Passphrase", self._passphrase))

    def opener(self) -> Callable[[], Signer]:
        passphrase, self._passphrase.value = self._passphrase.value, ""
        return partial(operators.unlock, self._store, passphrase)


class SetUpForm(_KeyForm):
    def __init__(self, store: Store, suggestion: str) -> None:
        super().__init__("Set up your identity", "Sign", Subject.of((), [Paragraph("", _WHY)]), "small")
        self._store = store
        self._identity = TextField("you@example.com", suggestion)
        self._identity.select_all()
        self._passphrase, self._again = TextField(secret=True), TextField(secret=True)
        self._key = TextField("optional: an OpenSSH key file, or a .pub of one in ssh-agent")
        self.add_row(("Identity", self._identity))
        self.add_row(("Passphrase", self._passphrase))
        self.add_row(("Once more", self._again))
        self.add_row(("Own key", self._key))
        self.last_field = self._again

    def first_field(self) -> Widget:
        return self._identity

    def opener(self) -> Callable[[], Signer]:
        identity, passphrase = self._identity.text, self._passphrase.value
        if not identity:
            raise Unfinished(self._identity, "Give the name to sign under, such as your e-mail address")
        if self._key.text:
            return partial(operators.set_up, self._store, identity, passphrase or None, Path(self._key.text))
        if not passphrase:
            raise Unfinished(self._passphrase, "Choose a passphrase, or an agent could approve its own work")
        if not self._again.value:
            raise Unfinished(self._again, "Type the passphrase once more")
        if passphrase != self._again.value:
            self._passphrase.value = self._again.value = ""
            raise Unfinished(self._passphrase, "The two passphrases differ: type them again")
        return partial(operators.set_up, self._store, identity, passphrase)
