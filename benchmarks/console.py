"""The console beside `plain_console.py` and `bare_app.py`."""

import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.figures import PROGRAM, Figure, side_by_side
from benchmarks.inboxes import Sandbox, evidence_mark, title_mark
from benchmarks.screens import BACKSPACE, DOWN, Screen, cpu_seconds
from receipt_tui.queue.queue import Queue
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case

BASELINES = Path(__file__).with_name("baselines")
KEYS = 20
BURST = 5_000
_SHORT_STARTS = 21


def ours(box: Sandbox) -> Screen:
    return Screen([PROGRAM], box.environment)


def plain(box: Sandbox) -> Screen:
    return Screen([sys.executable, BASELINES / "plain_console.py", box.inbox], box.environment)


def first_start(box: Sandbox, label: str, beside_plain: bool = False) -> Iterator[Figure]:
    """Usable: a row is in the queue and its evidence in its pane."""

    def usable(console) -> float:
        with console(box) as screen:
            return screen.time_until("n0", "e0")

    def cold() -> float:
        shutil.rmtree(box.store.home / "index", ignore_errors=True)
        return usable(ours)

    def bare() -> float:
        with Screen([sys.executable, BASELINES / "bare_app.py"], box.environment) as screen:
            return screen.time_until("ready")

    yield Figure(f"First start to usable, {label}", *side_by_side(5, cold, bare), "bare app", 3)
    if beside_plain:
        times = side_by_side(_SHORT_STARTS, cold, lambda: usable(plain))
        yield Figure(f"First start to usable, {label}", *times, "plain", 1)
    shutil.rmtree(box.store.home / "index", ignore_errors=True)
    with ours(box) as screen:
        screen.time_until("n0", "e0")
        slowest = 0.0
        while screen.process.children() or not slowest:
            slowest = max(slowest, _time_help_key(screen))
        screen.settle()
        yield Figure(f"Slowest key while first indexing, {label}", slowest)
    shutil.rmtree(box.store.home / "index", ignore_errors=True)
    started = time.perf_counter()
    Queue(box.store).refresh()
    yield Figure(f"Whole first indexing, {label}", time.perf_counter() - started)


def warm_start(box: Sandbox, label: str, target: float | None) -> Figure:
    rounds = (
        _SHORT_STARTS if len(box.high_cards) < 10_000 else 3
    )  # Plain takes a quarter of a minute at 100,000.
    times = side_by_side(rounds, lambda: start_of(box, ours), lambda: start_of(box, plain))
    return Figure(f"Warm start, {label}", *times, "plain", target)


def mixed_start(box: Sandbox, label: str) -> Figure:
    """Plain reads only cards, so there is no baseline."""
    Queue(box.store).refresh()
    return Figure(f"Warm start, {label}", *side_by_side(5, lambda: start_of(box, ours)))


def start_of(box: Sandbox, console) -> float:
    """To a correct queue: a receipt that arrived while the console was closed is on top, with its panes."""
    path, number = box.newcomer()
    with console(box) as screen:
        seconds = screen.time_until(title_mark(number), evidence_mark(number), patience=300)
    path.unlink()
    return seconds


def in_use(box: Sandbox, label: str, largest: bool) -> Iterator[Figure]:
    measured = []
    for console in (ours, plain):
        with console(box) as screen:
            screen.time_until(evidence_mark(box.high_cards[0]))
            screen.settle()
            keys = [_paced(screen, DOWN, evidence_mark(number)) for number in box.high_cards[1 : KEYS + 1]]
            measured.append((median(keys), screen.megabytes))
    (key, memory), (plain_key, plain_memory) = measured
    yield Figure(f"Cursor key to panes, {label}", key, plain_key, "plain", 1 / 2)
    yield Figure(f"Memory, {label}", memory, plain_memory, "plain", 1 / 3 if largest else None, "MB")
    if largest:
        yield Figure(f"Filter keystroke, {label}", _filter_keystroke(box), key, "our cursor key", 4)


