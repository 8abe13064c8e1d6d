"""The start of a turn, and the turns that are open. Hooks import this for each call, so it stays light.

An open turn has a folder in the home, with the agent's process and the repository's state at the start.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import OutOfTouch, StorageError
from receipt_tui.gate import runs
from receipt_tui.gate.runs import OPEN_TURNS, folder_of
from receipt_tui.storage.entries import plain_entry
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.inbox.run_logs import loggable
from receipt_tui.storage.store import Store
from receipt_tui.workspace.turn_start import await_turn_start, begin_turn

FROM_OPERATOR = "From the operator, through receipt-tui:"
AGENT_FILE = "agent.json"
START_FOLDER = "start"
_LONGEST_PROMPT = 20_000
_FEWEST_WORDS = 4
_FEWEST_BYTES = 25  # For languages that put no spaces between words.
_LONGEST_TURN_SECONDS = 86_400


class Agent(NamedTuple):
    host: str
    run_id: str
    project: str
    folder: str
    """Where it works: the project, a subfolder or a worktree."""
    process: int | None = None


class OpenTurn(NamedTuple):
    agent: Agent
    inbox: str
    machine: str
    opened_at: float

    def is_abandoned(self) -> bool:
        """A process id means nothing on another machine or in another container, so there only time tells."""
        if self.agent.process and self.machine == _machine():
            return has_died(self.agent.process)
        return time.time() - self.opened_at > _LONGEST_TURN_SECONDS


def begin(store: Store, agent: Agent, prompt: str | None, model: str | None) -> str | None:
    """Returns what an operator has answered since the last turn. `prompt` is None when no person typed it.

    A prompt that interrupts a turn, or joins it, leaves it open: one receipt then covers both.
    """
    finish_abandoned(store)
    is_open = open_turn_in(folder_of(store.home, agent.run_id)) is not None
    before = latest_prompt_or_end(store, agent.run_id)
    task, unsettled = before.get("task"), before.get("unsettled", [])
    if not is_open:
        _open(store, agent)
    if prompt is None:
        return None
    said = loggable({"prompt": prompt.strip()[:_LONGEST_PROMPT]}).get("prompt", "")
    # "Yes, go on" says nothing without the task that it answers.
    is_reply = task and (
        is_open or (len(said.split()) < _FEWEST_WORDS and len(said.encode()) < _FEWEST_BYTES)
    )
    facts = {"prompt": said, "task": task if is_reply else said, "model": model}
    facts["unsettled"] = [each | {"asks": False} for each in unsettled if each["awaits"]]
    runs.add_note(store.notes, agent.run_id, "prompt", facts)
    answers = [_settle_question(store, each) for each in unsettled if each["asks"]]
    return "\n".join(filter(None, answers)) or None


def ensure_open(store: Store, agent: Agent) -> None:
    """Call it before each tool. It opens a turn if the agent works on with no prompt, as after a background task."""
    start = str(folder_of(store.home, agent.run_id) / START_FOLDER)
    if await_turn_start(start):
        return
    if next(runs.notes_of(store.notes, agent.run_id), {}).get("what") == "end":
        with suppress(OSError, StorageError):
            _open(store, agent)
            await_turn_start(start)


def cut_off(store: Store, agent: Agent) -> None:
    if open_turn_in(folder_of(store.home, agent.run_id)):
        from receipt_tui.gate.turns import ending

        ending.finish_from_record(store, agent, "cut off")


def finish_abandoned(store: Store) -> None:
    """Writes the receipts of turns whose agents have died. It is quick when there are none."""
    with suppress(OSError):
        for folder in [] if store.read_only else list((store.home / OPEN_TURNS).iterdir()):
            if (turn := open_turn_in(folder)) and turn.is_abandoned():
                from receipt_tui.gate.turns import ending

                ending.finish_for_dead_agent(
                    Store(Path(turn.inbox), store.home, alone=not store.database), turn.agent
                )


def latest_prompt_or_end(store: Store, run_id: str) -> runs.Note:
    """Each of these notes has the task, and the receipts that a later turn may settle."""
    return next(
        (note for note in runs.notes_of(store.notes, run_id) if note["what"] in ("prompt", "end")), {}
    )


def has_died(process: int | None) -> bool:
    """False too when it isn't known."""
    try:
        os.kill(process or os.getpid(), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def open_turn_in(folder: Path) -> OpenTurn | None:
    """None too when it is another account's."""
    try:
        agent, *rest = json.loads((folder / AGENT_FILE).read_bytes())
        return OpenTurn(Agent(*agent), *rest)
    except (OSError, ValueError, TypeError):
        return None


def note_later(store: Store, receipt: runs.Note, **facts: object) -> None:
    """Tells the ledger what has become of an earlier turn. `facts` are those of `TurnNote`."""
    entry = plain_entry("turn", store.clock.now(), facts, location=receipt["location"])
    store.ledger.note(entry._replace(digest=receipt["digest"]))


def _open(store: Store, agent: Agent) -> None:
    folder = folder_of(store.home, agent.run_id)
    home_folder(store.home, OPEN_TURNS)
    folder.mkdir(0o700, exist_ok=True)
    (folder / AGENT_FILE).write_text(json.dumps(OpenTurn(agent, str(store.inbox), _machine(), time.time())))
    begin_turn(agent.folder, str(folder / START_FOLDER))


def _settle_question(store: Store, receipt: runs.Note) -> str | None:
    with suppress(OutOfTouch):
        store.feed.catch_up()
        if any(entry.kind == "decision" for entry in store.ledger.about(receipt["digest"])):
            from receipt_tui.gate.turns.answer_delivery import what_was_said

            if said := what_was_said(store, receipt["digest"]):
                return said
    note_later(store, receipt, event="prompted")
    return None


def _machine() -> str:
    try:
        return f"{os.uname().nodename} {os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return os.uname().nodename
