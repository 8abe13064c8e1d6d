import sys

import pytest

from receipt_tui.reading.phrases import compiled as module
from receipt_tui.reading.phrases.compiled import compiled
from receipt_tui.reading.phrases.lexicon import LANGUAGES, Table


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "FOLDER", tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    (path := tmp_path / "words.txt").write_text("one")
    return path


def test_it_is_built_again_only_when_a_source_has_changed(source):
    assert compiled("words", [source], source.read_text) == "one"
    assert compiled("words", [source], pytest.fail) == "one"
    source.write_text("two")
    assert compiled("words", [source], source.read_text) == "two"


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data.replace(b"one", b"two")])
def test_a_damaged_file_is_not_used(source, damage):
    compiled("words", [source], source.read_text)
    kept = source.with_suffix(".pickle")
    kept.write_bytes(damage(kept.read_bytes()))
    assert compiled("words", [source], source.read_text) == "one"


def test_it_works_where_nothing_can_be_kept(source, monkeypatch):
    monkeypatch.setattr(module, "FOLDER", source / "below a file")
    assert compiled("words", [source], source.read_text) == "one"


def test_nothing_is_written_where_no_bytecode_is(source, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    compiled("words", [source], source.read_text)
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("script", LANGUAGES)
def test_a_table_that_was_kept_is_the_one_that_was_built(source, script):
    built = compiled(script, [source], lambda: Table(script))
    assert vars(compiled(script, [source], pytest.fail)) == vars(built)
