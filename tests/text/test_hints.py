import pytest

from receipt_tui.text.hints import Hints

HINTS = ["password '", "://", "<<<", "7z", "k_live_", "mc alias set", "-key "]


@pytest.mark.parametrize("filler", ["", "a password is a key, mc\n" * 500], ids=["short", "long"])
@pytest.mark.parametrize("hint", HINTS)
def test_exactly_the_hints_in_a_text_are_found_even_inside_a_word(hint, filler):
    assert Hints(HINTS).found_in(f"{filler}x{hint}y{filler}") == {hint}


def test_a_word_that_was_met_without_its_hint_still_leads_to_it():
    hints = Hints(HINTS)
    assert hints.found_in("the ssh key is a k live one") == set()
    assert hints.found_in("ssh-key is k_live_one") == {"-key ", "k_live_"}
