"""What the table can't say in a line: the small languages of some programs."""

from collections.abc import Callable
from importlib import import_module


def handler_named(name: str) -> Callable[..., object]:
    """`git.push` is a function of `git.py` here. A module is imported only when a command needs it."""
    module, _, function = name.partition(".")
    handler: Callable[..., object] = getattr(import_module(f"{__name__}.{module}"), function)
    return handler
