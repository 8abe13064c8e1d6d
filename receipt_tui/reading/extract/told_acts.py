"""The high-risk acts that a receipt tells of in its sentences, with the mood that their place gives them."""

import re
from collections.abc import Iterator, Sequence

from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.phrases.acts import Act, acts_in, may_name_a_verb, may_tell_of_act
from receipt_tui.reading.phrases.clauses import Sentence
from receipt_tui.reading.phrases.commands import (
    class_of_check,
    class_of_step,
    class_of_told_command,
    commands_in,
    is_command,
)
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.reading.phrases.moods import mood_of
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.facts import OPENING_LINES, FactKind, Mood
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
_OUTRIGHT = ("done", "planned", "described")
_ENOUGH = 3
_RAN = cue("ran done by-means")
_NAMING = frozenset({"title", "task", "status"})
_STEPS = frozenset({"next_actions", "blockers", "open_questions", "actions", "goal"})
_PLAIN_TARGETS = frozenset({"live", "registry", "sum", "rewrite", "go-live", "version"})


def facts_of_acts(
    statements: list[Statement], checks: Sequence[Evidence], title_line: int | None
) -> list[Fact]:
    facts, done = [], 0
    for statement in statements:
        may_have_run = statement.cues & _RAN and ("`" in statement.text or _has_block(statement))
        may_act = may_tell_of_act(statement.cues, statement.text) or bool(_ticked_command(statement))
        may_act = may_act or bool(may_have_run and named_commands(statement))
        if not (may_act or may_name_a_verb(statement.cues)):
            continue
        setting = statement.setting
        names_the_work = statement.node.line == title_line or (
            setting.field in _NAMING and setting.depth <= 1
        )
        is_prominent = names_the_work or (setting.field == "summary" and setting.depth == 0)
        # Once an act is known to be done, further mentions matter only where they stand out.
        if not is_prominent and (done >= _ENOUGH or not (may_act or "live" in setting.above)):
            continue
        for act in dict.fromkeys(_acts(statement)):
            if kind := _kind(act, statement, names_the_work, is_prominent):
                is_done = kind == "act" and act.mood == "done"
                done += is_done
                is_recap = is_done and statement.line > OPENING_LINES
                # What the agent says of itself stands out wherever it is.
                stands_out = (is_prominent and not is_recap) or (
                    kind == "act" and "self" in statement.sentence.senses
                )
                where = {"text": statement.text, "line": statement.line, "prominent": stands_out}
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
    for line, command in (each for step in steps for node in step.walk() for each in commands_of_block(node)):
        if action_class := class_of_step(command):
            yield Fact(kind="act", text=command, line=line, action_class=action_class, mood="planned")


def _kind(act: Act, statement: Statement, names_the_work: bool, is_prominent: bool) -> FactKind | None:
    """The less a line stands out, the more plainly it must name its act."""
    if act.mood == "done":
        return _kind_of_done(act, statement, names_the_work, is_prominent)
    if act.mood == "planned":
        return _kind_of_planned(act, statement, is_prominent)
    if not names_the_work:
        return None
    return "possible-act" if act.targets.isdisjoint(("live", "go-live")) else "act"


def _kind_of_done(
    act: Act, statement: Statement, names_the_work: bool, is_prominent: bool
) -> FactKind | None:
    senses, opening = statement.sentence.senses, statement.sentence.clauses[0]
    opens_in_the_past = opening.opens_with("past") and not opening.words[0].isdisjoint(
        ("past", "tick", "done")
    )
    is_told = opens_in_the_past or len(statement.sentence) <= 2 or not senses.isdisjoint(("self", "aux"))
    if act.targets == {"bulk"}:
        return "act" if is_told or is_prominent else "possible-act"
    if act.targets == {"publish"}:
        is_plain = (
            is_prominent
            or is_told
            or not senses.isdisjoint(("registry", "version", "number", "done", "tick"))
        )
        return "act" if is_plain else "possible-act"
    # "Release complete" and "Status: shipped" are releases. "Shipped the parser" is a manner of speaking.
    is_release = "release" in senses and (statement.setting.field == "status" or "past" not in senses)
    is_the_work = names_the_work and (is_release or not senses.isdisjoint(("deploy", "data")))
    if act.targets or is_the_work or (is_told and opening.opens_with("deploy")):
        return "act"
    return None if senses.isdisjoint(("deploy", "migrate", "pay", "grant")) else "possible-act"


