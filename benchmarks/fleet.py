"""A fleet on a PostgreSQL of the benchmark's own. The server, the agents and the consoles share this machine."""

import hashlib
import json
import multiprocessing
import os
import re
import resource
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from psycopg.sql import Literal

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
from receipt_tui.storage.postgres.logins import copy_in
from receipt_tui.storage.postgres.server import ADD, values_to_add
from receipt_tui.storage.postgres.server import Server as Database
from receipt_tui.storage.postgres.wire import LEASE_SECONDS, TEAM, TEAM_CHAIN, Cursor, Guard, Posted
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import Hold
from tests.support.fleets import Machine, Team
from tests.support.postgres import Relay, Server, programs
from tests.support.processes import until

WRITERS, CONSOLES, AGENTS_PER_LOGIN, TIMED_GATES = 32, 5, 20, 20
_WRITING_SECONDS = 2
_PATIENCE = 180
_GUARDS = [Guard(TEAM, TEAM_CHAIN, None, 1)]
_PACE = LEASE_SECONDS / 3
_spawning, _forking = map(multiprocessing.get_context, ["spawn", "fork"])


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
        told = _spawning.Queue()
        for work, arguments in [
            (_wait_in_threads, ([(each.inbox, each.home) for each in gates], told)),
            (_load_the_server, (others[0::2],)),
            (_load_the_server, (others[1::2],)),
        ]:
            (process := _spawning.Process(target=work, args=arguments, daemon=True)).start()
            running.callback(process.kill)
        held = [told.get(timeout=_PATIENCE) for _ in gates]

        def waiting() -> int:
            return int(team.admin.sql("SELECT count(*) FROM receipt_tui.leases WHERE until > now()")[0][0])

        until(lambda: time.sleep(1) or waiting() == agents, _PATIENCE)
        operators = [team.invite(f"operator-{number}", operator=True) for number in range(CONSOLES)]
        screens = [running.enter_context(Screen([PROGRAM], _environment(box, each))) for each in operators]
        for screen in screens:
            screen.time_until(f"{agents:,} agents waiting", patience=_PATIENCE)
            # A console whose terminal isn't read would stop drawing.
            threading.Thread(target=_keep_reading, args=[screen], daemon=True).start()
        inbox = team.admin.sync().inbox
        paths = [inbox / each.membership.login / name for each, name in zip(gates, held, strict=True)]

        label = f"{agents:,} agents and {CONSOLES} consoles waiting"
        before, seconds = _cpu_seconds_of(server), timed(lambda: time.sleep(2 * _PACE))
        busy = (_cpu_seconds_of(server) - before) / seconds
        yield Figure(f"The server's load, {label}", 100 * busy, unit="% of a core")
        yield Figure(f"The server's memory, {label}", _gigabytes_of(server), unit="GB")

        times = []
        for path in paths:
            approve, started = _approving(team, path), time.time()
            approve()
            times.append(told.get(timeout=_PATIENCE) - started)
            time.sleep(box.rng.uniform(0.1, 0.5))
        yield Figure(f"Decision to its agent going on, median, {label}", median(times))
        yield Figure(f"The same, slowest of {len(times)}", max(times))
        writer = team.invite("writer", connections=2 * WRITERS)
        yield _many_beside_one(f"beside {label}", partial(_seconds_for_each_entry, writer.url))
        far = writer.through(running.enter_context(Relay(server.port, round_trip=0.02)).port)
        yield _many_beside_one(f"20 ms away, beside {label}", partial(_seconds_for_each_entry, far.url))
        lapsed = max(0, len(others) - waiting())
        yield Figure("Waiting agents whose lease has run out after that", lapsed, unit="agents")


def _keep_reading(screen: Screen) -> None:
    with suppress(OSError, ValueError):  # It has been closed.
        while True:
            screen.idle(1)


def _gigabytes_of(server: Server) -> float:
    """Memory that processes share counts once."""
    parent, size = psutil.Process(server.process.pid), 0
    for process in (parent, *parent.children()):
        with suppress(psutil.NoSuchProcess):
            size += process.memory_full_info().pss
    return size / 1e9


def _cpu_seconds_of(server: Server) -> float:
    """The time of a process that has ended counts as its parent's."""
    parent = psutil.Process(server.process.pid)
    seconds = sum(parent.cpu_times()[:4])
    for backend in parent.children():
        with suppress(psutil.NoSuchProcess):
            seconds += cpu_seconds(backend)
    return seconds


