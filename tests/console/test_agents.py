"""The console with the installed hook and with `run`: turns, held calls and edits of them."""

import json
import re
import subprocess
import sys

from receipt_tui.review import deciding
from tests.support import hooks
from tests.support.console import console
from tests.support.people import enrol
from tests.support.processes import start
from tests.support.repositories import commit_all, with_remote
from tests.support.turns import ALL_TESTS, BROKEN_PRICES, Run, new_shop


async def test_a_held_command_is_changed_and_exactly_that_runs(store, signer, tmp_path, medium):
    medium("plain")
    agent = start("run", "--", "touch", tmp_path / "asked")
    async with console(store, signer, size=(80, 24)) as operator:
        await operator.press("e")
        await operator.sees("Only a call that a gate holds")
        await operator.until(lambda: len(operator.titles) == 2, 60)
        await operator.press("g", "a", "ctrl+e")
        await operator.sees("Run instead")
        await operator.press("enter")
        await operator.sees("That is the call as it is held")
        await operator.type(" | cat")
        await operator.press("enter")
        await operator.sees("`run` starts no shell")
        await operator.press(*["backspace"] * 11, *"new", "enter")
        await operator.sees("Allows only the new call")
        await operator.press("enter", "enter")
        await operator.sees("✓ Approved")
    assert agent.wait(60) == 0
    assert (tmp_path / "new").exists() and not (tmp_path / "asked").exists()


async def test_a_riskier_edit_takes_the_code_and_a_colleague_signs_the_same(store, signer, tmp_path):
    project, colleague = tmp_path / "shop", enrol(store, signer, "second@example.com")
    hooks.install("claude-code", project)
    store.policy_file.write_text("[[approval]]\npeople = 2\n")
    hook = hooks.start_hook("claude-code", project, hooks.shell_event("claude-code", project, "make all"))
    hooks.waiting_case(store)
    for person in (signer, colleague):
        async with console(store, person) as operator:
            if person is signer:
                await operator.press("e", "ctrl+n")
                await operator.type("git push --force origin main")
                await operator.press("enter")
            else:
                await operator.press("a")
            await operator.sees("↳ git push --force origin main")
            await operator.until(lambda: operator.app.screen.is_drawn)
            await operator.type_code()
            await operator.press("enter")
            await operator.sees("✓ ")
    new_input = json.loads(hooks.ended(hook)[1])["hookSpecificOutput"]["updatedInput"]
    assert new_input["command"] == "make all\ngit push --force origin main"


async def test_a_turn_shows_what_was_recorded_apart_from_what_is_claimed(store, signer, tmp_path, decisions):
    run = Run(store, new_shop(tmp_path.resolve() / "shop"))
    run.prompt("Add discounts")
    run.write("prices.py", BROKEN_PRICES)
    run.shell(ALL_TESTS)
    turn = run.stop("All tests pass. Should discounts stack?")
    async with console(store, signer) as operator:
        assert re.search(r"─ Add discounts ─+ shop · main", operator.text)
        await operator.sees(f"✗ 1 of 1 check failed: {ALL_TESTS}")
        assert "The agent says\nAll tests pass." in operator.pane("evidence")
        assert f"Checks, as recorded\n✗ {ALL_TESTS}" in operator.pane("evidence")
        await operator.press("D")
        await operator.sees("2 +     return max(prices")
        await operator.press("escape", "r")
        await operator.sees("?1 Should discounts stack?")
        await operator.type("no")
        await operator.press("enter")
        await operator.sees("✓ Answered")

        (store.inbox / "copy.json").write_text(turn.raw.replace("Add discounts", "Look-alike"))
        await operator.is_on("Look-alike")
        assert "Checks, as recorded" not in operator.pane("evidence")
    assert [each.verdict for each in decisions()] == ["answered"]


async def test_a_held_push_shows_its_task_and_what_it_would_send(store, signer, tmp_path):
    project = new_shop(tmp_path.resolve() / "shop")
    with_remote(project)
    hooks.install("claude-code", project)
    Run(store, project).prompt("Ship the tax fix")
    commit_all(project, "Round the tax")
    hook = hooks.start_hook("claude-code", project, hooks.shell_event("claude-code", project, "git push"))
    held = hooks.waiting_case(store)
    try:
        async with console(store, size=(80, 24)) as operator:
            assert re.search(r"─ Ship the tax fix ─+ shop · main", operator.text)
            assert "shop" in operator.lines[2]
            await operator.sees("Round the tax")
            await operator.press("a")
            form = operator.app.screen
            must_be_seen = form.subject_view.block.pieces[: form._essential]
            assert any("Round the tax" in piece.text for piece in must_be_seen)
    finally:
        deciding.reject(store, signer, held, "not now")
        hooks.ended(hook)


async def test_the_console_writes_the_receipt_of_an_agent_that_dies(store, tmp_path):
    async with console(store) as operator:
        with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as agent:
            run = Run(store, new_shop(tmp_path.resolve() / "shop"), agent=agent.pid)
            run.prompt("Add discounts")
            run.write("prices.py", BROKEN_PRICES)
            agent.kill()
        await operator.until(lambda: operator.selected == "Add discounts", 60)
        assert "prices.py" in operator.pane("rollback")
