"""Telling typing from pasting, in terminals that don't say which is which."""

import asyncio
from collections import deque

BURST_SECONDS = 0.02
"""Fingers are slower than this from key to key, and a paste is much faster."""


class Keystrokes:
    """Goes by when keys arrived, so a console that lags doesn't mistake typing for a paste."""

    def __init__(self) -> None:
        self.burst = 0
        """How many keys in a row arrived within `BURST_SECONDS` of each other, before the present one."""
        self._handled = float("-inf")
        self._queued: deque[float] = deque()

    def arrived(self, time: float) -> None:
        self._queued.append(time)

    def take(self) -> None:
        time = self._queued.popleft()
        self.burst = self.burst + 1 if time - self._handled < BURST_SECONDS else 0
        self._handled = time

    async def more_follow(self) -> bool:
        """Whether a burst goes on after the key being handled, which takes a moment to know."""
        await asyncio.sleep(BURST_SECONDS)
        return bool(self._queued) and self._queued[0] - self._handled < BURST_SECONDS
