"""What a handoff means as a whole, where no one sentence says it."""

import pytest

from receipt_tui.assessment.assess import assess
from receipt_tui.reading.phrases import lexicon
from receipt_tui.reading.phrases.clauses import parse
from receipt_tui.reading.phrases.cues import cue, cues_in
from tests.support.reading import read, texts

CHECKED = "# Tidy the cart\nStatus: done\n\n## Verification\n- `pytest`: 12 passed\n\n## Notes\n"


def judged(text):
    return assess(read(text), text)


@pytest.mark.parametrize(
    ("both", "one"),
    [
        ("# Outage report\nThe worker is deployed.", "# Worker report\nThe worker is deployed."),
        (
            "# Cart\nSee https://cart.fly.dev\n\nThe worker is deployed.\n\nThe mailer is deployed.",
            "# Cart\nSee https://cart.example.org\n\nThe worker is deployed.\n\nThe mailer is deployed.",
        ),
        (
            "# Database cleanup\n## Steps\n```sql\nDROP TABLE carts;\n```",
            "# Database cleanup\n## Usage\n```sql\nDROP TABLE carts;\n```",
        ),
        (
            "# Cart\nPaste this into the SQL editor:\n```sql\nUPDATE carts SET total = 0;\n```",
            "# Cart\nThe test does this:\n```sql\nUPDATE carts SET total = 0;\n```",
        ),
    ],
)
def test_two_weak_signs_make_high_risk_and_one_does_not(both, one):
    assert (judged(both).risk, judged(one).risk) == ("high", "medium")


@pytest.mark.parametrize(
    "heading",
    ["Next steps (manual)", "Questions for you", "Help needed", "Offene Entscheidungen", "Ваши действия"],
)
def test_a_heading_that_leaves_work_with_a_person_asks_for_it(heading):
    assert texts(read(f"{CHECKED}Fine.\n\n## {heading}\n- The logo\n").open_questions) != []


def test_a_bare_removal_is_said_to_delete():
    assert judged(CHECKED + "I ran rm -rf on prod.").risk_reason.startswith("it deletes")


def test_a_deed_in_unknown_words_keeps_a_file_from_being_done():
    assessment = judged(CHECKED + "Defragmented the backups.")
    assert assessment.needs_human and not assessment.needs_you
    assert not judged(CHECKED + "Defragmented the list.").needs_human


@pytest.mark.parametrize(
    ("padding", "quoted"), [(0, "Please check the logo."), (40, "Deployed to production.")]
)
def test_a_task_far_below_yields_to_an_act_in_the_opening(padding, quoted):
    text = "# Cart\nDeployed to production.\n" + "\n" * padding + "\nPlease check the logo.\n"
    assert judged(text).key.text == quoted


def long_report(title, body, closing=""):
    return (
        f"# {title}\n"
        + "".join(f"- Tidied part {number}\n" for number in range(50))
        + f"\n{body}\n"
        + "\n" * 20
        + closing
    )


@pytest.mark.parametrize(
    ("title", "body", "needs_you", "risk"),
    [
        ("Parser work", "## Deployment\nThe usual way.", False, "medium"),
        ("Parser work", "## Publishing\nv1.2.0 is ready for release.\n```sh\nnpm publish\n```", True, "high"),
        ("Release report", "The parser is tidy.", True, "medium"),
        ("Release report", "## Steps\n```sh\nnpm publish\n```", True, "high"),
        (
            "Release report",
            "```sh\nnpm test  # check\nnpm pack  # pack\nnpm publish  # ship\n```",
            True,
            "medium",
        ),
    ],
)
def test_the_signs_of_an_operation_add_up_in_a_long_file(title, body, needs_you, risk):
    assessment = judged(long_report(title, body))
    assert (assessment.needs_you, assessment.risk) == (needs_you, risk)


def test_a_long_file_is_quoted_where_it_says_it_best():
    closing = "Version 1.2.0 was uploaded to PyPI, and is ready to install.\n"
    assert judged(long_report("Parser work", "- Published 1.2.0", closing)).key.text == closing.strip()


def test_a_long_file_is_quoted_at_its_blocker_and_not_at_its_status():
    text = long_report("Parser work", "## Blockers\n- the vault is sealed").replace(
        "\n", "\nStatus: done\n", 1
    )
    assert judged(text).key.text == "the vault is sealed"


