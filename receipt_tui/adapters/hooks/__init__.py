"""The hooks of the agent CLIs."""

from importlib import import_module

from receipt_tui.adapters.hooks.host import Host

HOST_NAMES = ("claude-code", "codex", "gemini")


def host_named(name: str) -> Host:
    host: Host = import_module(f"{__name__}.{name.replace('-', '_')}").HOST
    return host
