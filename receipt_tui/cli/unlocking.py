"""Unlocking the operator's key for one command."""

import getpass
import warnings

import click

from receipt_tui.cli.output import say
from receipt_tui.errors import WrongPassphrase
from receipt_tui.review import operators
from receipt_tui.storage.store import Store


def ask_passphrase(prompt: str, twice: bool = False) -> str:
    """Never from an option or the environment, where an agent could read it."""
    warnings.simplefilter("ignore", getpass.GetPassWarning)  # It prints a warning of its own too.
    try:
        passphrase: str = click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True)
    except click.Abort:
        raise WrongPassphrase("no passphrase was given; a person must type it at a terminal") from None
    return passphrase


def unlocked_signer(store: Store, about: str | None = None) -> operators.Signer:
    """`about` says what the passphrase will sign."""
    store.require_writable()
    operator = operators.require_operator(store)
    if not operator.needs_passphrase:
        return operators.unlock(store)
    if about:
        say(about)
    return operators.unlock(store, ask_passphrase(f"Passphrase for {operator.identity}"))
