"""Why an action of the main screen can't be used just now, and which ones are worth a place in the footer."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from receipt_tui.console.actions import ACTIONS
from receipt_tui.console.keyed import KeyedApp
from receipt_tui.console.selection import Selection

if TYPE_CHECKING:
    from receipt_tui.console.content.shown import Shown

_READ_ONLY = "Read-only: start without --read-only to change anything"
_WHEN_FITTING = {
    "revoke": "revoke",
    "edit": "edit",
    "diff": "diff",
    "changes": "what changed",
    "trace": "trace",
    "answer": "answer",
    "log": "log",
    "open_link": "link",
}
_ALWAYS = {
    "open": "source",
    "filter": "filter",
    "next_pane": "panes",
    "send_back": "send back",
    "advice": "advice",
    "group": "sort",
    "zoom": "zoom",
    "history": "history",
    "mark": "mark",
    "snooze": "snooze",
    "probe": "probe",
    "take": "take",
    "note": "note",
}


def why_not(app: KeyedApp, selection: Selection, action: str) -> str | None:
    needs = ACTIONS[action].needs
    if ACTIONS[action].handler.startswith(("decide.", "colleagues.")) and (reason := why_not_sign(app)):
        return reason
    if app.store.read_only and action in ("snooze", "save_filter"):
        return _READ_ONLY
    if action == "save_filter" and not selection.filter:
        return f"There is no filter to save: {app.keymap.key_of('filter')} sets one"
    if action == "snoozed" and not (selection.listing.snoozed or selection.request.only_snoozed):
        return "Nothing is snoozed"
    if action == "dismiss_unverified" and not any(selection.unverified()):
        return "Nothing is listed under Unverified"
    if needs in ("page", "queue") or (selection.marks and needs == "marks"):
        return None
    if not selection.listing.rows:
        return None if action == "task" and selection.filter else "No receipt is selected"
    if selection.shown:
        return _why_not_on(selection.shown, action)
    return None if needs == "row" else "This receipt has not been read yet"


def why_not_sign(app: KeyedApp) -> str | None:
    if app.store.read_only:
        return _READ_ONLY
    return "The last decision is still being signed" if app.signing else None


def hints(selection: Selection, in_pane: bool) -> Iterator[tuple[str, str]]:
    if selection.marks:
        count = len(selection.marks)
        yield from (
            ("approve", f"approve {count}"),
            ("reject", f"reject {count}"),
            ("dismiss", f"dismiss {count}"),
        )
        yield from (("back", "unmark"), ("mark", "mark"), ("send_back", "send back"), ("snooze", "snooze"))
        return
    shown = selection.shown
    if shown and shown.row.is_open and not shown.row.needs_you:
        yield from (("dismiss", "dismiss"), ("dismiss_unverified", "dismiss all"), ("send_back", "send back"))
    elif shown and shown.case.receipt.open_questions and not shown.case.assessment.held_actions:
        yield from (
            ("answer", "answer"),
            ("dismiss", "dismiss"),
            ("approve", "approve"),
            ("reject", "reject"),
        )
    else:
        yield from (("approve", "approve"), ("reject", "reject"), ("dismiss", "dismiss"))
    if in_pane:
        yield from (("open", "source"), ("back", "queue"), ("zoom", "zoom"))
    if shown:
        yield from (
            (action, label) for action, label in _WHEN_FITTING.items() if not _why_not_on(shown, action)
        )
    if selection.listing.snapshot.waiting:
        yield "waiting", "waiting"
    yield from (each for each in _ALWAYS.items() if not (shown and _why_not_on(shown, each[0])))


def _why_not_on(shown: "Shown", action: str) -> str | None:
    case, receipt = shown.case, shown.case.receipt
    match action:
        case "approve" | "probe" if case.unreadable:
            return "It can't be read: wait for its writer, or reject or dismiss it"
        case "edit":
            return shown.why_not_edit
        case "send_back" if not case.assessment.problems:
            return "It has no problems to send back: reject it with a reason"
        case "answer" if case.history.held_by_gate:
            return "It is a held call, not a question: approve or reject it"
        case "answer" if not (receipt.open_questions or case.assessment.blocked):
            return "It has no open question"
        case "revoke" if not _may_have_live_approval(shown):
            return "It has no live approval to revoke"
        case "changes" if not case.earlier or case.history.decisions:
            return "It has not changed since a decision"
        case "trace" if not receipt.trace_id:
            return "It names no trace"
        case "advice" if not any(problem.for_agent for problem in case.assessment.problems):
            return "There is no advice for its agent"
        case "diff" if not shown.has_diff:
            return "It names no commit or change that can be shown"
        case "open_link" | "copy_link" if not (shown.row.url or "http" in case.raw):
            return "It has no web link"
        case "log" if not receipt.attachments:
            return "It cites no log"
        case "snooze" if shown.row.waiting:
            return "An agent is waiting on it, so it can't be snoozed"
        case "snooze" if not shown.row.is_open:
            return "It is settled already"
    return None


def _may_have_live_approval(shown: "Shown") -> bool:
    """A quick guess for the footer. Signing makes the full check."""
    case, now = shown.case, datetime.now(UTC)
    standing = any(case.history.status(each, now) in ("live", "void") for each in case.history.approvals)
    latest = case.earlier[-1].decision if case.earlier and not case.history.decisions else None
    return standing or bool(latest and latest.expires_at and latest.expires_at > now)
