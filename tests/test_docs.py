import re
import subprocess
import sys
from pathlib import Path

import pytest

from receipt_tui.console.actions import Keymap
from receipt_tui.reading.labels.vocabulary import vocabulary_with
from receipt_tui.storage.store import Store
from tests.support.processes import run

PROJECT = Path(__file__).parent.parent
PAGES = [*PROJECT.glob("*.md"), *(PROJECT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_and_key_references_are_current(tmp_path):
    """In a process of its own, since click keeps a command's help option from its first use."""
    subprocess.run([sys.executable, "-m", "scripts.references", tmp_path], cwd=PROJECT, check=True)
    for page in ("commands.md", "keys.md"):
        assert (PROJECT / "docs" / page).read_text() == (tmp_path / page).read_text(), (
            "run scripts.references"
        )


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_example_settings_are_accepted(tmp_path):
    example = re.search(r"(?s)```toml\n(.*?)```", (PROJECT / "docs/settings.md").read_text())[1]
    (tmp_path / "config.toml").write_text(example)
    settings = Store(home=tmp_path).settings
    assert vocabulary_with(settings.labels) and Keymap(settings.keys, tmp_path)
    assert settings.roots == (Path("/srv/checkouts"),)


def test_the_readme_s_receipt_is_decided_as_shown(inbox, signer):
    receipt, decision = re.findall(r"(?s)```markdown\n(.*?)```", (PROJECT / "README.md").read_text())
    (inbox / "refund.md").write_text(receipt)
    assert re.search(r"high +held", run("list").stdout)
    assert run("approve", inbox / "refund.md", "--for", "30m").returncode == 0
    undated = {line for line in decision.splitlines() if not line.endswith("Z")}
    assert undated <= set((inbox / "refund.md").read_text().splitlines())
    assert run("wait", inbox / "refund.md").returncode == 0
