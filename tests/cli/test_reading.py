import json
import os

import pytest
from rich.cells import cell_len

from tests.support.needs import SHARED
from tests.support.processes import run
from tests.support.receipts import HELD_TEXT, write_card, write_native


def listed(*arguments):
    return json.loads(run("list", "--json", *arguments).stdout)


def test_list_needs_no_init_and_gives_the_open_queue_in_order(inbox):
    write_card(
        inbox, "done.json", task="Draft a page", risk_tier="auto", risk_reason="a draft", approved_by="rule"
    )
    (inbox / "half.json").write_text('{"task": ')
    (inbox / "refund.txt").write_text(HELD_TEXT)
    rows = listed()
    assert [(row["path"], row["risk"], row["state"]) for row in rows] == [
        (str(inbox / "refund.txt"), "high", "held"),
        (str(inbox / "half.json"), "medium", "unreadable"),
    ]
    assert (rows[0]["task_id"], rows[0]["blocked"]) == ("OPS-7", True)
    assert [row["state"] for row in listed("--all")] == ["held", "unreadable", "done"]


@pytest.fixture
def split_inbox(inbox):
    question = [{"text": "Should discounts stack?"}]
    write_native(inbox, "quiet", day=1, intended=[], changed=[{"text": "a.py"}], project="/srv/blog")
    more = {"project": "shop", "priority": "P1", "due": "2030-01-01T12:00:00+01:00"}
    return write_native(inbox, "asks", intended=[], open_questions=question, **more)


def test_list_and_show_say_what_needs_you_and_quote_why(split_inbox):
    asks, quiet = listed()
    expected = {"needs_you": True, "key_text": "Should discounts stack?", "project": "shop", "priority": "P1"}
    for said in (asks, json.loads(run("show", split_inbox, "--json").stdout)):
        assert said.items() >= {**expected, "due": "2030-01-01T11:00:00+00:00"}.items()
        assert said["key_line"] in range(5, len(split_inbox.read_text().splitlines()))
    assert quiet.items() >= {"needs_you": False, "project": "blog", "due": None}.items()
    first, rest = run("list").stdout.split("Unverified (1)")
    assert "Should discounts stack?" in first and "quiet" in rest


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("needs:you", "asks"),
        ("-needs:you", "quiet"),
        ("status:unverified", "quiet"),
        ("project:Blog", "quiet"),
    ],
)
def test_filters_by_need_and_project(split_inbox, query, title):
    assert [row["title"] for row in listed("--filter", query)] == [title]


def test_the_unverified_are_dismissed_together(split_inbox, signer):
    assert len(json.loads(run("dismiss", "--unverified", "--json").stdout)) == 1
    assert [row["title"] for row in listed()] == ["asks"]
    assert run("dismiss").returncode == 2


def test_list_aligns_wide_characters(inbox):
    for number, title in enumerate(["plain", "データベースの移行", "配置" * 40, "cafe\u0301 🚀"]):
        (inbox / f"{number}.txt").write_text(f"Task: OPS-{number} {title}\nBlocker: {title}\n")
    rows = run("list").stdout.splitlines()[1:]
    assert len(rows) == 4 and len({cell_len(row) for row in rows}) == 1


def test_list_says_how_many_high_risk_receipts_a_filter_hides(inbox):
    write_card(inbox)
    (inbox / "refund.txt").write_text(HELD_TEXT)
    result = run("list", "--filter", "task:ops-7")
    assert "refund.txt" in result.stdout and "card.json" not in result.stdout
    assert "hides 1 high-risk" in result.stderr


def test_the_inbox_is_the_option_then_the_environment_then_the_setting_then_here(tmp_path, monkeypatch):
    for name in ("option", "inbox", "setting", "here/inbox"):
        write_card(tmp_path / name, task=name)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/config.toml").write_text(f'inbox = "{tmp_path}/setting"')
    monkeypatch.chdir(tmp_path / "here")
    assert listed("--inbox", tmp_path / "option")[0]["title"] == "option"
    assert json.loads(run("--inbox", tmp_path / "option", "list", "--json").stdout)[0]["title"] == "option"
    assert listed()[0]["title"] == "inbox"
    monkeypatch.delenv("RECEIPT_TUI_INBOX")
    assert listed()[0]["title"] == "setting"
    (tmp_path / "home/config.toml").unlink()
    assert listed()[0]["title"] == "here/inbox"


