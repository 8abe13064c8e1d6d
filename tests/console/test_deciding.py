import re
from datetime import timedelta

import pytest

from receipt_tui.errors import Denied, Rejected
from receipt_tui.gate import gate, tool_calls
from receipt_tui.receipt.calls import Call
from receipt_tui.review import deciding, operators
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from tests.support.console import console
from tests.support.people import enrol


async def test_three_keys_approve_below_high_risk(store, signer, medium, decisions):
    path = medium("reindex")
    async with console(store, signer, size=(80, 24)) as operator:
        await operator.press("a")
        assert re.search(r"expires at (\S+ )?\d\d:\d\d", operator.text)
        await operator.press("enter")
        assert not decisions()
        await operator.press("enter")
        await operator.sees("Nothing needs you")
    assert open_case(store, path).state == "approved"
    assert "oncall@example.com" in path.read_text()


async def test_high_risk_takes_the_code_and_five_keys(store, signer, high, decisions):
    high("purge")
    async with console(store, signer, size=(80, 24)) as operator:
        await operator.press("a", "0", "enter")
        await operator.sees("This is high risk")
        await operator.press("escape")
        assert not decisions()

        await operator.press("a")
        await operator.press(*re.search(r"Code (\d{3}) ", operator.text)[1], "enter")
        await operator.sees("✓ Approved")
    assert [each.verdict for each in decisions()] == ["approved"]


async def test_the_form_signs_every_term(store, signer, medium, decisions):
    actions = [{"id": name, "text": f"rebuild {name}", "action_class": "exec"} for name in "ab"]
    medium("two", intended=actions)
    async with console(store, signer) as operator:
        await operator.press("a", "ctrl+o", "tab", "tab", "space", "tab")
        await operator.type("soon")
        await operator.press("enter")
        await operator.sees("'soon' is not a duration")
        await operator.press("ctrl+u")
        for text in ("2h", "3", "staging", "40 rows", "only off-peak", "ticket 9"):
            await operator.type(text)
            await operator.press("tab")
        await operator.sees("Allows 1 of 2 actions")
        await operator.press("enter")
        await operator.sees("✓ Approved")
    (decision,) = decisions()
    scope = decision.scope
    assert [action.id for action in scope.actions] == ["b"]
    assert (scope.uses, scope.destination, scope.amount) == (3, "staging", "40 rows")
    assert (scope.conditions, decision.note) == ("only off-peak", "ticket 9")
    assert decision.expires_at - decision.decided_at == timedelta(hours=2)


async def test_each_question_is_answered_or_taken_on(store, signer, medium, decisions):
    failed = [{"check": "lint", "result": "fail"}]
    medium("doubtful", open_questions=[{"text": "which zone?"}, {"text": "who pays?"}], evidence=failed)
    async with console(store, signer) as operator:
        await operator.press("a")
        await operator.type("eu")
        await operator.press("enter", "enter", "enter", "enter")
        await operator.sees("Say why you take on 2 open points")
        assert not decisions()
        await operator.type("finance knows")
        await operator.press("enter", "enter")
        await operator.sees("✓ Approved")
    (decision,) = decisions()
    assert [(each.question, each.answer) for each in decision.answers] == [("which zone?", "eu")]
    assert decision.taken_on == ["question 2: who pays?", "failed check: lint"]


async def test_a_long_action_is_not_approved_unseen(store, signer, medium, decisions):
    script = "\n".join(f"echo step {number}" for number in range(60))
    medium("long", intended=[{"id": "1", "text": f"{script}\necho the end", "action_class": "exec"}])
    async with console(store, signer, size=(80, 24)) as operator:
        await operator.press("a", "tab", "enter")
        await operator.click_on(" Approve   ")
        await operator.sees("There is more to read")
        while "the end" not in operator.text:
            assert not decisions()
            await operator.press("enter")
        await operator.press("enter")
        await operator.sees("✓ Approved")


