"""An action in the agent's own words is read as a command only where that could find something."""

from hypothesis import given, settings
from hypothesis import strategies as st

from receipt_tui.workspace.previews.command_previews import preview_command, preview_sentence

WORDS = "refund the Run deploy.sh missing.sh mytool git push rm sh source cd time make charge, 5% A=1 ; *.sh"


@settings(max_examples=300)
@given(words=st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=4))
def test_a_sentence_gets_the_preview_that_it_would_as_a_command(tmp_path, monkeypatch, words):
    (tmp_path / "bin").mkdir(exist_ok=True)
    for script in (tmp_path / "deploy.sh", tmp_path / "bin/mytool"):
        script.write_text("#!/bin/sh\necho deploying\n")
        script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:/usr/bin:/bin")
    arguments = " ".join(words), str(tmp_path), lambda path: True
    assert [*map(list, preview_sentence(*arguments))] == [*map(list, preview_command(*arguments))]
