"""The gate and the Python API beside a polling loop, an import of pydantic, release 0.1.0 and LangGraph."""

import itertools
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import TypedDict

from benchmarks import release
from benchmarks.figures import PROGRAM, Figure, command_timer, side_by_side, timed
from benchmarks.inboxes import Sandbox
from receipt_tui import Gate
from receipt_tui.gate.gate import pin, verify
from receipt_tui.receipt.calls import Attempt
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case

PENDING = 1_000
POLLING_LOOP = """
import os, subprocess, sys, time
print(sys.argv[1], file=sys.stderr, flush=True)
while not os.path.exists(sys.argv[1]):
    time.sleep(1)
subprocess.run(["echo", "running"])
"""


def approve(box: Sandbox, name: object) -> None:
    deciding.approve(box.store, box.signer, open_case(box.store, name), Terms())


def wake_up(
    box: Sandbox,
    measure: str = "Decision to the waiting command running",
    environment: dict[str, str] | None = None,
    remote_signing: Callable[[str], Callable[[], object]] | None = None,
) -> Figure:
    """From the start of signing to the first output of the held command. Means, as the loop's wait is uniform."""

    def time_one(command: list[str], prepare: Callable[[str], Callable[[], object]]) -> float:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, env=environment or box.environment, stdout=pipe, stderr=pipe, text=True
        ) as agent:
            decide = prepare(agent.stderr.readline().split()[-1])
            time.sleep(box.rng.uniform(0.2, 1.2))
            return timed(lambda: (decide(), agent.stdout.readline()))

    def signing(path: str) -> Callable[[], object]:
        case = open_case(box.store, path)
        return lambda: deciding.approve(box.store, box.signer, case, Terms())

    flags = [box.folder / f"flag-{number}" for number in range(20)]
    ours = [time_one([PROGRAM, "run", "--", "echo", "running"], remote_signing or signing) for _ in flags]
    polled = [
        time_one([sys.executable, "-c", POLLING_LOOP, str(flag)], lambda _, flag=flag: flag.touch)
        for flag in flags
    ]
    return Figure(measure, mean(ours), mean(polled), "1 s polling loop", 1 / 10)


def cold_commands(box: Sandbox) -> Iterator[Figure]:
    box.approve_one()
    verify, pydantic = side_by_side(
        21,
        command_timer([PROGRAM, "verify", box.first_approved], box.environment),
        command_timer([sys.executable, "-c", "from pydantic import BaseModel"], box.environment),
    )
    yield Figure("Cold `verify`", verify, pydantic, "importing pydantic", 3)


def in_process(box: Sandbox, released: Path) -> Iterator[Figure]:
    from langgraph.types import Command

    gate, graph, threads = Gate(box.inbox, home=box.store.home), _graph(box), itertools.count()

    def interrupted() -> dict:
        config = {"configurable": {"thread_id": str(next(threads))}}
        graph.invoke({"answer": ""}, config)
        return config

    with _round_trips_of(released, box.folder / "released") as released_round_trip:
        ours, before, theirs = side_by_side(
            200,
            lambda: timed(lambda: round_trip(box, gate)),
            released_round_trip,
            lambda: timed(lambda: graph.invoke(Command(resume="yes"), interrupted())),
        )
    yield Figure("Hold, decide and spend in process", ours, before, release.NAME, 1)
    yield Figure("Hold, decide and spend in process", ours, theirs, "LangGraph on SQLite")

    for path in box.inbox.iterdir():
        path.unlink()
    for number in range(PENDING):
        gate.hold(f"Refund order {number}", "refund the charge", action_class="spend")
    configs = [interrupted() for _ in range(PENDING)]
    assert len(gate.pending()) == PENDING
    times = side_by_side(
        11, lambda: timed(gate.pending), lambda: timed(lambda: list(map(graph.get_state, configs)))
    )
    yield Figure(f"List {PENDING:,} pending in process", *times, "LangGraph `get_state`", 1 / 2)


@contextmanager
def _round_trips_of(released: Path, folder: Path) -> Iterator[Callable[[], float]]:
    script = Path(__file__).with_name("baselines") / "released_round_trip.py"
    command, pipe = [released.with_name("python"), script, folder], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:

        def one() -> float:
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield one


def round_trip(box: Sandbox, gate: Gate) -> None:
    ticket = gate.hold("Refund an order", "refund the charge", action_class="spend")
    approve(box, ticket.reference)
    gate.wait(ticket)


def long_ledger(empty: Sandbox, full: Sandbox) -> Iterator[Figure]:
    def timers(box: Sandbox) -> list[Callable[[], float]]:
        gate, tickets = Gate(box.inbox, home=box.store.home), []

        def decide() -> float:
            tickets.append(gate.hold("Refund an order", "refund the charge", action_class="spend"))
            return timed(lambda: approve(box, tickets[-1].reference))

        return [decide, lambda: timed(lambda: gate.wait(tickets[-1]))]

    def old_check(box: Sandbox) -> Callable[[], float]:
        return lambda: timed(lambda: verify(box.store, pin(box.store, box.first_approved), Attempt()))

    entries = full.store.feed.head().seq
    empty.approve_one()
    times = side_by_side(11, old_check(full), old_check(empty))
    yield Figure(f"Checking an approval that is {entries:,} entries old", *times, "empty ledger", 2)
    decision, check, first_decision, first_check = side_by_side(100, *timers(full), *timers(empty))
    yield Figure(
        f"A decision after {entries:,} ledger entries", decision, first_decision, "empty ledger", 1.5
    )
    yield Figure(f"A gate check after {entries:,} ledger entries", check, first_check, "empty ledger", 1.5)


class _State(TypedDict):
    answer: str


def _graph(box: Sandbox):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    builder = StateGraph(_State)
    builder.add_node("ask", lambda _: {"answer": interrupt("refund the charge?")})
    builder.add_edge(START, "ask")
    return builder.compile(
        SqliteSaver(sqlite3.connect(box.folder / "langgraph.sqlite3", check_same_thread=False))
    )
