"""The reading of a command line, compared with what bash does."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receipt_tui.policy.places import Disk, Surroundings
from receipt_tui.policy.shell.marks import NUMBER, UNKNOWN
from receipt_tui.policy.shell.walk import Listener, walk
from tests.support.policy import ruling_on

PIECES = [
    *(
        "p",
        "p ",
        " a",
        " b",
        " ",
        "\t",
        "\n",
        "\np",
        "\\\n",
        "\\",
        "\\p",
        "\\ ",
        "'",
        '"',
        "'a b'",
        '"a b"',
        "''",
    ),
    *(
        '"$"',
        "$",
        "#",
        " #",
        ";",
        ";p",
        "&&p",
        "||p",
        "|p",
        "{",
        "}",
        ",",
        "..",
        "=",
        "~",
        "/",
        "!",
        "-",
        "2",
    ),
    *("é", "\xa0", "[", "]", "(", ")", "$x", '"$x"', "${x}", "${x:-d}", "$y", "$(p c)", "`p d`", "$'a\\tb'"),
    *(
        ";x='e f';p ",
        ";(x=g);p ",
        ";x=h|p ",
        " {a,b}",
        " <<E\n$(p i)\nE\np ",
        " <<'E'\n$(p j)\nE\np ",
        "\nE",
        "\nE)",
    ),
    *(";for x in k l; do p $x; done;p ", ";if p; then x=m; fi;p ", ";{ p n; };p ", " 2>&1", ' "$(p <<E\n'),
]
# Records each command's words. With no PATH, nothing else can be started.
RECORDER = r"""PATH=/nonexistent; command_not_found_handle() { local IFS=$'\2'; printf '%s\1' "$*" >&3; }; exec 3>&1
"""


class Recorder(Listener):
    def __init__(self):
        super().__init__(Surroundings("/project", "/project", "/home/x", Disk()))
        self.commands, self.doubts = [], []

    def started(self, start):
        self.commands.append(start.words)
        return UNKNOWN

    def doubted(self, why):
        self.doubts.append(why)

    def opened(self, name, folder, writes):
        self.doubts.append("a file")

    def assigned(self, name, value):
        pass

    def backgrounded(self):
        pass


def commands_that_bash_runs(text, folder):
    bash = [shutil.which("bash"), "-c", RECORDER + text]
    ran = subprocess.run(
        bash, capture_output=True, cwd=folder, env={"HOME": "/home/x"}, stdin=subprocess.DEVNULL
    )
    return [record.split("\2") for record in ran.stdout.decode().replace("\n\1", "\1").split("\1")[:-1]]


def was_foreseen(words, foreseen):
    """A word that only the shell can know stands for whatever follows."""
    known = next((at for at, word in enumerate(foreseen) if UNKNOWN in word or NUMBER in word), None)
    return words == foreseen if known is None else words[:known] == foreseen[:known]


@settings(max_examples=700)
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def compare_with_bash(folder, note, pieces):
    text, recorder = "p " + "".join(pieces), Recorder()
    walk(text, "/project", {}, recorder)
    if not recorder.doubts and all(command[0] == "p" for command in recorder.commands):
        for words in commands_that_bash_runs(text, folder):
            assert any(was_foreseen(words, foreseen) for foreseen in recorder.commands), (text, words)
        note(text)


def test_whatever_bash_runs_was_foreseen(tmp_path):
    if not shutil.which("bash") or commands_that_bash_runs("p", tmp_path) != [["p"]]:
        pytest.skip("needs bash 4 or later")
    compared = []
    compare_with_bash(tmp_path, lambda text: compared.append(text))
    assert len(compared) > 200


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        (" && ".join(["ls"] * 4000), "more than 1,000 steps"),
        ("for a in {1..99}; do for b in {1..99}; do ls; done; done", "more than 1,000 steps"),
        ("for n in {1..900}; do echo {1..999}; done", "more than 20,000 words"),
        ("ls " * 20_000, "more than 5,000 words"),
        ("echo " + "{a,b}" * 40, "more than 5,000 words"),
        ("echo " + "x" * 300_000, "more than 200,000 characters"),
        ("echo " + "$(echo " * 500, "more than 30 levels"),
        ("a=aaaaaaaa" + '; a="$a$a"' * 40, "a value of more than"),
        ("env " * 100 + "ls", "too deep to follow"),
    ],
    ids=lambda value: value[:20],
)
def test_a_command_past_a_limit_is_held_and_the_limit_is_named(command, limit):
    ruling = ruling_on(command)
    assert ruling.effect == "hold"
    assert any(limit in rule.reason for _, rule in ruling.answers)
