"""`sync` on small and large boards: the real Hermes, and the tests' mock of GitHub."""

import subprocess
from collections.abc import Callable, Iterator

from benchmarks.figures import PROGRAM, Figure, command_timer, side_by_side
from benchmarks.inboxes import Sandbox
from tests.support.boards.github_mock import running_github
from tests.support.boards.hermes_board import HermesBoard
from tests.support.boards.programs import HERMES

SIZES = (10, 1_000)
SYNC = [PROGRAM, "sync", "--once"]
_A_FEW = 10


def syncing(new: Callable[[], Sandbox]) -> Iterator[Figure]:
    subprocess.run([HERMES.parents[3] / "scripts/install-boards"], check=True)
    for size in SIZES:
        yield from _hermes(new(), size)
        yield from _github(new(), size)


def _hermes(box: Sandbox, size: int) -> Iterator[Figure]:
    board, label = HermesBoard(box.folder / "board"), f"{size:,} Hermes cards"
    board.fill(size)
    (box.store.home / "config.toml").write_text('[[board]]\nkind = "hermes"\n')
    environment = box.environment | board.environment
    sync = command_timer(SYNC, environment)
    listing = command_timer([HERMES, "kanban", "list", "--json"], environment)
    yield Figure(f"First `sync`, {label}", sync())
    yield Figure(f"`sync`, {label} unchanged", *side_by_side(3, sync, listing), "`hermes kanban list`")
    before = len(board.calls())
    sync()
    yield Figure(f"`sync`, {label} unchanged", len(board.calls()) - before, at_most=_A_FEW, unit="processes")


def _github(box: Sandbox, size: int) -> Iterator[Figure]:
    """The mock checks every reply against GitHub's description, and that is part of these times."""
    with running_github() as github:
        for _ in range(size):
            github.set_check(github.open(), "tests", "success")
        (box.store.home / "config.toml").write_text(github.settings)
        environment = box.environment | {github.token_variable: github.tokens["oncall"], "NO_PROXY": "*"}
        sync, label = command_timer(SYNC, environment), f"{size:,} pull requests"
        yield Figure(f"First `sync`, {label}", sync())
        yield Figure(f"`sync`, {label} unchanged", *side_by_side(3, sync))
        github.requests.clear()
        sync()
        yield Figure(f"`sync`, {label} unchanged", len(github.requests), at_most=_A_FEW, unit="requests")
