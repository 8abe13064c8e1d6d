"""The installed hooks beside hashgate's, and the end of a turn beside git."""

import itertools
import json
import socket
import subprocess
import sys
import time
import urllib.request
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.diffs import code_of, repository_of
from benchmarks.figures import PROGRAM, Figure, side_by_side, timed
from benchmarks.inboxes import Sandbox

PEER = "hashgate 0.2.0"
COMMANDS = {
    "a read": "git status --short | grep -v vendor",
    "a test run": "cd . && python -m pytest -q 2>&1 | tail -20",
}
_CLOSING = "I added the discounts, and all 41 tests pass.\n\nNot verified: rounding. Should discounts stack?"


def build_peer(folder: Path) -> Path:
    """Installs it into an environment of its own. Returns the folder of its programs."""
    print(f"Installing {PEER}", file=sys.stderr)
    venv.create(folder / "peer", with_pip=True)
    subprocess.run([folder / "peer/bin/pip", "install", "--quiet", "hashgate[server]==0.2.0"], check=True)
    return folder / "peer/bin"


class _Run:
    """Starts the installed entries as Claude Code does: each through a shell, with the event on its input."""

    def __init__(self, box: Sandbox, project: Path) -> None:
        self.project, self._ids = project, itertools.count()
        self.environment = box.environment | {"HOME": str(box.folder), "CLAUDE_CONFIG_DIR": str(box.folder)}
        self.environment["CLAUDE_PROJECT_DIR"] = str(project)
        install = [PROGRAM, "hook", "claude-code", "--install", project]
        subprocess.run(install, env=self.environment, check=True, capture_output=True)
        self._hooks = json.loads((box.folder / "settings.json").read_text())["hooks"]

    def send(self, name: str, program: str = "", **more: object) -> float:
        event = {"hook_event_name": name, "session_id": "bench", "cwd": str(self.project), **more}
        command = program or self._hooks[name][0]["hooks"][0]["command"]
        return timed(lambda: self.shell(command, json.dumps(event)))

    def shell(self, command: str, given: str = "") -> None:
        ended = subprocess.run(
            command,
            shell=True,
            cwd=self.project,
            env=self.environment,
            input=given,
            text=True,
            capture_output=True,
        )
        if ended.returncode or ended.stderr or "systemMessage" in ended.stdout:
            raise RuntimeError(f"{command} exited with {ended.returncode}: {ended.stdout}{ended.stderr}")

    def tool_timers(self, command: str) -> tuple[Callable[[], float], Callable[[], float]]:
        """For the hooks before and after one call."""
        call: dict[str, object] = {"tool_name": "Bash", "tool_input": {"command": command}}

        def before() -> float:
            call["tool_use_id"] = f"call-{next(self._ids)}"
            return self.send("PreToolUse", **call)

        output = {"stdout": "tests/test_cart.py ....\n" * 18 + "41 passed in 0.52s", "stderr": ""}
        return before, lambda: self.send("PostToolUse", **call, tool_response=output)


def for_each_call(box: Sandbox, peer: Path) -> Iterator[Figure]:
    run = _Run(box, repository_of(box, 100))
    run.send("UserPromptSubmit", prompt="Add discounts to the cart")
    with _peer_server(run.environment, peer):
        for label, command in COMMANDS.items():
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            before, after, theirs = side_by_side(
                25,
                *run.tool_timers(command),
                lambda call=call: run.send("PreToolUse", str(peer / "hashgate-hook-wrapper"), **call),
            )
            yield Figure(f"The installed hook letting {label} through, cold", before, theirs, PEER, 1 / 2)
            yield Figure(f"The hook after {label}", after, before, "the hook before it", 1)
    sessions = itertools.count()

    def prompt() -> float:
        """Each starts a turn. The look at git that it sets off would run while the model thinks."""
        seconds = run.send(
            "UserPromptSubmit", prompt="Add discounts to the cart", session_id=f"s{next(sessions)}"
        )
        time.sleep(0.4)
        return seconds

    times = side_by_side(15, prompt, run.tool_timers(COMMANDS["a read"])[0])
    yield Figure("The prompt hook", *times, "the hook before a read", 1)


def end_of_turn(box: Sandbox, files: int) -> Figure:
    run, turns = _Run(box, repository_of(box, files)), itertools.count()
    (run.project / "0/0.py").write_text("changed before the turn\n")
    before, after = run.tool_timers(COMMANDS["a test run"])

    def stop() -> float:
        run.send("UserPromptSubmit", prompt="Add discounts to the cart")
        before()
        turn = next(turns)
        for number in range(10):
            (run.project / f"new-{turn}-{number}.py").write_text(code_of(box, 50))
            if number == 7:
                run.shell(
                    "git add new-* && git -c user.name=Bench -c user.email=bench@example.com commit -m Work"
                )
        after()
        return run.send("Stop", last_assistant_message=_CLOSING)

    def show() -> float:
        return timed(lambda: run.shell(f"'{PROGRAM}' show '{max(box.inbox.glob('turns/*.json'))}'"))

    ours, status, shown = side_by_side(7, stop, lambda: timed(lambda: run.shell("git status")), show)
    baseline = "3× `git status` plus a cold `show`"
    target = 1 if files >= 50_000 else None
    return Figure(f"The end-of-turn hook, among {files:,} files", ours, 3 * status + shown, baseline, target)


@contextmanager
def _peer_server(environment: dict[str, str], peer: Path) -> Iterator[None]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    environment |= {"HASHGATE_PORT": str(port), "HASHGATE_SERVER_URL": f"{address}/hooks/pretooluse"}
    environment["no_proxy"] = "127.0.0.1"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([peer / "hashgate-hook-server"], env=environment, **quiet) as server:
        try:
            while not _answers(f"{address}/health"):
                if server.poll() is not None:
                    raise RuntimeError(f"the server of {PEER} exited with {server.returncode}")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def _answers(url: str) -> bool:
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url):
        return True
    return False
