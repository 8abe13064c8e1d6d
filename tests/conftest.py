import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from receipt_tui.review import operators
from receipt_tui.storage.store import Store
from tests.support.people import make_key
from tests.support.policy import Workplace

# The tests start the program very often. Without bytecode, each start would compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_home_and_inbox(tmp_path, monkeypatch):
    """No test, and no process that it starts, can reach a real home or inbox."""
    for name in [name for name in os.environ if name.startswith("RECEIPT_TUI_") and "REQUIRE" not in name]:
        monkeypatch.delenv(name)
    for name in ("SSH_AUTH_SOCK", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    # `hook --install` writes the user's own agent settings.
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("RECEIPT_TUI_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("RECEIPT_TUI_INBOX", str(tmp_path / "inbox"))


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir(exist_ok=True)
    return (tmp_path / "inbox").resolve()


@pytest.fixture
def store(inbox):
    return Store()


@pytest.fixture
def signer(store, tmp_path):
    """The first signer, an administrator. Commands sign as them without a prompt."""
    return operators.set_up(store, "oncall@example.com", key=make_key(tmp_path / "oncall.key"))


@pytest.fixture
def place(tmp_path, monkeypatch):
    return Workplace(tmp_path, monkeypatch)
