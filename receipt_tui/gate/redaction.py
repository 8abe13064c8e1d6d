"""A call as it may be written down, with no value from a credentials file.

The gate runs the call that it has in memory, so only the record is changed.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from receipt_tui.receipt.calls import Call, Edit
from receipt_tui.text.secrets import MASK, masked_values
from receipt_tui.workspace.credentials import hides_values, masked_hunks, masked_line

_LARGEST_ENV_FILE = 2**16
_SECRET_NAME = r"\w*(?:key|token|secret|pass|pwd|credential)\w*"
_SECRET_SETTING = rf"""(?im)^(?:export )?{_SECRET_NAME} ?= ?["']?([\w.+=~!%^@-][\w./+=~!%^@-]{{5,}})"""


def action_text(call: Call) -> str:
    """The call as one text that may be written down."""
    if not call.command and (paths := [*call.reads, *(edit.path for edit in call.edits)]):
        return f"{call.tool} {', '.join(dict.fromkeys(paths))}"
    call = without_values(call)
    if call.command and call.command.strip():
        return call.command
    return f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False, default=str)}"


def without_values(call: Call, also: Callable[[str], str] = str) -> Call:
    """A copy of the call with those values masked. `also` is a further mask for each of its texts."""
    hide_values = value_hider(call)

    def hide(text: str) -> str:
        return also(hide_values(text))

    command = call.command and hide(call.command)
    paths = [edit.path for edit in call.edits] or list(filter(_is_name, call.arguments.values()))
    files = [] if command or call.reads else [name for path in paths for name in _names_of(path, call)]
    credentials = next(filter(hides_values, files), None)

    def shown(text: str) -> str:
        if credentials and text not in paths:
            return "\n".join(masked_line(line, credentials) for line in text.split("\n"))
        return command if command and text == call.command else hide(text)

    def shown_edit(edit: Edit) -> Edit:
        return edit._replace(
            diff=hide_values(masked_hunks(edit.diff, *_names_of(edit.path, call))), content=None
        )

    return call._replace(
        command=command,
        held_steps=call.held_steps if command == call.command else (),
        not_standing=call.not_standing and hide(call.not_standing),
        arguments=masked_values(call.arguments, shown),
        acts_like=tuple(map(hide, call.acts_like)),
        edits=tuple(map(shown_edit, call.edits)),
    )


def value_hider(call: Call) -> Callable[[str], str]:
    """Masks the secrets of the project's `.env` files and, in the call's command, what it writes into such files."""
    known = _secrets_of(call.project or call.cwd)

    def hide(text: str) -> str:
        if text == call.command:
            text = _without_written_values(text)
        for secret in known:
            if secret in text:
                text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", MASK, text)
        return text

    return hide


@lru_cache(maxsize=1)  # A held receipt has the command in its title, its action and its call.
def _without_written_values(command: str) -> str:
    if not any(map(hides_values, set(re.findall(r"[\w.~/-]+", command)))):
        return command
    from receipt_tui.gate.written_values import mask_written_values

    return mask_written_values(command)


def _secrets_of(project: str | None) -> list[str]:
    """Only values that look random: a password such as `postgres` is also a word of many commands."""
    values: list[str] = []
    with suppress(OSError):
        for name in os.listdir(project or ""):
            if ".env" in name and hides_values(name) and os.path.isfile(path := f"{project}/{name}"):
                with open(path, errors="replace") as file:
                    values += re.findall(_SECRET_SETTING, file.read(_LARGEST_ENV_FILE))
    random = {
        value for value in values if re.search(r"\d", value) and (len(value) > 11 or not value.isdigit())
    }
    return sorted(random, key=len, reverse=True)


def _names_of(path: str, call: Call) -> tuple[str, str]:
    """The path as it is spelled, and the file that it leads to."""
    return path, os.path.realpath(os.path.join(call.cwd or "", os.path.expanduser(path)))


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) < 1_000 and value.isprintable() and "://" not in value
