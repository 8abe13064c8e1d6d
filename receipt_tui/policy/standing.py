"""Which steps of a held call a standing approval would have to cover, or why none can."""

from receipt_tui.errors import Refused
from receipt_tui.policy import defaults, variables
from receipt_tui.policy.command import Command
from receipt_tui.policy.judge import Ruling
from receipt_tui.receipt.calls import HeldStep

_MAX_STEPS = 20


def held_steps(ruling: Ruling) -> tuple[HeldStep, ...]:
    """Raises `Refused` when the call needs a decision of its own. The message says why."""
    held = [(step, rule) for step, rule in ruling.answers if rule.effect != "allow"]
    for step, rule in held:
        if rule.name in defaults.NEEDS_OWN_DECISION:
            raise Refused(rule.reason)
        if not step.command:
            raise Refused(f"only commands can have one, and {rule.reason or 'a rule holds this'}")
    steps = []
    # When the agent itself asked for approval, that holds every command.
    for step, rule in held or ruling.answers:
        if step.command:
            _require_words_tell_all(step.command)
            words = tuple(step.command.layers[0])
            start = _length_of_start(step.command)
            steps.append(HeldStep(words, start, step.command.kind.name, rule.action_class, rule.risk))
    if not 0 < len(set(steps)) <= _MAX_STEPS:
        raise Refused(f"only a call of 1 to {_MAX_STEPS} commands can have one")
    return tuple(dict.fromkeys(steps))


def _require_words_tell_all(command: Command) -> None:
    """A standing approval knows a command by its words, so nothing else may decide what it does."""
    around, is_never_routine = command.surroundings, not command.kind.passes_from
    if command.is_elsewhere and len(command.layers) > 1:
        return  # The `ssh` or `docker exec` that starts it is a step of its own.
    if not around.in_project(around.disk.resolve(command.folder)):
        raise Refused(f"`{command.title()}` runs outside the project")
    settings = [
        name for name, value in command.environment.items() if not variables.is_harmless(name, value, around)
    ]
    if settings and (is_never_routine or command.is_tampered):
        raise Refused(f"what `{command.title()}` does depends on {settings[0]}")
    if command.stdin and command.known and is_never_routine:
        raise Refused(f"what `{command.title()}` does depends on what is piped into it")


def _length_of_start(command: Command) -> int:
    """How many words name what is run: the wrappers, the program, its subcommand and its script."""
    typed = command.layers[0]
    has_script = command.kind.name == "run" and command.inputs
    naming = [*command.subcommand, *(command.operands[:1] if has_script and not command.subcommand else ())]
    if command.is_elsewhere or (command.kind.name == "run" and not (naming or has_script)):
        return len(typed)  # Inline code has no name.
    at = max(len(typed) - len(command.words), 0) + 1
    for word in naming:
        at = typed.index(word, at) + 1 if word in typed[at:] else at
    return at
