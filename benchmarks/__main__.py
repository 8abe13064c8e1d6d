"""Runs the measures and prints them as a Markdown table."""

import itertools
import os
import platform
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import click

from benchmarks import boards, chores, commands, console, diffs, fleet, gate, handoffs, hooks
from benchmarks.figures import HEADER, Figure
from benchmarks.inboxes import Sandbox
from benchmarks.release import build_release
from receipt_tui.queue.queue import Queue

START_TARGETS = {100: 1, 10_000: 1 / 2.5, 100_000: 1 / 10}
ON_CARDS = ["first-start", "console", "idle", "long-run", "burst"]
ON_MIX = ["mix", "settled"]
PARTS = [*ON_CARDS, *ON_MIX, "diffs", "gate", "hooks", "turns", "commands", "chores", "boards"]
PARTS += ["ledger", "run-logs", "long-log", "handoffs", "fleet", "writers", "crowd", "mirror"]


def console_measures(
    new: Callable[[], Sandbox], parts: list[str], sizes: list[int], idle_seconds: float
) -> Iterator[Figure]:
    """The parts that are chosen share one inbox of each kind and size, and its index."""
    plain_arrival = cache(lambda: console.arrival(new().fill_with_cards(3), console.plain))

    def arrival(box: Sandbox, label: str) -> Figure:
        ours = console.arrival(box, console.ours)
        return Figure(f"New file to its row, {label}", ours, plain_arrival(), "plain with 3 files", 1 / 2)

    def on_cards(box: Sandbox, size: int, label: str) -> Iterator[Figure]:
        if "first-start" in parts:
            yield from console.first_start(box, label, beside_plain=size <= 100)
        Queue(box.store).refresh()
        if "console" in parts:
            yield console.warm_start(box, label, START_TARGETS.get(size))
            yield from console.in_use(box, label, size >= 100_000)
            yield arrival(box, label)
        if "idle" in parts and size == max(sizes):
            yield from console.idle(box, label, idle_seconds)
        if "long-run" in parts and size == max(sizes):
            yield console.long_run(box, label)
        if "burst" in parts and size == max(sizes):
            yield from console.burst(box)

    def on_mix(box: Sandbox, size: int, label: str) -> Iterator[Figure]:
        if "mix" in parts:
            yield from console.first_start(box, f"{label}, none settled")
            yield console.mixed_start(box, f"{label}, none settled")
            yield arrival(box, f"{label}, none settled")
        if "settled" in parts:
            yield console.mixed_start(box.settle_most(), f"{label}, most settled")
            yield from commands.over_an_inbox(box, f"{label}, most settled", rounds=1 if size > 1_000 else 3)

    for size in sizes:
        if set(parts) & set(ON_CARDS):
            yield from on_cards(box := new().fill_with_cards(size), size, f"{size:,} cards")
            shutil.rmtree(box.folder)
        if set(parts) & set(ON_MIX):
            yield from on_mix(box := new().fill_with_mix(size), size, f"{size:,} mixed")
            shutil.rmtree(box.folder)


def measures(
    new: Callable[[], Sandbox],
    released: Callable[[], Path],
    peer: Callable[[], Path],
    parts: list[str],
    sizes: list[int],
    idle_seconds: float,
) -> Iterator[Figure]:
    yield from console_measures(new, parts, sizes, idle_seconds)
    if "diffs" in parts:
        yield from diffs.of_a_commit(new())
        for files in (100, 50_000):
            yield from diffs.in_a_repository(new(), files)
    if "ledger" in parts:
        yield from gate.long_ledger(new(), new().fill_with_mix(100).settle_most().log_calls(max(sizes)))
    if "gate" in parts:
        yield gate.wake_up(new())
        yield from gate.cold_commands(new())
        yield from gate.in_process(new(), released())
    if "boards" in parts:
        yield from boards.syncing(new)
    if "fleet" in parts:
        yield from fleet.remote_gate(new())
    if "writers" in parts:
        yield from fleet.throughput(new())
    if "crowd" in parts:
        yield from fleet.crowd(new(), min(1_000, max(sizes)))
    if "mirror" in parts:
        yield from fleet.mirrored_start(new(), new(), max(sizes))
    if "hooks" in parts:
        yield from hooks.for_each_call(new(), peer())
    if "turns" in parts:
        yield from (hooks.end_of_turn(new(), files) for files in (100, 50_000))
    if "commands" in parts:
        yield from commands.over_one_file(new())
        yield from commands.explaining(new())
        yield from commands.proxy(new())
    if "chores" in parts:
        yield from chores.over_an_inbox(new, released(), max(sizes))
    if "run-logs" in parts:
        yield chores.after_logged_calls(new, released())
    if "long-log" in parts:
        yield from chores.in_a_long_log(new, released())
    if "handoffs" in parts:
        yield from handoffs.first_indexing(new, released, sizes)


@click.command()
@click.option("--only", multiple=True, type=click.Choice(PARTS), help="Default: all parts.")
@click.option("--size", "sizes", multiple=True, type=int, default=[100, 10_000, 100_000], show_default=True)
@click.option(
    "--idle-seconds", default=600, show_default=True, help="Long enough to include a periodic scan."
)
@click.option("--seed", type=int, help="Default: a fresh one.")
@click.option(
    "--release",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="The `receipt-tui` of release 0.1.0. Default: build it from the git history.",
)
@click.option(
    "--hashgate",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help=f"The folder with the programs of {hooks.PEER}. Default: install it.",
)
def main(
    only: tuple[str, ...],
    sizes: tuple[int, ...],
    idle_seconds: int,
    seed: int | None,
    release: Path | None,
    hashgate: Path | None,
) -> None:
    """Measure the installed product beside its baselines. Keep the machine otherwise idle."""
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    seed = random.randrange(10**6) if seed is None else seed
    print(f"Seed {seed}, Python {platform.python_version()}, {machine}\n")
    print(HEADER)
    rng, numbers = random.Random(seed), itertools.count()
    with tempfile.TemporaryDirectory(prefix="receipt-tui-benchmark-") as folder:

        def new() -> Sandbox:
            return Sandbox(Path(folder).resolve() / str(next(numbers)), rng)

        released = cache(lambda: release or build_release(Path(folder)))
        peer = cache(lambda: hashgate or hooks.build_peer(Path(folder)))
        for figure in measures(new, released, peer, list(only) or PARTS, sorted(sizes), idle_seconds):
            print(figure, flush=True)


if __name__ == "__main__":
    main()
