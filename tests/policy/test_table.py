"""Every line of the table of commands is reached by its own example, with the kind that it states."""

from collections import Counter
from pathlib import Path

import pytest

from receipt_tui.policy.describe import describe_command
from receipt_tui.policy.kinds import KINDS
from receipt_tui.policy.table import loading, lookup

FILES = sorted(Path(loading.__file__).parent.glob("*.txt"))


def entries_in(file):
    bodies = {body: name for name, body in loading.bodies_in(file.stem).items()}
    return [entry for body, name in bodies.items() for entry in loading.section_named(name).entries]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_each_example_reaches_its_line_and_has_its_kind(file, monkeypatch):
    reached, reach = [], lookup._reach

    def recording(entry, usage):
        found = reach(entry, usage)
        if found is not None:
            reached.append(entry.line)
        return found

    monkeypatch.setattr(lookup, "_reach", recording)
    wrong = []
    for entry in entries_in(file):
        reached.clear()
        kinds = [step.kind for step in describe_command(entry.example).steps]
        if entry.line not in reached or (entry.example.partition(" # ")[2] or entry.kind) not in kinds:
            wrong.append((entry.line, kinds))
    assert wrong == []


def test_the_table_is_well_formed():
    headers = [part.partition("]\n")[0] for file in FILES for part in file.read_text().split("\n[")[1:]]
    names = Counter(name for header in headers for name in header.replace("\n", " ").split(", "))
    assert [name for name, count in names.items() if count > 1] == []
    assert sorted(loading.FAMILIES) == [file.stem for file in FILES]
    for name in names:
        parent = loading.section_named(name.rpartition(" ")[0])
        assert not parent or loading.section_named(name, parent), f"{name} is not in its parent's file"
    assert {entry.kind for file in FILES for entry in entries_in(file)} <= {*KINDS, "as"}
