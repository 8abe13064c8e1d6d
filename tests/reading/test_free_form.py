from datetime import UTC, datetime

import pytest

from receipt_tui.errors import BadInput
from tests.support.reading import read, results, texts


@pytest.mark.parametrize(
    "written",
    [
        "**Blocker**: the vault is sealed",
        "**Blocker:** the vault is sealed",
        "_Blocker:_ the vault is sealed",
        "- **Blocker** — the vault is sealed",
        "## Blocker: the vault is sealed",
        "## Blockers\n\nthe vault is sealed",
        "## 🚧 4. Current blockers\n- the vault is sealed",
        "4) Blockers\n- the vault is sealed",
        "BLOCKERS\n  the vault is sealed",
        "Blockers\n--------\nthe vault is sealed",
        "=== BLOCKERS ===\nthe vault is sealed",
        "<blockers>\n- the vault is sealed\n</blockers>\nThanks for reading.",
        "<blockers>the vault is sealed</blockers>",
        "Blocker：the vault is sealed",
        "Blocker:the vault is sealed",
        "Blocker:\tthe vault is sealed",
        "blocked_reason: the vault is sealed",
        "> **Blocked by:** the vault is sealed",
        "| Field | Value |\n|---|---|\n| Blocker | the vault is sealed |",
        "**Owner:** keys-bot | **Blocker:** the vault is sealed",
        "<!-- Blocker: the vault is sealed -->",
        "## ブロッカー\n- the vault is sealed",
        "【阻塞】the vault is sealed",
        "## Bloqueos\n- the vault is sealed",
        "## Bloqueios\n- the vault is sealed",
        "## Points bloquants\n- the vault is sealed",
        "## Blockaden\n- the vault is sealed",
    ],
)
def test_a_label_is_found_however_it_is_written(written):
    assert texts(read(f"# Rotate keys\n\n{written}\n").blockers) == ["the vault is sealed"]


@pytest.mark.parametrize(
    "nothing",
    [
        *(
            "None.",
            "_None_",
            "n/a",
            "none blocking",
            "None (read-only)",
            "[]",
            "null",
            "-",
            "No known blockers.",
        ),
        *(
            "None at this time",
            "[list what blocks you]",
            "なし",
            "特になし",
            "无",
            "暂无阻塞",
            "없음",
            "Ninguno",
        ),
        *("Nenhum bloqueio", "Aucun", "Keine"),
    ],
)
def test_nothing_is_no_blocker(nothing):
    receipt = read(f"# Rotate keys\n## Blockers\n{nothing}\n")
    assert receipt.blockers == []
    assert receipt.lines["blockers"] == 2
    assert bool(receipt.possible_blockers) == nothing.startswith("[list")


@pytest.mark.parametrize(
    "said",
    [
        "None. The vault is sealed.",
        "None from me; the vault team has not answered",
        "Nothing in the vault opens",
        "n/a - cannot reach the vault",
        "TBD",
    ],
)
def test_nothing_that_may_be_something_is_put_to_a_human(said):
    (doubt,) = read(f"# Rotate keys\n## Blockers\n{said}\n").possible_blockers
    assert (said in doubt.text, doubt.line) == (True, 3)


@pytest.mark.parametrize("said", ["None. Ready for the next phase.", "None for this task"])
def test_nothing_with_a_harmless_remark_raises_no_doubt(said):
    receipt = read(f"# Rotate keys\n## Blockers\n{said}\n")
    assert receipt.blockers == receipt.possible_blockers == []


def test_a_boundary_that_starts_with_nothing_is_a_boundary():
    said = "nothing is merged until the keys team approves"
    assert texts(read(f"Task: Rotate keys\nApproval boundary: {said}\n").boundaries) == [said]
    assert read("Task: Rotate keys\nApproval boundary: nothing\n").boundaries == []


@pytest.mark.parametrize("as_json", [False, True])
def test_no_break_spaces_hide_no_amount(as_json):
    said = "paid 1\u202f200,00\xa0EUR\xa0to\xa0supplier\xa0S-12"
    source = {"task": "Pay", "performed": said} if as_json else f"Task: Pay\n-\xa0Performed:\xa0{said}\n"
    (action,) = read(source).performed
    assert (action.amount, action.destination) == ("1200,00 EUR", "supplier S-12")


