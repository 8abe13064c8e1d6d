import json

import pytest

from receipt_tui.text.indented_json import indented_json


@pytest.mark.parametrize("text", ["".join(map(chr, range(0x3000))), "\U0001f600", "half \ud800"], ids=len)
@pytest.mark.parametrize("step", ["  ", "    ", "\t"])
def test_it_writes_what_json_does(text, step):
    value = {text: [text, {}, [], None, True, 2**70, 0.001, 12.5], "nested": {"a": [{"b": -1}]}}
    assert indented_json(value, step) == json.dumps(value, indent=step)
