"""A fleet on a PostgreSQL of the benchmark's own. The server, the agents and the consoles share this machine."""

import hashlib
import json
import multiprocessing
import resource
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from statistics import median

import psutil

from benchmarks import console
from benchmarks.figures import PROGRAM, Figure, command_timer, side_by_side, timed
from benchmarks.gate import wake_up
from benchmarks.inboxes import TIERS, Sandbox
from benchmarks.screens import Screen, cpu_seconds
from receipt_tui.gate import gate
from receipt_tui.queue.queue import Queue
from receipt_tui.receipt.calls import Request
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.entries import new_id
from receipt_tui.storage.postgres.connection import Connection
from receipt_tui.storage.postgres.fleet_ledger import LEASE_SECONDS
from receipt_tui.storage.postgres.server import Server as Database
from receipt_tui.storage.postgres.wire import TEAM, TEAM_CHAIN, Cursor, Guard, Posted
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import Hold
from tests.support.fleets import Machine, Team
from tests.support.postgres import Relay, Server
from tests.support.processes import until

WRITERS, CONSOLES, AGENTS_PER_LOGIN, TIMED_GATES = 32, 5, 20, 20
_WRITING_SECONDS = 3
_PACE = LEASE_SECONDS / 3
_spawning = multiprocessing.get_context("spawn")


@contextmanager
def _fleet(box: Sandbox) -> Iterator[tuple[Server, Team]]:
    with Server(settings="max_connections = 1200\nshared_buffers = 256MB") as server:
        yield server, Team(box.folder, server.url())


def _environment(box: Sandbox, machine: Machine) -> dict[str, str]:
    return box.environment | {"RECEIPT_TUI_HOME": str(machine.home), "RECEIPT_TUI_INBOX": str(machine.inbox)}


def _approving(team: Team, path) -> Callable[[], object]:
    case = open_case(team.admin.store, path)
    return lambda: deciding.approve(team.admin.store, team.signer, case, Terms())


def remote_gate(box: Sandbox) -> Iterator[Figure]:
    with _fleet(box) as (_, team):
        agent = team.invite("ci")
        there = _environment(box, agent)
        yield wake_up(
            box,
            "Decision to the remote command running",
            there,
            lambda path: _approving(team, team.mirrored(agent, agent.inbox / path.rpartition("/")[2])),
        )
        path = gate.hold(agent.store, Request("Refund an order", "refund the charge", "spend")).reference.path
        _approving(team, team.mirrored(agent, path))()
        box.approve_one()
        timers = [
            command_timer([PROGRAM, "verify", path], there),
            command_timer([PROGRAM, "verify", box.first_approved], box.environment),
        ]
        yield Figure("Cold `verify` in a fleet", *side_by_side(7, *timers), "local")
        call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": str(box.folder)}
        event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "run", **call})
        timers = [
            command_timer([PROGRAM, "hook", "claude-code"], each, event) for each in (there, box.environment)
        ]
        yield Figure("A call that policy lets through, in a fleet", *side_by_side(15, *timers), "local", 1.25)
        for number in range(1_000):
            (agent.inbox / f"{number}.json").write_text(json.dumps(box.card(number, TIERS[0])))
        sync = command_timer([PROGRAM, "sync", "--once"], there)
        yield Figure("`sync` sending 1,000 new files", sync())
        yield Figure("`sync` with those 1,000 unchanged", sync())


