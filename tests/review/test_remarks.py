"""Taking a receipt and leaving notes, in a home that a team shares."""

import json

import pytest

from receipt_tui.errors import BadInput, Conflict
from receipt_tui.review import remarks
from receipt_tui.review.cases import open_case
from receipt_tui.storage.entries import NewEntry, new_id
from tests.support.console import console
from tests.support.gating import approve, denial, hold
from tests.support.people import enrol
from tests.support.processes import run


@pytest.fixture
def colleague(store, signer):
    return enrol(store, signer, "bo@example.com")


def test_colleagues_see_who_has_a_receipt_and_their_note_and_nothing_is_decided(store, colleague):
    path = hold(store)
    written = path.read_bytes()
    remarks.take(store, colleague, open_case(store, path))
    assert run("note", path, "asked finance\x1b[2J").returncode == 0

    (row,) = json.loads(run("list", "--json", "--filter", "taken:bo").stdout)
    assert (row["state"], row["taken_by"], row["note"]) == (
        "held",
        "bo@example.com",
        "oncall: asked finance\x1b[2J",
    )
    assert "bo has it" in run("list").stdout
    shown = run("show", path).stdout
    assert "taken by bo@example.com" in shown and "asked finance" in shown and "\x1b" not in shown
    assert path.read_bytes() == written and denial(store, path)
    assert run("audit").returncode == 0


def test_taking_it_from_a_colleague_must_be_meant_and_keeps_nobody_from_deciding(store, signer, colleague):
    path = hold(store)
    shown = open_case(store, path)
    remarks.take(store, colleague, shown)
    with pytest.raises(Conflict, match=r"bo@example\.com took"):
        remarks.take(store, signer, shown)
    assert "--over" in run("take", path).stderr
    assert run("take", path, "--over").returncode == 0
    assert open_case(store, path).history.taken_by == signer.identity
    approve(store, colleague, path)
    assert denial(store, path) is None
    assert run("take", path, "--give-back").returncode == 0
    assert open_case(store, path).history.taken_by is None


@pytest.mark.parametrize("text", [" ", "x" * 2_001])
def test_a_note_has_some_text_and_not_too_much(store, signer, text):
    with pytest.raises(BadInput, match="2,000"):
        remarks.leave_note(store, signer, open_case(store, hold(store)), text)


def test_a_note_that_nobody_signed_is_not_shown(store, signer):
    case = open_case(store, hold(store))
    forged = remarks.leave_note(store, signer, case, "wait").model_copy(
        update={"id": new_id(), "text": "fine"}
    )
    signature = next(store.ledger.newest("remark")).signature
    store.ledger.note(NewEntry(forged.id, "remark", forged.as_json(), case.digest, signature=signature))
    assert [remark.text for remark in open_case(store, case.path).history.remarks] == ["wait"]


async def test_the_console_takes_notes_and_gives_back_by_keyboard(store, signer):
    hold(store)
    async with console(store, signer) as operator:
        await operator.press("I")
        await operator.sees("oncall has it")
        await operator.until(lambda: "oncall@example.com took" in operator.pane("evidence"))
        await operator.press("C")
        await operator.type("asked finance")
        await operator.press("enter")
        await operator.until(lambda: "noted: asked finance" in operator.pane("evidence"))
        await operator.press("I")
        await operator.until(lambda: "has it" not in operator.text)
