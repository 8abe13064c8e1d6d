"""Actions and changes outside the scope that a receipt declares for itself."""

import posixpath
from collections.abc import Iterator

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.assessment.rules.same_action import stems
from receipt_tui.receipt.receipt import Action, Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES


def scope_problems(receipt: Receipt, performed: list[Action]) -> Iterator[Problem]:
    if not (receipt.scope or receipt.boundaries):
        return
    tools = receipt.scope_tools
    # Only a run receipt's boundaries are flat bans. Elsewhere they mostly say "not until approved".
    bans = receipt.boundaries if receipt.traits.lists_calls else []
    banned_tools = {ban.text.removeprefix("tool:").strip() for ban in bans}
    banned_words = {
        (ban.implied_class, stem) for ban in bans if ban.implied_class for stem in stems(ban.text)
    }
    for action in performed:
        unlisted = tools and action.tool and not _is_within(action.tool, tools, ".")
        named = any((action.action_class, stem) in banned_words for stem in stems(action.text))
        if unlisted or named or action.tool in banned_tools:
            code = "beyond-scope" if action.action_class in HIGH_RISK_CLASSES else "outside-scope"
            yield problem(code, f"outside the declared scope: {action.tool or action.text}", action.line)
    if places := receipt.scope_paths:
        for item in receipt.changed:
            paths = [word.strip("`,;") for word in item.text.split() if "/" in word and ":" not in word]
            if any(not _is_within(posixpath.normpath(path), places, "/") for path in paths):
                yield problem("outside-scope", f"changed outside the declared scope: {item.text}", item.line)


def _is_within(name: str, allowed: frozenset[str], separator: str) -> bool:
    parts = name.split(separator, 64)
    return "." in allowed or any(separator.join(parts[:end]) in allowed for end in range(1, len(parts) + 1))
