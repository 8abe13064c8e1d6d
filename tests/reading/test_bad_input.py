import json
import re
import resource

import pytest

from receipt_tui.errors import Unreadable
from receipt_tui.reading.reader import read_receipts
from receipt_tui.reading.syntax.decode import decode_text, plain_data, syntax_of
from receipt_tui.reading.syntax.file_names import is_receipt_name, is_skipped_folder
from receipt_tui.receipt import limits
from tests.support.processes import run


def laughs(levels):
    rows = (f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, levels))
    return "k0: &k0 [lol]\n" + "".join(rows)


REFUSALS = {
    "empty": ("a.md", " \n", "empty"),
    "only a comment": ("a.yaml", "# soon\n", "empty"),
    "half-written": ("a.json", '{\n"task": "Rot', "line 2: the JSON ends early"),
    "half-written line": ("a.jsonl", '{"task": "a"}\n{"task":', "line 2: the JSON ends early"),
    "trailing comma": ("a.json", '{"task": "a",\n}', "line [12]: .*trailing comma"),
    "comment": ("a.json", '// note\n{"task": "a"}', "line 1: .*comment"),
    "fenced JSON": ("a.json", '```json\n{"task": "a"}\n```\nDone!', "line 1: .*code fence"),
    "fenced YAML": ("a.yaml", "```yaml\ntask: a\n", "line 1: .*code fence"),
    "no-break space": ("a.yaml", "task:\xa0a\nowner: b\n", "no-break space"),
    "tab": ("a.yaml", "task:\n\tid: 4\n", "line 2: .*tab"),
    "colon": ("a.yaml", "task: a\nnote: see: here\n", "line 2: .*quotes"),
    "JSON duplicate": (
        "a.json",
        '{"a": {"status": 1,\n"st\\u0061tus": 2}}',
        "line 2: duplicate key 'status'",
    ),
    "YAML duplicate": ("a.yaml", "status: failed\n'status': done\n", "line 2: duplicate key 'status'"),
    "front matter duplicate": ("a.md", "---\nstatus: failed\nstatus: done\n---\n", "line 3: duplicate key"),
    "fenced duplicate": (
        "a.md",
        '```json\n{"task": 1, "status": 2, "owner": 3, "task": 4}\n```\n',
        "line 2: duplicate key",
    ),
    "JSON depth": ("a.json", "[" * 60 + "]" * 60, "nested deeper"),
    "JSON depth past the parser's": ("a.json", "[" * 500_000, "nested deeper"),
    "YAML depth": ("a.yaml", "[" * 500_000, "nest"),
    "list depth": ("a.md", "".join(f"{' ' * depth}- a\n" for depth in range(60)), "nested deeper"),
    "alias bomb": ("a.yaml", laughs(12), "values"),
    "long aliases": ("a.yaml", f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]", "aliases expand"),
    "many aliases": ("a.yaml", f"a: &a x\nb: [{'*a, ' * 1001}]", "1,000 YAML aliases"),
    "alias cycle": ("a.yaml", "a: &a [*a]", "no earlier value"),
    "values": ("a.json", json.dumps([0] * (limits.MAX_VALUES + 1)), "values"),
    "number": ("a.json", "[" + "1" * 5000 + "]", "digits"),
    "lines": ("a.md", "a\n" * (limits.MAX_LINES + 1), "lines"),
    "line length": ("a.md", "\n" + "a" * (limits.MAX_LINE_LENGTH + 1), "line 2: .*characters"),
    "entries": ("a.jsonl", '{"task": "a"}\n' * (limits.MAX_ENTRIES + 1), "entries"),
    "repeated preamble": (
        "a.md",
        "Some words.\n" * 2000 + "".join(f"## Entry {n}\nTask: A-{n}\n" for n in range(1000)),
        "too long to repeat",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(case):
    name, text, cause = REFUSALS[case]
    with pytest.raises(Unreadable, match=cause):
        read_receipts(text, name, {})


PAST_A_LIMIT = (
    *(
        "JSON depth past the parser's",
        "YAML depth",
        "list depth",
        "alias bomb",
        "long aliases",
        "many aliases",
    ),
    *("values", "number", "lines", "line length", "entries", "repeated preamble"),
)


def check_under_caps(path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (256 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    return run("check", path, preexec_fn=cap)


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_fits_in_little_memory_and_time(case, tmp_path):
    name, text, cause = REFUSALS[case]
    (tmp_path / name).write_text(text)
    refusal = check_under_caps(tmp_path / name)
    assert refusal.returncode == 2
    assert re.search(f"{name}: .*{cause}", refusal.stderr)


def test_a_file_larger_than_memory_is_refused_unread(tmp_path):
    with (tmp_path / "a.md").open("wb") as file:
        file.truncate(2**32)
    refusal = check_under_caps(tmp_path / "a.md")
    assert refusal.returncode == 2
    assert "over the limit of 4 MiB" in refusal.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_decodes_without_its_mark_and_with_its_line_ends(encoding):
    assert decode_text("Task: café\r\n".encode(encoding)) == "Task: café\r\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Task: a\nOwner: café\n".encode("cp1252"), "line 2: byte 0xe9 .*save it as UTF-8"),
        (b"SQLite format 3\0", "binary"),
        (b"a" * (limits.MAX_BYTES + 1), "4 MiB"),
    ],
    ids=["legacy", "binary", "large"],
)
def test_other_bytes_are_refused(data, cause):
    with pytest.raises(Unreadable, match=cause):
        decode_text(data)


def test_half_a_surrogate_pair_becomes_text():
    receipt = read_receipts('{"task": "cut \\ud83d"}', "a.json", {}).parts[0].receipt
    assert receipt.title == "cut \\ud83d"


def test_plain_data_keeps_yaml_scalars_as_written():
    text = "base: &base {a: no, b: 0123}\nown:\n  <<: *base\n  b: ~\n"
    assert plain_data(text, "yaml") == {"base": {"a": "no", "b": "0123"}, "own": {"a": "no", "b": None}}
    assert plain_data("a: 1\n---\nb: 2\n", "yaml") == [{"a": "1"}, {"b": "2"}]
    assert plain_data('{"a": [1, 2.5, true, null, "x"]}', "json") == {"a": [1, 2.5, True, None, "x"]}


@pytest.mark.parametrize(
    ("name", "text", "syntax"),
    [
        ("A.JSON", "{}", "json"),
        ("a.json", '{"a": 1}\n{"a": 2}\n', "jsonl"),
        ("a.yml", "a: 1", "yaml"),
        ("a.txt", '{"a": 1}', "json"),
        ("a.txt", "[draft] Task: a", "text"),
        ("-", "Task: a", "text"),
    ],
)
def test_the_syntax_comes_from_the_name_or_the_start(name, text, syntax):
    assert syntax_of(name, text) == syntax


@pytest.mark.parametrize("name", [".continue-here.md", "HANDOFF", "log", "work.log.md", "a.jsonl", "odd.xyz"])
def test_what_may_be_a_receipt_is_one(name):
    assert is_receipt_name(name)


@pytest.mark.parametrize(
    "name",
    [".a.md.swp", "a.md~", "#a.md#", ".#a.md", "a.json.tmp", "run.log", "run.log.2", "A.PNG", ".DS_Store"],
)
def test_what_is_plainly_no_receipt_is_left_out(name):
    assert not is_receipt_name(name)


def test_only_tools_own_folders_are_skipped():
    assert [is_skipped_folder(name) for name in (".git", ".planning", "logs")] == [True, False, False]
