"""The home directory and its `config.toml`. Nothing here is ever read from the inbox or the working directory."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.errors import BadInput
from receipt_tui.storage.files import read_text


class Settings(NamedTuple):
    inbox: Path | None = None
    archive: Path | None = None
    """Default: `archive` in the home."""
    roots: tuple[Path, ...] = ()
    """Where claims may be checked against the disk."""
    labels: Mapping[str, list[str]] = {}
    """More spellings, by field."""
    keys: Mapping[str, str] = {}
    """Console action to key."""
    theme: str | None = None
    notify: tuple[str, ...] = ()
    """Apprise URLs."""
    boards: tuple[dict[str, Any], ...] = ()
    """The `[[board]]` tables, as written."""
    database: str | None = None
    """A PostgreSQL URL, which makes this home part of a fleet."""
    fleet: str | None = None
    """As `fleet invite` prints it."""

    def __repr__(self) -> str:
        """Without the values, since URLs hold passwords."""
        return "Settings(…)"


def default_home() -> Path:
    if named := os.environ.get("RECEIPT_TUI_HOME"):
        return Path(named)
    import platformdirs

    return platformdirs.user_data_path("receipt-tui")


def default_inbox() -> Path:
    return Path("inbox") if os.path.isdir("inbox") else users_inbox()


def users_inbox() -> Path:
    """The same from every folder, so that a hook and a console meet. It lies beside the default home."""
    import platformdirs

    return platformdirs.user_data_path("receipt-tui-inbox")


def invitation_file(home: Path) -> Path:
    """An agent's two lines, which `hook --install` keeps, since some hosts start hooks without the environment."""
    return home / "fleet" / "invitation"


def saved_invitation(home: Path) -> tuple[str, str] | None:
    try:
        database, _, fleet = invitation_file(home).read_text().partition("\n")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        raise BadInput(f"{invitation_file(home)}: {error}") from None
    return database, fleet


def read_toml(path: Path) -> dict[str, Any]:
    """A missing file is an empty one."""
    try:
        text = read_text(path)
        import tomllib  # A hook in a home with no such file never needs it.

        return tomllib.loads(text)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise BadInput(f"{path}: {error}") from None
    except RecursionError:
        raise BadInput(f"{path}: it is nested too deeply") from None


def path_named(text: str | Path, where: str) -> Path:
    """A path as a person writes it, with `~` filled in. `where` names the setting in an error."""
    if not str(text).strip() or "\0" in str(text):
        raise BadInput(f"{where}: {str(text)!r} is not a path")
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise BadInput(
            f"{where}: there is no home folder for {Path(text).parts[0]}; did you mean ~/…?"
        ) from None


def read_settings(home: Path) -> Settings:
    file = home / "config.toml"
    values: dict[str, Any] = {}
    for name, value in read_toml(file).items():
        match name, value:
            case "version", 1:
                pass
            case "inbox" | "archive", str():
                values[name] = home / path_named(value, f"{file}: {name}")
            case "roots", list() if _are_texts(value):
                values[name] = tuple(home / path_named(root, f"{file}: {name}") for root in value)
            case "notify", list() if _are_texts(value):
                values[name] = tuple(value)
            case "labels", dict() if all(map(_are_texts, value.values())):
                values[name] = value
            case "keys", dict() if _are_texts(list(value.values())):
                values[name] = value
            case "board", list() if all(isinstance(table, dict) for table in value):
                values["boards"] = tuple(value)
            case "theme" | "database" | "fleet", str():
                values[name] = value
            case _:
                raise BadInput(
                    f"{file}: '{name}' is not a setting, or has the wrong type; see docs/settings.md"
                )
    return Settings(**values)


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(member, str) for member in value)
