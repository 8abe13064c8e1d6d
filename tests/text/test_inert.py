import pytest

from receipt_tui.text.inert import without_references


@pytest.mark.parametrize(
    ("text", "active"),
    [
        ("cc @acme/everyone", "@"),
        ("(@bo), _@bo_, é@bo", "@"),
        ("closes #12 and acme/shop#3", "#"),
        ("fixes !12", "!"),
        ("resolves gh-12", "-"),
        ("closes https://git.example.com/acme/shop/issues/12", "issues/1"),
        ("&#64;bo &#x40;bo &commat;bo", "&"),
        ("done\n/merge", "\n"),
    ],
)
def test_nothing_mentions_or_refers(text, active):
    assert active not in without_references(text)


def test_addresses_and_commands_stay_as_they_are():
    text = "oncall@example.com may run `ssh deploy@db1 'a && b' # note`!"
    assert without_references(text) == text
