"""The filter grammar, the same in the console and in `--filter`."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from receipt_tui.errors import BadInput
from receipt_tui.queue.rows import Row
from receipt_tui.receipt.terms import RISKS, STATES

FIELDS = ("status", "task", "risk", "owner", "project", "branch", "trace", "file", "needs", "from", "taken")
_AMONG_THE_WORDS = (None, "task", "owner", "project", "branch", "file")
_ALIASES = {"state": "status"}
# A quote that is still open runs to the end, so that the filter works while it is being typed.
_TERM = re.compile(r'(-?)(?:([a-z]+):)?((?:"[^"]*"?|[^\s"])*)')
_WORD = re.compile(r"\S+")
_VALUE = re.compile(r'(?:"[^"]*"?|[^,"])+')


class Term(NamedTuple):
    field: str | None
    values: tuple[str, ...]
    negated: bool


class Haystack:
    """Rows to search. Their words are worked out once, however many filters are tried."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows

    @cached_property
    def words(self) -> list[str]:
        return [
            f"{row.title}\n{row.task_id}\n{row.owner}\n{row.project}\n{row.branch}\n"
            f"{row.reason}\n{row.key_text}\n{row.blockers}\n{row.name}".casefold()
            for row in self.rows
        ]


class Query(NamedTuple):
    terms: tuple[Term, ...] = ()

    @property
    def reaches_settled(self) -> bool:
        return any(term.field == "status" and not term.negated for term in self.terms)

    def select(self, among: Haystack) -> Sequence[Row]:
        if not self.terms:
            return among.rows
        kept: Collection[int] = range(len(among.rows))
        for term in self.terms:
            found = _matching(term, among, kept)
            kept = set(kept) - found if term.negated else found
        return [among.rows[index] for index in sorted(kept)]


def parse_query(text: str) -> Query:
    terms = []
    for match in _TERM.finditer(_WORD.sub(_field_in_ascii, text).casefold()):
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
        if field == "needs" and not all(map("you".startswith, values)):
            raise BadInput("write needs:you, or -needs:you for the receipts that are only unverified")
        if values:
            terms.append(Term(field or None, values, bool(negated)))
    return Query(tuple(terms))


def _field_in_ascii(word: re.Match[str]) -> str:
    """An input method types `ｒｉｓｋ：ｈｉｇｈ`. Other words stay as they are, since titles have such letters too."""
    plain = unicodedata.normalize("NFKC", word[0])
    field, colon, _ = plain.lstrip("-").lower().partition(":")
    return plain if colon and field in FIELDS and plain.isascii() else word[0]


def _risk_starting(letters: str) -> str:
    for risk in RISKS:
        if risk.startswith(letters):
            return risk
    raise BadInput(f"'{letters}' is not a risk: use high, medium or low")


def _matching(term: Term, among: Haystack, candidates: Collection[int]) -> set[int]:
    """A plain search of the words is many times quicker than a field's own test, so it goes first."""
    if term.field in _AMONG_THE_WORDS:
        words = among.words
        candidates = {index for value in term.values for index in candidates if value in words[index]}
    if not term.field:
        return set(candidates)
    rows, matches = among.rows, _matcher(term)
    return {index for index in candidates if matches(rows[index])}


def _matcher(term: Term) -> Callable[[Row], object]:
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
        case "project":
            return lambda row: within(row.project.casefold())
        case "branch":
            return lambda row: within(row.branch.casefold())
        case "from":
            return lambda row: within(row.sender.casefold())
        case "taken":
            return lambda row: within(row.taken_by.casefold())
        case "needs":
            return lambda row: row.needs_you
        case "trace":
            return lambda row: row.trace_id.casefold() in values
    return lambda row: within(row.name.casefold())


def _status_matcher(values: tuple[str, ...]) -> Callable[[Row], object]:
    # Whole words, so that `complete` doesn't find `incomplete`. A producer's own "approved" is only a claim,
    # and its "waiting" doesn't mean that an agent is at the gate.
    claims = [value for value in values if value not in ("approved", "waiting")]
    worded = cache(re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, claims)) or '(?!)'})(?!\w)").search)
    states, blocked, waiting = set(STATES).intersection(values), "blocked" in values, "waiting" in values
    return lambda row: (
        row.state in states
        or ("unverified" in values and row.is_open and not row.needs_you)
        or (blocked and row.blocked)
        or (waiting and row.waiting)
        or (row.status and worded(row.status.casefold()))
    )
