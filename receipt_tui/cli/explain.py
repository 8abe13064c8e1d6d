"""`explain`: says what the policy would do with a call, and why. It records nothing and runs nothing."""

import io
import json
import os
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import click

from receipt_tui.adapters.hooks import HOST_NAMES, events, host_named
from receipt_tui.adapters.hooks.events import HookOptions
from receipt_tui.cli.options import json_option, pass_store_as_it_is, profile_option
from receipt_tui.cli.output import emit
from receipt_tui.errors import BadInput
from receipt_tui.gate.disk import current_policy, surroundings_of
from receipt_tui.policy import defaults
from receipt_tui.policy.judge import Ruling, after_reading, judge
from receipt_tui.policy.rules import Policy
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import MASK, find_secrets, masked_values
from receipt_tui.text.visible import first_line

Answer = dict[str, Any]
_OUTCOMES = {"allow": "Goes through", "hold": "Held for an operator", "deny": "Refused"}

EXAMPLES = """\b
Examples:
  receipt-tui explain -- git push origin main
  receipt-tui explain --profile routine -- 'npm test && git commit -am Fix'
  receipt-tui explain --host codex --project ~/src/shop --json - < payloads.jsonl
"""


@click.command("explain", epilog=EXAMPLES, context_settings={"allow_interspersed_args": False})
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND... | -")
@profile_option
@click.option("--host", type=click.Choice(HOST_NAMES), help="Whose hook payloads `-` reads, one to a line.")
@click.option(
    "--project",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The project. It need not exist. Default: the working directory.",
)
@json_option
@pass_store_as_it_is
def explain_command(
    store: Store, words: tuple[str, ...], profile: str, host: str | None, project: Path | None, as_json: bool
) -> None:
    """Say what the policy would do with a command, step by step. Nothing is recorded or run.

    One quoted argument is read as a whole command line. With `-`, each hook payload on standard input is
    judged as if the holds before it had been approved. Exit 0 means that it was explained, whatever the answer.
    """
    policy, folder = current_policy(store), str(project.absolute()) if project else None
    if words != ("-",):
        inside = not project or Path.cwd().is_relative_to(project.resolve())
        command = words[0] if len(words) == 1 else shlex.join(words)
        call = Call(
            "Bash", command=command, cwd=os.getcwd() if inside else folder, project=folder, profile=profile
        )
        answers = iter([_answer(_ruling(store, policy, call, []), call)])
    elif host:
        answers = _answers(
            store, policy, HookOptions(host, project=project, profile=profile), sys.stdin.buffer
        )
    else:
        raise click.UsageError("name the agent whose payloads these are, with --host")
    for answer in map(masked_values, answers):
        if as_json:
            print(json.dumps(answer), flush=True)
        else:
            emit(*_in_words(answer))


def _ruling(store: Store, policy: Policy, call: Call, reads: list[str]) -> Ruling:
    ruling = after_reading(judge(call, policy, surroundings_of(store, call)), reads)
    if ruling.effect != "deny" and ruling.sensitive_read and ruling.sensitive_read not in reads:
        reads.append(ruling.sensitive_read)
    return ruling


def _answers(store: Store, policy: Policy, options: HookOptions, stream: BinaryIO) -> Iterator[Answer]:
    """A payload that the hook would block for its form is refused here too, so that each line has its answer."""
    host = host_named(options.host)
    reads: dict[str | None, list[str]] = defaultdict(list)
    for number, line in enumerate(_lines(stream), 1):
        if not line.strip():
            continue
        try:
            event = {"hook_event_name": host.before_event} | events.read_event(io.BytesIO(line))
            call = events.call_in(host, event, events.agent_in(event, options), options)
        except BadInput as error:
            reason = f"line {number}: {error}"
            yield {
                "effect": "deny",
                "rule": "always:bad-input",
                "reason": reason,
                "action_class": None,
                "risk": "medium",
                "steps": [],
            }
        else:
            yield _answer(_ruling(store, policy, call, reads[call.run_id]), call)


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    while line := stream.readline(events.MAX_EVENT_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):  # The rest of a line that is over the limit.
            line = stream.readline(events.MAX_EVENT_BYTES)


def _answer(ruling: Ruling, call: Call) -> Answer:
    command = call.command or ""
    secrets = {word for each in find_secrets(command) for word in command[each.start : each.end].split()}
    steps = [
        {
            "text": _without_secrets(step.text, secrets),
            "effect": rule.effect,
            "rule": rule.name,
            "reason": rule.reason or f"the policy says to {rule.effect} it",
            "action_class": rule.action_class,
            "risk": rule.risk,
        }
        for step, rule in ruling.answers
        if not (step.file and rule is defaults.READ)
    ]
    named = ("effect", "rule", "reason", "action_class", "risk", "profile")
    return {name: getattr(ruling, name) for name in named} | {
        "steps": list({str(step): step for step in steps}.values())
    }


def _without_secrets(text: str, secrets: set[str]) -> str:
    """A step that is shown alone may lack what tells that a word is a password, as `echo X` does."""
    return " ".join(MASK if word.strip("'\"") in secrets else word for word in text.split(" "))


def _in_words(answer: Answer) -> Iterator[str]:
    yield f"{_OUTCOMES[answer['effect']]}: {answer['reason']}."
    facts = (
        answer["effect"],
        f"{answer['risk']} risk",
        answer["action_class"],
        f"rule {answer['rule']}",
        answer.get("profile") and f"profile {answer['profile']}",
    )
    yield " · ".join(filter(None, facts))
    for step in answer["steps"] if len(answer["steps"]) > 1 else ():
        yield f"  {step['effect']:<5}  {first_line(step['text'])}"
        yield f"         {step['reason']} ({step['rule']}, {step['risk']})"
