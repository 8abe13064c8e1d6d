"""Finds credentials in text, and masks them.

Operators approve commands through the mask, so it covers a secret's own characters and nothing that a shell
would run. A hook loads this, so patterns are compiled only when a plain substring test says that they could match.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from receipt_tui.text.hints import Hints, Span, lines_with
from receipt_tui.text.passwords import COMMAND_HINTS, password_spans

MASK = "[masked]"
_SECRET_NAMES = (
    *("password", "passwd", "passphrase", "clientsecret", "apisecret", "apikey", "secretkey", "accesskey"),
    *("privatekey", "accesstoken", "authtoken", "apitoken", "refreshtoken"),
)

_STAND_IN = (
    r"\$(?:env:)?[A-Z_]{3,60}|(?:process|import\.meta)\.env\.\w{1,60}|\[[A-Z_ ]{3,40}\]"
    r"|[A-Z]{2,20}(?:_[A-Z]{2,20}){1,9}|[^\s!-,0-9:-^a-z]{2,40}"
)
_FILL_IN = r"(?i)(?:^|[_-])(?:your|sua|seu|tu|votre|dein)[_-]|[_-](?:here|aqui)$"
_SAMPLE = (
    r"(?i)(?:(?:test|demo|sample|admin|user|root|postgres|secret|pass(?:word)?|token|local|dev)[_-]?){1,3}"
    r"[@#]?\d{0,4}!?|(?:[a-z]{2,12}@?)?123(?:456?)?!?"
)


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


def mask_secrets(text: str) -> str:
    pieces, shown_from = [], 0
    for secret in find_secrets(text):
        pieces += [text[shown_from : secret.start], MASK]
        shown_from = secret.end
    return "".join(pieces) + text[shown_from:]


def masked_values(value: Any, mask: Callable[[str], str] = mask_secrets) -> Any:
    """Masks every text in what JSON can hold, and the whole of one whose key says that it is a secret."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {
            key: MASK if _is_secret_by_name(str(key), member) else masked_values(member, mask)
            for key, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [masked_values(member, mask) for member in value]
    return value


def _is_secret_by_name(name: str, value: object) -> bool:
    if not (isinstance(value, str) and value):
        return False
    name = name.lower().replace("_", "").replace("-", "")
    # These two words may also stand before the name of a secret, or of a coin.
    if name.endswith(("secret", "token")) and value.isascii() and " " not in value and _is_token(value):
        return True
    return name.endswith(_SECRET_NAMES)


def find_secrets(text: str) -> list[Secret]:
    """In order, and without overlaps."""
    # One byte for each character, which is quick to search and keeps every position.
    lowered = text.encode("ascii", "replace").lower().decode()
    if not (present := _ALL_HINTS.found_in(lowered)):
        return []
    found = [
        secret
        for shape in _SHAPES
        if (hints := present.intersection(shape.hints))
        for secret in _matches(shape, text, lines_with(hints, lowered))
    ]
    # A token that is given as a password is masked as a token, which leaves its telling prefix readable.
    known = {secret.end for secret in found}
    passwords = password_spans(text, lowered, present)
    found += [Secret(*span, "password") for span in passwords if span[1] not in known]
    merged: list[Secret] = []
    for secret in sorted(found):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged


def stands_in(masked: str) -> bool:
    """Whether what is masked only names the secret or asks for one, as do `$DB_PASSWORD` and `your-key-here`."""
    return bool(re.fullmatch(_STAND_IN, masked) or re.search(_FILL_IN, masked))


def is_sample(masked: str) -> bool:
    """Whether it is one of the passwords that tests and local set-ups come with, such as `admin123`."""
    return re.fullmatch(_SAMPLE, masked) is not None


def _is_placeholder(value: str) -> bool:
    words = r"example|placeholder|change_?me|redacted|dummy|your[_-]|[_-]here$|xxxx|\*\*\*|\.\.\."
    names_itself = r"^[a-z]{0,20}(?:key|secret|token|pass|password)$"
    return len(set(value)) < 4 or bool(re.search(f"{words}|{names_itself}", value, re.I))


