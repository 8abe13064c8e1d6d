"""The approve forms: for one receipt with all its terms, and for several on plain ones."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from textual.binding import Binding
from textual.widget import Widget

from receipt_tui.console.content.lines import clock
from receipt_tui.console.forms.answers import AnswerFields
from receipt_tui.console.forms.form import Form, Subject, Unfinished
from receipt_tui.console.widgets.form_fields import Choice, Field, Remark, TextField, Ticks
from receipt_tui.errors import ReceiptError
from receipt_tui.receipt.amounts import parse_amount
from receipt_tui.review.approval_terms import (
    ALWAYS_SECONDS,
    Replacement,
    Terms,
    lasting_grant,
    obstacles,
    requirement_for,
    risk_for,
    seconds_for,
    standing_grant,
    unmet,
)
from receipt_tui.review.cases import Case
from receipt_tui.review.deciding import check_approval
from receipt_tui.review.quorum import quorum_of
from receipt_tui.text.brevity import counted
from receipt_tui.text.durations import format_duration, parse_duration, utc_now
from receipt_tui.trust.decisions import StandingGrant

T = TypeVar("T")

_CODE_DIGITS = "23456789"
_CODE_LENGTH = 3
_ONCE, _THIS_COMMAND, _PREFIX, _ALWAYS = range(4)


class ApprovalForm(Form[Terms]):
    BINDINGS = [Binding("ctrl+o", "more", priority=True), Binding("ctrl+e", "edit", priority=True)]

    def __init__(
        self,
        case: Case,
        subject: Subject,
        replacement: Replacement | None = None,
        edit: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`edit` opens the form in which the held call is changed, where it can be."""
        high = risk_for(case, Terms(replacement=replacement)) == "high"
        super().__init__("Approve", "Approve", subject, "grave" if high else "")
        self._replacement, self._edit = replacement, edit
        self.key_hint = "ctrl+e edit · ctrl+o more" if edit else "ctrl+o more terms"
        self._case, held = case, case.assessment.held_actions
        self._answers = AnswerFields(self, case)
        self._override = TextField("why you go ahead over what is unanswered or failed")
        if obstacles(case):
            self.add_row(("Take on", self._override))
        self._actions = Ticks([f"{action.id}  {action.text}" for action in held])
        if len(held) > 1:
            self.add_row(("Actions", self._actions))

        self._usual_time = format_duration(seconds_for(case, Terms(replacement=replacement)))
        self._time = TextField(self._usual_time)
        self._uses = TextField("1")
        self._destination = TextField(_as_held([action.destination for action in held]))
        self._amount = TextField(_as_held([action.amount for action in held]))
        self._conditions = TextField("in words: the agent reads them, nothing enforces them")
        self._note = TextField("optional")
        self.add_row(("Valid for", self._time), ("Uses", self._uses))
        # A tool call runs exactly as it is, so only an action in words leaves these open.
        classes = set() if case.receipt.call else {action.action_class for action in held}
        goes_out = classes & {"external-send", "spend"} or any(action.destination for action in held)
        costs = "spend" in classes or any(action.amount for action in held)
        applying = {
            self.add_row(("Destination", self._destination)): goes_out,
            self.add_row(("Max amount", self._amount)): costs,
            self.add_row(("Conditions", self._conditions)): False,
        }
        self._more_rows = [row for row, applies in applying.items() if not applies]
        for row in self._more_rows:
            row.display = False
        self._add_standing_rows()
        self.add_row(("Note", self._note))

        self._code = "".join(secrets.choice(_CODE_DIGITS) for _ in range(_CODE_LENGTH))
        self._typed_code = TextField(f"high risk: type {self._code} to confirm")
        if high:
            self.add_row((f"Code {self._code}", self._typed_code))
            self.last_field = self._typed_code

    def first_field(self) -> Widget:
        if obstacles(self._case):
            return self.focus_chain[0]
        return self.last_field or self._note

    def action_more(self) -> None:
        for row in self._more_rows:
            self.show_row(row)

    async def action_edit(self) -> None:
        if self._edit:
            self.dismiss(None)
            await self._edit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "edit" or bool(self._edit)

    def edited(self) -> None:
        standing = self._standing.index
        self._uses.placeholder = "1" if standing == _ONCE else "any number"
        self._time.placeholder = "until revoked" if standing == _ALWAYS else self._usual_time
        shown = (standing in (_PREFIX, _ALWAYS), standing in (_THIS_COMMAND, _PREFIX))
        for row, wanted in zip(self._standing_rows, shown, strict=False):
            self.show_row(row, wanted)
        super().edited()

    def preview(self) -> str:
        try:
            terms = self._terms()
        except Unfinished:
            return ""
        held, people = len(self._case.assessment.held_actions), requirement_for(self._case, terms).people
        chosen = held - len(self._actions.unticked)
        parts = [
            "Allows only the new call" if terms.replacement else _allows(chosen, held),
            terms.standing and f"and {terms.standing.describe()}",
            terms.destination and f"only to {terms.destination}",
            terms.amount and f"at most {terms.amount}",
            "any number of uses" if terms.uses is None else counted(terms.uses, "use"),
            "until revoked" if terms.seconds == ALWAYS_SECONDS else _expiry(seconds_for(self._case, terms)),
            chosen < held and self._case.board and self._case.board.will_post("approved", partial=True),
            people > 1 and f"yours is {self._signed_by_others() + 1} of {people} approvals",
        ]
        return " · ".join(part for part in parts if part)

    def result(self) -> Terms:
        terms = self._terms()
        if (open_points := unmet(self._case, terms)) and not terms.override:
            first = open_points[0]
            field = self._answers.fields.get(first.number or 0)
            if field and self.focused not in (field, self._override):
                raise Unfinished(field, f"Answer question {first.number}, or leave it empty to take it on")
            raise Unfinished(
                self._override, f"Say why you take on {counted(len(open_points), 'open point')}: {first}"
            )
        check_approval(self._case, terms)
        if self.last_field and self._typed_code.figures != self._code:
            raise Unfinished(self._typed_code, f"This is high risk: type {self._code} to confirm")
        return terms

    def _signed_by_others(self) -> int:
        quorum, signer = quorum_of(self._case, utc_now()), self.console.signer
        return len(set(quorum.signed) - {signer and signer.identity}) if quorum else 0

    def _add_standing_rows(self) -> None:
        possible = [] if self._replacement else _possible_grants(self._case)
        self._in_project = [bool(grant.project) for grant in possible]
        why_not = _why_not_always(self._case)
        always = [] if why_not else ["always in this project"]
        self._standing = Choice("once", "again", "starts with…", *always)
        self._prefix = TextField(
            ", ".join(" ".join(words) for grant in possible[:1] for words in grant.commands())
        )
        self._place = Choice(
            *("in this project" if each else "in this agent run" for each in self._in_project)
        )
        self._standing_rows: list[Widget] = []
        if possible:
            self.add_row(("Standing", self._standing))
            self._standing_rows = [
                self.add_row(("Start with", self._prefix)),
                self.add_row(("Where", self._place)),
            ]
        for row in self._standing_rows:
            row.display = False
        if why_not and self._case.receipt.call and not self._replacement:
            self.add_row(("Always", Remark(f"not offered: {why_not}")))

    def _terms(self) -> Terms:
        held, unticked = self._case.assessment.held_actions, self._actions.unticked
        standing = _read(self._prefix if self._standing.index >= _PREFIX else self._standing, self._grant)
        if unticked and len(unticked) == len(held):
            raise Unfinished(self._actions, "Tick at least one held action")
        if self._amount.text:
            _read(self._amount, lambda: parse_amount(self._amount.figures))
        terms = Terms(
            actions=tuple(each.id for index, each in enumerate(held) if index not in unticked)
            if unticked
            else None,
            seconds=_seconds(self._time) or (ALWAYS_SECONDS if self._standing.index == _ALWAYS else None),
            uses=self._number_of_uses(default=None if standing else 1),
            destination=self._destination.text or None,
            amount=self._amount.figures or None,
            conditions=self._conditions.text or None,
            note=self._note.text or None,
            answers=self._answers.given(),
            override=self._override.text or None,
            standing=standing,
            replacement=self._replacement,
        )
        _require_within_policy(self._time, self._case, terms)
        return terms

    def _grant(self) -> StandingGrant | None:
        if self._standing.index == _ONCE:
            return None
        if self._standing.index == _ALWAYS:
            return lasting_grant(self._case, self._prefix.text)
        prefix = self._prefix.text if self._standing.index == _PREFIX else None
        return standing_grant(self._case, prefix, self._in_project[self._place.index])

    def _number_of_uses(self, default: int | None) -> int | None:
        text = self._uses.figures
        if text and not (text.isdecimal() and len(text) < 10 and int(text) > 0):
            raise Unfinished(self._uses, "The number of uses is a whole number, 1 or more")
        return int(text) if text else default


