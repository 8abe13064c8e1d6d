"""Writes docs/commands.md and docs/keys.md from the code, or those pages into the folder named."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from receipt_tui.cli.main import receipt_tui
from receipt_tui.console.actions import GROUPS, Keymap
from receipt_tui.console.content.help import FORM_KEYS

DOCS = Path(__file__).parent.parent / "docs"
KEYS = """\
# Keys

<!-- Written by scripts/references.py from the console's registry of actions. -->

This page lists every key of [the console](triage.md), and says how to change them. A few are enough to start with:
`j` and `k` move through the receipts, `D` shows the diff, `a` approves, `x` rejects, and `q` quits.

You don't have to learn the rest. The console's bottom line shows the keys that fit the receipt at the cursor, `?`
shows these tables, and `:` finds an action by name. A key that can't be used just then says why.

## Changing keys

Each key runs an *action*, whose name is in the tables below. To give an action other keys, name it under `[keys]` in
your [`config.toml`](settings.md), with spaces between the keys. A key that you give away is taken from the action
that had it.

```toml
[keys]
approve = "A"
history = "H f2"
```
"""
COMMANDS = """\
# Commands

<!-- Written by scripts/references.py from the commands' help. -->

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


def key_tables() -> Iterator[str]:
    keymap = Keymap({})
    for group, actions in GROUPS.items():
        yield f"\n## {group}\n\n| Keys | Action | Does |\n|---|---|---|\n"
        for action in actions:
            keys = " ".join(f"`{key}`" for key in keymap.keys_of(action.name))
            yield f"| {keys} | `{action.name}` | {action.help} |\n"
    yield "\n## In a form\n\n| Keys | Does |\n|---|---|\n"
    yield from (f"| {keys} | {does} |\n" for keys, does in FORM_KEYS.items())


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else DOCS
    (folder / "commands.md").write_text(COMMANDS + "".join(sections(receipt_tui, "receipt-tui")))
    (folder / "keys.md").write_text(KEYS + "".join(key_tables()))
