"""One line of the result table, and the ways to time something."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

PROGRAM = str(Path(sys.executable).with_name("receipt-tui"))
HEADER = "| Measure | Ours | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    measure: str
    ours: float
    baseline: float | None = None
    baseline_name: str = ""
    at_most: float | None = None
    """The target: ours over the baseline, or ours itself when there is no baseline."""
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.ours / self.baseline if self.baseline else None
        target = self.at_most and (
            self._ratio(self.at_most) if ratio else f"under {self._amount(self.at_most)}"
        )
        cells = [
            self.measure,
            self._amount(self.ours),
            self.baseline and f"{self.baseline_name}, {self._amount(self.baseline)}",
            ratio and self._ratio(ratio),
            target,
            self.at_most and ("yes" if (ratio or self.ours) <= self.at_most else "**no**"),
        ]
        return "| " + " | ".join(str(cell or "") for cell in cells) + " |"

    def _amount(self, value: float) -> str:
        if self.unit == "s" and value < 1:
            return f"{value * 1000:.3g} ms"
        return f"{value:.3g} {self.unit}"

    def _ratio(self, ratio: float) -> str:
        if ratio >= 1:
            return f"{ratio:.2f}× its {'time' if self.unit == 's' else 'size'}"
        return f"{1 / ratio:.2f}× {'faster' if self.unit == 's' else 'smaller'}"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(rounds: int, *timers: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, so that a slow spell of the machine hits all alike."""
    return [
        median(times) for times in zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)
    ]


def command_timer(
    command: Sequence[object], environment: Mapping[str, str], given: str = "", exits: Sequence[int] = (0,)
) -> Callable[[], float]:
    def run() -> None:
        result = subprocess.run(
            list(map(str, command)), env=environment, input=given, text=True, capture_output=True
        )
        if result.returncode not in exits:
            raise RuntimeError(f"{command} exited with {result.returncode}: {result.stderr}")

    return lambda: timed(run)