class BulkApprovalForm(Form[Terms]):
    """For receipts below high risk with nothing to answer or take on."""

    def __init__(self, cases: Sequence[Case], subject: Subject) -> None:
        super().__init__(f"Approve {counted(len(cases), 'receipt')}", f"Approve {len(cases):,}", subject)
        self._cases = cases
        self._time, self._note = TextField("1h, or as long as policy allows"), TextField("optional")
        self.add_row(("Valid for", self._time))
        self.add_row(("Note", self._note))

    def first_field(self) -> Widget:
        return self._note

    def preview(self) -> str:
        try:
            terms = self.result()
        except Unfinished:
            return ""
        longest = max(seconds_for(case, terms) for case in self._cases)
        return f"Each gets its own signed approval · 1 use · {_expiry(longest)}"

    def result(self) -> Terms:
        terms = Terms(seconds=_seconds(self._time), note=self._note.text or None)
        for case in self._cases:
            _require_within_policy(self._time, case, terms)
        return terms


def _possible_grants(case: Case) -> list[StandingGrant]:
    """The usual standing approval for each place where one could apply."""
    grants = []
    for whole_project in (False, True):
        with suppress(ReceiptError):
            grants.append(standing_grant(case, "", whole_project))
    return grants


def _why_not_always(case: Case) -> str | None:
    try:
        lasting_grant(case)
    except ReceiptError as error:
        return str(error).removeprefix("this call needs its own decision: ")
    return None


def _read(field: Field, value: Callable[[], T]) -> T:
    try:
        return value()
    except ReceiptError as error:
        raise Unfinished(field, str(error)) from None


def _seconds(field: TextField) -> float | None:
    return _read(field, lambda: parse_duration(field.figures)) if field.text else None


def _require_within_policy(field: TextField, case: Case, terms: Terms) -> None:
    longest = requirement_for(case, terms).longest
    if longest and seconds_for(case, terms) > longest:
        raise Unfinished(field, f"Policy allows this approval for {format_duration(longest)} at most")


def _allows(chosen: int, held: int) -> str:
    if not held:
        return "Approves it"
    return f"Allows {counted(held, 'action') if chosen == held else f'{chosen} of {held} actions'}"


def _expiry(seconds: float) -> str:
    return f"expires at {clock(utc_now() + timedelta(seconds=seconds))}"


def _as_held(limits: list[str | None]) -> str:
    named = {limit for limit in limits if limit}
    return "no limit" if not named else named.pop() if len(limits) == 1 else "as each action says"