def _is_reference(value: str) -> bool:
    """Whether it is a path, file, host, address, UUID, task id, date or name, and so not the secret itself."""
    return bool(
        re.fullmatch(
            r"[~.]{0,2}/[a-z0-9._/-]*|/(?:Users|Library|Volumes|home|etc|run|var|srv|opt|tmp)/.*|[~.]{1,2}/.*"
            r"|.*\.[a-z_]{2,24}|[a-z0-9._-]+/[a-z0-9._/-]*"
            r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[A-Z]{2,10}-\d+|\d{4}-\d\d-\d\d.*"
            r"|[A-Z]+\d?(?:_[A-Z0-9]+)+|[a-z]+\d{0,3}(?:[_-](?:[a-z]+\d{0,3}|\d{1,4}))+",
            value,
        )
    )


def _is_random(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) or (
        sum(map(str.isupper, value)) > len(value) / 4 < sum(map(str.islower, value))
    )


def _is_token(value: str) -> bool:
    return len(value) >= 16 and _is_random(value) and not _is_reference(value)


def _is_password(value: str) -> bool:
    return len(value) >= 6 and _is_random(value) and not _is_reference(value)


def _is_assigned_password(value: str) -> bool:
    """After `PASSWORD=` or `user:` in a URL, even a plain word is the password."""
    plain = {"passwd", "none", "null", "true", "false", "required"}
    return not value.startswith(("%", "-")) and value.lower() not in plain and not _is_reference(value)


class _Shape:
    def __init__(
        self, kind: str, hints: tuple[str, ...], pattern: str, accepts: Callable[[str], bool] = _is_random
    ) -> None:
        self.kind, self.accepts = kind, accepts
        self.hints = hints
        """Every match has one of these in it, in lower case."""
        self.pattern = pattern
        """Its one group is what is masked."""


_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nt])|(?<=^-))"
# An `@` that a host follows ends the value: where a secret is sent must stay readable.
_VALUE = r"((?:[A-Za-z0-9_+/=.~!#%^*-]|@(?![\w-]{0,63}(?:\.\w|[/:])))*[A-Za-z0-9_+/=~!#%^-])"
# A space after `=` alone would make the next word a command, so it is allowed only with one before.
# A backtick is Markdown's only after a colon and a space, and around a lone word that is no path.
_IS = (
    r"""\\?["'*`]{0,2}(?:=| {1,20}= {1,4}|:\*{0,2} {0,20})"""
    r"""(?:\\?["']|(?<=[:*] )`(?=[^\s/`]{1,200}`))?"""
)
_PASSWORD = r"(?i:pass(?:word|wd|phrase)|[_-]pwd)"
_PASSWORD_HINTS = ("passw", "passphrase", "pwd")
_TOKEN = r"(?i:secret|token|(?:api|access|secret|private|account|signing|auth)[_ -]?key)"
_PEM = r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"

