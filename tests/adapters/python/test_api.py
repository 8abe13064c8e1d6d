import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field

import receipt_tui
from receipt_tui import BadInput, Changed, Denied, Gate, ReceiptError, Rejected, TimedOut, current_approval
from tests.support.on_call import OnCall, run_example
from tests.support.processes import until
from tests.support.receipts import write_card


@pytest.fixture
def on_call(store, signer):
    return OnCall(store, signer)


@pytest.fixture
def gate(store):
    return Gate(timeout="1m")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


def test_importing_the_package_imports_nothing_else():
    code = "import sys; before = set(sys.modules); import receipt_tui; print(set(sys.modules) - before)"
    assert python(code).stdout == "{'receipt_tui'}\n"


def test_every_export_is_there():
    assert [getattr(receipt_tui, name).__name__ for name in receipt_tui.__all__] == receipt_tui.__all__
    assert not hasattr(receipt_tui, "Gaet")


@pytest.mark.parametrize(
    ("adapter", "library", "extra"),
    [
        ("langchain",) * 3,
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
    ],
)
def test_an_adapter_without_its_library_names_the_extra(adapter, library, extra):
    failed = python(f"import sys; sys.modules['{library}'] = None; import receipt_tui.adapters.{adapter}")
    assert f'pip install ".[{extra}]"' in failed.stderr.splitlines()[-1]


def test_the_decorator_example(on_call, capsys):
    with on_call.meanwhile(on_call.approve):
        run_example("python-api.md")
    assert capsys.readouterr().out == "refunded 18.00 EUR\n"
    [case] = on_call.cases()
    assert (case.receipt.title, case.receipt.owner) == ("FIN-88 Refund order 1041", "billing-bot")
    [outcome] = case.history.outcomes
    assert (outcome.command, outcome.confirmation) == ('refund(order=1041, euros="18.00")', "re_1041")

    with on_call.meanwhile(on_call.reject, "refunded yesterday"):
        run_example("python-api.md")
    assert capsys.readouterr().out == "rejected by oncall@example.com: refunded yesterday\n"


def test_the_async_example(on_call, capsys):
    with on_call.meanwhile(on_call.approve, note="watch it", conditions="EU only"):
        run_example("python-api.md", 1)
    assert capsys.readouterr().out.endswith("oncall@example.com ['watch it', 'Conditions: EU only']\n")
    assert "token-7" in on_call.cases()[0].raw


def test_verify_spends_nothing_and_wait_spends_one_use(gate, on_call):
    ticket = gate.hold("Refund", "refund the charge", amount="18 EUR")
    with pytest.raises(Denied):
        gate.verify(ticket)
    on_call.approve(on_call.cases()[0])
    assert [decision.identity for decision in gate.verify(ticket.reference.path)] == ["oncall@example.com"]
    with pytest.raises(Denied, match="over the approved"):
        gate.wait(ticket, amount="19 EUR")
    assert gate.wait(ticket).receipt == ticket.reference.path
    with pytest.raises(TimedOut):
        gate.wait(ticket, timeout=0.05)


def test_the_answer_to_an_open_question_reaches_the_agent(gate, on_call, inbox):
    path = write_card(inbox, open_items=["Is the EU included?"])
    on_call.approve(on_call.cases()[0], answers={1: "no, leave it out"})
    assert "no, leave it out" in gate.wait(path).message


def test_a_receipt_that_changed_after_the_hold_is_refused(gate, on_call):
    ticket = gate.hold("Clean up", "drop the table")
    path = ticket.reference.path
    path.write_text(path.read_text().replace("drop the table", "look at the table"))
    on_call.approve(on_call.cases()[0])
    with pytest.raises(Changed):
        gate.wait(ticket)


def test_a_block_records_its_exception_and_opens_once(gate, on_call):
    with on_call.meanwhile(on_call.approve):
        approval = gate.ask("Deploy", "deploy the site")
    with pytest.raises(OSError, match="disk"), approval:
        raise OSError("the disk is full")
    with pytest.raises(Denied, match="already"), approval:
        pytest.fail("it ran twice")
    assert [each.error for each in on_call.cases()[0].history.outcomes] == ["OSError: the disk is full"]
    with pytest.raises(BadInput):
        current_approval()


def test_an_outcome_that_cannot_be_recorded_does_not_look_like_a_denial(gate, on_call, caplog):
    with on_call.meanwhile(on_call.approve), gate.ask("Deploy", "deploy the site"):
        gate.store.read_only = True
    assert "was not recorded" in caplog.text


@pytest.mark.parametrize("waits", ["sync", "async"])
def test_run_runs_the_command_once_approved(gate, on_call, tmp_path, waits):
    words = [
        "sh",
        "-c",
        'echo ran >> "$0"; echo job-7 > "$RECEIPT_TUI_CONFIRMATION"; exit 3',
        tmp_path / "log",
    ]

    def run():
        return (
            gate.run(words, task="Job") if waits == "sync" else asyncio.run(gate.run_async(words, task="Job"))
        )

    with on_call.meanwhile(on_call.approve, note="go"):
        assert run() == (3, ["go"])
    [outcome] = on_call.cases()[0].history.outcomes
    assert (outcome.exit_code, outcome.confirmation) == (3, "job-7")
    with on_call.meanwhile(on_call.reject, "once is enough"), pytest.raises(Rejected, match="once is enough"):
        run()
    assert (tmp_path / "log").read_text() == "ran\n"


