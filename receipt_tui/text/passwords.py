"""Finds passwords on command lines. They look like any other word, so only their place gives them away.

Each pattern here ends where a password starts. `_value_at` then finds its end.
"""

import re
from collections.abc import Iterator

from receipt_tui.text.hints import Span, lines_with
from receipt_tui.text.quotes import QUOTE_IN_QUOTES, Quotes

_GAP = r"""(?:[ \t]|\\\r?\n|["'], ?(?=["'])){1,100}+"""
"""Between two words of a command, also where it is written as a JSON list."""
_WORD = r"""[^\s;|&]{1,500}+"""
_LAST_WORD = rf"""(?:(?:{QUOTE_IN_QUOTES}|['"])[^'"]{{1,200}}+)?{_WORD}\s*\Z"""
_USER = rf"""(?:{QUOTE_IN_QUOTES}|\\?["']?)[^\s:;|&'"]{{0,200}}"""
_SECRET_WORD = (
    r"(?:password|passwd|passphrase|pass|pwd|secret|token|api[-_]?key|(?:secret|access|account)[-_]key)"
)


def _option(*names: str, attached: bool = True) -> str:
    """A short option's value follows a gap or, if `attached`, the letter itself."""
    return rf"""[\s"']-(?:{"|".join(names)})(?:{_GAP}|={"|" if attached else ""})"""


_IN_COMMANDS = {
    ("mysql", "mariadb", "7z", "unrar"): (r"(?:mysql|mariadb)[\w-]*|7z[az]?|unrar", r"""[\s"']-p(?=[^\s])"""),
    ("mysqladmin",): ("mysqladmin", f" password{_GAP}"),
    ("curl", "http ", "https ", "xh "): (
        r"curl|https?(?= )|xh",
        rf"""[\s"'](?:-[a-zA-Z]*?[uU]|-a|-E|--user|--proxy-user|--auth|--cert)(?:{_GAP}|=)?{_USER}:(?!//)""",
    ),
    # A key that is given as the user's name has a colon and no password after it.
    ("curl ",): (
        "curl",
        rf"""\s(?:-[a-zA-Z]*?u|--user)(?:{_GAP}|=)(?=["']?[\w-]{{12,200}}:(?![^\s"']))"""
        rf"""|\s(?:-b|--cookie){_GAP}["']?[\w.-]{{1,100}}=""",
    ),
    ("create secret",): (
        "create secret",
        rf"""--from-literal(?:{_GAP}|=)["']?[\w.-]{{1,200}}=""",
    ),
    ("mc alias set",): ("mc alias set", rf"\A(?:{_GAP}{_WORD}){{3}}{_GAP}"),
    ("sshpass",): ("sshpass", rf"\A(?:{_GAP}-[ev])*{_GAP}[\"']?-p(?:{_GAP})?"),
    (" login",): (
        rf"(?:docker|podman|nerdctl|buildah|skopeo|oras|crane|helm registry|az|az acr|oc|cf|ibmcloud){_GAP}login",
        _option("p"),
    ),
    ("vault login", "bao login"): ("(?:vault|bao) login", rf"\A(?:{_GAP}-{_WORD})*{_GAP}(?!-|\w+=)"),
    ("redis-", "valkey-"): (
        r"(?:redis|valkey)-\w+",
        rf"{_option('a', attached=False)}| (?i:auth|requirepass){_GAP}(?:\w+{_GAP}(?=[^\s;|&<>-]))?",
    ),
    ("mongo", "twine", "cypher-shell", "cqlsh", "rabbitmqadmin", "xfreerdp"): (
        r"mongo(?:sh|dump|restore|export|import|stat)?|twine|cypher-shell|cqlsh|rabbitmqadmin|xfreerdp",
        _option("p") + "| /p:",
    ),
    ("sqlcmd", "bcp ", "zip ", "mosquitto_", "ipmitool"): (
        r"sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool",
        _option("P"),
    ),
    ("ldap", "add-generic-", "add-internet-"): (
        r"ldap[a-z]+|add-(?:generic|internet)-password",
        _option("w"),
    ),
    ("smbclient", "rpcclient"): ("smbclient|rpcclient", rf"{_option('U', '-user')}{_USER}%"),
    ("lftp",): ("lftp", rf"{_option('u')}[^\s,]+,"),
    ("sqlplus", "expdp", "impdp"): ("sqlplus|expdp|impdp", rf"\A(?:{_GAP}-\w+)*{_GAP}\w+/"),
    ("htpasswd",): ("htpasswd", rf" -[a-zA-Z]*b[a-zA-Z]*(?:{_GAP}{_WORD}){{1,3}}?{_GAP}(?={_LAST_WORD})"),
    ("openssl",): ("openssl", rf" pass:|{_option('k', attached=False)}| passwd(?:{_GAP}-\w+)*{_GAP}"),
    ("ssh-keygen",): ("ssh-keygen", _option("N", "P", attached=False)),
    ("rabbitmqctl",): ("rabbitmqctl", rf" (?:add_user|change_password){_GAP}{_WORD}{_GAP}"),
    ("secret set",): ("gh secret set", _option("b", "-body", attached=False)),
    ("put-parameter", "secret set "): (
        "put-parameter(?=.{0,500}SecureString)|keyvault secret set",
        _option("-value", attached=False),
    ),
    ("configure set", "config set"): ("(?:configure|config) set", rf"(?i:{_SECRET_WORD}){_GAP}"),
}
"""By lower-case hints: the pattern of a program, and of what precedes the password among its arguments."""