async def test_a_receipt_that_changes_under_the_form_is_not_approved(store, signer, medium, decisions):
    medium("shifty")
    async with console(store, signer) as operator:
        await operator.press("a", "enter")
        medium("shifty", summary="and more")
        await operator.sees("it has just changed")
        await operator.press("enter")
        await operator.is_told("changed after it was shown")
    assert not decisions()


async def test_a_decision_goes_to_the_receipt_that_the_form_was_opened_on(
    store, signer, high, medium, decisions
):
    medium("mine")
    async with console(store, signer) as operator:
        await operator.press("x")
        high("newcomer")
        await operator.lists("newcomer", "mine")
        await operator.press("enter")
        await operator.sees("Give a reason")
        await operator.type("not today")
        await operator.press("enter")
        await operator.lists("newcomer")
    assert [(each.title, each.note) for each in decisions()] == [("mine", "not today")]


async def test_the_second_decider_is_told(store, signer, medium, decisions):
    path, colleague = medium("contested"), enrol(store, signer, "second@example.com")
    async with console(store, signer) as operator:
        await operator.press("a", "enter")
        deciding.reject(Store(), colleague, open_case(store, path), "no")
        await operator.sees("contested: rejected by second@example.com")
        await operator.press("enter")
        await operator.is_told("second@example.com rejected it meanwhile")
    assert [each.verdict for each in decisions()] == ["rejected"]


async def test_two_people_approve(store, signer, medium):
    path, colleague = medium("paired"), enrol(store, signer, "second@example.com")
    store.policy_file.write_text("[[approval]]\npeople = 2\n")
    async with console(store, signer) as operator:
        await operator.press("a")
        await operator.sees("yours is 1 of 2 approvals")
        await operator.press("enter", "enter")
        await operator.sees("✓ Signed, but not yet approved: paired")
        assert "1 of 2, signed by oncall@example.com; second@example.com may sign" in operator.lines[2]
    async with console(store, colleague) as operator:
        await operator.press("a")
        await operator.sees("APPROVED by oncall@example.com")
        await operator.sees("yours is 2 of 2 approvals")
        await operator.press("enter", "enter")
        await operator.sees("Nothing needs you")
    assert open_case(store, path).state == "approved"


@pytest.mark.parametrize(
    ("keys", "said", "heard"),
    [
        ("r", "Answered", "Answer to 'which zone.': eu-west"),
        ("b", "Rejected", "Sent back to fix: .*which zone"),
    ],
)
async def test_an_answer_or_the_problems_reach_the_waiting_agent(store, signer, medium, keys, said, heard):
    path = medium("asking", open_questions=[{"text": "which zone?"}])
    with gate.Waiter(store, gate.pin(store, path), 60) as waiter:
        waiter.poll()
        async with console(store, signer) as operator:
            await operator.press(keys)
            await operator.type("eu-west")
            await operator.press("enter")
            await operator.sees(f"✓ {said}")
        with pytest.raises(Rejected, match=heard):
            waiter.poll()


async def test_a_standing_approval_is_granted_listed_and_revoked(store, signer):
    def request(*words):
        call = Call("Bash", command=" ".join(words), run_id="run-1", project="/srv/app")
        return tool_calls.prepare(store, call).request

    with gate.Waiter(store, request("pytest", "-q"), 60) as waiter:
        waiter.poll()
        async with console(store, signer) as operator:
            await operator.press("a", "up", "space", "space")
            await operator.sees("`pytest …` in run run-1")
            await operator.press("enter", "enter")
            await operator.sees("✓ Approved")
            assert waiter.poll()
            assert gate.wait(store, request("pytest", "-x"), 5)

            await operator.press("H")
            await operator.sees("live 59m, any number of uses")
            await operator.press("u", "enter", "enter")
            await operator.sees("0 live approvals")
            await operator.press("u")
            await operator.sees("That is not a live approval")
    with pytest.raises(Denied):
        gate.wait(store, request("pytest", "-v"), 0)


