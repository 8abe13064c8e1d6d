"""Diffs and the looks at git, on small and large inputs, beside git itself."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks import console
from benchmarks.figures import PROGRAM, Figure, command_timer, side_by_side, timed
from benchmarks.inboxes import THINGS, VERBS, Sandbox
from receipt_tui.gate import gate, tool_calls
from receipt_tui.receipt.calls import Call
from receipt_tui.review.case_diffs import diff_of
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from receipt_tui.workspace.changes import changes_since
from receipt_tui.workspace.turn_start import await_turn_start, begin_turn

_ROUNDS = 5


def of_a_commit(box: Sandbox) -> Iterator[Figure]:
    work = repository_of(box, files=1)
    (box.store.home / "config.toml").write_text(f"roots = ['{work}']\n")
    store, receipt = Store(box.inbox, box.store.home), box.inbox / "done.json"
    for files, lines in ((1, 20), (500, 100), (1, 50_000)):
        for number in range(files):
            (work / f"{lines}-{number}.py").write_text(code_of(box, lines))
        commit = _commit(work)
        receipt.write_text(
            json.dumps({"receipt_tui": 1, "title": "Work", "workspace": str(work), "commit": commit})
        )
        label, case = f"{files * lines:,} lines in {files} file{'s' * (files > 1)}", open_case(store, receipt)
        timers = (
            command_timer([PROGRAM, "show", receipt, *more], box.environment) for more in (["--diff"], [])
        )
        yield Figure(f"`show --diff`, {label}", *side_by_side(_ROUNDS, *timers), "`show`")
        times = side_by_side(
            _ROUNDS,
            lambda case=case: timed(lambda: diff_of(store, case).files[0].lines()),
            command_timer(["git", "-C", work, "show"], box.environment),
        )
        yield Figure(f"The diff's file list and first file, {label}", *times, "`git show`")
        yield Figure(f"Key D to the first lines, {label}", *side_by_side(3, lambda: _time_diff_key(box)))


def _time_diff_key(box: Sandbox) -> float:
    with console.ours(box) as screen:
        screen.time_until("D ", "diff ")
        screen.settle()
        return screen.time_key("D", "@@")


def in_a_repository(box: Sandbox, files: int) -> Iterator[Figure]:
    work, folder = repository_of(box, files), box.folder / "turn"
    (work / "0/0.py").write_text("earlier\n")
    begin_turn(str(work), str(folder))
    await_turn_start(str(folder))
    for number in range(20):
        (work / f"new-{number}.py").write_text(code_of(box, 50))
        if number == 10:
            _commit(work)
    status = command_timer(["git", "-C", work, "status"], box.environment)
    times = side_by_side(_ROUNDS, lambda: timed(lambda: changes_since(folder)), status)
    target = 3 if files > 10_000 else None
    yield Figure(f"What a turn changed, among {files:,} files", *times, "`git status`", target)
    command = "git add -A && git commit -m Next && git push"
    call = Call("Bash", {"command": command}, "bench", command, cwd=str(work), project=str(work))
    request = tool_calls.prepare(box.store, call).request
    times = side_by_side(_ROUNDS, lambda: timed(lambda: gate.hold(box.store, request)), status)
    yield Figure(f"Writing down a held commit and push, among {files:,} files", *times, "`git status`")


def repository_of(box: Sandbox, files: int) -> Path:
    work = box.folder / "work"
    _git(box.folder, "init", "-b", "main", work)
    entries = "".join(
        f"M 644 inline {number // 100}/{number}.py\ndata <<END\nnumber = {number}\nEND\n"
        for number in range(files)
    )
    heading = "commit refs/heads/main\ncommitter Bench <bench@example.com> 1 +0000\ndata 0\n"
    _git(work, "fast-import", "--quiet", given=heading + entries)
    _git(work, "reset", "--hard")
    _git(work, "update-ref", "refs/remotes/origin/main", "main")
    return work


def code_of(box: Sandbox, lines: int) -> str:
    """It has the words that make the search for secrets look closer, as real code does."""
    names = ["key", "token", "password", "total", "row", "name", "count", "item", "page", "result"]
    choice = box.rng.choice
    return "".join(
        f"    {choice(names)}_{number} = {choice(VERBS).lower()}({choice(names)}, '{choice(THINGS)}')\n"
        for number in range(lines)
    )


def _commit(work: Path) -> str:
    _git(work, "add", "-A")
    _git(work, "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-m", "Work")
    return _git(work, "rev-parse", "HEAD")


def _git(folder: Path, *arguments: object, given: str = "") -> str:
    command = ["git", *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, input=given, text=True, capture_output=True, check=True
    ).stdout.strip()