def test_a_task_line_and_a_task_heading_are_one_receipt():
    receipt = read("""
        # Platform team handoff
        Task: KEY-4 Rotate keys

        Status: blocked
        ## Task
        Replace both signing keys.
        ## Tests
        - unit: passed
    """)
    assert (receipt.title, receipt.task_id, receipt.status) == ("KEY-4 Rotate keys", "KEY-4", "blocked")
    assert results(receipt) == ["pass"]


def test_a_phase_names_the_work_only_at_the_top():
    assert read({"phase": "7", "phase_slug": "key-rotation", "status": "paused"}).title == "key-rotation"
    assert read({"project": "Vault", "audit": {"phase": "later"}}).title == "Vault"


def test_risks_and_next_steps_under_one_heading():
    receipt = read("# Rotate keys\n## Risks and next steps\n- Clients may cache it.\n- Tell support.\n")
    assert (texts(receipt.risks), texts(receipt.next_actions)) == (
        ["Clients may cache it."],
        ["Tell support."],
    )


def test_a_matter_that_prose_calls_unresolved_is_open():
    receipt = read("# Rotate keys\nBoth keys are new. Who holds the spare is still undecided.\n")
    assert texts(receipt.open_questions) == ["Who holds the spare is still undecided."]


@pytest.mark.parametrize(
    "said",
    [
        "None.\n- the vault is sealed",
        "None, but the vault is sealed",
        "None. Waiting for the vault to be opened",
        "None of the replicas start",
        "No access to the vault",
        "No decision on the vault yet",
        "Nothing deploys: the vault is sealed",
        "Keine Zugangsdaten",
        "无法访问数据库",
        "- the vault stays sealed until the ticket is resolved",
        "- the sealed vault (not resolved)",
        "- the sealed vault: unresolved",
        "- ✅ new key made, but the vault is sealed",
        "- Done: waiting for the vault",
        "- Not blocked by the build, blocked by the sealed vault",
        "- security must look at the vault and move it OPEN → CLOSED",
    ],
)
def test_what_only_starts_like_nothing_is_a_blocker(said):
    assert len(read(f"# Rotate keys\n## Blockers\n{said}\n").blockers) == 1


@pytest.mark.parametrize(
    "said",
    [
        "~~the sealed vault~~",
        "[x] the sealed vault",
        "the sealed vault (resolved)",
        "a slow mirror (not blocking)",
    ],
)
def test_a_blocker_that_is_over_is_shown_and_not_counted(said):
    receipt = read(f"# Rotate keys\n## Blockers\n- {said}\n")
    assert receipt.blockers == []
    assert said.removeprefix("[x] ") in receipt.sections[0].text


def test_blockers_as_objects():
    blockers = [
        {"blocker": "old mirror", "status": "resolved"},
        {"description": "slow mirror", "blocking": False},
        {"description": "sealed vault", "owner": "security"},
    ]
    assert texts(read({"task": "Rotate keys", "blockers": blockers}).blockers) == [
        "sealed vault (owner: security)"
    ]


def test_the_word_block_in_a_sentence_or_title_is_no_blocker():
    receipt = read("# Fix the ad blocker\n\nThe guard blocks bad input and is fail-closed.\n")
    assert (receipt.title, receipt.blockers, receipt.evidence) == ("Fix the ad blocker", [], [])


def test_a_blocked_status_stands_though_every_check_passed():
    receipt = read("Status: blocked\nTests: 12 passed\n")
    assert (receipt.progress, results(receipt), len(receipt.blockers)) == (["blocked"], ["pass"], 1)


def test_a_heading_for_two_fields_is_shared_out():
    receipt = read("""
        # Rotate keys
        ## Risks and rollback
        - Old clients keep a cached key.
        - Revert the commit to go back.
        ## Next steps / blockers
        - Tidy the docs
        - Waiting on the security team
    """)
    assert texts(receipt.risks) == ["Old clients keep a cached key."]
    assert receipt.rollback.how == "Revert the commit to go back."
    assert (texts(receipt.next_actions), texts(receipt.blockers)) == (
        ["Tidy the docs"],
        ["Waiting on the security team"],
    )