_ANYWHERE = {
    ("-pass", "storepass", "keypass", "requirepass", "-secret", "-token", "api-key", "apikey", "-key "): (
        rf"""(?<![\w-])(?:--(?!no-|ask-|with-|show-|use-|next-|page-|starting-|secret\b|\w+-pull-)(?:[a-z]+-){{0,3}}"""
        rf"(?:{_SECRET_WORD}|secret-string|requirepass)|-(?:password|storepass|keypass))(?:{_GAP}|=)"
    ),
    ("pass=", "passwd=", "password=", "passphrase=", "pwd=", "secret=", "token=", "key=", "auth="): (
        r"(?:\b(?!OLDPWD|PWD)[A-Z0-9_]{0,40}(?:PASSWORD|PASSWD|PASSPHRASE|SSHPASS|_PASS|_PWD|SECRET|_TOKEN|API_KEY|SECRET_KEY"
        r"|ACCESS_KEY|CLI_AUTH)|(?i:passw(?:or)?d|;pwd|_authtoken|client_secret))="
        r"|(?<=[?&])(?i:api_?key|(?:access|auth|private)_token)="
    ),
    ("key:", "token:", "cookie:"): (
        r"""(?:-H|--header)[ =]?\\?["'](?i:[\w-]{0,40}(?:api-?key|auth-key|token): ?|cookie: ?[\w.-]{1,100}=)"""
    ),
    ("<<<",): r"(?:password-stdin|sudo -S|--with-token)[^|;&<\n]{0,200}<<< ?",
    ("identified ", "password '"): r"(?i:identified (?:with \w+ )?by|password) (?=\\?['\"])",
    ("-stdin", "sudo -s", "chpasswd", "--with-token"): (
        r"""(?:echo|printf)(?: -n| ['"]%s(?:\\n)?['"])? (?=[^|\n]{1,200}\|[^|\n]{0,200}"""
        r"(?:password-stdin|passwd --stdin|sudo -S|chpasswd|--with-token))"
    ),
}

COMMAND_HINTS = [hint for hints in (*_ANYWHERE, *_IN_COMMANDS) for hint in hints]

_REST_OF_COMMAND = (
    r"""(?:[^\n;|&'"`\\]|\\"[^"]{0,4000}+(?<=\\)"|\\.|"""
    r"""'[^']{0,4000}+'|"(?:[^"\\]|\\.){0,4000}+"|['"]){0,4000}+"""
)
_PLAIN_VALUE = r"""(?:[^\s'"`;|&<>()\\$]|\$(?![({])|\\[^\s'"nrt])+"""
_NOT_PASSWORDS = """option options flag flags argument parameter and or to is for with in on of the from was as
    true false none null required [masked]"""
_STAND_INS = ("~/", "./", "../", "***", "[masked]", "<", "{{", "your_", "your-", "xxxx")
_ABSOLUTE_PATH = r"/(?:[a-z._-]*|Users|Library|Volumes)(?:/|$)"
_LONGEST_QUOTED = 200


def password_spans(text: str, lowered: str, present: set[str]) -> Iterator[Span]:
    """`present` are the hints that the text has."""
    starts = []
    for hints, before in _ANYWHERE.items():
        if not present.isdisjoint(hints):
            lines = lines_with(present.intersection(hints), lowered)
            starts += [match.end() for line in lines for match in re.compile(before).finditer(text, *line)]
    for hints, (program, before) in _IN_COMMANDS.items():
        if not present.isdisjoint(hints):
            lines = lines_with(present.intersection(hints), lowered)
            starts += _starts_in_commands(text, lines, program, before)
    quotes = Quotes(text)
    end = 0
    for start in sorted(set(starts)):
        if start >= end:
            start, end = _value_at(text, start, quotes)
            if _is_password(text[start:end], text[start - 1]):
                yield start, end


def _starts_in_commands(text: str, lines: list[Span], program: str, before: str) -> Iterator[int]:
    end, pattern = 0, re.compile(rf"(?:{program})(?![\w./:-])")
    for name in (match for line in lines for match in pattern.finditer(text, *line)):
        if name.start() >= end and not text[name.start() - 1 : name.start()].isalnum():
            rest = re.compile(_REST_OF_COMMAND, re.DOTALL).match(text, name.end())
            assert rest
            end = rest.end()
            yield from (name.end() + match.end() for match in re.finditer(before, rest[0]))


def _value_at(text: str, start: int, quotes: Quotes) -> Span:
    opening = re.compile(rf"""{QUOTE_IN_QUOTES}|\\{{0,7}}['"]|""").match(text, start)
    assert opening
    start = opening.end()
    plain = re.compile(_PLAIN_VALUE).match(text, start)
    end, here = plain.end() if plain else start, quotes.at(start)
    if not (here and here.open):
        return start, end
    mark = here.open[-1]
    # With no quote of its own, it is quoted only as the end of a word such as 'user:password'.
    if mark == opening[0] or re.search(
        f"{re.escape(mark)}[^ ]*:$", text[max(0, start - _LONGEST_QUOTED) : start]
    ):
        close = text.find(mark, start, min(start + _LONGEST_QUOTED, here.end))
        if close > end and here.is_mere_text(text[start:close]):
            end = close
        elif close > end and end - start < 4:
            end = start
    return start, end


def _is_password(value: str, before: str) -> bool:
    is_variable = before != "'" and re.fullmatch(r"\$\w*|%\w+%", value)
    is_option = value.startswith("-") and before.isspace()
    stands_in = value.lower().startswith(_STAND_INS) or value.endswith("...")
    is_cut_mask = "[masked]".startswith(value.removesuffix("…"))
    is_path_or_prefix = re.match(rf"{_ABSOLUTE_PATH}|[a-z-]*-$", value)
    is_prose = value.lower().rstrip(".,:") in _NOT_PASSWORDS.split()
    return bool(value) and not (
        is_variable or is_option or stands_in or is_cut_mask or is_path_or_prefix or is_prose
    )
