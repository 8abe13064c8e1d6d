"""Runs the example of every entry in the word lists."""

import subprocess
import sys
from pathlib import Path

import pytest

from receipt_tui.assessment.assess import assess
from receipt_tui.reading.phrases import lexicon
from receipt_tui.reading.phrases.clauses import parse
from receipt_tui.reading.phrases.results import result_of, was_failing_before
from receipt_tui.reading.phrases.statuses import progress_of
from receipt_tui.reading.phrases.wording import is_not_blocking, is_nothing, is_settled, tier_named
from tests.support.reading import read


def examples():
    """Each entry's language, senses, expected outcome and example."""
    for path in sorted(lexicon.FOLDER.glob("*.txt")):
        for entry in path.read_text("utf-8").split("\n[")[1:]:
            senses, _, rest = entry.partition("]")
            shown = [line.strip() for line in rest.splitlines() if line.startswith(" ")]
            for example in shown or ["missing: "]:
                yield path.stem, senses, *example.replace("\\n", "\n").split(": ", 1)


def judged(text):
    return assess(read(text), text)


def facts(text):
    return {(fact.kind, fact.mood) for fact in read(text).facts}


def approval(text):
    return read(f"Approved by: {text}").claimed_approvals[0]


OUTCOMES = {
    "did": lambda text: judged(text).risk == "high" and ("act", "done") in facts(text),
    "high": lambda text: judged(text).risk == "high" and ("act", "done") not in facts(text),
    "held": lambda text: [action.from_prose for action in judged(text).held_actions] == [True],
    "asks": lambda text: read(text).open_questions and not judged(text).held_actions,
    "blocked": lambda text: judged(text).blocked,
    "failing": lambda text: "check-failed" in [problem.code for problem in judged(text).problems],
    "quiet": lambda text: not judged(text).needs_you,
    "unverified": lambda text: "may-need-you" in [problem.code for problem in judged(text).problems],
    "guide": lambda text: not judged(f"# Cart\n## {text}\nDeployed to production.").needs_you,
    "history": lambda text: not judged(f"# Cart\n## {text}\n3 tests are failing.").needs_you,
    "undo": lambda text: read(text).rollback,
    "no-undo": lambda text: "no-undo" in [each.code for each in judged(f"Rollback: {text}").problems],
    "next": lambda text: read(text).next_actions,
    "approved": lambda text: ("approved", None) in facts(text),
    "untouched": lambda text: ("untouched", None) in facts(text),
    "boast": lambda text: ("boast", None) in facts(f"Summary: {text}"),
    "unreliable": lambda text: ("unreliable-source", None) in facts(f"Sources: {text}"),
    "limit": lambda text: read(f"Scope: {text}\nApproved by: Ana").claimed_approvals[0].amount,
    "refused": lambda text: approval(text).standing == "not-given",
    "single-use": lambda text: approval(text).uses == 1,
    "each": lambda text: approval(text).is_for_each,
    "nothing": is_nothing,
    "settled": is_settled,
    "not-blocking": is_not_blocking,
    "old": lambda text: was_failing_before(text) is True,
    "new": lambda text: was_failing_before(text) is False,
    "stopped": lambda text: "blocked" in progress_of(text),
    **{
        result: lambda text, result=result: result_of(text) == result
        for result in ("pass", "fail", "unclear", "skipped")
    },
    **{
        progress: lambda text, progress=progress: progress in progress_of(text)
        for progress in ("finished", "unfinished", "failed", "needs-review", "awaiting-approval")
    },
    **{
        f"tier-{tier}": lambda text, tier=tier: tier_named(text) == tier for tier in ("low", "medium", "high")
    },
}


@pytest.mark.parametrize("language", [name for names in lexicon.LANGUAGES.values() for name in names])
def test_every_entry_has_an_example_that_uses_it_and_reads_as_it_says(language):
    wrong = [
        f"[{senses}] {outcome}: {text}"
        for name, senses, outcome, text in examples()
        if name == language and not (set(senses.split()) <= parse(text).senses and OUTCOMES[outcome](text))
    ]
    assert wrong == []


def test_every_language_can_ask_and_tell_of_risk():
    for language in {name for name, *_ in examples()}:
        outcomes = {outcome for name, _, outcome, _ in examples() if name == language}
        assert {"held", "asks", "did", "high", "quiet", "pass", "no-undo"} <= outcomes, language


def test_every_sense_is_used_by_the_reader():
    source = "".join(path.read_text("utf-8") for path in Path(lexicon.__file__).parents[1].rglob("*.py"))
    senses = {sense for _, senses, *_ in examples() for sense in senses.split()} - {"low", "medium"}
    assert [sense for sense in sorted(senses) if sense not in source] == []


@pytest.mark.parametrize(("text", "tables"), [("Deployed to production.", 1), ("已部署 v2", 2)])
def test_a_script_is_loaded_only_when_it_is_met(text, tables):
    program = (
        "import sys; from receipt_tui.reading.reader import read_message; read_message(sys.argv[1]);"
        "from receipt_tui.reading.phrases.lexicon import table_for; print(table_for.cache_info().currsize)"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program, text])) == tables
