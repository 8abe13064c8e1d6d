"""An operator who answers from another thread, while the agent under test waits in this one."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from receipt_tui.gate.replacements import replacement_for
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from tests.support.processes import until

DOCS = Path(__file__).parents[2] / "docs"


class OnCall:
    def __init__(self, store, signer):
        self.store, self.signer = store, signer

    def cases(self):
        return [open_case(self.store, path) for path in sorted(self.store.inbox.glob("*.json"))]

    def waiting(self, count=1):
        """The undecided receipts that agents wait on, once there are that many."""

        def enough():
            found = [case for case in self.cases() if case.history.waiting and case.state == "held"]
            return found if len(found) >= count else None

        return until(enough, seconds=90)

    def approve(self, case=None, **terms):
        deciding.approve(self.store, self.signer, case or self.waiting()[0], Terms(**terms))

    def approve_instead(self, text):
        case = self.waiting()[0]
        self.approve(case, replacement=replacement_for(self.store, case, text))

    def reject(self, reason, case=None):
        deciding.reject(self.store, self.signer, case or self.waiting()[0], reason)

    def damage_the_ledger(self):
        """Once an agent waits."""
        self.waiting()
        replacement = self.store.home / "damaged"
        replacement.write_bytes(b"not a ledger" * 100)
        for log in self.store.home.glob("ledger.sqlite3-*"):
            log.unlink()
        replacement.replace(self.store.ledger.path)

    @contextmanager
    def meanwhile(self, work, *arguments, **options):
        with ThreadPoolExecutor(1) as pool:
            done = pool.submit(work, *arguments, **options)
            yield
            done.result()


def example(page, language="python", number=0):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)[number]


def run_example(page, number=0, **given):
    """Returns the example's variables."""
    exec(compile(example(page, number=number), page, "exec"), given)
    return given
