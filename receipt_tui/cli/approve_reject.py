"""`approve`, `reject`, `answer`, `revoke` and `dismiss`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from receipt_tui.cli.options import RECEIPT_FILE, duration_option, json_option, pass_store
from receipt_tui.cli.output import emit, emit_json, say, short_path
from receipt_tui.cli.unlocking import unlocked_signer
from receipt_tui.errors import BadInput, Conflict
from receipt_tui.queue.context import case_of_row, open_with_seam
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import (
    ALWAYS_SECONDS,
    Replacement,
    Terms,
    lasting_grant,
    scope_for,
    standing_grant,
)
from receipt_tui.review.cases import Case, open_case, open_even_if_gone, recall_case
from receipt_tui.review.gist import needs_you
from receipt_tui.review.past_decisions import decision_with_id
from receipt_tui.storage.store import Store

_answer_option = click.option(
    "--answer", "answers", multiple=True, metavar="N=TEXT", help="Answer open question N."
)
_note_option = click.option("--note", metavar="TEXT", help="Kept with the decision, and passed to the agent.")


@click.command(epilog="Example: receipt-tui approve inbox/refund.txt --for 30m --amount '18.00 EUR'")
@click.argument("file", type=RECEIPT_FILE)
@click.option(
    "--action", "actions", multiple=True, metavar="ID", help="Only this held action. Default: all of them."
)
@click.option(
    "--scope", "conditions", metavar="TEXT", help="Conditions in words. The gate can't enforce them."
)
@duration_option(
    "--for", "seconds", default=None, help="How long it lasts. Default: 1h, or less if policy says so."
)
@click.option("--uses", type=click.IntRange(min=1), metavar="N", help="Default: 1; no limit with --standing.")
@click.option("--destination", metavar="D", help="Only to this destination.")
@click.option("--amount", metavar="A", help="At most this much for each use, as in '18.00 EUR'.")
@_answer_option
@click.option("--override", metavar="REASON", help="Take on the failed checks and unanswered questions.")
@click.option("--digest", metavar="D", help="Refuse unless the receipt still has this digest.")
@click.option(
    "--standing",
    type=click.Choice(["run", "project", "always"]),
    help="Also cover its commands later, in this run or project. always: in the project, until it is revoked.",
)
@click.option(
    "--prefix", metavar="WORDS", help="With --standing: cover commands that start with these words."
)
@click.option(
    "--replace",
    metavar="TEXT",
    help="Approve this command, or these JSON arguments, in place of the held one.",
)
@_note_option
@json_option
@pass_store
def approve_command(
    store: Store,
    file: str,
    actions: tuple[str, ...],
    uses: int | None,
    answers: tuple[str, ...],
    digest: str | None,
    standing: str | None,
    prefix: str | None,
    replace: str | None,
    as_json: bool,
    **more_terms: Any,
) -> None:
    """Sign an approval of the actions that a receipt holds."""
    case = open_with_seam(store, file)
    if digest is not None and digest.lower() != case.digest:
        raise Conflict(f"{file} has changed: its digest is now {case.digest}")
    if empty := [name for name in ("destination", "amount") if more_terms[name] == ""]:
        raise BadInput(f"--{empty[0]} is empty: give a limit, or leave the option out")
    if prefix is not None and not standing:
        raise BadInput("--prefix goes with --standing")
    if prefix is not None and not prefix.strip():
        raise BadInput("--prefix is empty: give a command's first words, or leave the option out")
    grant = None
    if standing == "always":
        grant = lasting_grant(case, prefix or "")
        more_terms["seconds"] = more_terms["seconds"] or ALWAYS_SECONDS
    elif standing:
        grant = standing_grant(case, prefix, whole_project=standing == "project")
    terms = Terms(
        actions=actions or None,
        uses=uses or (None if standing else 1),
        answers=_numbered(answers),
        standing=grant,
        replacement=None if replace is None else _replacement(store, case, replace),
        **more_terms,
    )
    deciding.check_approval(case, terms)
    if terms.replacement:
        say(*terms.replacement.would_do)
    signer = unlocked_signer(
        store, about=f"Approving '{case.receipt.title}': {scope_for(case, terms).describe()}"
    )
    _finish(store, [deciding.approve(store, signer, case, terms)], as_json)


@click.command(epilog="Example: receipt-tui reject inbox/refund.txt --reason 'the amount is wrong'")
@click.argument("file", type=RECEIPT_FILE)
@click.option("--reason", metavar="TEXT", help="What the agent will read.")
@click.option("--send-back", is_flag=True, help="Give the receipt's own problems as the reason.")
@_answer_option
@json_option
@pass_store
def reject_command(
    store: Store, file: str, reason: str | None, send_back: bool, answers: tuple[str, ...], as_json: bool
) -> None:
    """Sign a rejection. It cancels earlier approvals."""
    if send_back == bool(reason and reason.strip()) or (send_back and answers):
        raise click.UsageError("give --reason TEXT, or else --send-back alone")
    case, answered = open_with_seam(store, file), _numbered(answers)
    signer = unlocked_signer(store)
    recorded = (
        deciding.reject(store, signer, case, reason, answered)
        if reason
        else deciding.send_back(store, signer, case)
    )
    _finish(store, [recorded], as_json)


@click.command(epilog="Example: receipt-tui answer inbox/discounts.md 'No, only the larger one applies'")
@click.argument("file", type=RECEIPT_FILE)
@click.argument("text", required=False)
@_answer_option
@json_option
@pass_store
def answer_command(
    store: Store, file: str, text: str | None, answers: tuple[str, ...], as_json: bool
) -> None:
    """Sign an answer to what a receipt asks. It allows no action, and is not a rejection.

    TEXT answers its only question, or all of them together.
    """
    if not (answers or (text or "").strip()):
        raise click.UsageError("give the answer as TEXT, or with --answer N=TEXT")
    case, answered = open_with_seam(store, file), _numbered(answers)
    if text and not answered and len(case.receipt.open_questions) == 1:
        answered, text = {1: text}, None
    _finish(store, [deciding.answer(store, unlocked_signer(store), case, answered, text)], as_json)


@click.command(epilog="Example: receipt-tui revoke inbox/refund.txt")
@click.argument("file", type=RECEIPT_FILE)
@_note_option
@json_option
@pass_store
def revoke_command(store: Store, file: str, note: str | None, as_json: bool) -> None:
    """Withdraw an approval. FILE may also be a decision's id, as `log` and `standing` print it."""
    past = decision_with_id(store, file) if file.isascii() else None
    case = recall_case(store, past.signed) if past else open_even_if_gone(store, file)
    _finish(store, [deciding.revoke(store, unlocked_signer(store), case, note)], as_json)