def crowd(box: Sandbox, agents: int) -> Iterator[Figure]:
    """The consoles are real, and so are the 20 gates that are timed. The other agents only load the server."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with _fleet(box) as (server, team), ExitStack() as running:
        logins = [team.invite(f"ci-{number}") for number in range(-(-agents // AGENTS_PER_LOGIN))]
        places = [logins[number % len(logins)] for number in range(agents)]
        gates = [team.another_machine_of(login, f"gate-{n}") for n, login in enumerate(places[:TIMED_GATES])]
        others = [
            (login.url, login.membership.login, json.dumps(box.card(number, TIERS[0])).encode())
            for number, login in enumerate(places[TIMED_GATES:])
        ]
        went_on = _spawning.Queue()
        for work, arguments in [
            (_wait_in_threads, ([(each.inbox, each.home) for each in gates], went_on)),
            (_load_the_server, (others[0::2],)),
            (_load_the_server, (others[1::2],)),
        ]:
            (process := _spawning.Process(target=work, args=arguments, daemon=True)).start()
            running.callback(process.kill)
        until(
            lambda: time.sleep(1) or team.admin.sql("SELECT count(*) FROM receipt_tui.leases") == [(agents,)],
            600,
        )
        operators = [team.invite(f"operator-{number}", operator=True) for number in range(CONSOLES)]
        screens = [running.enter_context(Screen([PROGRAM], _environment(box, each))) for each in operators]
        for screen in screens:
            screen.time_until(f"{agents:,} agents waiting")

        for screen in screens:
            screen.idle(1)
        label = f"{agents:,} agents and {CONSOLES} consoles waiting"
        before, started = _cpu_seconds_of(server), time.perf_counter()
        for screen in screens:
            screen.idle(8 / CONSOLES)
        busy = (_cpu_seconds_of(server) - before) / (time.perf_counter() - started)
        yield Figure(f"The server's load, {label}", 100 * busy, unit="% of a core")

        times = []
        for path in sorted(team.admin.sync().inbox.glob("ci-*/*-sha-*.json")):
            approve, started = _approving(team, path), time.time()
            approve()
            times.append(went_on.get(timeout=60) - started)
        yield Figure(f"Decision to its agent going on, {label}", median(times))
        yield from _throughput(server, team, f", {label}")


def _cpu_seconds_of(server: Server) -> float:
    """The time of a process that has ended counts as its parent's."""
    parent = psutil.Process(server.process.pid)
    seconds = sum(parent.cpu_times()[:4])
    for backend in parent.children():
        with suppress(psutil.NoSuchProcess):
            seconds += cpu_seconds(backend)
    return seconds


def _wait_in_threads(places, went_on) -> None:
    def wait(waiter: gate.Waiter) -> None:
        waiter.wait()
        went_on.put(time.time())

    for inbox, home in places:
        waiter = gate.Waiter(
            Store(inbox, home), Request("Refund an order", "refund the charge", "spend"), 3_600
        )
        waiter.poll()
        threading.Thread(target=wait, args=[waiter]).start()
    threading.Event().wait()  # A process that ended could lose what it last put into the queue.


def _load_the_server(agents: list[tuple[str, str, bytes]]) -> None:
    for share in range(10):
        threading.Thread(target=_wait_as_gates_do, args=[agents[share::10]]).start()


def _wait_as_gates_do(agents: list[tuple[str, str, bytes]]) -> None:
    """Each has a connection, and sends a waiting gate's statements at its pace, but keeps no replica.

    A thousand whole gates would need the cores of the machine that stands in for the server.
    """
    due: deque[tuple[float, Database, str, str, Cursor]] = deque()

    def renew_those_due() -> None:
        for _ in range(sum(at < time.monotonic() for at, *_ in due)):
            _, database, login, hold, cursor = due.popleft()
            news = database.news(cursor, None)
            database.renew(login, [hold])
            due.append(
                (time.monotonic() + _PACE, database, login, hold, Cursor(news.snapshot, news.last_seq))
            )

    for url, login, receipt in agents:
        database, now = Database(Connection(url)), datetime.now(UTC)
        news, digest = database.news(Cursor(), None), hashlib.sha256(receipt).hexdigest()
        database.connection.listen(news.channel)
        hold = Hold(id=new_id(), at=now, deadline=now + timedelta(hours=1), live_call=False)
        holding = Posted(
            login, digest, 1, hold.id, "hold", f"{digest}.json", None, hold.as_json(), None, None
        )
        for row in (holding._replace(hash=holding.hash_after(None)), _file(login, f"{digest}.json", receipt)):
            database.add(row, news.era)
        due.append((time.monotonic() + _PACE, database, login, hold.id, Cursor(news.snapshot, news.last_seq)))
        renew_those_due()
    while True:
        renew_those_due()
        time.sleep(0.2)


