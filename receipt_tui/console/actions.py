"""Every action of the console. Keys, the footer, the palette, the help and docs/keys.md all come from here."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

from receipt_tui.errors import BadInput


class Action(NamedTuple):
    name: str
    keys: str
    handler: str
    """A function in `commands/`, which takes the page. It is imported on first use, to keep the start quick."""
    needs: Literal["page", "queue", "row", "receipt", "marks"]
    """Any page; the main screen; a row at its cursor; that row's receipt read; or else some marks."""
    help: str
    argument: object = None

    def function(self) -> Callable[..., object]:
        module, name = self.handler.split(".")
        function: Callable[..., object] = getattr(
            import_module(f"receipt_tui.console.commands.{module}"), name
        )
        return function


# fmt: off
GROUPS = {
    "Decide": [
        Action("approve", "a", "decide.approve", "marks", "Approve, with scope and expiry; or the marked ones"),
        Action("edit", "e", "decide.edit", "receipt", "Change the held command, then approve that"),
        Action("reject", "x", "decide.reject", "marks", "Reject with a reason that the agent reads"),
        Action("send_back", "b", "decide.send_back", "marks", "Send back, with its problems as the reason"),
        Action("answer", "r", "decide.answer", "receipt", "Answer its open questions, allowing nothing"),
        Action("dismiss", "m", "decide.dismiss", "marks", "Dismiss: seen, nothing to approve"),
        Action("dismiss_unverified", "M", "decide.dismiss_unverified", "queue", "Dismiss all the unverified ones"),
        Action("revoke", "u", "decide.revoke", "receipt", "Revoke a live approval"),
    ],
    "Inspect": [
        Action("open", "enter", "inspect.open_selected", "receipt", "Open the quoted line, or a pane's line or log"),
        Action("diff", "D", "inspect.diff", "receipt", "The diff of the commit, turn or pending change"),
        Action("raw", "v", "inspect.raw", "receipt", "The raw file, at the selected line"),
        Action("log", "o", "inspect.log", "receipt", "Open an evidence log"),
        Action("open_link", "O", "links.open_link", "receipt", "Open one of its links in the browser"),
        Action("copy_link", "U", "links.copy_link", "receipt", "Copy one of its links"),
        Action("advice", "i", "inspect.advice", "receipt", "What the agent could have written better"),
        Action("probe", "p", "inspect.probe", "receipt", "Check the receipt's claims against the disk"),
        Action("changes", "d", "inspect.changes", "receipt", "What changed since the decision"),
        Action("trace", "c", "inspect.trace", "receipt", "The trace: facts, limits and questions across agents"),
        Action("timeline", "T", "inspect.timeline", "receipt", "This task's receipts and decisions in time order"),
        Action("history", "H", "inspect.history", "queue", "Live approvals and past decisions"),
        Action("copy_path", "y", "inspect.copy_path", "receipt", "Copy the path"),
        Action("copy_summary", "Y", "inspect.copy_summary", "receipt", "Copy the summary"),
    ],
    "Organise": [
        Action("filter", "/", "organise.edit_filter", "queue", "Filter, as in risk:high -owner:bot refund"),
        Action("status", "s", "organise.status", "queue", "Cycle the status filter"),
        Action("waiting", "w", "organise.waiting", "queue", "Only those with a waiting agent, or all again"),
        Action("task", "t", "organise.task", "row", "Only this task, or all again"),
        Action("group", "S", "organise.group", "queue", "Sort and group by project, agent, deadline or risk"),
        Action("filters", "f", "organise.filters", "queue", "Use or delete a saved filter"),
        Action("save_filter", "F", "organise.save_filter", "queue", "Save the filter under a name"),
        Action("mark", "space", "organise.mark", "row", "Mark or unmark, to decide or snooze several at once"),
        Action("mark_all", "*", "organise.mark_all", "queue", "Mark everything listed"),
        Action("take", "I", "colleagues.take", "receipt", "Tell colleagues that you have it, or give it back"),
        Action("note", "C", "colleagues.note", "receipt", "Leave a note for colleagues, deciding nothing"),
        Action("snooze", "n", "organise.snooze", "marks", "Snooze, or wake a snoozed one"),
        Action("snoozed", "N", "organise.snoozed", "queue", "List the snoozed ones, or the queue again"),
    ],
    "Move": [
        Action("down", "j down", "move.scroll", "page", "Down", "down"),
        Action("up", "k up", "move.scroll", "page", "Up", "up"),
        Action("page_down", "pagedown ctrl+d", "move.scroll", "page", "A page down", "page_down"),
        Action("page_up", "pageup ctrl+u", "move.scroll", "page", "A page up", "page_up"),
        Action("top", "g home", "move.scroll", "page", "To the top", "top"),
        Action("bottom", "G end", "move.scroll", "page", "To the bottom", "bottom"),
        Action("next_receipt", "J", "move.step_receipt", "queue", "The next receipt, from a pane too", 1),
        Action("previous_receipt", "K", "move.step_receipt", "queue", "The previous receipt", -1),
        Action("next_pane", "tab", "move.cycle_panes", "queue", "The next pane", 1),
        Action("previous_pane", "shift+tab", "move.cycle_panes", "queue", "The previous pane", -1),
        Action("right", "l right", "move.sideways", "queue", "The pane or tab to the right", 1),
        Action("left", "h left", "move.sideways", "queue", "The pane or tab to the left", -1),
        Action("evidence", "1", "move.to_pane", "queue", "The Evidence pane", 0),
        Action("boundaries", "2", "move.to_pane", "queue", "The Boundaries pane", 1),
        Action("rollback", "3", "move.to_pane", "queue", "The Rollback pane", 2),
        Action("zoom", "z", "move.zoom", "queue", "Zoom the queue, or the pane that has the keys"),
    ],
    "General": [
        Action("help", "?", "general.show_help", "page", "Keys and symbols"),
        Action("palette", ": ctrl+p", "general.palette", "page", "Find an action by name"),
        Action("theme", "L", "general.theme", "page", "Switch between light and dark"),
        Action("suspend", "ctrl+z", "general.suspend", "page", "Suspend to the shell; fg brings it back"),
        Action("back", "escape", "move.back", "page", "Leave the page or pane, then clear marks, then the filter"),
        Action("quit", "q", "move.leave", "page", "Quit; on another page, go back"),
    ],
}
# fmt: on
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
        defaults = {
            key: name for name in ACTIONS.keys() - remapped.keys() for key in ACTIONS[name].keys.split()
        }
        self.actions = defaults | chosen

    def action_of(self, character: str) -> str | None:
        return self.actions.get("space" if character == " " else character)

    def keys_of(self, action: str) -> list[str]:
        return [_SHORT_NAMES.get(key, key) for key, name in self.actions.items() if name == action]

    def key_of(self, action: str) -> str:
        """An action whose key was given to another is named as the palette finds it."""
        return next(iter(self.keys_of(action)), f":{action}")


def _is_key(key: str) -> bool:
    for modifier in ("alt+", "ctrl+", "shift+"):
        key = key.removeprefix(modifier)
    return len(key) == 1 or key in _NAMED_KEYS
