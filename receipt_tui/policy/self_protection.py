"""Finds the calls that could weaken the gate itself. No rule and no standing approval lets one through."""

import posixpath
import re
from typing import TYPE_CHECKING

from receipt_tui.policy import defaults
from receipt_tui.policy.places import Surroundings, is_hook_settings, may_be_within
from receipt_tui.policy.steps import Step

if TYPE_CHECKING:
    from receipt_tui.receipt.calls import Call

_HOME = "it touches the receipt-tui home directory"
_SETTINGS = "it can change the agent's hook settings"
_OWN_FILES = "it can change receipt-tui's own files or run receipts"
_DECIDING = "it can run a receipt-tui command that decides or changes the set-up"

# What agents are meant to run. Every other command of ours, the console included, counts as deciding.
_FOR_AGENTS = "hold|wait|verify|check|show|list|seam|trace|schema|log|audit|report|explain|--help|--version"
_OUR_PROGRAM = rf"receipt[-_]tui(?![\w/-])(?! (?:{_FOR_AGENTS})(?: |$))"
_OUR_DECISION = (
    r"receipt[-_]tui\b.{0,200}?\b(?:approve|reject|revoke|dismiss|answer|init|signers|standing|hook|fleet)\b"
)
_SETTINGS_IN_TEXT = (
    r"(?<![\w.-])\.(?:claude|codex|gemini)(?:/?$|\.json|/(?:settings|hooks|[\w.-]{0,80}config\.toml|trustedfolders|\.env))"
    r"|/(?:etc|application support)/(?:claude-?code|codex|gemini-?cli)"
)


def threat_to_gate(call: "Call", steps: list[Step], surroundings: Surroundings) -> str | None:
    removes = any(step.default.action_class in ("destructive", "permission-changing") for step in steps)
    for step in steps:
        if threat := _threat_in_paths(step, removes, surroundings):
            return threat
    if call.command is not None:
        commands = [step.command for step in steps if step.command]
        if any(step.default.name == defaults.NOT_UNDERSTOOD.name for step in steps):
            texts = [call.command, *(" ".join(command.words) for command in commands)]
        else:
            # Reads, edits and commits may well mention us: their text isn't run.
            runs_text = any(command.kind.name in ("run", "unknown") for command in commands)
            held = [command for command in commands if runs_text or not command.kind.passes_from]
            texts = [
                text
                for command in held
                for text in (" ".join(command.words), command.stdin if runs_text else "")
            ]
        return _threat_in_texts(texts, _OUR_PROGRAM, surroundings)
    if call.known_class in ("read", "write") or call.acts_like:
        return None
    from receipt_tui.policy.tools import texts_in

    return _threat_in_texts([text for _, text in texts_in(call.arguments)], _OUR_DECISION, surroundings)


def _threat_in_paths(step: Step, removes: bool, surroundings: Surroundings) -> str | None:
    if not step.file:
        return None
    for path in (*step.paths, step.file.spelled):
        reaches_down = step.file.role in ("search", "use")
        if may_be_within(path, surroundings.home) or (
            reaches_down and may_be_within(surroundings.home, path)
        ):
            return _HOME
        if step.access == "read":
            continue
        if is_hook_settings(path) or (
            step.file.role == "use" and removes and may_be_within(surroundings.project, path)
        ):
            return _SETTINGS
        if any(may_be_within(path, own) for own in surroundings.own_files):
            return _OWN_FILES
    return None


def _threat_in_texts(texts: list[str], our_command: str, surroundings: Surroundings) -> str | None:
    """For what a path check can't see, such as a path inside `python -c`."""
    spellings = [surroundings.home, "RECEIPT_TUI_HOME"]
    if may_be_within(surroundings.home, surroundings.user_home):
        spellings.append("/" + posixpath.relpath(surroundings.home, surroundings.user_home))
    for text in map(str.casefold, filter(None, texts)):
        if any(re.search(rf"{re.escape(each.casefold())}(?![\w.-])", text) for each in spellings):
            return _HOME
        if re.search(_SETTINGS_IN_TEXT, text):
            return _SETTINGS
        if re.search(our_command, text):
            return _DECIDING
    return None