async def test_the_form_offers_always_in_this_project_or_says_why_not(store, signer):
    def request(command, run_id="run-1"):
        return tool_calls.prepare(
            store, Call("Bash", command=command, run_id=run_id, project="/srv/app")
        ).request

    async with console(store, signer) as operator:
        with gate.Waiter(store, request("shipit status | head"), 60) as waiter:
            waiter.poll()
            await operator.sees("shipit status")
            await operator.press("a", "up", "left")
            await operator.sees("`shipit status …` in project /srv/app")
            await operator.sees("until revoked")
            await operator.press("enter", "enter")
            await operator.sees("✓ Approved")
            assert waiter.poll()
        assert gate.wait(store, request("shipit status --all", run_id="run-2"), 5).standing
        with gate.Waiter(store, request("python3 - <<< 'print(1)'"), 60) as waiter:
            waiter.poll()
            await operator.sees("python3 -")
            await operator.press("a")
            await operator.sees("not offered: what `python3` does depends on what is piped into it")


async def test_revoking_from_the_queue(store, signer, medium):
    path = medium("regretted")
    deciding.approve(store, signer, open_case(store, path), Terms())
    async with console(store, signer) as operator:
        await operator.filter("status:approved")
        await operator.is_on("regretted")
        await operator.press("u", "enter", "enter")
        await operator.sees("✓ Revoked")
    assert open_case(store, path).state == "revoked"


async def test_bulk_approval_leaves_out_high_risk_questions_and_what_changed(
    store, signer, high, medium, decisions
):
    high("risky")
    for title in ("a", "b", "edited"):
        medium(title, blockers=[{"text": f"{title} needs a window"}])
    medium("unsure", open_questions=[{"text": "really?"}])
    async with console(store, signer) as operator:
        await operator.press("*")
        await operator.sees("5 marked")
        medium("edited", summary="after marking")
        await operator.press("a")
        for why in (
            "one at a time",
            "it changed after you marked it",
            "an open question",
            "blocker: b needs",
        ):
            assert why in operator.text
        await operator.press("enter", "enter")
        await operator.lists("risky", "edited", "unsure")
        assert [each.title for each in decisions()] == ["a", "b"]

        await operator.until(lambda: "marked" not in operator.lines[0])
        await operator.press("g", "space", "space", "x")
        await operator.type("no")
        await operator.press("enter")
        await operator.lists("unsure")
    assert [(each.title, each.verdict) for each in decisions()[2:]] == [
        ("risky", "rejected"),
        ("edited", "rejected"),
    ]


async def test_the_first_decision_sets_up_the_identity_and_later_runs_ask_once(
    store, medium, decisions, monkeypatch
):
    monkeypatch.setattr(operators, "suggested_identity", lambda: "git@example.com")
    for title in "abc":
        medium(title)

    async def fill(operator, *texts):
        for text in texts:
            if text:
                await operator.type(text)
            await operator.press("enter")

    async with console(store) as operator:
        await operator.press("m", "enter", "enter")
        await operator.sees("git@example.com")
        await fill(operator, "", "one", "two")
        await operator.sees("The two passphrases differ")
        await fill(operator, "sesame", "sesame")
        await operator.lists("b", "c")
    async with console(store) as operator:
        await operator.press("m", "enter", "enter")
        await operator.sees("Unlock your key")
        await fill(operator, "wrong")
        await operator.sees("doesn't open the key")
        await fill(operator, "sesame")
        await operator.sees("✓ Dismissed: b")
        await operator.is_on("c")
        await operator.press("m", "enter", "enter")
        await operator.lists()
    assert [each.identity for each in decisions()] == ["git@example.com"] * 3


async def test_a_decision_that_is_in_the_ledger_only_says_so(store, signer, medium, inbox):
    (inbox.parent / "other-name").hardlink_to(medium("linked"))
    async with console(store, signer) as operator:
        await operator.press("m", "enter", "enter")
        await operator.is_told("in the ledger only")


async def test_read_only_says_why_and_writes_nothing(store, signer, medium, decisions):
    before = medium("look").read_bytes()
    async with console(Store(read_only=True), signer) as operator:
        assert "read-only" in operator.lines[0]
        for key in "axmbn":
            await operator.press("j", key)
            await operator.sees("Read-only: start without")
    assert not decisions()
    assert (store.inbox / "look.json").read_bytes() == before
