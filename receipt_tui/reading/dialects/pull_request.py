"""A pull request as `sync` writes it: a header with the server's facts, then the title and body as they are."""

import json
import re
from collections.abc import Callable
from functools import partial

from pydantic import AwareDatetime, Field

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.dialect_traits import MERGE
from receipt_tui.receipt.receipt import Action, Evidence, Item, Model, Receipt, Rollback
from receipt_tui.receipt.terms import Result
from receipt_tui.text.secrets import mask_secrets, masked_values

PULL_REQUEST_START = "---\nreceipt_tui_pull_request: 1\n"
_CI, _SYNC = "CI", "receipt-tui"
_END = "---"
_CHECK = "  - "
_FIRST_LINE = 3
_NOTES = r"(?:release notes|changelog|commits)\b"
_RESULTS: dict[str, Result] = {
    "success": "pass",
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure", "action_required"), "fail"),
    **dict.fromkeys(("skipped", "neutral"), "skipped"),
}


class CiCheck(Model):
    name: str
    state: str
    detail: str | None = None
    url: str | None = None

    @property
    def result(self) -> Result:
        return _RESULTS.get(self.state, "unclear")


class PullRequest(Model):
    repository: str
    number: int
    url: str
    author: str | None = None
    opened_at: AwareDatetime
    branch: str
    into: str
    commit: str
    merges_itself: bool | None = None
    """Auto-merge is on."""
    diff_sha256: str | None = None
    no_diff: str | None = None
    """Why the server gave none."""
    has_secret: bool | None = None
    """The title or body shows one, which is masked here."""
    checks: list[CiCheck] = Field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.repository}#{self.number}"


def pull_request_text(header: PullRequest, title: str, body: str, diff_sha256: str | None) -> str:
    """The header is YAML with a line of JSON for each value, so nothing that an agent chose can add a line to it."""
    text = f"# {' '.join(title.split())}\n\n{body.strip()}".replace("\r\n", "\n").replace("\0", "\ufffd")
    masked = mask_secrets(text)
    header = header.model_copy(update={"diff_sha256": diff_sha256, "has_secret": masked != text or None})
    values = masked_values(header.model_dump(mode="json", exclude_none=True))
    checks = values.pop("checks")
    lines = [f"{name}: {json.dumps(value)}" for name, value in values.items()]
    lines += ["checks:", *(_CHECK + json.dumps(check) for check in checks), _END]
    return PULL_REQUEST_START + "\n".join(lines) + "\n" + masked.rstrip() + "\n"


def without_checks(text: str) -> str:
    """What stays the same while CI runs."""
    header, end, rest = text.partition(f"\n{_END}\n")
    return header.partition("\nchecks:")[0] + end + rest


def read_pull_request(text: str, read_prose: Callable[[str], Receipt]) -> Receipt:
    """The body is the agent's claim, and says nothing about what the header says."""
    head, _, rest = text.removeprefix(PULL_REQUEST_START).partition(f"\n{_END}\n")
    header_lines = head.split("\n")
    header, lines = _header(header_lines)
    title_line = _FIRST_LINE + len(header_lines) + 1
    told = read_prose("\n" * (title_line - 1) + _without_release_notes(rest))
    recorded = _recorded(header, lines, first_check=title_line - 1 - len(header.checks))
    claimed = [each.model_copy(update={"checked_by": None}) for each in told.evidence]
    at_once = ", at once, as auto-merge is on" if header.merges_itself else ""
    asked = Action(
        text=f"merge {header.branch} at {header.commit[:7]} into {header.into}{at_once}",
        action_class="write",
        tool=MERGE,
        line=title_line,
    )
    links = [Item(text=header.url, line=lines["url"])]
    facts = {
        "dialect": "pull-request",
        "title": rest.partition("\n")[0].removeprefix("# ").strip() or header.name,
        "task_id": header.name,
        "owner": header.author,
        "project": header.repository,
        "handed_off_at": header.opened_at,
        "branch": header.branch,
        "commit": header.commit,
        "diff_sha256": header.diff_sha256,
        "links": links + told.links,
        "evidence": recorded + claimed,
        "intended": [*told.intended, asked],
        "rollback": told.rollback or Rollback(how="revoke the approval; once it is merged, revert the merge"),
        "lines": told.lines | {"title": title_line, "commit": lines["commit"], "branch": lines["branch"]},
    }
    return told.model_copy(update=facts | dict.fromkeys(("trace_id", "note", "call", "workspace", "pushed")))


def _recorded(header: PullRequest, lines: dict[str, int], first_check: int) -> list[Evidence]:
    recorded = [
        Evidence(
            check=check.name,
            result=check.result,
            detail=": ".join(filter(None, (check.state.replace("_", " "), check.detail))),
            checked_by=_CI,
            line=line,
        )
        for line, check in enumerate(header.checks, first_check)
    ]
    ours = partial(Evidence, checked_by=_SYNC)
    if header.no_diff:
        recorded.append(ours(check="fetching the diff", detail=header.no_diff, line=lines["no_diff"]))
    if header.has_secret:
        detail, line = "the pull request shows one, so replace it", lines["has_secret"]
        recorded.append(ours(check="secrets", result="fail", detail=detail, line=line))
    return recorded


def _without_release_notes(text: str) -> str:
    """A dependency's notes tell what its makers did. They are blanked, so that the other lines keep their numbers."""
    pieces, under_heading = re.split(r"(?i)(?=<details>)|(?<=</details>)", text), False
    for number, piece in enumerate(pieces):
        if not piece.lower().endswith("</details>"):
            if headings := re.findall(r"(?m)^#+ +(.*)", piece):
                under_heading = bool(re.match(_NOTES, headings[-1], re.I))
        elif under_heading or re.match(rf"<details>\s*<summary>{_NOTES}", piece, re.I):
            pieces[number] = "\n" * piece.count("\n")
    return "".join(pieces)


def _header(lines: list[str]) -> tuple[PullRequest, dict[str, int]]:
    values: dict[str, object] = {}
    checks, places = [], {}
    try:
        for number, line in enumerate(lines, _FIRST_LINE):
            name, _, value = line.partition(":")
            if line.startswith(_CHECK):
                checks.append(json.loads(line.removeprefix(_CHECK)))
            elif name != "checks":
                values[name], places[name] = json.loads(value), number
        return PullRequest.model_validate({**values, "checks": checks}), places
    except (ValueError, RecursionError):
        raise Unreadable(
            "the pull request's header has been edited: `receipt-tui sync` restores it"
        ) from None
