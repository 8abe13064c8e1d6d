"""The console with the installed hook and with `run`: turns, held calls and edits of them."""

import json

from tests.support import hooks
from tests.support.console import console
from tests.support.people import enrol
from tests.support.processes import start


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
