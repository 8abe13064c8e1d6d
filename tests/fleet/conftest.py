import sys

import pytest

from tests.support.postgres import database_url, server  # noqa: F401


@pytest.fixture
def team(database_url, tmp_path):  # noqa: F811
    from tests.support.fleets import Team  # It needs psycopg, without which these tests are skipped.

    return Team(tmp_path, database_url)


@pytest.fixture
def agent(team):
    return team.invite("ci")


@pytest.fixture(autouse=True)
def _no_process_is_left():
    yield
    started = getattr(sys.modules.get("tests.support.fleets"), "started", [])
    while started:
        started.pop().kill()