def _file(login: str, name: str, data: bytes) -> Posted:
    id, hashes = new_id(), dict.fromkeys(["sha256", "digest"], hashlib.sha256(data).hexdigest())
    body = json.dumps({"id": id, "start": 0, "machine": "m", **hashes})
    row = Posted(login, f"file:{name}", 1, id, "file", name, None, body, None, None, data=data)
    return row._replace(hash=row.hash_after(None))


def throughput(box: Sandbox) -> Iterator[Figure]:
    with _fleet(box) as (server, team):
        yield from _throughput(server, team, "")


def _throughput(server: Server, team: Team, label: str) -> Iterator[Figure]:
    """Each writer adds uses as a gate does, with the check of the team's chain, each to a receipt of its own."""
    writer = team.invite("writer", connections=2 * WRITERS)
    with Relay(server.port, round_trip=0.02) as network:
        for where, url in [("on this machine", writer.url), ("20 ms away", writer.through(network.port).url)]:
            many, one = (_seconds_for_each_entry(url, writers) for writers in (WRITERS, 1))
            measure = f"Time for each entry with {WRITERS} writers {where}{label}"
            yield Figure(measure, many, one, "1 writer", 1 / 4)


def _seconds_for_each_entry(url: str, writers: int) -> float:
    processes = min(writers, psutil.cpu_count())
    with _spawning.Pool(processes) as pool:
        pool.map(time.sleep, [0.5] * processes)
        return _WRITING_SECONDS / sum(
            pool.starmap(_write_in_threads, [(url, writers // processes)] * processes)
        )


def _write_in_threads(url: str, writers: int) -> int:
    databases, added = [Database(Connection(url)) for _ in range(writers)], []
    era = [database.news(Cursor(), None).era for database in databases][0]  # noqa: RUF015
    guards, ends = [Guard(TEAM, TEAM_CHAIN, None, 1)], time.monotonic() + _WRITING_SECONDS

    def write(database: Database) -> None:
        while time.monotonic() < ends:
            body = json.dumps({"id": (id := new_id()), "at": "2030-01-01T00:00:00Z", "decision_ids": []})
            use = Posted(
                "writer", hashlib.sha256(id.encode()).hexdigest(), 1, id, "use", None, None, body, None, None
            )
            added.append(database.add(use._replace(hash=use.hash_after(None)), era, guards))

    threads = [threading.Thread(target=write, args=[database]) for database in databases]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return sum(added)


def mirrored_start(local: Sandbox, remote: Sandbox, count: int) -> Iterator[Figure]:
    local.fill_with_cards(count)
    with _fleet(remote) as (_, team):
        team.invite("ci")
        with team.admin.store.fleet.ledger.server.connection.transaction() as database:
            columns = "agent, chain, n, id, kind, path, key, body, signature, span, hash, data"
            with database.cursor().copy(f"COPY receipt_tui.entries ({columns}) FROM STDIN") as copy:
                for file in local.inbox.iterdir():
                    row = _file("ci", file.name, file.read_bytes())
                    copy.write_row([*row[:11], row.data])
        yield Figure(f"First mirroring of {count:,} receipts", timed(team.admin.sync))
        remote.inbox, remote.environment = team.admin.inbox, _environment(remote, team.admin)
        for store in (team.admin.store, local.store):
            Queue(store).refresh()
        times = side_by_side(
            7, *(lambda box=box: console.start_of(box, console.ours) for box in (remote, local))
        )
        yield Figure(f"Warm start, {count:,} mirrored receipts", *times, "as many local ones", 1.5)
