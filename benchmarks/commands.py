"""The other commands on small and large inputs, to show how each grows with its job."""

import json
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.figures import PROGRAM, Figure, command_timer, side_by_side, timed
from benchmarks.inboxes import Sandbox

ECHO_SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"content": []}}), flush=True)
"""


def over_an_inbox(box: Sandbox, label: str, rounds: int) -> Iterator[Figure]:
    """chores.py times the commands that have a baseline."""
    markdown = next(box.inbox.rglob("*.md"))
    for shown, arguments in {"list --json": ["list", "--json"], "show FILE": ["show", markdown]}.items():
        timer = command_timer([PROGRAM, *arguments], box.environment)
        yield Figure(f"`{shown}`, {label}", *side_by_side(rounds, timer))


def over_one_file(box: Sandbox) -> Iterator[Figure]:
    for items in (3, 1_000, 10_000):
        receipt, before, after = (box.folder / name for name in ("receipt.txt", "before.json", "after.json"))
        receipt.write_text(box.labelled(0, checks=items))
        for step, path in enumerate((before, after), 1):
            path.write_text(json.dumps(box.note(0, step, facts=items)))
        for name, *files in (["show", receipt], ["check", receipt], ["seam", before, after]):
            timer = command_timer([PROGRAM, name, *files], box.environment, exits=(0, 1))
            yield Figure(f"`{name}`, {items:,} items in the file", *side_by_side(3, timer))


def explaining(box: Sandbox) -> Iterator[Figure]:
    one = command_timer([PROGRAM, "explain", "--", "git push origin fix"], box.environment, exits=(0, 1))
    yield Figure("`explain` of one command", *side_by_side(5, one))
    forms = [
        "pytest -q tests/test_{0}.py | tail -5",
        "git add src/{0}.py && git commit -m {0}",
        "rm -r data/{0}",
    ]
    for count in (100, 10_000):
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "run",
            "cwd": "/srv/shop",
            "tool_name": "Bash",
        }
        commands = (box.rng.choice(forms).format(f"part{number}") for number in range(count))
        lines = "".join(json.dumps(event | {"tool_input": {"command": each}}) + "\n" for each in commands)
        arguments = ["explain", "--host", "claude-code", "--project", "/srv/shop", "--json", "-"]
        timer = command_timer([PROGRAM, *arguments], box.environment, lines)
        yield Figure(f"`explain` of {count:,} payloads", *side_by_side(1, timer))


def proxy(box: Sandbox) -> Iterator[Figure]:
    box.store.policy_file.write_text(
        '[[rule]]\nname = "echo"\neffect = "allow"\ntools = ["echo"]\nclass = "read"\n'
    )
    server, pipe = [sys.executable, "-c", ECHO_SERVER], subprocess.PIPE
    with (
        subprocess.Popen(
            [PROGRAM, "mcp", "--", *server], env=box.environment, stdin=pipe, stdout=pipe
        ) as gated,
        subprocess.Popen(server, stdin=pipe, stdout=pipe) as direct,
    ):
        for label, size, rounds in (("100 B", 100, 500), ("100 kB", 100_000, 50), ("1 MB", 1_000_000, 10)):
            params = {"name": "echo", "arguments": {"text": "word " * (size // 5)}}
            line = (
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
                + b"\n"
            )
            times = side_by_side(
                rounds, *(lambda each=each, line=line: _call(each, line) for each in (gated, direct))
            )
            yield Figure(f"A call of {label} let through the MCP proxy", *times, "no proxy")


def _call(server: subprocess.Popen, line: bytes) -> float:
    def call() -> None:
        server.stdin.write(line)
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"] == {"content": []}

    return timed(call)
