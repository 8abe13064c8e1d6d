"""Each account's own corner of the home: which key it signs with, and the key that we made for it."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import BadInput
from receipt_tui.storage.files import create_file, replace_file
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.settings import path_named, read_toml


class Profile(NamedTuple):
    identity: str
    key: Path


def account_folder(home: Path) -> Path:
    return home / "operators" / str(os.getuid())


def make_account_folder(home: Path) -> Path:
    """Closed to the rest of the team."""
    home_folder(home, "operators")
    folder = account_folder(home)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def read_profile(home: Path) -> Profile | None:
    file = account_folder(home) / "operator.toml"
    match read_toml(file):
        case {"version": 1, "identity": str(identity), "key": str(key)}:
            return Profile(identity, file.parent / path_named(key, f"{file}: key"))
        case table if table:
            raise BadInput(f"{file}: expected version = 1, identity and key")
    return None


def write_profile(home: Path, profile: Profile) -> None:
    folder = make_account_folder(home)
    # Relative where it can be, so that the home can be moved or restored elsewhere.
    key = profile.key.name if profile.key.parent == folder else str(profile.key)
    identity, key = (json.dumps(text, ensure_ascii=False) for text in (profile.identity, key))
    replace_file(
        folder / "operator.toml", f"version = 1\nidentity = {identity}\nkey = {key}\n".encode(), mode=0o600
    )


def store_key(home: Path, private_key: bytes) -> Path:
    """Under a new name each time, so that no key is ever overwritten."""
    path = make_account_folder(home) / f"id_ed25519-{os.urandom(4).hex()}"
    create_file(path, private_key, mode=0o600)
    return path
