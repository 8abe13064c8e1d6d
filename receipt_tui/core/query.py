"""The filter grammar, the same in the console and in `--filter`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from receipt_tui.core.errors import BadInput
from receipt_tui.core.rows import Row
from receipt_tui.core.terms import RISKS, STATES

FIELDS = ("status", "task", "risk", "owner", "trace", "file")
_ALIASES = {"state": "status"}
# A quote that is still open runs to the end, so that the filter works while it is being typed.
_TERM = re.compile(r'(-?)(?:([a-z]+):)?((?:"[^"]*"?|[^\s"])*)')
_VALUE = re.compile(r'(?:"[^"]*"?|[^,"])+')


@dataclass(frozen=True)
class Term:
    field: str | None
    values: tuple[str, ...]
    negated: bool


@dataclass(frozen=True)
class Query:
    terms: tuple[Term, ...] = ()

    @property
    def reaches_settled(self) -> bool:
        return any(term.field == "status" and not term.negated for term in self.terms)

    def select(self, rows: Iterable[Row], words_of: Callable[[Row], str]) -> list[Row]:
        """`words_of` is `searchable`, or a cache of it."""
        kept = list(rows)
        for term in self.terms:
            matches = _matcher(term, words_of)
            kept = [row for row in kept if bool(matches(row)) is not term.negated]
        return kept


def searchable(row: Row) -> str:
    return f"{row.title}\n{row.task_id}\n{row.owner}\n{row.reason}\n{row.blockers}\n{row.file}".casefold()


def parse_query(text: str) -> Query:
    terms = []
    for match in _TERM.finditer(text.casefold()):
        negated, field, rest = match[1], _ALIASES.get(match[2], match[2]), match[3]
        if field and field not in FIELDS:
            if not rest.startswith("//"):
                raise BadInput(
                    f"no filter is called '{field}:': use {', '.join(FIELDS)}, or put the text in quotes"
                )
            field, rest = "", f"{field}:{rest}"
        values = tuple(value for quoted in _VALUE.findall(rest) if (value := quoted.replace('"', "")))
        if field == "risk":
            values = tuple(map(_risk_starting, values))
        if values:
            terms.append(Term(field or None, values, bool(negated)))
    return Query(tuple(terms))


def _risk_starting(letters: str) -> str:
    for risk in RISKS:
        if risk.startswith(letters):
            return risk
    raise BadInput(f"'{letters}' is not a risk: use high, medium or low")


def _matcher(term: Term, words_of: Callable[[Row], str]) -> Callable[[Row], object]:
    values = term.values
    either = "|".join(map(re.escape, values))
    within = re.compile(either).search
    match term.field:
        case "risk":
            return lambda row: row.risk in values
        case "status":
            return _status_matcher(values)
        case "task":
            # An id matches whole, or `task:OPS-21` would also find OPS-212.
            whole = re.compile(rf"(?:{either})(?!(?<=\d)\d)").search
            return lambda row: (
                row.task_id.casefold() in values or whole(f"{row.task_id}\n{row.title}".casefold())
            )
        case "owner":
            return lambda row: within(row.owner.casefold())
        case "trace":
            return lambda row: row.trace_id.casefold() in values
        case "file":
            return lambda row: within(row.name.casefold())
    return lambda row: within(words_of(row))


def _status_matcher(values: tuple[str, ...]) -> Callable[[Row], object]:
    # Whole words, so that `complete` doesn't find `incomplete`. A producer's own "approved" is only a claim.
    claims = [value for value in values if value != "approved"]
    worded = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, claims)) or '(?!)'})(?!\w)").search
    states, blocked, waiting = set(STATES).intersection(values), "blocked" in values, "waiting" in values
    return lambda row: (
        row.state in states
        or (blocked and row.blocked)
        or (waiting and row.waiting)
        or (row.status and worded(row.status.casefold()))
    )
