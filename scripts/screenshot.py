"""Draws the pictures in docs/images: the real console on the samples, with a turn and a held call of the real hook."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from receipt_tui.review import deciding, operators
from receipt_tui.storage.store import Store
from tests.support import hooks
from tests.support.console import console
from tests.support.repositories import git, with_remote
from tests.support.turns import ALL_TESTS, Run, new_shop

PROJECT = Path(__file__).parent.parent
TASK = "Add discount codes to the cart"
WITH_DISCOUNTS = """\
CODES = {"WELCOME": 10, "SPRING": 15}


def total(prices, code=None):
    percent = CODES.get(code, 0)  # An unknown code gives no discount.
    return sum(prices) * (100 - percent) // 100
"""


def work_a_turn(run: Run) -> None:
    run.prompt(TASK)
    run.write("prices.py", WITH_DISCOUNTS)
    run.shell(ALL_TESTS)
    run.shell("git commit -am 'Add discount codes'")
    run.stop("The cart now takes a discount code.\nNot verified: rounding.\nShould discounts stack?")


def ask_to_force_push(run: Run) -> subprocess.Popen[str]:
    """Returns the hook, which waits."""
    with_remote(run.project)
    hooks.install("claude-code", run.project, profile="routine")
    run.prompt("Reword the last commit of main")
    run.shell(ALL_TESTS)
    git(run.project, "commit", "--amend", "-m", "Add prices and their tests")
    push = hooks.shell_event("claude-code", run.project, "git push --force origin main")
    return hooks.start_hook("claude-code", run.project, push)


async def draw(folder: Path) -> dict[str, str]:
    inbox = shutil.copytree(PROJECT / "inbox", folder / "inbox")
    os.environ.update(HOME=str(folder), RECEIPT_TUI_HOME=str(folder / "home"), RECEIPT_TUI_INBOX=str(inbox))
    store = Store()
    signer = operators.set_up_throwaway(store, "you@example.com")
    work_a_turn(Run(store, new_shop(folder / "shop"), "run-2"))
    hook = ask_to_force_push(Run(store, new_shop(folder / "api")))
    push = hooks.waiting_case(store)
    held = push.receipt.title
    try:
        async with console(store, signer, size=(132, 36)) as operator:

            async def picture(title: str, *keys: str, showing: str) -> str:
                await operator.press("escape", "g", *"j" * operator.titles.index(title))
                await operator.is_on(title)
                await operator.press(*keys)
                await operator.sees(showing)
                # A name of the same length keeps the picture's columns straight.
                return operator.app.export_screenshot().replace(
                    str(folder), "/home/you/source".rjust(len(str(folder)))
                )

            return {
                "console": await picture(TASK, showing="Should discounts stack?"),
                "held-call": await picture(held, showing="Held for a decision"),
                "approve": await picture(held, "a", showing="Code"),
                "diff": await picture(TASK, "D", showing="percent"),
            }
    finally:
        deciding.reject(store, signer, push, "it is only for a picture")
        hooks.ended(hook)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pictures = asyncio.run(draw(Path(scratch).resolve()))
    for name, picture in pictures.items():
        # Without the web fonts, so that viewing the picture fetches nothing.
        picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
        (PROJECT / f"docs/images/{name}.svg").write_text(
            picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
        )
