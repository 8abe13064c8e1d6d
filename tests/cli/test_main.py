import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import click
import pytest

from receipt_tui.cli.main import COMMANDS, receipt_tui
from tests.support.needs import need_program
from tests.support.processes import PROGRAM, run
from tests.support.receipts import write_card


def test_version():
    assert version("receipt-tui") in run("--version").stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_an_example(name):
    context = click.Context(receipt_tui)
    assert "Example" in receipt_tui.get_command(context, name).get_help(context)


def test_the_console_refuses_to_start_without_a_terminal():
    result = run()
    assert result.returncode == 2 and "receipt-tui list" in result.stderr


def test_bash_completes_commands_and_options():
    need_program("bash")
    script = f"""
        PATH={Path(PROGRAM).parent}:$PATH
        eval "$(receipt-tui completion bash)"
        COMP_WORDS=(receipt-tui appr) COMP_CWORD=1; _receipt_tui_completion receipt-tui
        COMP_WORDS=(receipt-tui approve --dest) COMP_CWORD=2; _receipt_tui_completion receipt-tui
        echo "${{COMPREPLY[@]}}"
    """
    assert (
        subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout
        == "approve --destination\n"
    )


@pytest.mark.parametrize("command", ["list", "show", "check", "verify", "approve", "audit"])
def test_commands_load_no_user_interface(inbox, signer, command):
    path = write_card(inbox)
    arguments = [command] if command in ("list", "audit") else [command, str(path)]
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "receipt_tui", *arguments], capture_output=True
    )
    assert b"receipt_tui.review" in imported.stderr and b"textual" not in imported.stderr
