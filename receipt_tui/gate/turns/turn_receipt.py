"""Puts a turn's receipt together from the ledger's record, git's view and the closing message."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from receipt_tui.gate.turns.check_runs import (
    CheckRun,
    check_runs,
    is_current,
    latest_runs,
)
from receipt_tui.gate.turns.closing_message import ClosingMessage
from receipt_tui.gate.turns.last_edit import is_code, last_edit_time
from receipt_tui.gate.turns.opening import Agent
from receipt_tui.gate.turns.turn_findings import check_findings, conduct_findings, proven_by
from receipt_tui.gate.turns.turn_record import RecordedCall, TurnRecord
from receipt_tui.gate.turns.way_back import way_back
from receipt_tui.receipt.receipt import Action, Evidence, Item, Receipt, Rollback, Section, Turn
from receipt_tui.receipt.terms import Ending
from receipt_tui.text.brevity import counted, first_few
from receipt_tui.text.json_texts import valid_unicode, with_texts
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.text.visible import first_line
from receipt_tui.workspace.changes import Changes
from receipt_tui.workspace.mentions import tells_of_push_to_address
from receipt_tui.workspace.repository import Checkout

_MOST_LISTED = 200
_PUSHED = {True: "pushed", False: "not pushed", None: "not known to be pushed"}


class Account(NamedTuple):
    receipt: Receipt | None
    """None when the turn changed and asked nothing."""
    asks: bool
    awaits: list[str]
    """The checks whose later passing would settle its findings."""
    proven: list[str]
    """The checks that pass now."""


def account_of(
    agent: Agent,
    record: TurnRecord,
    changes: Changes | None,
    git_fault: str | None,
    closing: ClosingMessage,
    ending: Ending,
) -> Account:
    ran = [call for call in record.calls if not call.refusal]
    outward = [call for call in ran if call.reaches_out]
    if changes and any(tells_of_push_to_address(call.text) for call in outward):
        commits = [commit._replace(pushed=commit.pushed or None) for commit in changes.commits]
        changes = changes._replace(commits=commits)
    edited = [path.removeprefix(f"{agent.folder}/") for path in _edited_out_of_sight(ran, changes)]
    paths = [file.path for file in changes.files] if changes else edited
    # Without git, nothing tells what a command wrote.
    writers = [] if changes else [call for call in ran if call.may_have_written]
    last_edit = max([last_edit_time(ran, changes), *(call.at.timestamp() for call in writers)])
    every_run = check_runs(ran)
    latest = latest_runs(every_run)
    changed_code = bool(writers) or any(map(is_code, paths if _is_own_work(changes) else ()))
    findings = list(check_findings(latest, last_edit, changed_code, closing))
    high_risk = [f"{call.decision()}: {first_line(call.text)}" for call in outward if call.risk == "high"]
    high_risk = high_risk or [f"in its own words: {first_line(act)}" for act in closing.high_risk_acts]
    has_history = changes and (changes.commits or changes.earlier_pushed or changes.dropped)
    did_something = bool(paths or edited or writers or outward or has_history or high_risk)
    proven = proven_by(latest, last_edit)
    if not (did_something or findings or closing.asks):
        return Account(None, False, [], proven)

    findings += conduct_findings(ran, ending, git_fault)
    not_run = [claim for claim in closing.checks[:_MOST_LISTED] if claim.result == "skipped"]
    receipt = Receipt(
        receipt_tui=1,
        id=os.urandom(16).hex(),
        title=first_line(record.task or "") or f"A turn of {agent.host}",
        run_id=agent.run_id,
        owner=agent.host,
        project=Checkout(agent.project).project(is_named=True),
        handed_off_at=datetime.now(UTC),
        status=ending,
        summary=closing.text or None,
        workspace=str(changes.work_tree) if changes else agent.folder,
        branch=changes.branch if changes else None,
        commit=changes.commits[0].hash if changes and changes.commits else None,
        pushed=changes.commits[0].pushed if changes and changes.commits else None,
        changed=[Item(text=line) for line in first_few(_MOST_LISTED, [*_file_lines(changes), *edited])],
        evidence=[*(_evidence(run, last_edit) for run in latest[-_MOST_LISTED:]), *not_run],
        blockers=list(closing.blockers),
        open_questions=list(closing.questions),
        intended=list(closing.requests),
        performed=[_performed(call) for call in outward[-_MOST_LISTED:]],
        rollback=Rollback(how=way_back(changes, edited, [*outward, *writers])) if did_something else None,
        sections=list(
            _sections(agent, record, changes, [run for run in every_run if run not in latest], last_edit)
        ),
        turn=Turn(
            host=agent.host,
            model=record.model,
            started_at=record.started_at,
            findings=findings[:_MOST_LISTED],
            high_risk_acts=[Item(text=act) for act in high_risk[:_MOST_LISTED]],
            request_is_high_risk=closing.request_is_high_risk,
        ),
    )
    awaits = list(dict.fromkeys(finding.settled_by for finding in findings if finding.settled_by))
    return Account(
        Receipt.model_validate(with_texts(receipt.model_dump(), _masked)), closing.asks, awaits, proven
    )


def _is_own_work(changes: Changes | None) -> bool:
    """Files also change when the agent pulls or switches branches. It need not check that code."""
    if not changes or changes.commits or changes.uncommitted:
        return True
    return not changes.pulled and changes.branch == changes.branch_before


def _edited_out_of_sight(calls: list[RecordedCall], changes: Changes | None) -> list[str]:
    """The edited files that git doesn't list. In a repository, unapproved ones are only notes or ignored files."""
    seen = {file.path for file in changes.files} if changes else set()
    paths = (path for call in calls if call.was_approved or not changes for path in call.edited)
    return [
        path
        for path in dict.fromkeys(paths)
        if not changes or os.path.relpath(changes.work_tree / path, changes.work_tree) not in seen
    ]


