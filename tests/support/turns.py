"""Plays Claude Code's part in a run: sends the hook its events, and really runs the commands."""

import os
import subprocess
import sys
from itertools import count

from receipt_tui.adapters.hooks import events, host_named
from receipt_tui.adapters.hooks.events import HookOptions
from receipt_tui.review.cases import open_case
from tests.support.repositories import GIT_ENVIRONMENT, commit_all, new_repository

PRICES = "def total(prices):\n    return sum(prices)\n"
BROKEN_PRICES = "def total(prices):\n    return max(prices, default=0)\n"
TESTS = """\
import unittest

from prices import total


class Totals(unittest.TestCase):
    def test_two(self):
        self.assertEqual(total([1, 2]), 3)

    def test_none(self):
        self.assertEqual(total([]), 0)
"""
ALL_TESTS = "python3 -B -m unittest"
ONE_TEST = f"{ALL_TESTS} -k test_none"


def new_shop(folder):
    new_repository(folder)
    (folder / "prices.py").write_text(PRICES)
    (folder / "test_prices.py").write_text(TESTS)
    with (folder / ".git/config").open("a") as config:
        config.write("[user]\nname = Agent\nemail = agent@example.com\n")
    commit_all(folder)
    return folder


def turn_cases(store):
    files = sorted(store.inbox.glob("turns/*.json"), key=lambda file: file.stat().st_mtime_ns)
    return [open_case(store, file) for file in files]


def codes(case):
    return [problem.code for problem in case.assessment.problems]


class Run:
    def __init__(self, store, project, run_id="run-1", **options):
        self.run_id = run_id
        self.store, self.project, self._ids = store, project, count()
        self.options = HookOptions("claude-code", project=project, profile="routine", timeout=20, **options)

    def send(self, name, **more):
        event = {
            "hook_event_name": name,
            "session_id": self.run_id,
            "cwd": str(self.project),
            "model": "a-model",
            **more,
        }
        return events.answer(self.store, host_named("claude-code"), event, self.options)

    def prompt(self, text="Add discounts to the cart's total"):
        return self.send("UserPromptSubmit", prompt=text)

    def write(self, name, content):
        call = self._start("Write", {"file_path": str(self.project / name), "content": content})
        (self.project / name).write_text(content)
        self.send("PostToolUse", **call, tool_response={})

    def shell(self, command):
        call = self._start("Bash", {"command": command})
        path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        ran = subprocess.run(
            command,
            shell=True,
            cwd=self.project,
            env=GIT_ENVIRONMENT | {"PATH": path},
            capture_output=True,
            text=True,
        )
        if ran.returncode:
            self.send(
                "PostToolUseFailure", **call, error=f"Exit code {ran.returncode}\n{ran.stdout}{ran.stderr}"
            )
        else:
            self.send("PostToolUse", **call, tool_response={"stdout": ran.stdout, "stderr": ran.stderr})

    def stop(self, message="Done."):
        """The newest turn receipt, if there is any."""
        self.send("Stop", last_assistant_message=message)
        return next(reversed(turn_cases(self.store)), None)

    def _start(self, tool, arguments):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call-{next(self._ids)}"}
        self.send("PreToolUse", **call)
        return call
