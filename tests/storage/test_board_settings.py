import re
import tomllib

import pytest

from receipt_tui.errors import BadInput
from receipt_tui.storage.board_settings import boards_from
from tests.support.on_call import example

GITEA = {"kind": "gitea", "url": "https://git.example.com", "repo": "acme/shop"}


def test_the_manual_s_examples_are_valid(tmp_path):
    text = "".join(example(f"integrations/{page}.md", "toml") for page in ("hermes", "pull-requests"))
    assert [board.name for board in boards_from(tomllib.loads(text)["board"], tmp_path)] == [
        "Hermes board default",
        "git.example.com/acme/shop",
        "github.com/acme/site",
        "github.com/acme/api",
    ]


@pytest.mark.parametrize("end", ["", "/", "/api/v1/", "/acme/shop", "/acme/shop.git"])
def test_an_address_may_be_pasted_from_anywhere(tmp_path, end):
    (board,) = boards_from([GITEA | {"url": f"https://git.example.com{end}"}], tmp_path)
    assert board.api == "https://git.example.com/api/v1"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": "jira"}, "kind must be"),
        ({"labels": "agent"}, "no setting 'labels'"),
        ({"token": "hunter2"}, "doesn't belong in this file"),
        ({"token_env": "hunter2"}, "not the token"),
        ({"url": "https://me:hunter2@git.example.com"}, "must not hold"),
        ({"url": "http://git.example.com"}, "unencrypted"),
        ({"url": "git.example.com"}, "server's address"),
        ({"url": "https://git.example.com:port"}, "server's address"),
        ({"repo": "acme/.."}, "OWNER/NAME"),
        ({"repo": ["acme/shop", "Acme/Shop"]}, "listed twice"),
        ({"author": 7}, "author must be"),
        ({"every": "often"}, "not a duration"),
    ],
)
def test_a_wrong_table_is_named_with_its_cause(tmp_path, change, cause):
    with pytest.raises(BadInput, match=re.escape("config.toml: [[board]] 2: ") + f".*{cause}") as raised:
        boards_from([{"kind": "hermes"}, GITEA | change], tmp_path)
    assert "hunter2" not in str(raised.value)
