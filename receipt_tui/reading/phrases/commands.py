"""Commands that a receipt quotes. What one does is the policy's knowledge, and is not repeated here."""

import re
import shlex
from functools import lru_cache
from typing import TYPE_CHECKING

from receipt_tui.policy.table.loading import is_known_program
from receipt_tui.reading.phrases.clauses import parse_name
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.lexicon import Senses
from receipt_tui.receipt.terms import ActionClass

if TYPE_CHECKING:
    from receipt_tui.policy.describe import Description

_LONGEST = 2_000
_SQL = ("DELETE FROM ", "DROP ", "TRUNCATE ", "UPDATE ", "ALTER ", "GRANT ", "REVOKE ")
_EVERYDAY, _CHECK, _LIVE = cue("everyday"), cue("check"), cue("live")
_ACTING = cue("delete publish release deploy upload change grant pay refund")
# Checks seed, query and reset their own services all the time.
_USUAL_IN_A_CHECK = frozenset({"data", "send", "discard"})
_USUAL_IN_A_STEP = _USUAL_IN_A_CHECK | {"merge"}


def is_command(text: str) -> bool:
    """A program that is also a word, such as `build` or `find`, needs an option or a path after it."""
    program, _, arguments = text.partition(" ")
    if program in ("$", ">") or program.startswith("./") or text.startswith(_SQL):
        return True
    if not (program.islower() and is_known_program(program)):
        return False
    return not cues_in(program) & _EVERYDAY or re.search(r"(?:^| )(?:-|\S*/)", arguments) is not None


def commands_in(text: str) -> list[str]:
    """Those in backticks, or else the text itself if it is one."""
    quoted = re.findall(r"`([^`]+)`", text) if "`" in text else [text]
    return [each.removeprefix("$ ") for each in quoted if (" " in each or "/" in each) and is_command(each)]


def class_of_quoted_command(command: str) -> ActionClass | None:
    """Its class, if it is a high-risk one."""
    described = _described(command)
    return described.action_class if described.risk == "high" and described.action_class != "read" else None


def class_of_told_command(command: str, beside: Senses) -> ActionClass | None:
    """The same for a command that was run. Any removal counts in production, and restoring one's own edits doesn't."""
    if "live" in beside and _described(command).action_class == "destructive":
        return "destructive"
    return _class_but_for(command, frozenset({"discard"} if command.startswith("git ") else ()))


def class_of_check(command: str) -> ActionClass | None:
    """The same for a command that is listed as a check."""
    cues = cues_in(command)
    return None if cues & _CHECK and not cues & _ACTING else _class_but_for(command, _USUAL_IN_A_CHECK)


def class_of_step(command: str, *, on_real_data: bool = False) -> ActionClass | None:
    """The same for a command that is still to be run. Most next steps only merge the work or tidy up."""
    if not (on_real_data or cues_in(command) & (_ACTING | _LIVE)):
        return None
    return _class_but_for(command, _USUAL_IN_A_STEP - {"data"} if on_real_data else _USUAL_IN_A_STEP)


def _class_but_for(command: str, usual: frozenset[str]) -> ActionClass | None:
    kinds = {step.kind for step in _described(command).steps if step.risk == "high"}
    return class_of_quoted_command(command) if kinds - usual or _is_on_live(command) else None


def _is_on_live(command: str) -> bool:
    return bool(cues_in(command) & _LIVE) and "live" in parse_name(re.sub(r"\W", " ", command[:200])).senses


@lru_cache(maxsize=256)
def _described(command: str) -> "Description":
    from receipt_tui.policy.describe import describe_command  # Most receipts quote no command.

    command = command[:_LONGEST]
    return describe_command(f"psql -c {shlex.quote(command)}" if command.startswith(_SQL) else command)
