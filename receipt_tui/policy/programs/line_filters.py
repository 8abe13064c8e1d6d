"""grep, head, tail and sort, on a pipe or on named files. Most lines end in one, so this imports no search."""

from receipt_tui.policy import credential_files
from receipt_tui.policy.command import Command
from receipt_tui.policy.shell.marks import LISTED, SETTINGS, UNKNOWN
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.words import word_set

_KEEP_LINES = word_set("-0 -n -u --invert-match -E -i")


def grep(command: Command, usage: Usage) -> None:
    files = files_after_pattern(command, usage)
    if usage.has("--recursive", "--dereference-recursive", "--directories"):
        from receipt_tui.policy.programs.searches import recursive_grep

        recursive_grep(command, usage, files)
    else:
        read_lines(command, usage, files)


def lines(command: Command, usage: Usage) -> None:
    """`head`, `tail` and `sort`."""
    read_lines(command, usage, usage.operands)


def files_after_pattern(command: Command, usage: Usage) -> list[str]:
    """Also notes a search for keys in the user's settings, which is a read of credentials."""
    around, has_pattern = command.surroundings, usage.has("--regexp", "--file")
    patterns = usage.values("--regexp") if has_pattern else usage.operands[:1]
    files = usage.operands if has_pattern else usage.operands[1:]
    if any(word in pattern.lower() for pattern in patterns for word in credential_files.SECRET_WORDS):
        paths = (around.locate(name, command.folder)[0] for name in files if UNKNOWN not in name)
        if command.stdin == SETTINGS or any(
            credential_files.is_users_setting(path, around) for path in paths
        ):
            command.raise_to("secret", "searches settings for credentials")
    return files


def read_lines(command: Command, usage: Usage, files: list[str]) -> None:
    for name in files:
        command.note_file("read", name)
    keeps_lines = _KEEP_LINES.issuperset(option.name for option in usage.options)
    if command.stdin.startswith(LISTED) and keeps_lines and not files:
        command.prints = command.stdin
