import pytest

from tests.support.policy import Workplace


@pytest.fixture
def place(tmp_path, monkeypatch):
    return Workplace(tmp_path, monkeypatch)
