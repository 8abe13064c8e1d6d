"""The commands that go through a whole inbox, ledger or log, beside release 0.1.0."""

import os
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks import release
from benchmarks.figures import PROGRAM, Figure, command_timer, side_by_side, timed
from benchmarks.inboxes import SETTLED_SHARE, THINGS, VERBS, Sandbox
from receipt_tui.storage.inbox.run_logs import append_call

_FILES_PER_COMMAND = 2_000
_SCREEN_LINES = 50
_LOGGED_CALLS = 200_000
_CALLS_PER_RUN = 2_000
_LOG_BYTES = 1_600_000


@dataclass
class Side:
    """One program with a home of its own making, since the release can't open a later one."""

    program: str | Path
    box: Sandbox

    def __post_init__(self) -> None:
        self.home, key = self.box.folder / "own-home", self.box.folder / "key"
        self.environment = self.box.environment | {"RECEIPT_TUI_HOME": str(self.home)}
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        self.timer("init", "--identity", "bench@example.com", "--key", key)()

    def timer(self, *arguments: object, exits: tuple[int, ...] = (0,)) -> Callable[[], float]:
        return command_timer([self.program, *arguments], self.environment, exits=exits)

    def settle_most(self) -> "Side":
        files = sorted(path for path in self.box.inbox.rglob("*") if path.is_file())
        chosen = iter(self.box.rng.sample(files, int(len(files) * SETTLED_SHARE)))
        while batch := list(islice(chosen, _FILES_PER_COMMAND)):
            self.timer("dismiss", *batch)()
        self.timer("list")()
        return self

    def first_screen_of_log(self) -> float:
        with subprocess.Popen([self.program, "log"], env=self.environment, stdout=subprocess.PIPE) as log:
            seconds = timed(lambda: [next(log.stdout) for _ in range(_SCREEN_LINES)])
            log.terminate()
        return seconds

    def first_list(self) -> float:
        shutil.rmtree(self.home / "index", ignore_errors=True)
        return self.timer("list")()


def _both(new: Callable[[], Sandbox], released: Path, fill: Callable[[Sandbox], object]) -> list[Side]:
    """Ours and the release, over the same files."""
    boxes = new(), new()
    seed = boxes[0].rng.random()
    for box in boxes:
        box.rng = random.Random(seed)
        fill(box)
    return [Side(PROGRAM, boxes[0]), Side(released, boxes[1])]


def after_logged_calls(new: Callable[[], Sandbox], released: Path) -> Figure:
    times = side_by_side(1, *(side.first_list for side in _both(new, released, _log_calls)))
    return Figure(f"The first `list` after {_LOGGED_CALLS:,} logged calls", *times, release.NAME, 1 / 10)


def over_an_inbox(new: Callable[[], Sandbox], released: Path, size: int) -> Iterator[Figure]:
    ours, _ = sides = [
        side.settle_most() for side in _both(new, released, lambda box: box.fill_with_mix(size))
    ]
    rounds, label = 1 if size > 1_000 else 3, f"{size:,} mixed, most settled, {os.cpu_count()} cores"
    times = side_by_side(rounds, *(side.timer("check", side.box.inbox, exits=(0, 1)) for side in sides))
    yield Figure(f"`check DIR`, {label}", *times, release.NAME, 1 / 2)
    times = side_by_side(rounds, *(side.timer("audit") for side in sides))
    yield Figure(f"`audit`, {label}", *times, release.NAME, 1 / 2)
    small = Side(PROGRAM, new().fill_with_mix(100)).settle_most()
    large, few, before = side_by_side(5, *(side.first_screen_of_log for side in (ours, small, sides[1])))
    measure = f"`log` to its first screen, {size:,} receipts"
    yield Figure(measure, large, few, "100 receipts", 2)
    yield Figure(measure, large, before, release.NAME)
    for side in sides:
        shutil.rmtree(side.box.folder)


def in_a_long_log(new: Callable[[], Sandbox], released: Path) -> Iterator[Figure]:
    ours, theirs = _both(new, released, _write_long_log)

    def approve(side: Side) -> Callable[[], float]:
        parts = (f"{side.box.inbox / 'worklog.txt'}#{number}" for number in range(1, 100))
        return lambda: side.timer("approve", next(parts), "--override", "benchmark")()

    show = ours.timer("show", f"{ours.box.inbox / 'worklog.txt'}#100")
    approved, shown, before = side_by_side(1, approve(ours), show, approve(theirs))
    yield Figure("`approve` of one task in a 1.6 MB log", approved, shown, "one `show`", 1.5)
    yield Figure("`approve` of one task in a 1.6 MB log", approved, before, release.NAME)


def _log_calls(box: Sandbox) -> None:
    """One run is logged as a hook would, and the others are copies of it."""
    for number in range(_CALLS_PER_RUN):
        tool, action_class = box.rng.choice([("Read", "read"), ("Edit", "write"), ("Bash", "exec")])
        facts = {"tool": tool, "text": f"{tool} src/part_{number}.py", "action_class": action_class}
        facts |= {"rule": f"default:{action_class}", "policy_version": "default-1"}
        log = append_call(box.inbox, "run", {"agent": "claude-code", "title": "Tool calls"}, facts)
    text = log.read_text()
    for number in range(1, _LOGGED_CALLS // _CALLS_PER_RUN):
        log.with_stem(f"run-{number}").write_text(text.replace('"run"', f'"run-{number}"', 1))


def _write_long_log(box: Sandbox) -> None:
    """Every task holds a deploy, so that `show` needs no other receipt either."""
    held = "Before action:\n  - intended side effect: deploy it to production\n"
    with (box.inbox / "worklog.txt").open("w") as log:
        for number in range(5_000):
            entry = box.labelled(number)
            notes = " ".join(f"{box.rng.choice(VERBS)} the {box.rng.choice(THINGS)}." for _ in range(16))
            log.write(f"{entry}{held * (held not in entry)}Notes: {notes}\n\n")
            if log.tell() > _LOG_BYTES:
                break
