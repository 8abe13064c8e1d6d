import json
import shutil
from pathlib import Path

import pytest

from receipt_tui.adapters.python.seam_check import check_seam
from receipt_tui.errors import ReceiptError
from tests.support.processes import run

TRACE = Path(__file__).parents[1] / "fixtures/receipts/trace"
INTAKE, PLANNER, BOOKER = sorted(TRACE.iterdir())
PIANO = "Does the piano fit the new stairwell?"


def save(path, source, **changes):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(json.loads(source.read_text()) | changes))
    return path


def test_seam():
    assert run("seam", INTAKE, PLANNER).stdout == "PASS\n"
    result = run("seam", PLANNER, BOOKER)
    assert result.returncode == 1 and PIANO in result.stdout and "Crew size" in result.stdout
    report = json.loads(run("seam", "--json", PLANNER, BOOKER).stdout)
    assert [each["code"] for each in report["problems"]] == ["seam-fact-unsourced", "seam-question-lost"]
    assert run("seam", PLANNER, "gone.json").returncode == 2


def test_a_trace_by_id_folder_or_files(inbox):
    shutil.copytree(TRACE, inbox / "move")
    results = [run("trace", *names) for names in (["move-309"], [TRACE], [BOOKER, INTAKE, PLANNER])]
    assert [(result.returncode, result.stdout) for result in results] == [(1, results[0].stdout)] * 3
    assert "intake → planner: passed\nplanner → booker: failed\n" in results[0].stdout
    items = json.loads(run("trace", "--json", TRACE).stdout)["items"]
    assert [(item["text"], item["lost_at"]) for item in items if item["lost_at"]] == [(PIANO, 2)]


def test_an_unknown_or_mixed_trace_is_a_wrong_call(tmp_path):
    assert run("trace", "move-1").returncode == 2
    result = run("trace", INTAKE, save(tmp_path / "other.json", PLANNER, trace_id="move-1"))
    assert result.returncode == 2 and "several traces" in result.stderr


def test_of_a_repeated_step_the_later_run_counts(inbox):
    save(inbox / "1.json", INTAKE)
    save(inbox / "2-b.json", PLANNER, facts=[], handed_off_at="2026-12-30T08:00:00Z")
    save(inbox / "2-a.json", PLANNER, handed_off_at="2026-12-30T09:00:00Z")
    report = json.loads(run("trace", "--json", "move-309").stdout)
    assert (report["notes"], report["passed"]) == (["1.json", "2-a.json"], True)


def test_comparing_with_a_good_trace_and_a_shadow_run(tmp_path):
    save(tmp_path / "good/1.json", INTAKE)
    save(tmp_path / "good/2.json", PLANNER)
    assert run("trace", INTAKE, PLANNER, "--good", tmp_path / "good").returncode == 0
    shadow = save(tmp_path / "shadow.json", PLANNER, constraints=["Use the small van"])
    result = run("trace", INTAKE, PLANNER, "--shadow", shadow)
    assert result.returncode == 1 and "- planner: lacks the constraint: Use the small van" in result.stdout


def test_a_pipeline_checks_paths_or_dicts():
    assert check_seam(INTAKE, str(PLANNER)) == []
    problems = check_seam(json.loads(PLANNER.read_text()), json.loads(BOOKER.read_text()))
    assert [problem.code for problem in problems] == ["seam-fact-unsourced", "seam-question-lost"]
    assert "seam-no-slots" in [problem.code for problem in check_seam(INTAKE, {"summary": "All is well"})]
    with pytest.raises(ReceiptError, match="no such file"):
        check_seam(INTAKE, "gone.json")
