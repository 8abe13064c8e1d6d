"""A live queue without a screen."""

from contextlib import contextmanager

from receipt_tui.queue.following import Follower
from tests.support.processes import until


@contextmanager
def following(store, publish=lambda _: None):
    """Yields once the inbox has been read. A crash of its thread fails the test."""
    crashes = []
    follower = Follower(store, publish, crashes.append)
    follower.start()
    try:
        until(lambda: follower.snapshot.loaded or crashes)
        yield follower
    finally:
        follower.stop()
    assert not crashes
