"""Commands that a receipt quotes. What one does is the policy's knowledge, and is not repeated here."""

import re
from functools import lru_cache

from receipt_tui.policy.describe import describe_command
from receipt_tui.policy.words import word_set
from receipt_tui.receipt.terms import ActionClass

_LONGEST = 2_000
_PROGRAMS = word_set(
    """npm npx pnpm yarn bun bunx node deno python python3 pytest uv poetry tox ruff mypy cargo go make just git bash
    sh dotnet mvn gradle swift xcodebuild flutter docker curl tsc bundle mix php composer terraform kubectl rm"""
)


def is_command(text: str) -> bool:
    program = text.partition(" ")[0]
    return program in ("$", ">") or program.startswith("./") or program in _PROGRAMS


def commands_in(text: str) -> list[str]:
    """Those in backticks, or else the text itself if it is one."""
    quoted = re.findall(r"`([^`]+)`", text) if "`" in text else [text]
    return [each.removeprefix("$ ") for each in quoted if (" " in each or "/" in each) and is_command(each)]


@lru_cache(maxsize=256)
def class_of_quoted_command(command: str) -> ActionClass | None:
    """Its class, if it is a high-risk one."""
    described = describe_command(command[:_LONGEST])
    return described.action_class if described.risk == "high" and described.action_class != "read" else None
