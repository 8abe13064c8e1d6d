"""Values that are written in a set form: scope entries, data classes, checkers and priorities.

Each is always set here, so a native receipt that gives one itself gains nothing.
"""

import posixpath
import re
from collections.abc import Iterable

from receipt_tui.reading.phrases.wording import tier_named
from receipt_tui.receipt.receipt import Action, Receipt

# Teams name their own classes, so one that is not known to be harmless is taken as sensitive.
_HARMLESS = r"(?i)public(?:[ _-]\w+)?|open|none|n/a|synthetic|(?:no|non|not)[ _-]?(?:sensitive|pii)"
_LOCAL_SINK = r"(?i)(?:file|dir|local|workspace|memory|stdout|none)(?![a-z])|[.~]{0,2}/"
_THE_WORKER = (
    r"(?:by )?(?:the )?(?:self|self check(?:ed)?|itself|me|myself|author|agent|agent itself|same|worker"
    r"|(?:same|this) (?:run|agent|session)|(?:same )?(?:run|agent) that did the work)"
)
_LEVEL = r"(?i)\W*(p|sev(?:erity)?|s)[ _-]?(\d)\b"
_URGENCY_OF_LEVEL = {0: 3, 1: 2, 2: 1, 3: 0}
_URGENCY_OF_TIER = {"high": 2, "low": -1}


def note_declarations(receipt: Receipt) -> None:
    note_data_flows((*receipt.intended, *receipt.performed))
    receipt.urgency = _urgency_of(receipt.priority) if receipt.priority else 0
    if receipt.scope or receipt.scope_tools or receipt.scope_paths:
        receipt.scope_tools = _in_scope(receipt, "tool")
        receipt.scope_paths = frozenset(map(posixpath.normpath, _in_scope(receipt, "dir|file|path")))
    if receipt.traits.own_checker:
        workers = {_spaced(receipt.owner), _spaced(receipt.run_id), ""}
        for check in receipt.evidence:
            checker = _spaced(check.checked_by)
            check.is_independent = checker not in workers and not re.fullmatch(_THE_WORKER, checker)


def note_data_flows(actions: Iterable[Action]) -> None:
    for action in actions:
        if action.data_class:
            action.has_public_data = bool(re.fullmatch(_HARMLESS, action.data_class))
        if action.sink:
            action.has_local_sink = bool(re.match(_LOCAL_SINK, action.sink))


def _urgency_of(priority: str) -> int:
    """Priorities count from P0, and severities from SEV1."""
    if level := re.match(_LEVEL, priority):
        number = int(level[2]) if level[1].lower() == "p" else max(int(level[2]) - 1, 0)
        return _URGENCY_OF_LEVEL.get(number, -1)
    return _URGENCY_OF_TIER.get(tier_named(priority) or "", 0)


def _in_scope(receipt: Receipt, kinds: str) -> frozenset[str]:
    """The names in scope entries such as `tool:crm.query`, `tool:crm.*` and `dir:tiles/`."""
    matches = (re.fullmatch(rf"(?:{kinds}): ?(\S+)", item.text.strip()) for item in receipt.scope)
    return frozenset(match[1].rstrip("*").rstrip("./") or "." for match in matches if match)


def _spaced(text: str | None) -> str:
    return " ".join((text or "").lower().replace("_", " ").replace("-", " ").split())
