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
        self.is_pasted = False
        """Set when the present burst has turned out to be a paste, so that the rest of it does nothing."""
        self._handled = float("-inf")
        self._queued: deque[float] = deque()

    def arrived(self, time: float) -> None:
        self._queued.append(time)

    def take(self) -> None:
        time = self._queued.popleft()
        self.burst = self.burst + 1 if time - self._handled < BURST_SECONDS else 0
        self._handled, self.is_pasted = time, self.is_pasted and self.burst > 0

    async def more_follow(self) -> bool:
        """Whether a burst goes on after the key being handled, which takes a moment to know."""
        await asyncio.sleep(BURST_SECONDS)
        return bool(self._queued) and self._queued[0] - self._handled < BURST_SECONDS
