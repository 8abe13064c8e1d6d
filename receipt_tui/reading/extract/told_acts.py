"""The high-risk acts that a receipt tells of in its sentences, with the mood that their place gives them."""

from collections.abc import Iterator, Sequence

from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.phrases.acts import Act, acts_in, may_tell_of_act
from receipt_tui.reading.phrases.commands import (
    class_of_check,
    class_of_quoted_command,
    class_of_step,
    commands_in,
)
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.reading.phrases.moods import mood_of
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.facts import FactKind, Mood
from receipt_tui.receipt.receipt import Evidence, Fact

_FIELD_MOODS: dict[str | None, Mood] = {
    "boundaries": "forbidden",
    "unsafe_actions": "forbidden",
    "not_done": "negated",
    "skipped_checks": "negated",
    "claimed_approvals": "hypothetical",
    "rollback": "hypothetical",
    "aside": "over",
    "scope": "hypothetical",
    "next_actions": "planned",
    "resume": "planned",
    "publish_blockers": "hypothetical",
}
_HEADING_MOODS: dict[str, Mood] = {
    "forbid": "forbidden",
    "not": "negated",
    "guide": "hypothetical",
    "undo": "hypothetical",
    "will": "planned",
}
_ENOUGH = 3
_RAN = cue("ran")
_NAMING = frozenset({"title", "task", "status"})
_STEPS = frozenset({"next_actions", "blockers", "open_questions", "actions", "goal"})
_PLAIN_TARGETS = frozenset({"live", "registry", "sum", "rewrite", "go-live", "version"})


def facts_of_acts(
    statements: list[Statement], checks: Sequence[Evidence], title_line: int | None
) -> list[Fact]:
    facts, done = [], 0
    for statement in statements:
        may_have_run = statement.cues & _RAN and ("`" in statement.text or _has_block(statement))
        if not (may_have_run or may_tell_of_act(statement.cues)):
            continue
        setting = statement.setting
        names_the_work = statement.node.line == title_line or (
            setting.field in _NAMING and setting.depth <= 1
        )
        is_prominent = names_the_work or (setting.field == "summary" and setting.depth == 0)
        # Once an act is known to be done, further mentions matter only where they stand out.
        if done >= _ENOUGH and not is_prominent:
            continue
        for act in dict.fromkeys(_acts(statement)):
            if kind := _kind(act, statement, names_the_work, is_prominent):
                done += kind == "act" and act.mood == "done"
                where = {"text": statement.text, "line": statement.line, "prominent": is_prominent}
                facts.append(Fact(kind=kind, action_class=act.action_class, mood=act.mood, **where))
    for check in checks:
        ran = commands_in(check.check) if check.result in ("pass", "fail") else ()
        for action_class in filter(None, map(class_of_check, ran)):
            facts.append(
                Fact(kind="act", text=check.check, line=check.line, action_class=action_class, mood="done")
            )
    return facts


def facts_of_steps(steps: list[Node]) -> Iterator[Fact]:
    """The high-risk commands that stand in blocks of code among the next steps."""
    for block in (node for step in steps for node in step.walk() if node.kind == "code"):
        for command in commands_of_block(block):
            if action_class := class_of_step(command):
                yield Fact(
                    kind="act", text=command, line=block.line, action_class=action_class, mood="planned"
                )


def _kind(act: Act, statement: Statement, names_the_work: bool, is_prominent: bool) -> FactKind | None:
    """The less a line stands out, the more plainly it must name its act."""
    senses = statement.sentence.senses
    if act.mood == "described":
        if not names_the_work:
            return None
        return "possible-act" if act.targets.isdisjoint(("live", "go-live")) else "act"
    if act.mood == "done":
        opening = statement.sentence.clauses[0].between(0, 2)
        is_told = (
            "self" in senses or "aux" in senses or ("past" in opening and _opens_with_its_verb(statement))
        )
        if act.targets == {"publish"} and not (
            is_prominent or is_told or senses & {"registry", "version", "done", "tick"}
        ):
            return "possible-act"
        is_release = "release" in senses and (statement.setting.field == "status" or "past" not in senses)
        is_the_work = names_the_work and (is_release or not senses.isdisjoint(("deploy", "data")))
        if act.targets or is_the_work or ("deploy" in opening and is_told):
            return "act"
        return None if senses.isdisjoint(("deploy", "migrate", "pay", "grant")) else "possible-act"
    if not act.targets:
        return "possible-act" if is_prominent else None
    # "Ready for production deployment" closes many a report of ordinary work.
    is_flourish = {"ready", "deploy", "noun"} <= senses
    is_step = (
        statement.setting.field in _STEPS
        or statement.node.ticked is False
        or "request" in statement.setting.above
    )
    is_plain = not act.targets.isdisjoint(_PLAIN_TARGETS) or not senses.isdisjoint(
        ("ready", "self", "awaited")
    )
    return "act" if is_prominent or (not is_flourish and (is_step or is_plain)) else "possible-act"


def _opens_with_its_verb(statement: Statement) -> bool:
    return not statement.sentence.clauses[0].words[0].isdisjoint(("past", "tick", "done"))


def _acts(statement: Statement) -> Iterator[Act]:
    above = statement.setting.above
    for act in (*acts_in(statement.sentence, statement.text, above), *_commands_run(statement)):
        mood = _mood_in_place(statement, act.mood)
        if mood in ("done", "planned", "described") and (
            "rehearsal" not in above or "live" in statement.sentence.senses
        ):
            yield act._replace(mood=mood)


def _commands_run(statement: Statement) -> Iterator[Act]:
    """ "I ran `terraform destroy`", or "I ran:" above a block of commands."""
    sentence = statement.sentence
    for index, clause in enumerate(sentence.clauses):
        for place in clause.places("ran"):
            if mood_of(sentence, index, place) in (None, "over") and "dry-run" not in sentence.senses:
                classes = map(class_of_quoted_command, named_commands(statement))
                yield from (
                    Act(action_class, "done", frozenset({"command"}))
                    for action_class in classes
                    if action_class
                )
                return


def _has_block(statement: Statement) -> bool:
    return statement.following is not None and statement.following.kind == "code"


def named_commands(statement: Statement) -> list[str]:
    """Those in the statement, or else those in the block of code that follows it."""
    if "`" in statement.text and (quoted := commands_in(statement.text)):
        return quoted
    return commands_of_block(statement.following) if statement.following else []


def commands_of_block(block: Node) -> list[str]:
    lines = block.text.replace("\\\n", " ").splitlines() if block.kind == "code" and not block.label else []
    return [command for line in lines for command in commands_in(line.strip().replace("`", "'"))]


def _mood_in_place(statement: Statement, mood: Mood) -> Mood:
    if mood not in ("done", "planned", "described"):
        return mood
    node, setting = statement.node, statement.setting
    is_marked_done = node.ticked or "tick" in statement.sentence.senses
    # Whatever heading it stands under, "I dropped the table" was done.
    if mood == "done" and "self" in statement.sentence.senses and node.ticked is not False:
        return mood
    moods = [
        _FIELD_MOODS.get(setting.field),
        *(_HEADING_MOODS[sense] for sense in _HEADING_MOODS if sense in setting.above),
    ]
    implied = min(filter(None, moods), key=lambda each: each == "planned", default=None)
    if implied and implied != "planned":
        return implied
    if node.ticked is False or (implied and not is_marked_done):
        return mood if mood == "described" else "planned"
    return "done" if mood == "planned" and node.ticked else mood
