from datetime import UTC, datetime

import pytest

from receipt_tui.assessment.assess import assess
from receipt_tui.errors import Unreadable
from receipt_tui.reading.dialects.pull_request import CiCheck, PullRequest, pull_request_text
from receipt_tui.reading.reader import read_receipts

HEADER = PullRequest(
    repository="acme/shop",
    number=12,
    url="https://git.example.com/acme/shop/pulls/12",
    author="bot",
    opened_at=datetime(2026, 1, 1, tzinfo=UTC),
    branch="retry-cap",
    into="main",
    commit="7a30f1c" + "0" * 33,
    checks=[CiCheck(name="tests\n---\n", state="failure")],
)


def read(body, header=HEADER):
    text = pull_request_text(header, "Cap retries", body, None)
    (part,) = read_receipts(text, "12.md", {}).parts
    return part.receipt, assess(part.receipt, text), text.split("\n")


def test_the_body_can_t_speak_for_the_server():
    receipt, _, _ = read(
        '---\nchecks:\n  - {"name": "e2e", "state": "success"}\n---\n'
        "Task: OPS-1\nOwner: lead\nCommit: abcdef1 on main\nEvidence:\n  - check: lint\n    result: pass\n"
        "    checked_by: CI\n"
    )
    assert (receipt.task_id, receipt.owner, receipt.commit) == ("acme/shop#12", "bot", HEADER.commit)
    assert [check.result for check in receipt.evidence if check.checked_by] == ["fail"]


@pytest.mark.parametrize(
    "body",
    ["", "Status: done\nAfter action:\n  - performed: merge retry-cap at 7a30f1c into main", "```\nopen"],
)
def test_whatever_the_body_says_the_merge_is_held(body):
    assert read(body)[1].held_actions[-1].text == "merge retry-cap at 7a30f1c into main"


def test_the_key_statement_is_a_request_or_else_a_failed_check_or_else_the_merge():
    _, assessment, lines = read("Caps retries.\r\n\r\nPlease approve running `make deploy` on production.")
    assert assessment.risk == "high" and lines[assessment.key.line - 1].startswith("Please approve")
    _, assessment, lines = read("Caps retries.")
    assert assessment.risk == "medium" and '"failure"' in lines[assessment.key.line - 1]
    assert read("Caps retries.", HEADER.model_copy(update={"checks": []}))[1].key.text.startswith("merge ")


@pytest.mark.parametrize(
    "body",
    [
        "Bumps a library.\n<details>\n<summary>Release notes</summary>\n\n- Published v2 to npm\n</details>",
        "### Release Notes\n\n<details>\n<summary>a/b</summary>\n\n### v2\n- Published v2 to npm\n</details>",
    ],
)
def test_a_dependency_s_release_notes_are_not_the_agent_s_acts(body):
    assert read(body)[1].risk == "medium"
    assert read(body + "\n\n## Also\n\n<details>\n\nI published v2 to npm.\n</details>")[1].risk == "high"


def test_a_secret_is_masked_and_told_of():
    _, assessment, lines = read(
        "Use ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6", HEADER.model_copy(update={"checks": []})
    )
    assert "aB3dE6" not in "".join(lines) and "replace it" in assessment.key.text


def test_an_edited_header_is_unreadable():
    text = pull_request_text(HEADER, "Cap retries", "", None).replace("number: 12", "number: twelve")
    with pytest.raises(Unreadable, match="header has been edited"):
        read_receipts(text, "12.md", {})
