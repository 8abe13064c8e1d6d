import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipt_tui.console.content.diff_block import DiffBlock
from receipt_tui.storage.store import Store
from receipt_tui.text.visible import one_line
from receipt_tui.workspace.patches import FileDiff
from tests.support.console import console
from tests.support.repositories import commit_all, new_repository, with_root


@pytest.fixture
def work(store, tmp_path):
    return with_root(store, new_repository(tmp_path.resolve() / "work"))


async def test_a_commit_is_shown_file_by_file_with_secrets_masked(work, medium):
    token = "ghp_" + "a1B2" * 9
    (work / "app.txt").write_text(f"two {token} \x1b[2J\n")
    (work / "big.py").write_text("".join(f"value_{number} = {number}\n" for number in range(50_000)))
    medium("work", workspace=str(work), commit=commit_all(work, "Add values"))
    async with console(Store(), size=(80, 24)) as operator:
        await operator.press("D")
        await operator.sees(r"1 + two ghp_[masked] \x1b[2J")
        assert "1 - one" in operator.text
        assert "2 files +50,001 -1" in operator.lines[0]
        await operator.press("space")
        await operator.sees("1 + value_0 = 0")
        await operator.press("G")
        await operator.sees("50000 + value_49999 = 49999")
        assert len(operator.app.screen.detail._wrapped) < 200
        await operator.press("K")
        await operator.sees("1 - one")


async def test_the_page_or_the_key_says_why_there_is_no_diff(work, medium):
    medium("plain", day=1)
    medium("invented", day=2, workspace=str(work), commit="1234567abc")
    async with console(Store()) as operator:
        await operator.press("D")
        await operator.sees("It names no commit")
        await operator.press("j", "D")
        await operator.until(lambda: "Diff" in operator.lines[0] and "1234567" in operator.text)


def test_code_is_coloured_by_its_language():
    _, _, *code = DiffBlock(FileDiff("a.py", "added", "@@ -0,0 +1 @@\n+return 'x'  # why")).lines(1, 80)[0]
    tones = {span.text: span.tone for span in code}
    assert (tones["return"], tones["x"], tones["# why"]) == ("added accent", "added warn", "added dim")


@given(st.text(st.sampled_from("a #'\"日\t\ufeff\r="), max_size=60), st.integers(8, 30))
def test_colouring_and_folding_hide_nothing(text, width):
    lines = DiffBlock(FileDiff("a.py", "added", f"@@ -0,0 +1 @@\n+{text}.")).lines(1, width)
    drawn = "".join(span.text for line in lines for span in line)
    assert drawn.replace(" ", "") == f"1+{one_line(text)}.".replace(" ", "")