def test_a_missing_inbox_is_not_an_empty_queue(tmp_path):
    result = run("list")
    assert result.returncode == 2 and str(tmp_path / "inbox") in result.stderr


@pytest.mark.parametrize("text", ["inbox = 3", "inbx = 'a'", "inbox = "])
def test_a_bad_setting_names_the_file(tmp_path, inbox, text):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/config.toml").write_text(text)
    result = run("list")
    assert result.returncode == 2 and "config.toml" in result.stderr


def test_show_json_has_the_promised_keys(inbox, signer):
    path = write_card(inbox)
    assert run("approve", path, "--scope", "after the backup").returncode == 0
    shown = json.loads(run("show", path, "--json").stdout)
    assert (
        shown["evidence"][0].items()
        >= {"check": "the snapshot restores", "checked_by": "restore job", "result": "pass"}.items()
    )
    assert shown["rollback"].items() >= {"how": "restore the snapshot", "who": "database on-call"}.items()
    assert (shown["dialect"], shown["state"], shown["changed"]) == ("card", "approved", ["db/0141.sql"])
    assert [shown[key] for key in ("blockers", "open_questions", "next_actions", "boundaries")] == [[]] * 4
    assert [shown[key] for key in ("owner", "status", "handed_off_at", "task_id")] == [None] * 4
    (decision,) = shown["decisions"]
    assert (decision["verdict"], decision["identity"], decision["verified"]) == (
        "approved",
        signer.identity,
        True,
    )
    assert (
        decision["scope"]["conditions"] == "after the backup"
        and decision["expires_at"] > decision["decided_at"]
    )
    assert "after the backup" in run("show", path, "--brief").stdout


def test_show_says_what_is_missing(inbox):
    (inbox / "a.md").write_text("# Tidy the docs\n\nStatus: done\n")
    assert {"  no rollback given", "  no evidence given"} <= set(
        run("show", inbox / "a.md").stdout.splitlines()
    )


def test_show_and_list_agree_that_a_receipt_is_superseded(inbox):
    for name, day in (("old", 1), ("new", 2)):
        (inbox / f"{name}.txt").write_text(
            f"Task: WEB-1\nHandoff time: 2026-12-0{day} 10:00 UTC\nBlocker: no access\n"
        )
    assert json.loads(run("show", inbox / "old.txt", "--json").stdout)["state"] == "superseded"
    assert [row["path"] for row in listed()] == [str(inbox / "new.txt")]


@pytest.mark.parametrize(("content", "cause"), [(None, "no such file"), ('{\n"a": 1,\n"a": 2}', "line 3")])
def test_show_of_an_unreadable_file_exits_2_with_the_file_and_the_cause(inbox, content, cause):
    if content:
        (inbox / "a.json").write_text(content)
    result = run("show", inbox / "a.json")
    assert result.returncode == 2 and "a.json" in result.stderr and cause in result.stderr


@pytest.mark.parametrize(
    "command", [["list"], ["list", "--json"], ["show"], ["show", "--json"], ["show", "--brief"], ["report"]]
)
def test_escapes_and_secrets_never_reach_the_terminal(inbox, command):
    token = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    path = write_card(inbox, "a\x1b[2J.json", task=f"Drop \x1b]0;x\x07\u202e {token}")
    printed = run(*command, *[path] * (command[0] == "show")).stdout
    assert "Drop" in printed and "202e" in printed
    assert not any(bad in printed for bad in ("\x1b", "\x07", "\u202e", token[4:20]))


def test_every_corpus_file_opens_with_a_title():
    corpus = SHARED / "corpus"
    if not corpus.is_dir():
        pytest.skip("needs the public corpus")
    labels = json.loads((corpus / "labels.json").read_text())
    rows = [
        row
        for row in listed("--all", "--inbox", corpus)
        if os.path.basename(row["path"]).split("#")[0] in labels
    ]
    assert len(rows) >= len(labels) - 1
    assert all(row["title"] and row["state"] != "unreadable" for row in rows)
