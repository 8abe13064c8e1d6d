"""Writes docs/commands.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from receipt_tui.cli.main import receipt_tui

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by scripts/command_reference.py from the commands' help. -->

Results go to standard output and messages to standard error. Durations carry a unit: `90s`, `30m`, `8h`, `2d`.
`FILE#N` is one receipt of a log, and `FILE` alone is its newest.

| Exit | Means |
|---|---|
| 0 | Yes |
| 1 | No |
| 2 | A wrong call or an unreadable file; for `hook`, the call is blocked |
| 3 | `wait` timed out |
| 70 | An internal error |
| 125 | `run` did not run the command |
"""


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            if (subcommand := command.get_command(context, each)) and not subcommand.hidden:
                yield from sections(subcommand, each, context)


def page() -> str:
    return INTRODUCTION + "".join(sections(receipt_tui, "receipt-tui"))


if __name__ == "__main__":
    PAGE.write_text(page())
