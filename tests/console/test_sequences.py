import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from receipt_tui.console.terminal.sequences import InputDecoder


def decoded(*parts):
    decoder = InputDecoder()
    messages = [message for part in parts for message in decoder.feed(part)] + decoder.give_up()
    return [
        each.key if isinstance(each, events.Key) else getattr(each, "text", type(each).__name__)
        for each in messages
    ]


SENT = {
    "a\x1b[Ab": ["a", "up", "b"],
    "\x1bOP\x1b[6~\x1b[Z\x1b[[B": ["f1", "pagedown", "shift+tab", "f2"],
    "\x1b\x1b": ["escape", "escape"],
    "\x1bxj": ["alt+x", "j"],
    "\x1b[<0;3;4M\x1b[<0;3;4m": ["MouseDown", "MouseUp"],
    "\x1b[0;;3:13u\x1b[M ax\x1b[48;9999;9999;0;0t": [],
    "\x1b[200~a\x1b[31m\rb\x1b[201~j": ["a\x1b[31m\rb", "j"],
    "\x1b[200~never ended": ["never ended"],
    "\x1b[0;;26085:26412:35486:12398:25991:31456u": [*"日本語の文章"],
    "\x1b[97;2u\x1b[117;5u\x1b[13u\x1b[27u\x1b[97;1:3u\x1b[57441;2u": ["A", "ctrl+u", "enter", "escape"],
    "\x1b[?1;2cj\x1bP>|tmux 3.4\x1b\\k\x1b]52;c;YQ==\x07": ["j", "k"],
    f"\x1b[{'1;' * 99}mj\x1b[1114112u\x1b[0;;{'9' * 30}u": ["j"],
    "\x1b[12\x1b[B\x1b[3;": ["down"],
}


@pytest.mark.parametrize("sent", SENT)
def test_input_means_the_same_however_it_is_cut_up(sent):
    assert decoded(sent) == decoded(*sent) == SENT[sent]


@given(
    st.lists(
        st.sampled_from([*"\x1b\x1b[[O]P;:u~M<m$y?\x07\\é019", "\x1b[", "200~", "201~", "55296", "9" * 9])
    )
)
def test_no_input_raises_or_blocks_the_keys_after_it(parts):
    decoder = InputDecoder()
    decoder.feed("".join(parts))
    decoder.give_up()
    assert [each.key for each in decoder.feed("j")] == ["j"]