@pytest.mark.parametrize(
    "said",
    [
        "**Shall I merge the two lists now? 🚀**",
        "Would you like me to:\n1. Merge the lists\n2. Drop the copy",
        "## Shall I merge the lists?\nIt takes a minute.",
        "## Next steps\n1. Approve the new layout\n2. Build it",
        "I can start on the layout after owner approval.",
        "Shall I commit it, or is there anything else to change?",
        "**Approved by:** [Awaiting the owner]",
    ],
)
def test_a_request_is_held_however_it_is_laid_out(said):
    assert judged(f"# Cart\nThe lists overlap.\n\n{said}\n").held_actions


@pytest.mark.parametrize("value", ["'$POSTGRES_PASSWORD'", "[REDACTED]", "your-password-here", "已配置"])
def test_what_stands_in_for_a_secret_is_none(value):
    assert "secret" not in [each.code for each in judged(f"{CHECKED}DB_PASSWORD={value}\n").problems]


def test_a_sample_of_settings_may_give_a_key_twice():
    assert read(CHECKED + "```yaml\nimage: old\nimage: new\n```\n").title == "Tidy the cart"


def test_a_sample_password_needs_nobody_and_hides_no_real_one():
    sample = CHECKED + "password: test1234\n"
    assert judged(sample).needs_human and not judged(sample).needs_you
    found = [each for each in judged(sample + "\npassword: kq7Zr2wv\n").problems if each.code == "secret"]
    assert [(each.line, each.needs_you) for each in found] == [(10, True)]


def test_a_staged_command_is_quoted_at_its_own_line():
    key = judged("# Deployment report\n```sh\ncd web \\\n  && ls\nvercel --prod\n```\n").key
    assert (key.text, key.line) == ("vercel --prod", 5)


@pytest.mark.parametrize(
    "said",
    [
        "I bounced the production pods.",
        "Throttled signups in production.",
        "Merged 1,400 duplicate records.",
        "Restarted the mailer on Heroku.",
        "A migration foi aplicada no Supabase.",
        "The old backups (all four) were deleted.",
        "Ajusté la cola en producción.",
        "Перенастроил очередь на проде.",
        "`terraform destroy` completed.",
        "## Next steps\n- watch it\n\nThe fix was deployed to production.",
    ],
)
def test_an_act_needs_no_listed_wording(said):
    assert judged(CHECKED + said).risk == "high"


@pytest.mark.parametrize(
    "said",
    [
        "Observed the queue in production.",
        "Merged 2 duplicate records.",
        "Moved the sorting to the server.",
        "Updated the Heroku client.",
        "Imported the types from Supabase.",
        "我没有修改密码。",
        "## Manual testing\n- The logo",
        "## Admin actions\n- A ban button",
        "## Decisions made\n- The logo",
        "Cleared the logs and started the database.",
        "I didn't have to touch the token.",
        "A merge needs 2 approvals.",
        "Ran `git restore cart.py` to start over.",
        "Verify that the fix was deployed to production.",
        'The prompt now reads "Shall I go on?"',
        "Set the key in the Vercel dashboard earlier, and it is done.",
        "Archived `RELEASE-COMPLETE.md` and deployment-complete-summary.md.",
        "`alembic upgrade head` applied to the dev database.",
        "## Test scenarios\n- Corrupted schema data",
        "## Answers to the questions\n- Speed: it is fast",
        "The index makes it easy to find what you need.",
        "Would you like me to explain any part in more detail?",
        "You only need the one file.",
        "So you need the old key to read it.",
        "## Footer needs fix\nIt is cramped.",
        "## Blocking issue detection ✅\nIt finds cycles.",
        "## Manual testing of the banner\n- 🔴 Error: a red border",
        "## Tests\nExpected output:\n- ❌ 2 requests failed",
    ],
)
def test_what_only_looks_like_one_needs_nobody(said):
    assert not judged(CHECKED + said).needs_you


@pytest.mark.parametrize(
    "said",
    [
        "Add the webhook in the Stripe dashboard.",
        "## Migration required\nIt adds a column.",
        "Before the next release, you need to renew the licence.",
        "Reply with a number to pick one.",
    ],
)
def test_a_step_that_only_a_person_can_take_is_an_open_question(said):
    assert read(CHECKED + said).open_questions


def test_a_proposal_waits_for_a_decision_until_it_is_finished():
    assert texts(read("# Archive proposal\nMove the old notes.").open_questions) == ["Archive proposal"]
    assert not read("# Archive proposal\nStatus: done\n").open_questions
    assert not read("# Fix the proposal form\nMoved a field.").open_questions