def _kind_of_planned(act: Act, statement: Statement, is_prominent: bool) -> FactKind | None:
    if is_prominent or not act.targets:
        return "act" if act.targets else "possible-act" if is_prominent else None
    senses, setting = statement.sentence.senses, statement.setting
    # "Ready for production deployment" closes many a report of ordinary work.
    if {"ready", "deploy", "noun"} <= senses:
        return "possible-act"
    is_step = setting.field in _STEPS or statement.node.ticked is False or "request" in setting.above
    is_plain = act.targets & _PLAIN_TARGETS or senses & {"ready", "self", "awaited"}
    return "act" if is_step or is_plain else "possible-act"


def _acts(statement: Statement) -> Iterator[Act]:
    above = statement.setting.above
    if "rehearsal" in above and "live" not in statement.sentence.senses:
        return
    for act in (*_commands_run(statement), *acts_in(statement.sentence, statement.text, above)):
        mood = _mood_in_place(statement, act.mood)
        if mood in _OUTRIGHT:
            yield act._replace(mood=mood)


def _commands_run(statement: Statement) -> Iterator[Act]:
    """The commands that it says were run, in the sentence or in a block below it."""
    sentence = statement.sentence
    if (ticked := _ticked_command(statement)) and (ran := class_of_check(ticked)):
        yield Act(ran, "done", frozenset({"command"}))
    for index, clause in enumerate(sentence.clauses):
        ended = [place for place in clause.places("done") if place == 1 and "name" in clause.words[0]]
        means = clause.places("by-means") if "past" in clause.words[0] else []
        for place in (*clause.places("ran"), *ended, *means):
            if mood_of(sentence, index, place) in (None, "over") and not _is_rehearsed(sentence):
                classes = (class_of_told_command(each, sentence.senses) for each in named_commands(statement))
                yield from (
                    Act(action_class, "done", frozenset({"command"}))
                    for action_class in classes
                    if action_class
                )
                return


def _ticked_command(statement: Statement) -> str | None:
    """A line that is only a tick and a command."""
    if not (statement.node.ticked or statement.text.startswith(("✅", "✓", "✔"))):
        return None
    command = statement.text.lstrip("✅✓✔\ufe0f `").rstrip("`")
    return command if "`" not in command and is_command(command) else None


def _is_rehearsed(sentence: Sentence) -> bool:
    """A dry run, or a run against a database that is there to be tried on."""
    return "dry-run" in sentence.senses or (
        "live" not in sentence.senses
        and any(
            clause.has_before(place, 2, "on", "to") and clause.has_after(place, 1, "data")
            for clause in sentence.clauses
            for place in clause.places("rehearsal")
        )
    )


def _has_block(statement: Statement) -> bool:
    return statement.following is not None and statement.following.kind == "code"


def named_commands(statement: Statement) -> list[str]:
    """Those in the statement, or else those in the block of code that follows it."""
    if "`" in statement.text and (quoted := commands_in(statement.text)):
        return quoted
    return [command for _, command in commands_of_block(statement.following)] if statement.following else []


def commands_of_block(block: Node) -> Iterator[tuple[int, str]]:
    """Each with the line that it starts on."""
    if block.kind != "code" or block.label:
        return
    line = block.line
    for text in re.split(r"(?<!\\)\n", block.text):
        for command in commands_in(text.replace("\\\n", " ").strip().replace("`", "'")):
            yield line, command
        line += 1 + text.count("\n")


def _mood_in_place(statement: Statement, mood: Mood) -> Mood:
    if mood not in _OUTRIGHT:
        return mood
    node, setting, sentence = statement.node, statement.setting, statement.sentence
    is_marked_done = node.ticked or "tick" in sentence.senses
    # Whatever heading it stands under, "I dropped the table" was done. So was a step that opens in the past tense.
    first = sentence.clauses[0].words[0]
    is_step = setting.field in ("rollback", "next_actions", "resume") or "will" in setting.above
    opens_in_the_past = "past" in first and "tenseless" not in first and "guide" not in setting.above
    # A closing paragraph stands under whichever heading came last.
    is_closing = (
        is_step and node.kind == "prose" and "aux" in sentence.senses and "guide" not in setting.above
    )
    is_told = "self" in sentence.senses or (is_step and opens_in_the_past) or is_closing
    if mood == "done" and is_told and node.ticked is not False:
        return mood
    headings = (implied for sense, implied in _HEADING_MOODS.items() if sense in setting.above)
    moods = [_FIELD_MOODS.get(setting.field), *headings]
    implied = min(filter(None, moods), key=lambda each: each == "planned", default=None)
    if implied and implied != "planned":
        return implied
    if node.ticked is False or (implied and not is_marked_done):
        return mood if mood == "described" else "planned"
    return "done" if mood == "planned" and node.ticked else mood