def _file_lines(changes: Changes | None) -> Iterator[str]:
    uncommitted = set(changes.uncommitted) if changes else set()
    for file in changes.files if changes else ():
        remarks = [
            f"+{file.added} -{file.removed}" if file.hunks else file.note,
            {"added": "new", "deleted": "deleted", "renamed": f"was {file.old_path}"}.get(file.change),
            "not committed" if file.path in uncommitted else None,
        ]
        yield f"{file.path} ({', '.join(filter(None, remarks)) or 'changed'})"


def _evidence(run: CheckRun, last_edit: float) -> Evidence:
    detail = run.describe(is_current(run, last_edit))
    return Evidence(check=run.shown, result=run.result, detail=detail, checked_by="recorded")


def _performed(call: RecordedCall) -> Action:
    return Action(
        text=call.text,
        action_class=call.action_class,
        at=call.at,
        tool=call.note["tool"],
        rule=call.note.get("rule"),
        result=call.describe(),
        decision_id=None if call.escaped_the_gate else call.note.get("decision_id"),
    )


def _sections(
    agent: Agent, record: TurnRecord, changes: Changes | None, replaced: list[CheckRun], last_edit: float
) -> Iterator[Section]:
    prompts = list(dict.fromkeys(filter(None, [record.task, *record.prompts])))
    held = [call for call in record.calls if call.refusal or (call.was_approved and not call.reaches_out)]
    calls = counted(len(record.calls), "call")
    parts: dict[str, Iterable[str]] = {
        "Task": prompts if prompts != [first_line(record.task or "")] else (),
        "Commits": _commit_lines(changes) if changes else (),
        "Changed before this turn": changes.earlier if changes else (),
        "Held and refused calls": (f"{first_line(call.text)}: {call.describe()}" for call in held),
        "Earlier runs of the checks": (
            f"{run.shown}: {run.describe(is_current(run, last_edit))}" for run in replaced
        ),
        "Agent": [", ".join(filter(None, [agent.host, record.model and f"model {record.model}", calls]))],
    }
    for label, lines in parts.items():
        if text := "\n".join(first_few(_MOST_LISTED, list(lines))):
            yield Section(label=label, text=text)


def _commit_lines(changes: Changes) -> Iterator[str]:
    yield from (f"{commit} ({_PUSHED[commit.pushed]})" for commit in changes.commits)
    yield from (f"{commit} (older, pushed in this turn)" for commit in changes.earlier_pushed)
    yield from (f"{commit} (older, dropped from its branch in this turn)" for commit in changes.dropped)


def _masked(text: str) -> str:
    """Commit subjects and file names can hold secrets too, and bytes that aren't Unicode."""
    return valid_unicode(mask_secrets(text))
