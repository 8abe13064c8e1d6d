"""What a held call would do, whether it is a shell command, an edit, another tool or an agent's own words."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from receipt_tui.receipt.calls import Call, Edit
from receipt_tui.workspace.credentials import hides_values
from receipt_tui.workspace.previews.preview import Preview, joined

_MOST_COMMANDS = 5
_COMMAND_KEYS = ("command", "commands", "cmd", "argv", "command_line", "shell_command")
_FILE_KEYS = r"script|plan|manifest|playbook"
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "directory", "dir")


def preview_call(call: Call, may_quote: Callable[[str], bool]) -> Preview:
    cwd = os.path.realpath(call.cwd or call.project or ".")
    if call.edits:
        return _preview_edits(call.edits, cwd)
    if call.command:
        return _preview_commands([call.command], cwd, may_quote)
    named = next(
        (call.arguments[key] for key in _FOLDER_KEYS if isinstance(call.arguments.get(key), str)), ""
    )
    folder = os.path.normpath(os.path.join(cwd, named if named.isprintable() else ""))
    preview = _preview_commands(list(islice(_commands_in(call.arguments), _MOST_COMMANDS)), folder, may_quote)
    # The tool could run it anywhere, even on another machine.
    return joined([Preview([f"If it runs in {folder}:"]), preview]) if preview.lines else preview


def preview_words(action: str, cwd: str, may_quote: Callable[[str], bool]) -> Preview:
    """An action in the agent's own words may be a command, or quote some."""
    from receipt_tui.workspace.previews.command_previews import preview_sentence

    if quoted := re.findall(r"`([^`\n]+)`", action)[:_MOST_COMMANDS]:
        return _preview_commands(quoted, cwd, may_quote)
    return preview_sentence(action, cwd, may_quote)


def _preview_commands(commands: list[str], cwd: str, may_quote: Callable[[str], bool]) -> Preview:
    if not commands:
        return Preview()
    from receipt_tui.workspace.previews.command_previews import preview_command

    return joined([preview_command(command, cwd, may_quote) for command in commands])


def _commands_in(arguments: dict[str, Any]) -> Iterator[str]:
    """A script that is named by itself stands for the command that runs it."""
    for key, value in arguments.items():
        texts = [
            each for each in (value if isinstance(value, list | tuple) else [value]) if isinstance(each, str)
        ]
        if isinstance(value, dict):
            yield from _commands_in(value)
        elif key in _COMMAND_KEYS and texts:
            more = arguments.get("args") if isinstance(arguments.get("args"), list) else []
            if key == "commands" or isinstance(value, str):
                yield from (
                    " ".join([text, *(shlex.quote(str(word)) for word in more or [])]) for text in texts
                )
            else:
                yield shlex.join(texts)
        elif re.search(_FILE_KEYS, str(key)):
            yield from (f"sh {shlex.quote(text)}" if _is_file_name(text) else text for text in texts)


def _is_file_name(text: str) -> bool:
    return bool(re.fullmatch(r"[^\s]{0,500}[./][^\s]{1,500}", text))


def _preview_edits(edits: tuple[Edit, ...], cwd: str) -> Preview:
    from receipt_tui.workspace.previews.removals import preview_removal

    deleted = [edit.path for edit in edits if edit.deletes]
    removal = [preview_removal(cwd, deleted)] if deleted else []
    return joined([*removal, Preview(way_back=[_undoing(edit, cwd) for edit in edits if not edit.deletes])])


def _undoing(edit: Edit, cwd: str) -> str:
    if not os.path.lexists(os.path.join(cwd, os.path.expanduser(edit.path))):
        return f"Delete {edit.path}, which is new."
    if hides_values(edit.path) or edit.diff.startswith("@@ replaces"):
        return f"Copy {edit.path} before you approve: its present text is not recorded."
    return "Put back the lines that the diff shows as removed."
