"""What a call really did, once it has run. The hook after each tool imports this, so it stays light."""

from receipt_tui.gate import runs
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.inbox.run_logs import loggable
from receipt_tui.storage.store import Store


def finish_later(store: Store, call: Call, report: runs.Report) -> str | None:
    """For a host that reports the result to another process. Returns the operator's message for the model.

    `call` is what ran. Hooks don't see each other's answers, so another may have rewritten what we judged.
    """
    judged = runs.awaiting(store.notes, call, report.token)
    if judged is None:
        return None
    use_id, rewritten = judged.get("use_id"), judged["fingerprint"] != runs.fingerprint(call)
    ran_instead = _judged_anew(store, call, was_approved=bool(use_id)) if rewritten else {}
    if "checks" in judged or report.result.error or report.result.confirmation:
        report = _without_values(report, call)
    runs.record_result(store.notes, judged, report, ran_instead)
    if use_id is None:
        return None
    from receipt_tui.gate import gate, tool_calls

    permit = gate.permit_of(store, use_id)
    tool_calls.record_outcome(store, permit, call, report.result, rewritten)
    return tool_calls.message_in(permit)


def _without_values(report: runs.Report, call: Call) -> runs.Report:
    """A failing test or connection may print what the project's `.env` holds."""
    from receipt_tui.gate.redaction import value_hider

    hide, result = value_hider(call), report.result
    result = result._replace(
        error=result.error and hide(result.error),
        confirmation=result.confirmation and hide(result.confirmation),
    )
    return report._replace(result=result, output=hide(report.output))


def _judged_anew(store: Store, call: Call, was_approved: bool) -> dict[str, object]:
    from receipt_tui.gate.tool_calls import action_text, judge_call

    ruling = judge_call(store, call)
    facts = {"action_class": ruling.action_class, "risk": ruling.risk}
    return {
        **loggable({"ran": action_text(call)}),
        **facts,
        "ungated": was_approved or ruling.effect != "allow",
    }
