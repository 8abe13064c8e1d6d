"""`report` and `archive`."""

import json
import os
import time
from datetime import UTC, datetime

from markdown_it import MarkdownIt

from tests.support.processes import run
from tests.support.receipts import HELD_TEXT, write_card, write_native


def test_the_report_has_what_is_open_live_and_decided(inbox, signer):
    write_card(inbox, "open.json", task="Drop table open")
    os.utime(write_card(inbox, "live.json", task="Drop table live"), (time.time() - 7_300,) * 2)
    run("approve", inbox / "live.json", "--uses", "3")
    run("reject", write_card(inbox, "no.json", task="Drop table no"), "--reason", "still in use")
    _, open_part, live, decided, waits = run("report", "--since", "8h").stdout.split("\n## ")
    assert open_part.startswith("Open (1)") and "Drop table open" in open_part
    assert live.startswith("Still live (1)") and "Drop table live" in live and live.rstrip().endswith("| 3 |")
    assert (
        decided.startswith("Decided (2)")
        and "rejected | oncall@example.com" in decided
        and "still in use" in decided
    )
    assert "longest 2h" in waits
    later = json.loads(run("report", "--since", "0.001s", "--json").stdout)
    assert [len(later[key]) for key in ("open", "decided", "live")] == [1, 0, 1]


def test_receipt_text_is_only_text_in_the_report(inbox):
    write_card(inbox, task="Drop | ![x](http://example.com/x) <img src=x> @here **now**")
    html = MarkdownIt("js-default", {"html": True}).render(run("report").stdout)
    assert "<td>Drop | ![x](http://example.com/x) &lt;img src=x&gt; ＠here **now**</td>" in html


def test_archive_moves_only_what_is_settled_and_keeps_it_searchable_and_verifiable(store, inbox, signer):
    write_card(inbox, "open.json", task="Drop table open")
    run("approve", write_card(inbox, "live.json", task="Drop table live"))
    used = write_card(inbox, "team/used.json", task="Drop table used")
    run("approve", used)
    assert run("wait", used).returncode == 0
    before = used.read_bytes()

    assert "used.json" in run("archive", "--dry-run").stdout and used.exists()
    assert json.loads(run("archive", "--older-than", "1d", "--json").stdout) == []
    assert run("--read-only", "archive").returncode == 1 and used.exists()
    (move,) = json.loads(run("archive", "--json").stdout)
    assert sorted(path.name for path in inbox.rglob("*.*")) == ["live.json", "open.json"]
    with open(move["to"], "rb") as archived:
        assert archived.read() == before

    (row,) = json.loads(run("list", "--archived", "--filter", "used", "--json").stdout)
    assert (row["path"], row["state"]) == (move["to"], "used")
    assert json.loads(run("show", move["to"], "--json").stdout)["decisions"][0]["verified"]
    assert run("audit").returncode == 0


def test_archive_takes_a_diff_along_and_retires_only_old_run_logs(store, inbox, signer):
    for name, last_call in (("old", "2020-01-02T00:00:00Z"), ("going", datetime.now(UTC).isoformat())):
        lines = [
            {"receipt_tui_run": 1, "run_id": name, "at": "2020-01-01T00:00:00Z"},
            {"text": "ls", "at": last_call},
        ]
        (inbox / f"{name}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    run("dismiss", write_native(inbox, "change"))
    (inbox / "change.json.diff").write_text("+a\n")
    run("archive", "--older-than", "7d")
    assert [path.name for path in inbox.iterdir()] == ["going.jsonl"]
    assert {path.name for path in store.archive.rglob("*.*")} == {
        "old.jsonl",
        "change.json",
        "change.json.diff",
    }


def test_a_name_can_be_used_again_after_archiving(store, inbox, signer):
    for version in ("first", "second"):
        path = inbox / "HANDOFF.txt"
        path.write_text(HELD_TEXT.replace("duplicate", version))
        assert json.loads(run("show", path, "--json").stdout)["state"] == "held"
        run("dismiss", path)
        run("archive")
    assert len(list(store.archive.rglob("HANDOFF.txt"))) == 2 and not path.exists()


def test_archive_keeps_the_note_that_an_open_seam_is_checked_against(inbox):
    slots = {"trace_id": "t", "facts": [], "open_questions": [], "sources": []}
    for step, constraints in ((1, ["no weekend work"]), (2, [])):
        (inbox / f"{step}.json").write_text(json.dumps({**slots, "step": step, "constraints": constraints}))
    assert json.loads(run("archive", "--json").stdout) == []
    assert "no weekend work" in run("show", inbox / "2.json").stdout
