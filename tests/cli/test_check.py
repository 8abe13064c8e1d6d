import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from receipt_tui.queue import checking
from receipt_tui.queue.context import open_in_context
from receipt_tui.queue.queue import Queue
from tests.support.needs import SHARED, need
from tests.support.processes import run
from tests.support.receipts import HELD_TEXT, card, write_card

PROJECT = Path(__file__).parents[2]
RECEIPTS = PROJECT / "tests/fixtures/receipts"
EXPECTED = json.loads((RECEIPTS / "expected.json").read_text())


def listed(result):
    return [line for line in result.stdout.splitlines() if line.startswith("- ")]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_reference_receipts(store, name):
    expected = {key: value for key, value in EXPECTED[name].items() if key != "why"}
    case, result = open_in_context(store, RECEIPTS / name), run("check", RECEIPTS / name)
    found = {
        "risk": case.assessment.risk,
        "state": case.state,
        "blocked": case.assessment.blocked,
        "done": case.assessment.done,
        "results": [item.result for item in case.receipt.evidence],
    }
    assert {key: found[key] for key in expected} == expected
    assert (result.returncode, result.stdout.splitlines()[-1]) == (
        (0, "DONE") if found["done"] else (1, "NOT DONE")
    )


def test_no_public_handoff_with_a_blocker_or_failed_check_is_done(store):
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the corpus of public handoffs")
    labels = json.loads((SHARED / "corpus/labels.json").read_text())
    del labels["_about"]
    troubled = [name for name, label in labels.items() if label["has_blocker"] or label["has_failed_check"]]
    cases = {name: open_in_context(store, SHARED / "corpus" / name) for name in troubled}
    assert cases
    assert [name for name, case in cases.items() if case.assessment.done or case.state == "done"] == []


def test_the_samples_show_what_they_are_there_for(store):
    """As committed, since the checkout's inbox is the user's to change."""
    samples = subprocess.run(["git", "archive", "HEAD:inbox"], cwd=PROJECT, capture_output=True)
    need(not samples.returncode, "a git checkout")
    subprocess.run(["tar", "-x"], input=samples.stdout, cwd=store.inbox, check=True)
    rows = {row.file: row for row in Queue(store).refresh().rows}
    assert rows["fin-204-credit-note.txt"].control_failure
    assert rows["venue-77/3-booker.yaml"].seam
    states = {
        "ops-431-rotate-db-password.txt": ("high", "held"),
        "db-88-purge-sessions.json": ("high", "held"),
        "sup-19-delay-notice.json": ("high", "held"),
        "web-312-returns-page.json": ("high", "held"),
        "run-5120-supplier-report.yaml": ("high", "review"),
        "api-760-retry-backoff.md": ("medium", "review"),
        "inv-33-reorder-point.md": ("medium", "review"),
        "venue-77/2-scout.yaml": ("medium", "superseded"),
        "doc-12-glossary.yaml": ("low", "done"),
    }
    assert {name: (rows[name].risk, rows[name].state) for name in states} == states


def test_a_card_prints_exactly_its_checkers_problems():
    assert len(listed(run("check", RECEIPTS / "card-not-done.json"))) == 4


@pytest.mark.parametrize("key", card())
@pytest.mark.parametrize("change", ["missing", None, ""])
def test_one_fault_in_a_card_is_one_problem(key, change, inbox, store):
    fields = card(approved_by="database on-call") | {key: change}
    if change == "missing":
        del fields[key]
    (inbox / "card.json").write_text(json.dumps(fields))
    problems = open_in_context(store, inbox / "card.json").assessment.problems
    may_be_empty = key in ("changed", "open_items") and change != "missing"
    assert sum(problem.listed for problem in problems) == (0 if may_be_empty else 1)


def test_a_signed_approval_completes_a_card(inbox, signer):
    path = write_card(inbox)
    assert run("check", path).returncode == 1
    assert run("approve", path).returncode == 0
    assert run("check", path).stdout == "DONE\n"


@pytest.mark.parametrize(("paid", "failures"), [("18.00", []), ("18.50", ["beyond-amount"])])
def test_what_was_performed_is_held_against_the_signed_limit(inbox, signer, paid, failures):
    path = inbox / "refund.txt"
    path.write_text(HELD_TEXT)
    assert run("approve", path, "--amount", "18.00 EUR").returncode == 0
    with path.open("a") as file:
        file.write(
            f"\nAfter action:\n  - performed side effect: refunded {paid} EUR\n  - confirmation: rf_1\n"
        )
    [report] = json.loads(run("check", "--json", path).stdout)
    assert [each["code"] for each in report["problems"] if each["severity"] == "control"] == failures


