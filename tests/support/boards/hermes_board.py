"""A real Hermes board in a folder of its own."""

import json
import os
import subprocess

from tests.support.boards.programs import HERMES

# Through Hermes's own library, since a process for each step of each card would take minutes.
_FILL = """
import sys
from hermes_cli import kanban_db as kanban
with kanban.connect_closing() as board:
    board.execute("PRAGMA synchronous = OFF")
    for number in range(int(sys.argv[1])):
        card = kanban.create_task(board, title=f"Tidy module {number}", assignee="writer")
        kanban.claim_task(board, card)
        if number % 10:
            facts = {"changed_files": [f"module_{number}.py"], "tests_run": 9, "tests_passed": 9}
            kanban.complete_task(board, card, summary="Removed dead code", metadata=facts)
        else:
            kanban.block_task(board, card, reason="review-required: is the old flag still used?")
"""


class HermesBoard:
    """The `hermes` that `environment` puts on the PATH logs each call, and runs `before` first if there is one."""

    def __init__(self, folder):
        (folder / "bin").mkdir(parents=True)
        self._log, self._before = folder / "calls", folder / "before"
        self._log.touch()
        wrapper = folder / "bin/hermes"
        wrapper.write_text(
            f'#!/bin/sh\necho "$1 $2 $3 $4" >> {self._log}\n'
            f'[ -e {self._before} ] && . {self._before}\nexec {HERMES} "$@"\n'
        )
        wrapper.chmod(0o755)
        self.environment = {
            "HERMES_HOME": str(folder / "hermes"),
            "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        }
        self("init")

    def __call__(self, *arguments):
        return self._run(HERMES, "kanban", *arguments)

    def before_each_call(self, shell):
        """The subcommand is in $4."""
        self._before.write_text(shell)

    def calls(self):
        return self._log.read_text().splitlines()

    def started(self, title):
        card = json.loads(self("create", title, "--assignee", "writer", "--json"))["id"]
        self("claim", card)
        return card

    def blocked(self, title="Rotate key", reason="review-required: need approval to rotate the prod key"):
        card = self.started(title)
        self("block", "--kind", "needs_input", card, reason)
        return card

    def show(self, card):
        return json.loads(self("show", card, "--json"))

    def status_and_comments(self, card):
        """The comments are ours."""
        shown = self.show(card)
        return shown["task"]["status"], [c["body"] for c in shown["comments"] if c["author"] == "receipt-tui"]

    def fill(self, count):
        self._run(HERMES.with_name("python"), "-c", _FILL, str(count))

    def _run(self, *command):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HERMES_")}
        done = subprocess.run(command, env=environment | self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout
