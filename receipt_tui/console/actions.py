"""Every action of the console. Keys, the footer, the palette, the help and docs/keys.md all come from here."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import BadInput


class Action(NamedTuple):
    name: str
    keys: tuple[str, ...]
    help: str
    group: str


_GROUPS = {
    "Decide": [
        ("approve", "a", "Approve, with scope and expiry; or the marked ones below high risk"),
        ("reject", "x", "Reject with a reason that the agent reads"),
        ("send_back", "b", "Send back, with its problems as the reason"),
        ("answer", "r", "Answer its open questions and send it back, allowing nothing"),
        ("dismiss", "m", "Dismiss: seen, nothing to approve"),
        ("revoke", "u", "Revoke a live approval"),
    ],
    "Inspect": [
        ("open", "enter", "Go into the panes; there, open the source line or log of a reading"),
        ("raw", "v", "The raw file, at the selected reading"),
        ("log", "o", "Open an evidence log"),
        ("probe", "p", "Check the receipt's claims against the disk"),
        ("changes", "d", "What changed since the decision"),
        ("trace", "c", "The trace: facts, constraints and questions across its agents"),
        ("timeline", "T", "All receipts and decisions of this task in time order"),
        ("history", "H", "Live approvals and past decisions"),
        ("copy_path", "y", "Copy the path"),
        ("copy_summary", "Y", "Copy the summary"),
    ],
    "Organise": [
        ("filter", "/", "Filter, as in status:held risk:high -owner:bot refund"),
        ("status", "s", "Cycle the status filter"),
        ("waiting", "w", "Only those with a waiting agent, or all again"),
        ("task", "t", "Only this task, or all again"),
        ("filters", "f", "Use or delete a saved filter"),
        ("save_filter", "F", "Save the filter under a name"),
        ("mark", "space", "Mark or unmark, to decide or snooze several at once"),
        ("mark_all", "*", "Mark everything listed"),
        ("snooze", "n", "Snooze, or wake a snoozed one"),
        ("snoozed", "N", "List the snoozed ones, or the queue again"),
    ],
    "Move": [
        ("down", "j down", "Down"),
        ("up", "k up", "Up"),
        ("page_down", "pagedown ctrl+d", "A page down"),
        ("page_up", "pageup ctrl+u", "A page up"),
        ("top", "g home", "To the top"),
        ("bottom", "G end", "To the bottom"),
        ("next_receipt", "J", "The next receipt, without leaving the pane"),
        ("previous_receipt", "K", "The previous receipt, without leaving the pane"),
        ("next_pane", "tab", "The next pane"),
        ("previous_pane", "shift+tab", "The previous pane"),
        ("right", "l right", "The pane or tab to the right"),
        ("left", "h left", "The pane or tab to the left"),
        ("evidence", "1", "The Evidence pane"),
        ("boundaries", "2", "The Boundaries pane"),
        ("rollback", "3", "The Rollback pane"),
        ("zoom", "z", "Zoom the pane"),
    ],
    "General": [
        ("help", "?", "Keys and symbols"),
        ("palette", ": ctrl+p", "Find an action by name"),
        ("theme", "L", "Switch between light and dark"),
        ("back", "escape", "Back: leave the page, zoom or pane, then clear marks, then the filter"),
        ("quit", "q", "Quit; on another page, go back"),
    ],
}
GROUPS = {
    group: [Action(name, tuple(keys.split()), help, group) for name, keys, help in rows]
    for group, rows in _GROUPS.items()
}
ACTIONS = {action.name: action for actions in GROUPS.values() for action in actions}
_SHORT_NAMES = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}
_NAMED_KEYS = {
    *["space", "enter", "escape", "tab", "backspace", "delete", "insert", "home", "end"],
    *["pageup", "pagedown", "up", "down", "left", "right"],
    *(f"f{number}" for number in range(1, 25)),
}


class Keymap:
    """The default keys, less and plus what `[keys]` in the settings says."""

    def __init__(self, remapped: Mapping[str, str], file: Path = Path("config.toml")) -> None:
        chosen: dict[str, str] = {}
        for name, keys in remapped.items():
            if name not in ACTIONS:
                raise BadInput(f"{file}: [keys] has no action '{name}'; docs/keys.md lists them")
            for key in keys.split():
                if not _is_key(key):
                    raise BadInput(f"{file}: '{key}' is not a key; write it as in A, ctrl+a, f5 or space")
                if chosen.setdefault(key, name) != name:
                    raise BadInput(f"{file}: [keys] gives '{key}' to both {chosen[key]} and {name}")
        defaults = {key: name for name in ACTIONS.keys() - remapped.keys() for key in ACTIONS[name].keys}
        self._actions = defaults | chosen

    def action_for(self, key: str) -> str | None:
        return self._actions.get(key)

    def keys_of(self, action: str) -> list[str]:
        return [_SHORT_NAMES.get(key, key) for key, name in self._actions.items() if name == action]

    def key_of(self, action: str) -> str:
        """An action that has lost its key is still in the palette."""
        return next(iter(self.keys_of(action)), f":{action}")


def _is_key(key: str) -> bool:
    for modifier in ("alt+", "ctrl+", "shift+"):
        key = key.removeprefix(modifier)
    return len(key) == 1 or key in _NAMED_KEYS
