import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receipt_tui.policy.shell import read_script

PIECES = [
    *(
        "p",
        "p ",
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
        "é",
        "\xa0",
        "[",
        "]",
    ),
]
# Records each command's words. With no PATH, nothing else can be started.
RECORDER = r"""PATH=/nonexistent; command_not_found_handle() { printf '%s\0' "$@" $'\1' >&3; }; exec 3>&1
"""


def commands_that_bash_runs(text, folder):
    bash = [shutil.which("bash"), "-c", RECORDER + text]
    output = subprocess.run(bash, capture_output=True, cwd=folder, env={"HOME": "/home/x"}).stdout.decode()
    return [record.split("\0")[:-1] for record in output.split("\1\0")[:-1]]


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9))
def compare_with_bash(folder, compared, pieces):
    text = "p " + "".join(pieces)
    script = read_script(text, "/home/x")
    commands = [[word.text for word in command] for command in script.commands]
    if script.doubt is None and all(command[0] == "p" for command in commands):
        assert commands == commands_that_bash_runs(text, folder)
        compared.append(text)


def test_a_command_line_read_without_doubt_is_what_bash_runs(tmp_path):
    if not shutil.which("bash") or commands_that_bash_runs("p", tmp_path) != [["p"]]:
        pytest.skip("needs bash 4 or later")
    compared = []
    compare_with_bash(tmp_path, compared)
    assert len(compared) > 200


def test_a_long_chain_is_read_up_to_the_limit():
    assert read_script(" && ".join(["ls"] * 200), "/home/x").doubt is None
    assert read_script(" && ".join(["ls"] * 4000), "/home/x").doubt == "more than 200 parts"
