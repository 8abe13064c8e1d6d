"""The demo's coding agent. A script plays Claude Code's part; the hook, git and the tests are real."""

import os
import shlex
import subprocess
import sys
from itertools import count
from pathlib import Path
from typing import Any

from receipt_tui.adapters.hooks import events, host_named
from receipt_tui.adapters.hooks.events import HookOptions
from receipt_tui.errors import Denied
from receipt_tui.storage.store import Store

_HOUR = 3_600
_PERSON = {"NAME": "Demo agent", "EMAIL": "agent@example.com"}
_RUN_TESTS = "python -B -m unittest"
_CART = '''\
def total(prices):
    """What the customer pays, in cents."""
    return sum(prices)
'''
_CART_WITH_DISCOUNTS = '''\
def total(prices, discounts=()):
    """What the customer pays, in cents. Discounts are in per cent."""
    amount = sum(prices)
    for discount in discounts:
        amount = amount * (100 - discount) // 100
    return amount
'''
_TESTS = """\
import unittest

from cart import total


class Totals(unittest.TestCase):
    def test_prices_add_up(self):
        self.assertEqual(total([400, 600]), 1000)
"""
_NEW_TEST = """
    def test_a_discount_comes_off(self):
        self.assertEqual(total([400, 600], [10]), 900)
"""
_QUESTION = "Not verified: rounding.\n\nShould discounts stack?"


class _Agent:
    def __init__(self, project: Path) -> None:
        self._project, self._store, self._ids = project, Store(), count()
        self._options = HookOptions(
            "claude-code", project=project, timeout=_HOUR, profile="routine", answer_timeout=_HOUR
        )

    def send(self, name: str, **more: object) -> dict[str, Any]:
        event = {
            "hook_event_name": name,
            "session_id": "demo",
            "cwd": str(self._project),
            "model": "scripted",
        }
        return events.answer(self._store, host_named("claude-code"), event | more, self._options) or {}

    def write(self, name: str, content: str) -> None:
        call = self._ask("Write", {"file_path": str(self._project / name), "content": content})
        (self._project / name).write_text(content)
        self.send("PostToolUse", **call, tool_response={})

    def shell(self, command: str) -> bool:
        try:
            call = self._ask("Bash", {"command": command})
        except Denied as denial:
            print(f"`{command}` was not run: {denial}")
            return False
        ran = _shell(call["tool_input"]["command"], self._project)
        if ran.returncode:
            self.send("PostToolUseFailure", **call, error=f"Exit code {ran.returncode}\n{ran.stdout}")
        else:
            self.send("PostToolUse", **call, tool_response={"stdout": ran.stdout})
        return ran.returncode == 0

    def _ask(self, tool: str, arguments: dict[str, str]) -> dict[str, Any]:
        """The call as it may run, which an operator may have edited."""
        call: dict[str, Any] = {
            "tool_name": tool,
            "tool_input": arguments,
            "tool_use_id": str(next(self._ids)),
        }
        edited = self.send("PreToolUse", **call).get("hookSpecificOutput", {}).get("updatedInput")
        return call | {"tool_input": edited or arguments}


def make_project(project: Path) -> None:
    """A small repository, with a remote beside it."""
    project.mkdir()
    (project / "cart.py").write_text(_CART)
    (project / "test_cart.py").write_text(_TESTS)
    remote = shlex.quote(f"{project}.git")
    steps = f"git init -b main && git add . && git commit -m 'Add up the cart' && git init --bare {remote}"
    _shell(
        f"{steps} && git remote add origin {remote} && git push -u origin main", project
    ).check_returncode()


def work(project: Path) -> None:
    agent = _Agent(project)
    agent.send("UserPromptSubmit", prompt="Add discounts to the cart, and push a branch")
    agent.shell("git switch -c discounts")
    agent.write("test_cart.py", _TESTS + _NEW_TEST)
    agent.shell(_RUN_TESTS)
    agent.write("cart.py", _CART_WITH_DISCOUNTS)
    agent.shell(_RUN_TESTS)
    agent.shell("git commit -am 'Take discounts off the total'")
    pushed = (
        "I pushed the branch" if agent.shell("git push -u origin discounts") else "The branch is only local"
    )
    print(f"{pushed}.")
    message = f"The cart now takes discounts, and the tests pass. {pushed}.\n\n{_QUESTION}"
    if answer := agent.send("Stop", last_assistant_message=message).get("reason"):
        print(answer)
        agent.write("DECISIONS.md", f"# Decisions\n\n{answer}\n")
        agent.send("Stop", last_assistant_message="I wrote your answer down in DECISIONS.md.")


def _shell(command: str, folder: Path) -> "subprocess.CompletedProcess[str]":
    """Without the user's own git settings, which may ask to sign each commit."""
    person = {
        f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in _PERSON.items()
    }
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    environment = {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **person}
    return subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


if __name__ == "__main__":
    work(Path.cwd())