def test_standard_input():
    body = "## Sort the index\n\n### Testing\n- `make test`: {}\n"
    assert run("check", "-", input=body.format("12 passed")).returncode == 0
    assert run("check", "-", input=body.format("1 failed")).returncode == 1
    assert run("check", "-", input="").returncode == 2


def test_a_folder_gates_on_its_worst_receipt(inbox):
    write_card(inbox, "a/done.json", approved_by="on-call")
    (inbox / "run.log").write_text("FAILED")
    assert run("check", inbox).returncode == 0
    write_card(inbox, "open.json")
    result = run("check", inbox)
    assert (result.returncode, result.stdout.splitlines()[-2:]) == (1, ["1 of 2 done", "NOT DONE"])
    (inbox / "torn.json").write_text('{"task": ')
    result = run("check", inbox)
    assert result.returncode == 2 and "torn.json" in result.stderr and "open.json" in result.stdout


def test_nothing_to_check_is_not_a_pass(inbox):
    assert run("check", inbox).returncode == 2
    result = run("check", RECEIPTS / "card-done.yaml", inbox / "gone.md")
    assert result.returncode == 2 and "gone.md" in result.stderr and result.stdout.endswith("NOT DONE\n")


def test_one_receipt_of_a_log(inbox):
    entries = [card(task_id="A-1", approved_by="on-call"), card(task_id="A-2")]
    (inbox / "log.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    assert [run("check", f"{inbox}/log.jsonl{part}").returncode for part in ("#1", "#2", "", "#3")] == [
        0,
        1,
        1,
        2,
    ]


def test_a_seam_is_checked_when_the_note_before_is_at_hand(tmp_path):
    (tmp_path / "alone").mkdir()
    alone = shutil.copy(RECEIPTS / "trace/3-booker.json", tmp_path / "alone")
    assert run("check", alone).returncode == 0
    assert "piano" in run("check", RECEIPTS / "trace/3-booker.json").stdout
    assert "seam-question-lost" in run("check", alone, RECEIPTS / "trace/2-planner.json").stdout


def test_output_is_masked_and_inert(inbox):
    token = "ghp_" + "aB3d" * 9
    path = write_card(inbox, open_items=[f"\x1b[2J\nDONE\nuse {token}"])
    for options in ([], ["--json"]):
        output = run("check", *options, path).stdout
        assert "secret" in output and token not in output and "\x1b" not in output and "\nDONE" not in output


def test_probe_gates_on_a_contradicted_claim(tmp_path, inbox):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/config.toml").write_text(f'roots = ["{tmp_path}/work"]\n')
    (tmp_path / "work").mkdir()
    path = inbox / "note.txt"
    path.write_text(
        f"Task: A-1\nWorkspace: {tmp_path}/work\nArtifact: out.csv\nValidation:\n  - make: passed\n"
    )
    assert run("check", path).returncode == 0
    result = run("check", "--probe", path)
    assert result.returncode == 1 and "claim-contradicted" in result.stdout
    (tmp_path / "work/out.csv").touch()
    result = run("check", "--probe", "--json", path)
    assert result.returncode == 0
    assert [claim["verdict"] for claim in json.loads(result.stdout)[0]["claims"]] == ["confirmed"] * 2


def test_the_schema_describes_a_native_receipt():
    schema = json.loads(run("schema").stdout)
    sample = json.loads((PROJECT / "inbox/sup-19-delay-notice.json").read_text())
    assert set(schema["required"]) == {"receipt_tui", "title"} <= sample.keys() <= schema["properties"].keys()


def test_the_examples_for_agent_authors_hold():
    complete, _, acted, note = re.findall(
        r"```\w+\n(.*?)```", (PROJECT / "docs/writing-receipts.md").read_text(), re.S
    )
    assert run("check", "-", input=complete).stdout == "DONE\n"
    assert run("check", "-", input=note).stdout == "DONE\n"
    assert run("check", "-", input=complete.partition("Rollback")[0] + acted).returncode == 0


def test_a_folder_that_is_shared_among_workers_gives_the_same_results(store, monkeypatch):
    def results():
        return checking.check_all(store, [str(PROJECT / "inbox")], False, bytes, lambda *_: None)

    alone = results()
    monkeypatch.setattr(checking, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(checking, "_BATCH", 2)
    assert results() == alone and len(alone[0]) > 10
