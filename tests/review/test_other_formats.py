"""A decision never breaks a file for the program that wrote it."""

import configparser
import json
import tomllib
from xml.etree import ElementTree

import pytest

from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from tests.support.gating import reject, write

XML = "<handoff>\n<task>OPS-1</task>\n<status>blocked</status>\n</handoff>"
TOML = 'task = "OPS-1"\n[state]\nstatus = "blocked"'


def from_xml(data):
    return ElementTree.tostring(ElementTree.fromstring(data))


def from_toml(data):
    return tomllib.loads(data.decode())


def from_ini(data):
    parser = configparser.ConfigParser()
    parser.read_string(data.decode())
    return dict(parser["state"])


@pytest.mark.parametrize(
    ("name", "data", "parse"),
    [
        ("a.xml", XML.encode(), from_xml),
        ("a.XML", f'<?xml version="1.0" encoding="UTF-16"?>\r\n{XML}\r\n'.encode("utf-16"), from_xml),
        ("handoff", XML.encode(), from_xml),
        ("a.toml", TOML.encode(), from_toml),
        ("a.txt", TOML.encode(), from_toml),
        ("a.ini", b"[state]\nstatus = blocked\n", from_ini),
    ],
)
def test_the_copy_is_a_comment(store, inbox, signer, name, data, parse):
    path = write(inbox / name, data)
    for reason in ("not --> yet --- or\never", "still no"):
        assert reject(store, signer, path, reason).ledger_only is None
    case = open_case(store, path)
    assert (parse(path.read_bytes()), case.content, case.state) == (parse(data), data, "rejected")
    copy, _ = json.JSONDecoder().raw_decode(case.raw.split("receipt_decisions: ")[1])
    assert copy["note"] == "not --> yet --- or\never"
    assert not audit(store).findings


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.mdx", "a.unheard"])
def test_a_format_with_no_known_comment_is_left_alone(store, inbox, signer, name):
    path = write(inbox / name, text := "task,status\nOPS-1,blocked\n")
    assert "no safe place" in reject(store, signer, path).ledger_only
    assert (path.read_text(), open_case(store, path).state) == (text, "rejected")
