import json
import subprocess
import sys

import pytest

from receipt_tui.review import cases
from receipt_tui.storage.store import Store
from tests.support.gating import held_receipt

FAULTY_PROGRAM = """
from receipt_tui.__main__ import main
from receipt_tui.storage.store import Store
Store.__init__ = lambda *_: 1 / 0
main()
"""


@pytest.mark.parametrize("more", [[], ["--install"]])
def test_a_hook_logs_a_bug_in_the_home_that_it_was_given(store, tmp_path, more):
    home, event = tmp_path / "given", json.dumps({"hook_event_name": "PreToolUse"})
    command = [sys.executable, "-c", FAULTY_PROGRAM, "hook", "codex", "--home", home, *more]
    ran = subprocess.run(command, input=event, capture_output=True, text=True, cwd=tmp_path)
    assert ran.returncode and str(home / "debug.log") in ran.stderr
    assert "ZeroDivisionError" in (home / "debug.log").read_text()
    assert not (store.home / "debug.log").exists()


def test_a_bug_leaves_its_traceback_in_the_home_without_any_values(tmp_path, inbox, monkeypatch):
    store = Store(inbox, tmp_path / "not the default")

    def faulty_rule(*_, **__):
        password = "".join(["hun", "ter2"])
        raise KeyError(password)

    monkeypatch.setattr(cases, "assess", faulty_rule)
    case, log = cases.open_case(store, held_receipt(inbox, 1, ".md")), store.home / "debug.log"
    assert "KeyError" in case.unreadable and str(log) in case.unreadable
    assert "in faulty_rule" in log.read_text() and "hunter2" not in log.read_text()
    assert log.stat().st_mode & 0o077 == 0