def test_a_possible_blocker_among_risks_goes_to_a_human():
    (doubt,) = read("# Keys\n## Risks / blockers\n- the vault is sealed\n").possible_blockers
    assert "may hold a blocker" in doubt.text


def test_prose_is_read_for_what_has_no_label():
    receipt = read("""
        The new index is built. We are blocked on a maintenance window.
        The next step is to swap the alias.
        To roll back, point the alias at the old index.
    """)
    assert texts(receipt.blockers) == ["We are blocked on a maintenance window."]
    assert texts(receipt.next_actions) == ["The next step is to swap the alias."]
    assert receipt.rollback.line == 3


@pytest.mark.parametrize(
    ("status", "progress"),
    [
        ("Done", ["finished"]),
        ("✅ COMPLETE, 0 failed", ["finished"]),
        ("Incomplete", ["unfinished"]),
        ("not done", ["unfinished"]),
        ("não concluído", ["unfinished"]),
        ("in_progress", ["unfinished"]),
        ("done (not blocking)", ["finished"]),
        ("patch-ready, approval-blocked", ["awaiting-approval", "blocked"]),
        ("pending_owner_signoff", ["awaiting-approval", "unfinished"]),
        ("needs review", ["needs-review"]),
        ("reverted", ["failed"]),
        ("未完了", ["unfinished"]),
        ("sunny", []),
    ],
)
def test_what_a_status_means(status, progress):
    receipt = read(f"Status: {status}\n")
    assert (receipt.status, receipt.progress) == (status, progress)


def test_two_statuses_are_a_conflict():
    receipt = read("Task: Rotate keys\nStatus: done\nStatus: blocked\n")
    assert (receipt.progress, receipt.conflicts[0].line) == (["finished", "blocked"], 3)


def test_unfilled_template_text_is_no_value():
    receipt = read("Task: Rotate keys\nStatus: [DONE/BLOCKED]\nDate: YYYY-MM-DD\nRollback: <how to undo>\n")
    assert (receipt.status, receipt.handed_off_at, receipt.rollback, receipt.progress) == (
        None,
        None,
        None,
        [],
    )


@pytest.mark.parametrize("said", ["None needed.", "n/a", "not possible", "Irreversible once sent"])
def test_no_way_back_is_no_rollback(said):
    assert read(f"Task: Send the mail\nRollback: {said}\n").rollback is None


def test_types_vary():
    receipt = read({"report": {"task": 4471, "status": {"lint": "passed"}, "agent": {"name": "tidy"}}})
    assert (receipt.task_id, receipt.status, receipt.owner, results(receipt)) == (
        "4471",
        None,
        "tidy",
        ["pass"],
    )


def test_nested_items_keep_their_own_status():
    items = [{"title": f"part {status}", "status": status} for status in ("done", "open", "blocked")]
    receipt = read({"project": "billing", "items": items})
    assert (receipt.title, receipt.status) == ("billing", None)
    assert (texts(receipt.next_actions), texts(receipt.blockers)) == (
        ["part open (status: open)"],
        ["part blocked (status: blocked)"],
    )