@click.command(epilog="Example: receipt-tui dismiss inbox/a.md inbox/b.md --note 'seen'")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=RECEIPT_FILE)
@click.option("--unverified", is_flag=True, help="Every open receipt that doesn't need you.")
@_note_option
@json_option
@pass_store
def dismiss_command(
    store: Store, files: tuple[str, ...], unverified: bool, note: str | None, as_json: bool
) -> None:
    """Sign "seen, nothing to approve". The row leaves the queue, and no action is allowed."""
    if bool(files) == unverified:
        raise click.UsageError("name the files, or else give --unverified alone")
    chosen = _unverified(store) if unverified else (open_case(store, file) for file in files)
    # Files with the same content share their decisions.
    if not (cases := {case.digest: case for case in chosen}):
        return emit_json([]) if as_json else say("Nothing is unverified.")
    signer, done = unlocked_signer(store), []
    try:
        for case in cases.values():
            done.append(deciding.dismiss(store, signer, case, note))
    finally:
        _finish(store, done, as_json, several=True)


def _unverified(store: Store) -> Iterator[Case]:
    """A receipt that has changed or gone since the queue was read is left out."""
    from receipt_tui.cli.listing import whole_queue

    snapshot = whole_queue(store)
    for row in snapshot.rows[snapshot.needs_you_count() : snapshot.open_count()]:
        with suppress(BadInput):
            case = case_of_row(store, row, snapshot.rows)
            if case.digest == row.digest and not needs_you(case):
                yield case


def _replacement(store: Store, case: Case, text: str) -> Replacement | None:
    from receipt_tui.gate.replacements import replacement_for

    return replacement_for(store, case, text)


def _numbered(answers: tuple[str, ...]) -> dict[int, str]:
    pairs = [answer.partition("=") for answer in answers]
    if not all(number.strip().isdecimal() and text.strip() for number, _, text in pairs):
        raise BadInput("write each answer as N=TEXT, with the question's number from `receipt-tui show`")
    return {int(number): text for number, _, text in pairs}


def _finish(store: Store, results: list[deciding.Recorded], as_json: bool, several: bool = False) -> None:
    """Prints the decisions, and posts those that are about a card or a pull request."""
    if as_json:
        records = [
            {
                **each.decision.model_dump(mode="json"),
                "ledger_only": each.ledger_only,
                "notices": each.notices,
            }
            for each in results
        ]
        emit_json(records if several else records[0])
    for recorded in results:
        file = short_path(recorded.decision.location)
        if not as_json:
            emit(f"{file}: {recorded.decision.describe()}")
        if recorded.ledger_only:
            say(f"{file}: the decision stands, but in the ledger only: {recorded.ledger_only}")
        say(*(f"{file}: {notice}" for notice in recorded.notices))
    if store.settings.boards:
        from receipt_tui.adapters.boards.board_sync import post_decisions

        news = post_decisions(store, [recorded.decision.location for recorded in results])
        say(*(f"{each.source}: {each.text}" for each in news))
