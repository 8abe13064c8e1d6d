import os

import pytest

from tests.support.boards.gitea_server import running_gitea
from tests.support.boards.github_mock import running_github
from tests.support.boards.hermes_board import HermesBoard
from tests.support.boards.operator_side import configure


@pytest.fixture(autouse=True)
def _no_real_board(tmp_path, monkeypatch):
    """No test sees a real token or board, or goes through a proxy."""
    for name in list(os.environ):
        if name.startswith(("GH_", "GITHUB_", "GITEA_", "HERMES_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path / "gh"))
    for name in ("GH_NO_UPDATE_NOTIFIER", "DO_NOT_TRACK"):
        monkeypatch.setenv(name, "1")


@pytest.fixture
def hermes(store, signer, tmp_path, monkeypatch):
    board = HermesBoard(tmp_path / "board")
    for name, value in board.environment.items():
        monkeypatch.setenv(name, value)
    configure(store, '[[board]]\nkind = "hermes"\n')
    return board


@pytest.fixture(scope="session")
def gitea_server():
    with running_gitea() as server:
        yield server


@pytest.fixture
def gitea(gitea_server, store, signer, monkeypatch):
    return _in_use(gitea_server.new_repository(), store, monkeypatch)


@pytest.fixture
def github(store, signer, monkeypatch):
    with running_github() as mock:
        yield _in_use(mock, store, monkeypatch)


@pytest.fixture(params=["gitea", "github"])
def forge(request):
    return request.getfixturevalue(request.param)


def _in_use(repository, store, monkeypatch):
    configure(store, repository.settings)
    monkeypatch.setenv(repository.token_variable, repository.tokens["oncall"])
    return repository