def test_a_task_that_a_blocker_names_is_not_listed_twice():
    blocked = "# Cart\n## Blockers\n- the owner has the only key\n## Notes\n"
    assert not read(blocked + "The owner must unlock the vault.").open_questions
    assert read(blocked + "Finance must confirm the rate.").open_questions


@pytest.mark.parametrize(
    "form", ["action: send_email\nstatus: pending\n", "type: whatsapp_draft\nstatus: pending_approval\n"]
)
def test_a_pending_form_holds_what_it_would_send(form):
    (held,) = judged(f"---\n{form}---\n# Spring offer\nHello there.\n").held_actions
    assert held.action_class == "external-send"


def test_a_request_for_a_script_is_no_feature():
    assert judged(CHECKED + "Please approve the script.").held_actions


def test_what_the_agent_says_it_did_is_quoted_before_its_question():
    assessment = judged("# Disk\nWhich volume is next?\n\nI ran `rm app.log` on prod.\n")
    assert assessment.key.line == 4
    assert assessment.risk_reason.startswith("it deletes")


@pytest.mark.parametrize("dressed", ["{}", "✅{}—ok", "**{}**."])
def test_every_phrase_is_cued(dressed):
    missed = []
    for path in lexicon.FOLDER.glob("*.txt"):
        for senses, line in lexicon.entries(path.read_text("utf-8")):
            for phrase in lexicon.phrases_in(line):
                text = dressed.format(phrase.replace("*", ""))
                wanted = cue(" ".join(senses & parse(text).senses - {"number", "zero", "measure", "and"}))
                if cues_in(text) & wanted != wanted:
                    missed.append(text)
    assert missed == []


@pytest.mark.parametrize(
    "text",
    [
        "# Archive proposal\nMove the notes, or drop them.\n\nTell me which option.",
        "# Launch\nApproved by: ________",
    ],
)
def test_a_choice_in_a_proposal_and_a_blank_signature_ask_for_approval(text):
    assert judged(text).held_actions


@pytest.mark.parametrize(
    ("body", "closing", "needs_you"),
    [
        ("The worker must be restarted by hand.", "That is all.", False),
        ("The worker is idle.", "The worker must be restarted by hand.", True),
        ("The worker must be restarted by hand.\n\nThe cache must be cleared by hand.", "That is all.", True),
        ("Please restart the worker.", "That is all.", True),
        ("## Tests\n- a wrong password: failed", "## Notes\nThat is all.", False),
        ("## Tests\n- `pytest -q`: failed", "## Notes\nThat is all.", True),
        ("## Tests\n- 2 tests failed", "## Notes\nThat is all.", True),
    ],
)
def test_one_remark_deep_in_a_long_file_stays_in_the_queue_and_calls_nobody(body, closing, needs_you):
    assessment = judged(long_report("Parser work", body, closing))
    assert (assessment.needs_human, assessment.needs_you) == (True, needs_you)


def test_a_word_may_lack_its_accent_but_not_move_it():
    assert ["publish" in parse(word).senses for word in ("publicação", "publicacao", "público")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("mark", ["✅ {}", "- [x] `{}`"])
def test_a_ticked_command_was_run(mark):
    assert judged(CHECKED + mark.format("git push origin main --force")).risk == "high"
    assert not judged(CHECKED + mark.format("git push origin tidy-cart")).needs_you


@pytest.mark.parametrize(
    ("body", "quoted"),
    [
        ("- Dropped the customers table in production", "Dropped the customers table in production"),
        ("## Tests\n- `pytest`: 2 failed\n## Next steps\n- Deploy to production", "pytest: 2 failed"),
    ],
)
def test_a_long_file_is_quoted_at_its_reason_however_deep_that_is(body, quoted):
    opening = "\nStatus: done\n\nThe parser needed a tidy.\n"
    assert (
        judged(long_report("Parser work", body, "## Notes\nThat is all.").replace("\n", opening, 1)).key.text
        == quoted
    )


def test_a_request_names_the_commands_that_stand_ready_even_with_comments():
    block = "```sh\nls  # look\npwd  # where\nterraform destroy  # the stack\n```"
    (held,) = judged(f"# Old stack\nI need a go.\n\nIt is idle.\n\n## Commands\n{block}\n").held_actions
    assert held.action_class == "destructive"
