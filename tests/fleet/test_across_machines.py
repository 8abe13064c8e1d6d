"""An agent on one machine, operators on others."""

import json
import os

from tests.support import processes
from tests.support.people import make_key


def test_three_steps_lead_from_an_empty_database_to_a_gated_command(database_url, tmp_path):
    def machine(name, **variables):
        (folder := tmp_path / name).mkdir()
        places = {"RECEIPT_TUI_HOME": str(folder / "home"), "RECEIPT_TUI_INBOX": str(folder / "inbox")}
        return {"env": os.environ | places | variables, "cwd": folder}

    admin = machine("admin", RECEIPT_TUI_DATABASE=database_url)
    key = make_key(tmp_path / "key")
    assert processes.run("init", "--identity", "a@example.com", "--key", key, **admin).returncode == 0
    founded = processes.run("fleet", "init", **admin)
    assert founded.returncode == 0, founded.stderr
    lines = processes.run("fleet", "invite", "ci", **admin).stdout.splitlines()
    ci = machine("ci", **dict(line.split("=", 1) for line in lines))

    job = processes.start("run", "--class", "spend", "--", "touch", "ran", **ci)
    (row,) = processes.until(lambda: json.loads(processes.run("list", "--json", **admin).stdout))
    assert row["waiting"] == 1 and "/inbox/ci/" in row["path"] and not (ci["cwd"] / "ran").exists()
    assert processes.run("approve", row["path"], **admin).returncode == 0
    assert job.wait(60) == 0 and (ci["cwd"] / "ran").exists()

    (written,) = (ci["cwd"] / "inbox").glob("*.json")
    decision, outcome = json.loads(written.read_text())["receipt_decisions"]
    assert (decision["verdict"], outcome["exit_code"]) == ("approved", 0)
    for each in (admin, ci):
        audit = processes.run("audit", **each)
        assert audit.returncode == 0, audit.stdout + audit.stderr
    with open(row["path"]) as mirrored:
        assert mirrored.read() == written.read_text()
