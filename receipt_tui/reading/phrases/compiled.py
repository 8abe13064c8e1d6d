"""Keeps what is built from the word lists beside the bytecode, as it loads several times faster than it builds.

Whoever can write there can change the program too, so it is trusted as far as the bytecode is.
"""

import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

FOLDER = Path(cache_from_source(__file__)).parent


def compiled(name: str, sources: Iterable[Path], build: Callable[[], T]) -> T:
    """What `build` gives. `sources` are the files that it depends on, its own code included."""
    file, version = FOLDER / f"{name}.pickle", zlib.crc32(b"".join(map(Path.read_bytes, sources)))
    with suppress(OSError):
        checksum, _, body = file.read_bytes().partition(b"\n")
        if checksum == _checksum(body, version):
            loaded: T = pickle.loads(body)
            return loaded
    built = build()
    if not sys.dont_write_bytecode and os.access(FOLDER, os.W_OK):
        body = pickle.dumps(built)
        with suppress(OSError):
            file.write_bytes(_checksum(body, version) + b"\n" + body)
    return built


def _checksum(body: bytes, version: int) -> bytes:
    """It fails for other sources, and for a file that is cut short or that two have written at once."""
    return b"%08x" % zlib.crc32(body, version)
