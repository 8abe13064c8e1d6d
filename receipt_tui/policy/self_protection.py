"""Finds the calls that could weaken the gate itself. No rule and no standing approval lets one through."""

import posixpath
import re

from receipt_tui.policy import defaults
from receipt_tui.policy.places import Surroundings, may_be_within, names_hook_settings
from receipt_tui.policy.steps import Step, texts_in
from receipt_tui.receipt.calls import Call

_HOME = "it touches the receipt-tui home directory"
_SETTINGS = "it touches the agent's hook settings"
_OWN_FILES = "it can change receipt-tui's own files or run receipts"
_DECIDING = "it can run a receipt-tui command that decides or changes the set-up"

# What agents are meant to run. Every other command of ours, the console included, counts as deciding.
_FOR_AGENTS = "hold|wait|verify|check|show|list|seam|trace|schema|log|audit|report|--help|--version"
_OUR_PROGRAM = re.compile(rf"receipt[-_]tui(?![\w/-])(?! (?:{_FOR_AGENTS})(?: |$))")
_OUR_DECISION = re.compile(
    r"receipt[-_]tui\b.{0,200}?\b(?:approve|reject|revoke|dismiss|init|signers|standing|hook)\b"
)


def threat_to_gate(call: Call, steps: list[Step], surroundings: Surroundings) -> str | None:
    removes = any(step.default.action_class in ("destructive", "permission-changing") for step in steps)
    for step in steps:
        if threat := _threat_in_paths(step, removes, surroundings):
            return threat
    if all(step.default.effect == "allow" for step in steps):
        return None  # Plain reads and edits may well mention us: their text isn't run.
    if call.command is not None:
        texts = [" ".join(step.words) for step in steps if step.words]
        if any(step.default.name == defaults.NOT_UNDERSTOOD.name for step in steps):
            texts.append(call.command)
        return _threat_in_texts(texts, _OUR_PROGRAM, surroundings)
    if call.known_class in ("read", "write"):
        return None
    return _threat_in_texts([text for _, text in texts_in(call.arguments)], _OUR_DECISION, surroundings)


def _threat_in_paths(step: Step, removes: bool, surroundings: Surroundings) -> str | None:
    if step.kind not in ("read", "write", "use"):
        return None
    for path in (*step.paths, *step.spelled):
        if may_be_within(path, surroundings.home) or (
            step.reach.startswith("tree") and may_be_within(surroundings.home, path)
        ):
            return _HOME
        if names_hook_settings(path) or (
            step.kind == "use" and removes and may_be_within(surroundings.project, path)
        ):
            return _SETTINGS
        if step.kind != "read" and any(may_be_within(path, own) for own in surroundings.own_files):
            return _OWN_FILES
    return None


def _threat_in_texts(
    texts: list[str], our_command: re.Pattern[str], surroundings: Surroundings
) -> str | None:
    """For what a path check can't see, such as a path inside `python -c`."""
    spellings = [surroundings.home, "RECEIPT_TUI_HOME"]
    if may_be_within(surroundings.home, surroundings.user_home):
        spellings.append("/" + posixpath.relpath(surroundings.home, surroundings.user_home))
    home = re.compile("|".join(rf"{re.escape(spelling.casefold())}(?![\w.-])" for spelling in spellings))
    for text in map(str.casefold, texts):
        if home.search(text):
            return _HOME
        if names_hook_settings(text):
            return _SETTINGS
        if our_command.search(text):
            return _DECIDING
    return None