_PRIVATE_KEY = _Shape("private key", ("private key",), _PEM)
_MANIFEST = _Shape(
    "Kubernetes secret",
    ("kind: secret",),
    r"""(?m)^[+ -]?+ +[\w.-]+: ["']?([\w+/=.:@%~^!#*-]+)["']?\r?$""",
)
_SHAPES = (
    _PRIVATE_KEY,
    _MANIFEST,
    _Shape(
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
        _START + r"gh[pousr]_([A-Za-z0-9]{20,})",
        bool,
    ),
    _Shape("GitHub token", ("github_pat_",), _START + r"github_pat_([A-Za-z0-9_]{22,})"),
    _Shape("GitLab token", ("glpat-",), _START + r"glpat-([A-Za-z0-9_-]{20,})"),
    _Shape("AWS access key", ("akia", "asia"), _START + r"A[KS]IA([A-Z0-9]{16})(?![A-Za-z0-9])", bool),
    _Shape("API key", ("sk-",), _START + r"sk-([A-Za-z0-9_-]{20,})", _is_token),
    _Shape(
        "Stripe key",
        ("k_live_", "k_test_", "whsec_"),
        _START + r"(?:[sr]k_(?:live|test)|whsec)_([A-Za-z0-9]{16,})",
    ),
    _Shape("Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-([A-Za-z0-9-]{16,})"),
    _Shape(
        "Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/\w{1,20}/\w{1,20}/([A-Za-z0-9]{20,})"
    ),
    _Shape("Google API key", ("aiza",), _START + r"AIza([A-Za-z0-9_-]{30,})"),
    _Shape(
        "access token", ("npm_", "hf_", "hvs."), _START + r"(?:npm_|hf_|hvs\.)([A-Za-z0-9]{24}[A-Za-z0-9_-]*)"
    ),
    _Shape("access token", ("pypi-age",), _START + r"pypi-(AgE[A-Za-z0-9_-]{30,})"),
    _Shape(
        "JSON web token", ("eyj",), _START + r"eyJ([A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,})"
    ),
    _Shape("bearer token", ("bearer ",), r"(?i:bearer) ([A-Za-z0-9_+/=.~-]*[A-Za-z0-9_=-])", _is_token),
    _Shape(
        "password", ("authorization",), rf"(?i:authorization{_IS}(?:basic|token)) ([A-Za-z0-9_+/=]{{8,}})"
    ),
    _Shape(
        "password in a URL",
        ("://",),
        r"://[\w.%+-]{0,100}:((?!\d+#)(?:[\w.%+~!*=^#,-]|\$(?![A-Z_{(])|@(?=[\w.!#%-]{0,100}@))+)@",
        _is_assigned_password,
    ),
    _Shape("password", _PASSWORD_HINTS, _PASSWORD + _IS + _VALUE, _is_password),
    _Shape(
        "password",
        _PASSWORD_HINTS,
        rf"""(?:PASSWORD=["']?|{_PASSWORD}(?:=|": ?)["']){_VALUE}""",
        _is_assigned_password,
    ),
    _Shape("password", ("--password ",), "--password [\"']?" + _VALUE, _is_password),
    _Shape("token or key", ("secret", "token", "key"), _TOKEN + _IS + _VALUE, _is_token),
    _Shape("token or key", ("--token ", "--api-key "), "--(?:token|api-key) [\"']?" + _VALUE, _is_token),
)
_ALL_HINTS = Hints([*(hint for shape in _SHAPES for hint in shape.hints), *COMMAND_HINTS])


def _matches(shape: _Shape, text: str, lines: list[Span]) -> Iterator[Secret]:
    if shape is _PRIVATE_KEY:
        yield from _key_lines(text)
        return
    if shape is _MANIFEST:
        yield from _manifest_values(text)
        return
    pattern = re.compile(shape.pattern, re.M)
    for start, end in lines:
        for match in pattern.finditer(text, start, end):
            if shape.accepts(match[1]) and not _is_placeholder(match[1]):
                yield Secret(*match.span(1), shape.kind)


def _manifest_values(text: str) -> Iterator[Secret]:
    """The values under `data` in each YAML document of the kind `Secret`, also as lines of a diff."""
    edges = [0, *(mark.end() for mark in re.finditer(r"(?m)^[+ -]?---\r?$", text)), len(text)]
    data = re.compile(r"(?m)^[+ -]?+( *+)(?:data|stringData):\r?\n(?:[+ -]?+\1 .*\n?)*+")
    for start, end in pairwise(edges):
        if re.compile(r"(?m)^[+ -]*+kind: Secret\r?$").search(text, start, end):
            for block in data.finditer(text, start, end):
                for value in re.compile(_MANIFEST.pattern).finditer(text, *block.span()):
                    yield Secret(*value.span(1), _MANIFEST.kind)


def _key_lines(text: str) -> Iterator[Secret]:
    """The base64 between a key's markers. Anything else that stands there stays readable."""
    markers = list(re.finditer(_PEM, text))
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    for marker, end in zip(markers, ends, strict=False):
        if marker[1] == "END":
            continue
        after_full_line = False
        # The first branch steps over a line break that is written as in JSON.
        for run in re.compile(r"\\[rn]|([A-Za-z0-9+/]+={0,2})").finditer(text, marker.end(), end):
            if word := run[1]:
                is_last_line = after_full_line and len(word) % 4 == 0
                after_full_line = len(word) >= 40 and _is_base64(word)
                if after_full_line or (is_last_line and _is_base64(word)):
                    yield Secret(*run.span(), _PRIVATE_KEY.kind)


def _is_base64(word: str) -> bool:
    """Encoded bytes are rich in capitals, unlike a command or a path that uses the same alphabet."""
    return sum(map(str.isupper, word)) * 6 > len(word) and "////" not in word