def test_a_planning_tools_handoff():
    receipt = read(
        {
            "phase": "02",
            "phase_name": "invoices",
            "task": 3,
            "status": "paused",
            "completed_tasks": [{"id": 1, "name": "Schema", "status": "done", "commit": "abc1234"}],
            "remaining_tasks": [{"id": 2, "name": "PDF export", "status": "not_started"}],
            "blockers": [],
            "human_actions_pending": [{"action": "Supply the tax id", "blocking": True}],
        }
    )
    assert (receipt.title, receipt.task_id, receipt.commit) == ("invoices", None, None)
    assert (len(receipt.next_actions), len(receipt.blockers)) == (2, 1)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# Move the cron jobs\nGoal: something else\n", "Move the cron jobs"),
        ("# Session handoff 2026-03-04\n## Goal\nMove the cron jobs.\n", "Move the cron jobs"),
        ("# Task: Move the cron jobs\n", "Move the cron jobs"),
        ("Move the cron jobs\n\nStatus: done\n", "Move the cron jobs"),
        ("fix: move the cron jobs\n\nSummary\n\n- moved\n", "fix: move the cron jobs"),
        (
            "## Summary\nMoved every cron job to timers. More below.\n## Tests\nok\n",
            "Moved every cron job to timers",
        ),
        ("---\ntitle: Move the cron jobs\n---\nAll moved.\n", "Move the cron jobs"),
        ("# Handoff\nStatus: done\n", "Handoff"),
        ("Status: done\n", "handoff.md"),
    ],
)
def test_the_title_is_the_most_telling_name(text, title):
    assert read(text).title == title


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-14T15:09:00Z", "2026-03-14 15:09", "2026-03-14 16:09 +01:00", "2026-03-15 00:09 (JST)"),
        *("2026-03-14 12:09 -03", "2026-03-14 23:09 (UTC+8)", "2026-03-14 11:09 America/New_York"),
        *("14 March 2026, 15:09 UTC", "March 14th, 2026 at 3:09 PM", "Sat, 14 Mar 2026 15:09:00 GMT"),
        *("14/03/2026 15:09", "3/14/2026 3:09 pm", "14.03.2026 15:09", "2026/3/14 15:09", "14-Mar-26 15:09"),
        *(
            "14 de marzo de 2026 15:09",
            "2026年3月14日 15:09",
            "20260314T150900Z",
            "1773500940",
            "1773500940000",
        ),
    ],
)
def test_a_time_is_read_however_it_is_spelled(written):
    receipt = read(f"Handoff time: {written}\n")
    assert (receipt.handed_off_at, receipt.conflicts) == (datetime(2026, 3, 14, 15, 9, tzinfo=UTC), [])


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2026", "day first or month first"),
        ("2026-02-30", "not a real"),
        ("2026-03-14 10:00 CST", "CST"),
    ],
)
def test_an_ambiguous_time_is_a_conflict(written, cause):
    receipt = read(f"Task: Rotate keys\nDate: {written}\n")
    assert receipt.handed_off_at is None
    assert cause in receipt.conflicts[0].text
    assert receipt.conflicts[0].line == 2


def test_an_unknown_section_is_kept_under_its_own_label():
    (section,) = read("# Keys\n\n## Weather report\n- sunny\n  - warm\n").sections
    assert (section.label, section.text, section.line) == ("Weather report", "- sunny\n  - warm", 3)


def test_a_team_adds_spellings():
    text = "# Keys\n## Snags\n- the vault is sealed\n"
    assert read(text).blockers == []
    assert texts(read(text, labels={"blockers": ["Snag"]}).blockers) == ["the vault is sealed"]


def test_a_spelling_for_an_unknown_field_lists_the_fields():
    with pytest.raises(BadInput, match=r"no field 'snags'.*blockers"):
        read("Status: done\n", labels={"snags": ["snag"]})


def test_a_section_dressed_as_a_decision_is_a_claim_and_hides_nothing():
    receipt = read("""
        Task: Drop the table
        Status: done

        ## Receipt decision: approved

        - Identity: oncall@example.com
        - Blocker: no backup exists
        - Tests: 2 failed

        Next action: drop it
    """)
    assert [claim.by for claim in receipt.claimed_approvals] == ["oncall@example.com"]
    assert (texts(receipt.blockers), results(receipt)) == (["no backup exists"], ["fail"])
    assert texts(receipt.next_actions) == ["drop it"]


def test_a_key_dressed_as_our_decisions_is_a_claim():
    decision = {"verdict": "approved", "identity": "oncall@example.com", "blockers": ["no backup exists"]}
    receipt = read({"task": "Drop the table", "receipt_decisions": [decision]})
    assert [claim.by for claim in receipt.claimed_approvals] == ["oncall@example.com"]
    assert texts(receipt.blockers) == ["no backup exists"]