def _wait_in_threads(places, told) -> None:
    """Tells the name of each gate's receipt, and later the time at which each goes on."""

    def wait(waiter: gate.Waiter) -> None:
        waiter.wait()
        told.put(time.time())

    for inbox, home in places:
        waiter = gate.Waiter(
            Store(inbox, home), Request("Refund an order", "refund the charge", "spend"), 3_600
        )
        waiter.poll()
        told.put(next(inbox.glob("*.json")).name)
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
            news = database.news(cursor)
            database.renew(login, [hold])
            due.append(
                (time.monotonic() + _PACE, database, login, hold, Cursor(news.snapshot, news.last_seq))
            )

    for url, login, receipt in agents:
        database, now = Database(Connection(url)), datetime.now(UTC)
        news, digest = database.news(Cursor()), hashlib.sha256(receipt).hexdigest()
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
    """Each writer adds uses as a gate does, with the check of the team's chain, each to a receipt of its own."""
    with _fleet(box) as (server, team), Relay(server.port, round_trip=0.02) as network:
        writer = team.invite("writer", connections=2 * WRITERS)
        # With two cores for writers and server, 4 times the throughput needs a flush as long as the work.
        yield Figure("One flush of the server's disk", _flush_seconds(server.folder))
        yield _many_beside_one("on this machine", partial(_seconds_for_each_entry, writer.url))
        yield _many_beside_one("on this machine, sent by pgbench", partial(_with_pgbench, box, writer.url))
        yield _many_beside_one(
            "20 ms away", partial(_seconds_for_each_entry, writer.through(network.port).url)
        )


def _many_beside_one(where: str, seconds_for_each: Callable[[int], float]) -> Figure:
    times = side_by_side(3, partial(seconds_for_each, WRITERS), partial(seconds_for_each, 1))
    return Figure(f"Time for each entry with {WRITERS} writers {where}", *times, "1 writer", 1 / 4)


def _flush_seconds(folder: Path) -> float:
    """As PostgreSQL flushes a commit: one page, into a file that is already as long."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as log:
        log.write(bytes(500 * 8192))
        os.fsync(descriptor := log.fileno())

        def flush(page: int) -> None:
            os.pwrite(descriptor, b"x" * 8192, page * 8192)
            getattr(os, "fdatasync", os.fsync)(descriptor)

        return median(timed(partial(flush, page)) for page in range(500))


def _use(id: str, digest: str) -> Posted:
    body = json.dumps({"id": id, "at": "2030-01-01T00:00:00Z", "decision_ids": []})
    use = Posted("writer", digest, 1, id, "use", None, None, body, None, None)
    return use._replace(hash=use.hash_after(None))


def _seconds_for_each_entry(url: str, writers: int) -> float:
    """Each writer is a process, as each gate is."""
    together, added = _forking.Barrier(writers), _forking.Queue()

    def write() -> None:
        database, count = Database(Connection(url)), 0
        era = database.news(Cursor()).era
        database.add(_use(new_id(), os.urandom(32).hex()), era, _GUARDS)
        together.wait(_PATIENCE)
        started = time.monotonic()
        while time.monotonic() < started + _WRITING_SECONDS:
            count += database.add(_use(new_id(), os.urandom(32).hex()), era, _GUARDS)
        added.put((count, started, time.monotonic()))
        together.wait(_PATIENCE)  # A process that ends would take time from those that still write.

    processes = [_forking.Process(target=write, daemon=True) for _ in range(writers)]
    for process in processes:
        process.start()
    counts, starts, ends = zip(*(added.get(timeout=_PATIENCE) for _ in processes), strict=True)
    for process in processes:
        process.join()
    return float((max(ends) - min(starts)) / sum(counts))


def _with_pgbench(box: Sandbox, url: str, writers: int) -> float:
    """The product's statement from a client that costs next to nothing, as if the writers had cores of their own."""
    database = Database(connection := Connection(url))
    use = _use("rt-000000:r", "0" * 46 + ":r")  # pgbench puts 18 random digits in the place of `:r`.
    values = values_to_add(use, database.news(Cursor()).era, _GUARDS)
    statement = ADD % tuple(Literal(value).as_string() for value in values)
    (script := box.folder / "add.sql").write_text(f"\\set r random({10**17}, {10**18 - 1})\n{statement}\n")
    count = "SELECT count(*) FROM receipt_tui.entries"
    ((before,),) = connection.run(count)
    options = f"-n -c {writers} -T {_WRITING_SECONDS} -f".split()
    report = subprocess.check_output([programs() / "pgbench", *options, script, url], text=True)
    sent, rate = re.findall(r"(?:actually processed:|tps =) ([\d.]+)", report)
    if connection.run(count) != [(before + int(sent),)]:
        raise RuntimeError("the server did not add all that pgbench sent")
    connection.close()
    return 1 / float(rate)


def mirrored_start(local: Sandbox, remote: Sandbox, count: int) -> Iterator[Figure]:
    local.fill_with_cards(count)
    with _fleet(remote) as (_, team):
        team.invite("ci")
        with team.admin.store.fleet.ledger.server.connection.transaction() as database:
            copy_in(database, (_file("ci", file.name, file.read_bytes()) for file in local.inbox.iterdir()))
        yield Figure(f"First mirroring of {count:,} receipts", timed(team.admin.sync))
        remote.inbox, remote.environment = team.admin.inbox, _environment(remote, team.admin)
        for store in (team.admin.store, local.store):
            Queue(store).refresh()
        times = side_by_side(
            7, *(lambda box=box: console.start_of(box, console.ours) for box in (remote, local))
        )
        yield Figure(f"Warm start, {count:,} mirrored receipts", *times, "as many local ones", 1.5)
