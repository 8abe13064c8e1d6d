"""Draws docs/images/console.svg: the real console on the samples, with an agent at the gate."""

import asyncio
import re
import shutil
import tempfile
from pathlib import Path

from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Request
from receipt_tui.review import operators
from receipt_tui.storage.store import Store
from tests.support.console import console

PROJECT = Path(__file__).parent.parent
SHOWN = "Rotate the orders database password"


async def draw(folder: Path) -> str:
    store = Store(shutil.copytree(PROJECT / "inbox", folder / "inbox"), folder / "home")
    signer = operators.set_up_throwaway(store, "you@example.com")
    request = Request(
        "REL-42 Deploy 4.2 to production", "make deploy", "external-send", owner="release-agent"
    )
    with gate.Waiter(store, request, timeout=600) as waiter:
        waiter.poll()
        async with console(store, signer, size=(140, 38)) as operator:
            await operator.press(*"j" * operator.titles.index(SHOWN))
            await operator.is_on(SHOWN)
            return operator.app.export_screenshot(simplify=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        picture = asyncio.run(draw(Path(scratch)))
    # Without the web fonts, so that viewing the picture fetches nothing.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    (PROJECT / "docs/images/console.svg").write_text(
        picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    )