def arrival(box: Sandbox, console) -> float:
    """Plain adds a row at the bottom, so it needs an inbox small enough for that to be on screen."""
    times, paths = [], []
    with console(box) as screen:
        screen.time_until("n0")
        screen.settle()
        for _ in range(10):
            screen.idle(box.rng.uniform(0.3, 0.5))
            started = time.perf_counter()
            path, number = box.newcomer()
            paths.append(path)
            times.append(screen.time_until(title_mark(number), since=started, patience=30))
    for path in paths:
        path.unlink()
    return median(times)


def burst(box: Sandbox) -> Iterator[Figure]:
    before = Queue(box.store).refresh().open_count("high")
    writer = threading.Thread(target=lambda: [box.newcomer(on_top=False) for _ in range(BURST)])
    with ours(box) as screen:
        screen.time_until(evidence_mark(box.high_cards[0]))
        screen.settle()
        keys = []
        writer.start()
        for number in box.high_cards[1 : KEYS + 1]:
            keys.append(screen.time_key(DOWN, evidence_mark(number)))
            screen.idle(0.05)
        writer.join()
        screen.settle()
        # The header's count shows that none was dropped. A page that closes makes it be drawn again.
        _paced(screen, "?", "keys and symbols")
        screen.time_key("\x1b", f"{before + BURST:,} high")
    yield Figure(f"Slowest cursor key in a burst of {BURST:,} files, none dropped", max(keys))


def long_run(box: Sandbox, label: str) -> Figure:
    """Arrive, be decided on, be taken away."""
    with ours(box) as screen:
        screen.time_until("n0")
        screen.settle()
        sizes = []
        for _ in range(3):
            for _ in range(1_000):
                path, _ = box.newcomer()
                screen.idle(0.02)
                deciding.dismiss(box.store, box.signer, open_case(box.store, path))
                screen.idle(0.01)
                path.unlink()
            screen.settle()
            sizes.append(screen.megabytes)
    return Figure(
        f"Memory after 3,000 arrivals and decisions, {label}", sizes[-1], sizes[0], "after 1,000", 1.05, "MB"
    )


def idle(box: Sandbox, label: str, seconds: float) -> Iterator[Figure]:
    command = [PROGRAM, "run", "--timeout", "1h", "--", "true"]
    with subprocess.Popen(command, env=box.environment, stderr=subprocess.PIPE) as gate, ours(box) as screen:
        gate.stderr.readline()
        screen.time_until("n0")
        screen.settle()
        processes = {f"Idle console, {label}": screen.process, "Waiting gate": psutil.Process(gate.pid)}
        before = {name: cpu_seconds(process) for name, process in processes.items()}
        screen.idle(seconds)
        for name, process in processes.items():
            share = 100 * (cpu_seconds(process) - before[name]) / seconds
            yield Figure(f"{name}, over {seconds:.0f} s", share, at_most=1, unit="% of a core")
        gate.terminate()


def _paced(screen: Screen, key: str, text: str) -> float:
    screen.idle(0.15)
    return screen.time_key(key, text)


def _time_help_key(screen: Screen) -> float:
    """A key whose effect doesn't depend on which rows are in yet."""
    seconds = _paced(screen, "?", "keys and symbols")
    screen.idle(0.15)
    screen.press("\x1b")
    return seconds


def _filter_keystroke(box: Sandbox) -> float:
    """Each timed key brings another receipt to the top."""
    firsts = {title_mark(number)[:3]: number for number in reversed(box.high_cards)}
    times = []
    with ours(box) as screen:
        screen.time_until(evidence_mark(box.high_cards[0]))
        screen.settle()
        for key in "/n0":
            screen.press(key)
            screen.idle(0.5)
        for start, number in firsts.items():
            if number != box.high_cards[0]:
                times.append(_paced(screen, start[2], title_mark(number)))
                times.append(_paced(screen, BACKSPACE, title_mark(box.high_cards[0])))
    return median(times)