def test_a_guarded_function_runs_neither_unanswered_nor_behind_a_damaged_ledger(gate, on_call):
    with pytest.raises(TimedOut):
        gate.guard(timeout=0.05)(lambda: pytest.fail("it ran"))()
    with (
        on_call.meanwhile(on_call.damage_the_ledger),
        pytest.raises(ReceiptError, match="the gate is closed"),
    ):
        gate.guard()(lambda: pytest.fail("it ran"))()


def test_a_guarded_call_is_held_to_the_operator_s_lower_limit(gate, on_call):
    pay = gate.guard(amount="{euros} EUR")(lambda euros: pytest.fail("it ran"))
    with (
        on_call.meanwhile(on_call.approve, amount="10 EUR"),
        pytest.raises(Denied, match="over the approved"),
    ):
        pay(18)


def test_arguments_changed_during_the_wait_do_not_reach_the_function(gate, on_call):
    tables = {"drop": ["carts"]}

    def change_then_approve():
        [case] = on_call.waiting()
        tables["drop"].append("customers")
        on_call.approve(case)

    with on_call.meanwhile(change_then_approve):
        assert gate.guard()(lambda plan: plan)(tables) == {"drop": ["carts"]}


def test_arguments_are_shown_in_full(gate, on_call):
    @dataclass
    class Line:
        price: Decimal = field(repr=False)

    class Order(BaseModel):
        payee: str = Field(exclude=True, repr=False)

    @gate.guard(timeout=0.05, unshown=["client"])
    def pay(client, order, *lines, dry_run=False, **more): ...

    with pytest.raises(TimedOut):
        pay(sys.stdout, Order(payee="x" * 5000), Line(Decimal("1.50")), keys={1: b"a", "1": {2}})
    shown = on_call.cases()[0].receipt.call.arguments
    assert shown.pop("client").startswith("(not shown: ")
    assert shown == {
        "order": {"payee": "x" * 5000},
        "lines": [{"price": "1.50"}],
        "dry_run": False,
        "more": {"keys": [[1, "b'a'"], ["1", [2]]]},
    }


def containing_itself():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "value", [(n for n in "ab"), iter([1]), [object()], print, containing_itself()], ids=type
)
def test_an_argument_that_cannot_be_shown_is_refused(gate, inbox, value):
    with pytest.raises(BadInput, match="the argument 'rows' can't be shown"):
        gate.guard()(lambda rows: pytest.fail("it ran"))(value)
    assert not list(inbox.iterdir())


def generator():
    yield


async def async_generator():
    yield


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda gate: gate.guard()(generator), "is a generator"),
        (lambda gate: gate.guard()(async_generator), "is a generator"),
        (lambda gate: gate.guard(generator), "with its parentheses"),
        (lambda gate: gate.guard()(Decimal), "decorates a function"),
        (lambda gate: gate.guard(unshown=["db"])(lambda: None), "not a parameter"),
        (lambda gate: gate.guard("Pay {payee}")(lambda: None)(), "can't fill in"),
        (lambda gate: gate.hold("Pay", "pay", action_class="money"), "not an action class"),
        (lambda gate: gate.hold("Pay", "pay", amount=18), "amount must be a text"),
        (lambda gate: gate.ask("Pay", "pay", timeout="soon"), "not a duration"),
        (lambda gate: gate.run("rm -rf x"), "a list of words"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(gate, mistake, message):
    with pytest.raises(BadInput, match=message):
        mistake(gate)


async def test_many_tasks_wait_together_and_a_cancelled_one_spends_nothing(gate, on_call):
    @gate.guard()
    async def double(number):
        await asyncio.sleep(0)
        return number * 2, current_approval().remarks

    tasks = [asyncio.create_task(double(number)) for number in range(12)]
    cases = {
        case.receipt.call.arguments["number"]: case for case in await asyncio.to_thread(on_call.waiting, 12)
    }
    for number, case in cases.items():
        on_call.approve(case, note=f"for {number}")
    tasks[0].cancel()
    assert await asyncio.gather(*tasks[1:]) == [(number * 2, [f"for {number}"]) for number in range(1, 12)]
    assert sorted(case.state for case in on_call.cases()) == ["approved"] + ["used"] * 11


def test_of_many_threads_exactly_one_gets_a_single_use(gate, on_call):
    ticket = gate.hold("Deploy", "deploy the site")
    with ThreadPoolExecutor(8) as pool:
        waits = [pool.submit(gate.wait, ticket) for _ in range(8)]
        until(lambda: [row.waiting for row in gate.pending()] == [8])
        on_call.approve()
        until(lambda: any(wait.done() for wait in waits))
        on_call.reject("enough", on_call.cases()[0])
    assert sorted(type(wait.exception()).__name__ for wait in waits) == ["NoneType"] + ["Rejected"] * 7


def test_pending_follows_the_inbox_and_the_decisions(gate, on_call):
    assert gate.pending() == []
    gate.hold("Tidy", "rename a file", action_class="write")
    gate.hold("Pay", "pay the invoice", action_class="spend")
    assert [row.title for row in gate.pending()] == ["Pay", "Tidy"]
    assert [row.title for row in gate.pending("risk:high")] == ["Pay"]
    on_call.reject("no", next(case for case in on_call.cases() if case.receipt.title == "Pay"))
    assert [row.title for row in gate.pending()] == ["Tidy"]


def test_an_inbox_that_cannot_be_listed_does_not_pass_for_an_empty_one(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ReceiptError, match="can't list"):
        Gate(tmp_path / "file").pending()
