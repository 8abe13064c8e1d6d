"""What a call really did, once it has run. The hook after each tool imports this, so it stays light."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from receipt_tui.gate import runs
from receipt_tui.gate.runs import Note
from receipt_tui.receipt.calls import Call, Result
from receipt_tui.storage.inbox.run_logs import loggable, masked_end
from receipt_tui.storage.local.sqlite_ledger import SqliteLedger
from receipt_tui.storage.store import Store

_NOTES_BEFORE_A_RESULT = 2_000
_OUTPUT_LINES = 25


class Report(NamedTuple):
    """What a host says once a tool has run."""

    token: str | None
    """The host's id for the call, if it has ids."""
    result: Result
    output: str = ""
    model: str | None = None


def finish_later(store: Store, call: Call, report: Report) -> str | None:
    """For a host that reports the result to another process. Returns the operator's message for the model.

    `call` is what ran. Hooks don't see each other's answers, so another may have rewritten what we judged.
    """
    judged = _note_of_call(store.notes, call, report.token)
    if judged is None:
        return None
    use_id, rewritten = judged.get("use_id"), judged["fingerprint"] != runs.fingerprint(call)
    ran_instead = _judged_anew(store, call, was_approved=bool(use_id)) if rewritten else {}
    if "checks" in judged or report.result.error or report.result.confirmation:
        report = _without_values(report, call)
    _record_result(store.notes, judged, report, ran_instead)
    if use_id is None:
        return None
    from receipt_tui.gate import gate
    from receipt_tui.gate.redaction import action_text

    permit = gate.permit_of(store, use_id)
    facts = report.result._asdict()
    gate.record_outcome(store, permit, command=action_text(call), rewritten=rewritten or None, **facts)
    return "\n".join(permit.remarks()) or None


def _note_of_call(ledger: SqliteLedger, call: Call, token: str | None) -> Note | None:
    """The note of the call whose result has come. Its input may have been rewritten since.

    Without an id, it is the newest call with the same input. Failing that, it is one that no later call has
    overtaken, and an approved one first, so that a rewrite of it is never missed.
    """
    finished: set[str] = set()
    others: list[Note] = []
    ran, overtaken = runs.fingerprint(call), False
    for note in islice(runs.notes_of(ledger, runs.run_id_of(call)), _NOTES_BEFORE_A_RESULT):
        if note["what"] == "result":
            finished.add(note["of"])
        elif note["what"] != "call" or note["id"] in finished:
            overtaken = True
        elif note["tool"] == call.tool and "refusal" not in note:
            if (note.get("token") == token) if token else (note["fingerprint"] == ran):
                return note
            if not token and not overtaken:
                others.append(note)
    return max(others, key=lambda note: "use_id" in note, default=None)


def _record_result(ledger: SqliteLedger, of: Note, report: Report, ran_instead: Mapping[str, object]) -> None:
    """Output is kept only of a check, and only its end, which has the counts."""
    end = None
    if "checks" in of:
        end = masked_end("\n".join(report.output.strip().rsplit("\n", _OUTPUT_LINES)[-_OUTPUT_LINES:]))
    result = report.result
    said = loggable({"error": result.error, "remark": result.confirmation, "model": report.model})
    facts = {"of": of["id"], "exit_code": result.exit_code, "output": end, **said, **ran_instead}
    runs.add_note(ledger, of["run_id"], "result", facts)


def _without_values(report: Report, call: Call) -> Report:
    """A failing test or connection may print what the project's `.env` holds."""
    from receipt_tui.gate.redaction import value_hider

    hide, result = value_hider(call), report.result
    result = result._replace(
        error=result.error and hide(result.error),
        confirmation=result.confirmation and hide(result.confirmation),
    )
    return report._replace(result=result, output=hide(report.output))


def _judged_anew(store: Store, call: Call, was_approved: bool) -> dict[str, object]:
    from receipt_tui.gate.redaction import action_text
    from receipt_tui.gate.tool_calls import judge_call

    ruling = judge_call(store, call)
    facts = {"action_class": ruling.action_class, "risk": ruling.risk}
    return {
        **loggable({"ran": action_text(call)}),
        **facts,
        "ungated": was_approved or ruling.effect != "allow",
    }
