"""Generated inboxes. Receipt N has `nN` in its title and `eNe` in its evidence, to be looked for on screen."""

import json
import os
import random
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from receipt_tui.review import deciding, operators
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.entries import plain_entry
from receipt_tui.storage.store import Store

TIERS = ["human-approval", "auto-then-verify", "auto"]
VERBS = ["Tidy", "Rename", "Reindex", "Document", "Profile", "Split", "Translate", "Compare"]
THINGS = ["search page", "billing export", "map tiles", "help centre", "retry queue", "stock report"]
AGENTS = ["patch-agent", "docs-agent", "data-agent", "ops-agent"]
SETTLED_SHARE = 0.9
_YEAR = 365 * 86_400


def title_mark(number: int) -> str:
    return f"n{number:06}"


def evidence_mark(number: int) -> str:
    return f"e{number:06}e"


@dataclass
class Sandbox:
    """An inbox with a home of its own."""

    folder: Path
    rng: random.Random

    def __post_init__(self) -> None:
        self.inbox = self.folder / "inbox"
        self.inbox.mkdir(parents=True)
        self.store = Store(self.inbox, self.folder / "home")
        self.signer = operators.set_up_throwaway(self.store, "bench@example.com")
        # Without the Python variables, so that a checkout keeps its bytecode as an installed copy does.
        ours = ("RECEIPT_TUI_", "PYTHON")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.environment = inherited | {
            "RECEIPT_TUI_HOME": str(self.store.home),
            "RECEIPT_TUI_INBOX": str(self.inbox),
        }
        self.high_cards: list[int] = []
        """In the order that both consoles show them."""
        self._newcomers = 0

    def fill_with_cards(self, count: int) -> "Sandbox":
        for number in range(count):
            tier = self.rng.choice(TIERS)
            self.high_cards += [number] * (tier == TIERS[0])
            self._write(f"{number:06}.json", json.dumps(self.card(number, tier)), number)
        return self

    def fill_with_mix(self, count: int) -> "Sandbox":
        for number in range(count):
            suffix, make = self.rng.choice(_MIX)
            self._write(f"{number % 20:02}/{number:06}.{suffix}", make(self, number), number)
        return self

    def settle_most(self) -> "Sandbox":
        """Logged calls then bring the ledger to as many entries as there are files."""
        files = sorted(path for path in self.inbox.rglob("*") if path.is_file())
        self.approve_one()
        for path in self.rng.sample(files, int(len(files) * SETTLED_SHARE)):
            case = open_case(self.store, path)
            if case.state == "held":
                deciding.approve(self.store, self.signer, case, Terms(override="benchmark"))
            else:
                deciding.dismiss(self.store, self.signer, case)
        return self.log_calls(len(files))

    def log_calls(self, entries: int) -> "Sandbox":
        """Until the ledger has that many entries."""
        for _ in range(entries - self.store.feed.head().seq):
            facts = {"run_id": "run", "tool": "Bash", "text": "git status"}
            self.store.ledger.note(plain_entry("call", self.store.clock.now(), facts))
        return self

    def approve_one(self) -> None:
        self.first_approved, _ = self.newcomer()
        deciding.approve(
            self.store, self.signer, open_case(self.store, self.first_approved), Terms(seconds=86_400)
        )

    def newcomer(self, on_top: bool = True) -> tuple[Path, int]:
        """A high-risk card. One `on_top` sorts above all before it, by name and by age."""
        self._newcomers += 1
        number = 999_999 - self._newcomers
        text = json.dumps(self.card(number, TIERS[0]))
        return self._write(f"-{number}.json", text, -self._newcomers if on_top else _YEAR), number

    def card(self, number: int, tier: str) -> dict[str, object]:
        high = tier == TIERS[0]
        return {
            "task": self._title(number),
            "claimed_result": f"Done on a branch, {self.rng.randrange(2, 90)} files looked at",
            "risk_tier": tier,
            "risk_reason": "customers would notice" if high else "only the team sees it",
            "evidence": [
                {"check": f"{evidence_mark(number)} holds", "checked_by": "a separate run", "result": "pass"}
            ],
            "changed": [f"src/part_{self.rng.randrange(999)}.py"],
            "rollback": {"how": "revert the commit", "who": "the owning team"},
            "open_items": [] if high or self.rng.random() < 0.3 else ["alt text is missing"],
            "approved_by": "" if high else "rule routine",
        }

    def note(self, number: int, step: int, facts: int = 3) -> dict[str, object]:
        return {
            "title": self._title(number),
            "trace_id": f"trace-{number // 40}",
            "step": step,
            "facts": [
                {"id": f"f{each}", "text": f"Fact {each}", "value": each, "source": "form"}
                for each in range(facts)
            ],
            "constraints": ["Stay within the budget"],
            "open_questions": [],
            "sources": [{"id": "form", "ref": "request form"}],
        }

    def labelled(self, number: int, checks: int = 3) -> str:
        results = "".join(
            f"  - make {evidence_mark(number)}-{each}: {each + 1} passed\n" for each in range(checks)
        )
        held = "Before action:\n  - intended side effect: deploy it to production\n" * (
            self.rng.random() < 0.3
        )
        return f"""\
Task: OPS-{number}
Owner: {self.rng.choice(AGENTS)}
Status: patch-ready
Summary: {self._title(number)}
Commit: {self.rng.getrandbits(28):07x} on work-{number}, pushed
Validation:
{results}Blocker:
  - on-call must pick a window
{held}Rollback: revert the commit
"""

    def markdown(self, number: int) -> str:
        prose = "".join(
            f"- {self.rng.choice(VERBS)} the {self.rng.choice(THINGS)} as agreed.\n" for _ in range(20)
        )
        return f"""\
# {self._title(number)}

**Task:** WEB-{number // 3}
**Status:** ready for review

## What changed

{prose}
## Tests

| Check | Result |
|---|---|
| `pytest {evidence_mark(number)}` | 19 passed |
| `mypy .` | passed |

## Blockers

None.

## Next steps

1. Review the branch.
"""

    def _title(self, number: int) -> str:
        return f"{title_mark(number)} {self.rng.choice(VERBS)} the {self.rng.choice(THINGS)}"

    def _write(self, name: str, text: str, second_of_year: int) -> Path:
        """By rename, so that it appears whole and with its time."""
        path, draft = self.inbox / name, self.folder / "draft"
        path.parent.mkdir(exist_ok=True)
        draft.write_text(text)
        os.utime(draft, (_STARTED - _YEAR + second_of_year,) * 2)
        return draft.rename(path)


_STARTED = time.time() - 60
_MIX = [
    ("json", lambda box, number: json.dumps(box.card(number, box.rng.choice(TIERS)), indent=2)),
    ("yaml", lambda box, number: yaml.dump(box.card(number, box.rng.choice(TIERS)), Dumper=yaml.CSafeDumper)),
    ("json", lambda box, number: json.dumps(box.note(number, number % 40 + 1))),
    ("txt", Sandbox.labelled),
    ("md", Sandbox.markdown),
    ("md", Sandbox.markdown),
]
