"""Small commands whose output is often used in `$(…)`, and the shell's own that can assign or evaluate."""

import posixpath
import re

from receipt_tui.policy import variables
from receipt_tui.policy.command import Command
from receipt_tui.policy.credential_files import is_users_setting
from receipt_tui.policy.shell.marks import NUMBER, SETTINGS, UNKNOWN, UNKNOWN_WORDS
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.text.shell_grammar import is_name

_ONE_SIDED = ("-n", "-z", "-e", "-f", "-d", "-s", "-r", "-w", "-x", "-L")
_TWO_SIDED = ("=", "==", "!=", "-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def echo(command: Command, usage: Usage) -> None:
    text = " ".join(usage.arguments)
    if not text.startswith("-") and "\\" not in text:
        command.prints = f"{text}\n"


def printf(command: Command, usage: Usage) -> None:
    """`-v` and `%n` assign to a variable, and zsh evaluates what `%d` is given."""
    form, *values = usage.arguments[usage.arguments[:1] == ["--"] :] or [""]
    conversions = set(re.findall(r"%[-+ #0-9.]*(.?)", form))
    is_plain = conversions <= set("s%q") or (
        conversions <= set("s%qdif") and not any("[" in each or UNKNOWN in each for each in values)
    )
    if (
        form.startswith(("-v", UNKNOWN))
        or UNKNOWN_WORDS in form
        or not is_plain
        or (UNKNOWN in form and values)
    ):
        command.doubt = "a format that can assign to a variable"
    elif form in ("%s", "%s\\n") and len(values) == 1:
        command.prints = values[0]


def cat(command: Command, usage: Usage) -> None:
    for name in usage.operands:
        command.note_file("read", name)
    if not usage.arguments and command.stdin:
        command.prints = command.stdin
    elif any(is_users_setting(file.path, command.surroundings) for file in command.files):
        command.prints = SETTINGS


def test(command: Command, usage: Usage) -> None:
    """`test -v` evaluates a subscript, so no unknown word may stand where it could be that option."""
    words = usage.arguments
    for at, word in enumerate(words):
        before, after = words[at - 1] if at else "", words[at + 1 : at + 2]
        is_operand = before in (*_ONE_SIDED, *_TWO_SIDED) or (after and after[0] in _TWO_SIDED)
        if word == "-v" or UNKNOWN_WORDS in word or (UNKNOWN in word and not is_operand):
            command.doubt = "a comparison that can run code"


def read(command: Command, usage: Usage) -> None:
    if not all(map(is_name, usage.operands)):
        command.doubt = "a name that can run code"


def path(command: Command, usage: Usage) -> None:
    program = command.program
    if program == "pwd" and set(usage.arguments) <= {"-P"}:
        command.prints = command.folder
    elif (
        program != "pwd" and len(usage.arguments) == 1 and usage.operands and UNKNOWN not in usage.operands[0]
    ):
        folder, name = posixpath.split(usage.operands[0].rstrip("/") or "/")
        command.prints = (name or "/") if program == "basename" else (folder or ".")


def date(command: Command, usage: Usage) -> None:
    if not all(word.startswith("+") for word in usage.operands) and not usage.has("-j"):
        command.raise_to("change", "sets the clock")
    elif usage.operands and re.fullmatch(r"\+(?:%[YmdHMSsNFT]|[-_:TZ])+", usage.operands[0]):
        command.prints = re.sub("%.", NUMBER, usage.operands[0][1:])
        command.may_print_nothing = usage.has("-d", "-r", "-v", "-f")


def count(command: Command, usage: Usage) -> None:
    """`wc -l` prints a bare number when it is given no file."""
    for name in usage.operands:
        command.note_file("names", name)
    if not usage.operands and len(usage.options) == 1:
        command.prints, command.may_print_nothing = NUMBER, True


def sequence(command: Command, usage: Usage) -> None:
    if not usage.options and all(word.isdigit() for word in usage.operands):
        command.prints, command.may_print_nothing = NUMBER, True


def go_setting(command: Command, usage: Usage) -> None:
    if usage.operands in (["GOPATH"], ["GOMODCACHE"], ["GOROOT"]) and not usage.options:
        command.prints = f"{command.surroundings.user_home}/go"
        command.may_print_nothing = True


def printenv(command: Command, usage: Usage) -> None:
    """`terraform output` is judged in the same way."""
    if not usage.operands or any(map(variables.may_name_secret, usage.operands)):
        command.raise_to("secret", "prints values that may be credentials")
