"""A project on disk, and the policy's answer to calls made in it."""

from pathlib import Path

from receipt_tui.gate.held_calls import as_held
from receipt_tui.gate.tool_calls import judge_call
from receipt_tui.policy.judge import judge
from receipt_tui.policy.places import Disk, Surroundings
from receipt_tui.policy.rules import Policy
from receipt_tui.receipt.calls import Call, Edit
from receipt_tui.storage.store import Store

FILES = ("README.md", "src/app.py", "src/lib.py", "build/out.o", "data/customers.csv", ".env", "tls.key")


def listed_commands(name):
    """One to a line, with ⏎ for a line break."""
    lines = (Path(__file__).parents[1] / "policy" / f"{name}_commands.txt").read_text().splitlines()
    return [line.replace("⏎", "\n") for line in lines]


def ruling_on(command, profile="routine"):
    """In a project that is not on the disk."""
    around = Surroundings("/project", "/project", "/home/dev", Disk())
    return judge(Call("Bash", command=command, profile=profile), Policy(), around)


def may_stand(ruling):
    return bool(as_held(Call("Bash"), ruling).held_steps)


class Workplace:
    def __init__(self, root, monkeypatch):
        self.user_home, self.project, self.outside = root / "user", root / "user" / "shop", root / "outside"
        self.store = Store(root / "inbox", self.user_home / "gate")
        monkeypatch.setenv("HOME", str(self.user_home))
        for folder in (self.store.home, self.outside, self.project / ".git"):
            folder.mkdir(parents=True)
        for name in FILES:
            (self.project / name).parent.mkdir(exist_ok=True)
            (self.project / name).write_text("one\ntwo\n")

    def set_policy(self, text):
        self.store.policy_file.write_text(text)

    def call(self, tool="Bash", arguments=None, **facts):
        where = {"cwd": str(self.project), "project": str(self.project), "run_id": "run-1", "host": "test"}
        return Call(tool, arguments or {}, **where | facts)

    def command(self, text, **facts):
        return judge_call(self.store, self.call(command=text, **facts))

    def routine(self, text, **facts):
        return self.command(text, profile="routine", **facts)

    def edit(self, path, **facts):
        edits = (Edit(str(path), "+x", **facts),)
        return judge_call(self.store, self.call("Edit", known_class="write", edits=edits))

    def read(self, path):
        return judge_call(self.store, self.call("Read", known_class="read", reads=(str(path),)))

    def tool(self, tool, **arguments):
        return judge_call(self.store, self.call(tool, arguments))
