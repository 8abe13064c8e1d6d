"""Looks at the disk on the policy's behalf."""

import glob
import os
import sys
import sysconfig
from functools import cache
from itertools import islice
from pathlib import Path

from receipt_tui.policy.places import Surroundings
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.inbox import run_logs
from receipt_tui.storage.store import Store

_MAX_MATCHES = 1_000
_MAX_WILD_FOLDERS = 3


def surroundings_of(store: Store, call: Call) -> Surroundings:
    cwd = os.path.realpath(call.cwd or call.project or ".")
    package, libraries = Path(__file__).parents[1], Path(sysconfig.get_path("purelib"))
    own_files = (package, libraries, Path(sys.prefix, "pyvenv.cfg"), store.inbox / run_logs.FOLDER)
    return Surroundings(
        project=os.path.realpath(call.project or cwd),
        cwd=cwd,
        user_home=os.path.realpath(os.path.expanduser("~")),
        home=str(store.home),
        own_files=tuple(str(path.resolve()) for path in own_files),
        resolve=cache(os.path.realpath),
        exists=os.path.lexists,
        expand=cache(_expand),
    )


def _expand(pattern: str, folder: str) -> list[str] | None:
    if sum(map(glob.has_magic, pattern.split("/"))) > _MAX_WILD_FOLDERS:
        return None
    matches = sorted(islice(glob.iglob(pattern, root_dir=folder), _MAX_MATCHES + 1))
    return matches if len(matches) <= _MAX_MATCHES else None
